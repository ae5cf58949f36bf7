package dev.neki.server.engine.activity;

import dev.neki.pgwire.Diagnostic;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One of this router's sessions, as others see it. Any thread may use it. */
public interface Client {
    /** Returns what names it in the whole cluster. */
    long owner();

    /** Returns the process id that clients see for the session with this name. */
    static int processId(long owner) {
        return (int) owner;
    }

    Status status();

    /** Fails the running statement, if there is one. */
    void cancel(Diagnostic reason);

    /** Ends the session with this error. */
    void terminate(Diagnostic cause);

    /**
     * A session at about one moment.
     *
     * @param state as {@code pg_stat_activity} spells it
     * @param transactionStart null between transactions
     * @param statementStart null before the first statement
     */
    record Status(
            int pid,
            String database,
            String role,
            String applicationName,
            Link link,
            Instant connectedAt,
            String state,
            @Nullable Instant transactionStart,
            @Nullable Instant statementStart,
            Instant stateChange,
            String query) {}

    /** Returns since when it has been running a statement, or null if it is not. This is cheaper than its status. */
    @Nullable
    Instant busySince();
}

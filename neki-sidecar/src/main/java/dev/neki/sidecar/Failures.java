package dev.neki.sidecar;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.concurrent.CompletionException;

/** The errors that every transport reports alike. */
public final class Failures {
    public static final Diagnostic CANCELED =
            Diagnostic.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");

    public static final Diagnostic LOCK_TIMEOUT =
            Diagnostic.error(SqlState.LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout");

    /** The answer to what may not queue, if it would have to. It is meant for the router, and not for its client. */
    public static final Diagnostic BUSY = Diagnostic.error("53N01", "the request would have to wait");

    private Failures() {}

    public static boolean isBusy(Diagnostic cause) {
        return cause.sqlState().equals(BUSY.sqlState());
    }

    /** Returns the error for a request whose caller has not waited for the last one. */
    public static IllegalStateException overlap() {
        return new IllegalStateException("a request is outstanding");
    }

    public static Diagnostic closed(String shard) {
        return Diagnostic.error(SqlState.ADMIN_SHUTDOWN, "the sidecar of " + shard + " is shutting down");
    }

    /** Whether an error says that a server or its sidecar is down, starting, stopping or fenced. */
    public static boolean isUnavailable(Diagnostic cause) {
        return cause.sqlState().startsWith("0800") || cause.sqlState().matches("57P0[123]");
    }

    /** Returns what a failed future says. Anything but a {@link PostgresException} is an internal error. */
    public static Diagnostic of(Throwable failure) {
        Throwable cause = failure.getCause();
        if (failure instanceof CompletionException && cause != null) {
            return of(cause);
        }
        return failure instanceof PostgresException known
                ? known.diagnostic()
                : Diagnostic.error(SqlState.INTERNAL_ERROR, failure.toString());
    }
}

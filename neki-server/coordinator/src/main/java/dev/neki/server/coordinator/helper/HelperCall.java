package dev.neki.server.coordinator.helper;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.sidecar.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One {@link ShardCall} that goes through a helper. As with Bind and Execute, it is opened first, which takes its locks and
 * a query's snapshot, and then its rows are fetched. The sidecar can check the epoch in between.
 */
public final class HelperCall {
    private final HelperSteps steps;
    private final List<HelperStatement> statements;
    private final ShardCall call;
    private final Command.@Nullable Bind holder;
    private volatile int wanted;
    private volatile long latest;
    private long total;

    /**
     * Makes one.
     *
     * @param statements those of the call's SQL, which are several only in a script
     * @param holder the Bind of the portal whose snapshot it reads under, or null if it takes its own
     */
    public HelperCall(
            ShardCall call, List<HelperStatement> statements, HelperSteps steps, Command.@Nullable Bind holder) {
        this.call = call;
        this.statements = statements;
        this.steps = steps;
        this.holder = holder;
    }

    /** Returns the name of the cursor that it may leave open. */
    public String cursor() {
        return steps.cursor();
    }

    /** Returns the commands that open it, which are none for a script or for a statement such as DDL. */
    public List<Command> open() {
        if (call.is(Trait.SCRIPT)) {
            return List.of();
        }
        HelperStatement statement = statements.getFirst();
        if (returnsRows(statement)) {
            return steps.open(statement, call.bindings(), holder);
        }
        return statement.isPreparable() ? steps.lock(statement, call.bindings()) : List.of();
    }

    /** Returns the commands that run it on, for at most so many rows unless that is 0. */
    public List<Command> fetch(int rows) {
        wanted = call.is(Trait.SCRIPT) || !returnsRows(statements.getFirst()) ? 0 : rows;
        List<Command> commands = new ArrayList<>();
        for (HelperStatement statement : statements) {
            if (!returnsRows(statement)) {
                commands.addAll(steps.execute(statement, call.bindings()));
                continue;
            }
            if (call.is(Trait.SCRIPT)) {
                commands.addAll(steps.open(statement, call.bindings(), null));
            }
            commands.addAll(steps.fetch(wanted, call.bindings()));
            if (wanted == 0) {
                commands.add(new Command.ClosePortal(cursor()));
            }
        }
        return commands;
    }

    /** Takes the tag of one of the commands. */
    public void completed(String tag) {
        if (tag.startsWith("FETCH")) {
            latest = CommandTags.count(tag);
        }
    }

    /** Takes a notice with the SQLSTATE {@link HelperSteps#REPORT}. A user's code may raise one too, but the helper's is last. */
    public void reported(Diagnostic notice) {
        latest = notice.message().matches("\\d{1,18}") ? Long.parseLong(notice.message()) : 0;
    }

    /** Takes note that the commands of {@link #fetch} have succeeded, and returns the call's tag if it is over. */
    public @Nullable String fetched() {
        total += latest;
        return wanted > 0 && latest == wanted
                ? null
                : CommandTags.withCount(statements.getLast().tag(), total);
    }

    /** Returns the error that the reply to {@link #open} holds, if any. */
    public static @Nullable PostgresException failure(BufferedReply reply) {
        PostgresException error = reply.error();
        if (error != null) {
            return error;
        }
        return reply.result().text().stream()
                .map(SnapshotHolder::failure)
                .filter(Objects::nonNull)
                .findFirst()
                .map(Diagnostic::toException)
                .orElse(null);
    }

    private boolean returnsRows(HelperStatement statement) {
        return statement.returnsRows() || call.is(Trait.RETURNS_ROWS);
    }
}

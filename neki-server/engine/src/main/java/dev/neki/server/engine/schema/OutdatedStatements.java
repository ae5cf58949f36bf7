package dev.neki.server.engine.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.footprint.CodeChange;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps a {@link CodeChange} from overtaking a statement that a shard is running. Its commit holds new statements back, and
 * waits for those that may call an outdated routine. Another session's open cursor needs no wait, since its next fetch is
 * checked.
 */
public final class OutdatedStatements {
    private static final Duration PATIENCE = Duration.ofSeconds(1);
    private static final Duration POLL = Duration.ofMillis(10);

    /** These run a statement that they get as a parameter. */
    private static final Pattern OPAQUE_HELPERS = Pattern.compile("call(_\\w+)?|read_table");

    private final CodeChange change;

    private OutdatedStatements(CodeChange change) {
        this.change = change;
    }

    /**
     * Refuses DDL that has just outdated the session's own unfinished work, for which it cannot wait.
     *
     * @param unfinished the queries and writes that the router has begun
     */
    public static void checkOwn(
            Schema before, ExecutionContext context, boolean isTemporary, List<Statement> unfinished) {
        boolean callsRoutines =
                unfinished.stream().anyMatch(statement -> ReachedCode.hasRoutines(statement, before.placements()));
        if (!callsRoutines && (isTemporary || context.frame().isWholeTransaction())) {
            return;
        }
        if (isTemporary) {
            context.changeSchema();
        }
        CodeChange change = new CodeChange(before.placements(), context.schema().placements());
        if (!change.outdatesAny()) {
            return;
        }
        List<ShardId> asked = isTemporary ? List.of() : before.topology().shards();
        if (unfinished.stream().anyMatch(change::outdatesPartOf)
                || pendingTriggers(context.shards(), asked, true)
                        .anyMatch(new OutdatedStatements(change)::isOutdated)) {
            throw PostgresException.unsupported(
                    "a function cannot come to need other shards while an unfinished query, cursor or deferred trigger may call it",
                    "Run the statement in a transaction of its own.");
        }
    }

    /** Returns when the change may commit. The caller must keep any other change from committing meanwhile. */
    static void outwait(Schema before, Schema after, Shards shards, Sidecars sidecars) {
        CodeChange change = new CodeChange(before.placements(), after.placements());
        if (!change.outdatesAny()) {
            return;
        }
        OutdatedStatements judge = new OutdatedStatements(change);
        List<ShardId> all = before.topology().shards();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (ask(shards, all, "SELECT __neki.hold_statements($1)", Bindings.withPermit())
                .anyMatch("f"::equals)) {
            pause(deadline);
        }
        sidecars.repeatEpochChecks(all, before.database());
        // A statement that has ended before the first question has left its triggers for the second.
        while (all.stream()
                        .flatMap(shard -> sidecars.runningSql(shard, before.database()).values().stream())
                        .anyMatch(running -> !running.isWhole() || judge.isOutdated(running.text()))
                || pendingTriggers(shards, all, false).anyMatch(judge::isOutdated)) {
            pause(deadline);
        }
    }

    private static void pause(long deadline) {
        if (System.nanoTime() - deadline > 0) {
            throw PostgresException.unsupported(
                    "a function cannot come to need other shards while another session's statement may call it",
                    "Try again when that statement has ended. Replace functions in a transaction that locks no table.");
        }
        LockSupport.parkNanos(POLL.toNanos());
    }

    private boolean isOutdated(String sql) {
        try {
            return Parser.parse(sql).stream().anyMatch(this::mayCallOutdated);
        } catch (SqlSyntaxException unreadable) {
            return true;
        }
    }

    /** Whether a statement's text shows all code that it runs, apart from an index's, which does no harm on any shard. */
    private static boolean showsItsCode(Statement statement) {
        return switch (statement) {
            case CreateIndex index -> true;
            case DdlStatement ddl -> false;
            case MaintenanceStatement.RefreshMaterializedView refresh -> false;
            case CursorStatement.Fetch fetch -> false;
            case SessionStatement.Execute execute -> false;
            case Copy copy -> false;
            default -> true;
        };
    }

    private boolean mayCallOutdated(Statement statement) {
        return !showsItsCode(statement)
                || change.outdates(statement)
                || ReachedCode.of(statement, change.before()).routines().stream()
                        .anyMatch(routine -> routine.schema().equals(Placements.INTERNAL_SCHEMA)
                                && OPAQUE_HELPERS.matcher(routine.name()).matches());
    }

    private static Stream<String> pendingTriggers(Shards shards, List<ShardId> asked, boolean own) {
        return ask(shards, asked, "SELECT * FROM __neki.pending_triggers(" + own + ")", Bindings.NONE);
    }

    private static Stream<String> ask(Shards shards, List<ShardId> asked, String sql, Bindings bindings) {
        return shards
                .runAll(asked.stream()
                        .map(shard -> ShardCall.write(shard, sql, bindings)
                                .withIf(bindings.hasPermits(), Trait.SECRET)
                                .with(Trait.ANY_EPOCH))
                        .toList())
                .stream()
                .flatMap(result -> result.text().stream())
                .map(row -> Objects.requireNonNull(row.getFirst()));
    }
}

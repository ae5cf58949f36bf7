package dev.neki.server.engine.ddl;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.footprint.HiddenRows;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.List;

/**
 * Keeps a role from slipping code under a statement that the router has analyzed already. Postgres takes no lock on a
 * function that it is about to call, so between two fetches, or from another session, a role could replace a harmless one
 * by one that reads {@link HiddenRows}. So a restricted role can define sensitive code only while nothing is unfinished.
 */
public final class RunningCode implements TransactionHook {
    private final Shards shards;
    private final List<ShardId> all;

    private RunningCode(Shards shards, List<ShardId> all) {
        this.shards = shards;
        this.all = all;
    }

    /**
     * Checks DDL that has just run.
     *
     * @param before the schema that it was planned in
     * @param isTemporary whether it has changed only what no other session sees
     * @param inQuery whether the session has an unfinished query or write
     */
    public static void check(Schema before, ExecutionContext context, boolean isTemporary, boolean inQuery) {
        String role = context.frame().role();
        if ((isTemporary && context.frame().isWholeTransaction() && !inQuery)
                || !new HiddenRows(before.placements()).restrict(role)) {
            return;
        }
        context.changeSchema();
        if (!new HiddenRows(context.schema().placements())
                .areReachedAnew(before.catalog().userObjects(), role)) {
            return;
        }
        // Only the authoritative shard has temporary objects.
        RunningCode code = new RunningCode(
                context.shards(),
                isTemporary
                        ? List.of(before.topology().authoritativeShard())
                        : before.topology().shards());
        if (inQuery || code.hasUnfinished()) {
            throw ownWorkIsUnfinished();
        }
        if (!isTemporary) {
            context.shards().hook(RunningCode.class, () -> code);
        }
    }

    /** No trigger may be left to run while other sessions wait. */
    @Override
    public void lastBeforeCommit() {
        if (hasUnfinished()) {
            throw ownWorkIsUnfinished();
        }
        if (answers("SELECT __neki.outwait_transactions($1)", Bindings.withPermit())
                .contains("f")) {
            throw refusal(
                    "while other sessions have transactions open", "Try again, or have a superuser run the statement.");
        }
    }

    private boolean hasUnfinished() {
        return answers("SELECT __neki.has_unfinished_code()", Bindings.NONE).contains("t");
    }

    private List<String> answers(String sql, Bindings bindings) {
        return shards
                .runAll(all.stream()
                        .map(shard -> ShardCall.write(shard, sql, bindings)
                                .withIf(bindings.hasPermits(), Trait.SECRET)
                                .with(Trait.ANY_EPOCH))
                        .toList())
                .stream()
                .map(ShardResult::value)
                .toList();
    }

    private static PostgresException ownWorkIsUnfinished() {
        return refusal(
                "beside an unfinished query, cursor or deferred trigger",
                "Run the statement in a transaction of its own.");
    }

    private static PostgresException refusal(String when, String hint) {
        return PostgresException.unsupported(
                "code that may use another role's view, policy or routine across shards cannot be defined " + when,
                hint);
    }
}

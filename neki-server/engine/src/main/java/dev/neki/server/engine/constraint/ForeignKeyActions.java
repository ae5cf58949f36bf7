package dev.neki.server.engine.constraint;

import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.constraint.CrossShardKey.Side;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Invocation;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;

/**
 * Does what a foreign key says when referenced rows are deleted, or get another key.
 *
 * @param byRows whether the router must run the action row by row, because of the referring table's triggers or defaults
 */
record ForeignKeyActions(KeyCalls calls, CrossShardKey key, boolean deleted, boolean byRows, NestedActions nested) {
    private static final String ACT = "SELECT __neki.call_key($1, $2, $3)";

    /** Returns the shards on which it may have changed rows. */
    Set<ShardId> run(List<Change> removed) {
        ForeignKey.Action action = action();
        ForeignKeyChecks checks = new ForeignKeyChecks(calls, key);
        Side source = key.referenced();
        Set<ShardId> changed = Set.of();
        if (action.changesRows()) {
            List<Change> rechecked = mayBeUndone() ? checks.inUseByRecentRows(removed) : List.of();
            changed = byRows ? inRouter(removed) : assignsShardKey() ? rekey(removed, checks) : onShards(removed);
            refuseUndone(checks.absent(checks.inUse(rechecked, source), source, true));
        }
        if (action != ForeignKey.Action.CASCADE && action != ForeignKey.Action.SET_NULL) {
            // Unlike NO ACTION, RESTRICT fails even if another row now has the removed key.
            boolean restricts = action == ForeignKey.Action.RESTRICT;
            List<Change> used = checks.inUse(removed, source);
            List<Change> broken = restricts ? used : checks.absent(used, source, true);
            if (!broken.isEmpty()) {
                throw Violations.stillReferenced(
                        calls.context(), key, broken.getFirst().describe(), restricts);
            }
        }
        if (calls.shards().hasTransactionSnapshot()) {
            List<Change> gone = action == ForeignKey.Action.NO_ACTION ? checks.absent(removed, source, true) : removed;
            new UnseenCommits(calls).refuseReferrers(key, action, gone);
        }
        return changed;
    }

    private ForeignKey.Action action() {
        return deleted ? key.definition().onDelete() : key.definition().onUpdate();
    }

    /** Whether the action is an update that a BEFORE trigger may take back, and that no later check would find out. */
    private boolean mayBeUndone() {
        Catalog catalog = calls.context().schema().catalog();
        return (action() == ForeignKey.Action.SET_NULL || (action() == ForeignKey.Action.CASCADE && !deleted))
                && catalog.withDescendants(key.referrer().table()).stream()
                        .flatMap(part -> part.triggers().stream())
                        .anyMatch(trigger -> trigger.isEnabled() && trigger.precedesRow() && trigger.onUpdate());
    }

    /**
     * Postgres checks an unchanged key again only if the transaction had written the row before, and the trigger has not skipped
     * it. Otherwise it leaves the row referring to nothing. The shards do not tell which of the two has happened.
     */
    private void refuseUndone(List<Change> dangling) {
        if (!dangling.isEmpty()) {
            throw PostgresException.unsupported(
                    "a trigger has undone the action of foreign key \"" + key.name()
                            + "\" on a row that this transaction has written",
                    "Have the BEFORE UPDATE trigger keep the new value of the referring columns.");
        }
    }

    private boolean assignsShardKey() {
        return !(deleted && action() == ForeignKey.Action.CASCADE)
                && ForeignKeyScript.assigned(key.definition(), deleted).stream()
                        .anyMatch(key.referrer().placement()::isKeyColumn);
    }

    /** Runs the action on one shard after another, in the same order as any write, to avoid deadlocks. */
    private Set<ShardId> onShards(List<Change> removed) {
        Side referrer = key.referrer();
        SortedMap<ShardId, List<Change>> parts = ForeignKeyChecks.split(
                removed,
                change -> referrer.shardOf(change, key.referenced())
                        .map(List::of)
                        .orElse(referrer.placement().shards()));
        calls.shards().connect(parts.keySet());

        parts.forEach((shard, keys) -> {
            Bindings arguments = Bindings.withPermit(
                    key.id() + (deleted ? "_deleted" : "_updated"),
                    ForeignKeyChecks.json(keys).toString());
            calls.shards()
                    .run(ShardCall.write(shard, ACT, arguments)
                            .with(Trait.SECRET)
                            .with(Trait.RUNS_USER_CODE)
                            .withIf(!referrer.distinctShards().contains(shard), Trait.QUIET)
                            .withIf(!calls.shards().isSerializable(), Trait.ANY_EPOCH));
        });
        return parts.keySet();
    }

    /** Leaves out the keys that no row uses, unless a statement trigger or a rule would notice, which fire without any row. */
    private Set<ShardId> rekey(List<Change> removed, ForeignKeyChecks checks) {
        Relation table = key.referrer().table();
        boolean isWatched = table.hasRules() || table.triggers().stream().anyMatch(trigger -> !trigger.forEachRow());
        List<Change> used = isWatched ? removed : checks.inUse(removed, key.referenced());
        return used.isEmpty() ? Set.of() : inRouter(used);
    }

    /** Runs the action as a statement of the table's owner, as Postgres does. So its rows may move, and its triggers use any shard. */
    private Set<ShardId> inRouter(List<Change> removed) {
        ExecutionContext context = calls.context();
        Catalog catalog = context.schema().catalog();
        Statement statement = new ActionStatement(key, catalog).build(action(), deleted);
        int jsonb = catalog.type(PgSchema.CATALOG, "jsonb").orElseThrow().oid();
        Bindings bindings = new Bindings(
                List.of(Bindings.Parameter.text(
                        jsonb, ForeignKeyChecks.json(removed).toString())),
                List.of());
        Invocation invocation =
                byRows ? context.frame().partByRows() : context.frame().part();
        nested.around(() -> context.asRole(
                key.referrer().table().owner(),
                () -> context.execute(statement, bindings, invocation).complete()));
        return calls.shards().written();
    }
}

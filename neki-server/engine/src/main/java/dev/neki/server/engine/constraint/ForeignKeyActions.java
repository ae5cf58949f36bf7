package dev.neki.server.engine.constraint;

import dev.neki.eval.EvalContext;
import dev.neki.parser.Parser;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.constraint.CrossShardKey.Side;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Does what a foreign key says when referenced rows are deleted, or get another key. */
record ForeignKeyActions(KeyCalls calls, CrossShardKey key, boolean deleted) {
    /** The triggers that an action sets off read the router's time. */
    private static final String ACT = """
            SELECT __neki.call_key($1, $2, $3)
            WHERE pg_catalog.concat(pg_catalog.set_config('%s', $4, true), pg_catalog.set_config('%s', $5, true)) IS NOT NULL""".formatted(ClockCalls.TRANSACTION_TIME, ClockCalls.STATEMENT_TIME);

    /** Returns the shards on which it may have changed rows. */
    Set<ShardId> run(List<Change> removed) {
        ForeignKey.Action action = action();
        ForeignKeyChecks checks = new ForeignKeyChecks(calls, key);
        Side source = key.referenced();
        Set<ShardId> changed = Set.of();
        if (action.changesRows()) {
            changed = assignsShardKey() ? rekey(checks.inUse(removed, source)) : onShards(removed);
        }
        if (action != ForeignKey.Action.CASCADE && action != ForeignKey.Action.SET_NULL) {
            // Under RESTRICT it does not help that another row has taken the key's place.
            boolean restricts = action == ForeignKey.Action.RESTRICT;
            List<Change> used = checks.inUse(removed, source);
            List<Change> broken = restricts ? used : checks.absent(used, source, true);
            if (!broken.isEmpty()) {
                throw Violations.stillReferenced(calls.context(), key, broken.getFirst(), restricts);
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

    private boolean assignsShardKey() {
        return !(deleted && action() == ForeignKey.Action.CASCADE)
                && ForeignKeyScript.assigned(key.definition(), deleted).stream()
                        .anyMatch(key.referrer().placement()::isKeyColumn);
    }

    /** Shards take their turns in order, as they do for any write. These are the client's rows, in its isolation. */
    private Set<ShardId> onShards(List<Change> removed) {
        Side referrer = key.referrer();
        SortedMap<ShardId, List<Change>> parts = ForeignKeyChecks.split(
                removed,
                change -> referrer.shardOf(change, key.referenced())
                        .map(List::of)
                        .orElse(referrer.placement().shards()));
        calls.shards().connect(parts.keySet());
        EvalContext clock = calls.context().evaluation();
        parts.forEach((shard, keys) -> {
            Bindings arguments = Bindings.ofText(
                    calls.context().secret(),
                    key.id() + (deleted ? "_deleted" : "_updated"),
                    ForeignKeyChecks.json(keys).toString(),
                    clock.transactionTime().toString(),
                    clock.statementTime().toString());
            calls.shards()
                    .run(ShardCall.write(shard, ACT, arguments)
                            .with(Trait.SECRET)
                            .withIf(!calls.shards().isSerializable(), Trait.ANY_EPOCH));
        });
        return parts.keySet();
    }

    /** Rows that may have to move are updated by a statement that the router plans, which runs as the client. */
    private Set<ShardId> rekey(List<Change> used) {
        if (used.isEmpty()) {
            return Set.of();
        }
        ExecutionContext context = calls.context();
        Catalog catalog = context.schema().catalog();
        Relation table = key.referrer().table();
        if (catalog.isBoundByPolicies(context.frame().role(), table)
                || !Stream.of("SELECT", "UPDATE")
                        .allMatch(privilege ->
                                catalog.hasPrivilege(context.frame().role(), table, privilege))) {
            throw PostgresException.unsupported(
                    "the action of foreign key \"" + key.name() + "\" would change the shard key of \"" + table.name()
                            + "\", which this role may not update in full",
                    "Run the statement as the owner of that table.");
        }
        ForeignKeyScript script = new ForeignKeyScript(key, catalog);
        int width = key.definition().columns().size();
        IntFunction<String> text = part -> "given.key::pg_catalog.jsonb OPERATOR(pg_catalog.->>) " + part;
        String sql = "UPDATE %s found SET %s FROM pg_catalog.jsonb_array_elements_text($1) AS given (key) WHERE %s"
                .formatted(
                        KeySql.rowsOf(table),
                        script.assignments(action(), deleted, part -> text.apply(width + part)),
                        script.matches(key.referrer(), key.referenced(), text));
        int jsonb = catalog.type(PgSchema.CATALOG, "jsonb").orElseThrow().oid();
        Bindings bindings = new Bindings(
                List.of(Bindings.Parameter.text(
                        jsonb, ForeignKeyChecks.json(used).toString())),
                List.of());
        context.execute(Parser.parse(sql).getFirst(), bindings, context.frame().part())
                .complete();
        return calls.shards().written();
    }
}

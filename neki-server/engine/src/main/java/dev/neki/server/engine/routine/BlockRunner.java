package dev.neki.server.engine.routine;

import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.planner.clock.StoredClock;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.KeyEdit;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.ddl.Broadcast;
import dev.neki.server.engine.ddl.Passwords;
import dev.neki.server.engine.ddl.SchemaEditor;

/** Runs the plan of a DO block or a CALL. */
public final class BlockRunner {
    private BlockRunner() {}

    /** Runs a plan to its end. */
    public static ShardResult run(BlockPlan plan, ExecutionContext context) {
        return switch (plan) {
            case BlockPlan.OnShard one -> onShard(one, context);
            case BlockPlan.OnShardOfKey keyed ->
                run(keyed.forArguments(BoundArguments.of(context.bindings())), context);
            case BlockPlan.DdlOnAllShards all -> {
                Broadcast shards = new Broadcast(context);
                yield new SchemaEditor(context)
                        .edit(all.definitions(), keys -> shards.everywhere(adapted(all, keys, shards), Trait.WRITES));
            }
        };
    }

    private static ShardResult onShard(BlockPlan.OnShard plan, ExecutionContext context) {
        return context.shards()
                .run(ShardCall.read(plan.shard(), plan.sql(), context.bindings())
                        .with(plan.effects().has(StatementEffects.Flag.COMMITS) ? Trait.STANDALONE : Trait.WRITES)
                        .with(Trait.DRAINED)
                        .withIf(context.frame().columns() != null, Trait.RETURNS_ROWS)
                        .with(Trait.VERBATIM)
                        .with(Trait.ONCE));
    }

    /** Makes the changes to the block's statements that they would get on their own. */
    private static String adapted(BlockPlan.DdlOnAllShards plan, KeyEdit keys, Broadcast shards) {
        StringBuilder body = new StringBuilder(plan.block().body());
        for (Embedded.Sql embedded : plan.embedded().reversed()) {
            Statement statement = embedded.statement();
            String replacement = statement instanceof CreateFunction || statement instanceof RuleStatement
                    ? StoredClock.adapt(statement).map(Statement::toSql).orElse(null)
                    : Passwords.areIn(statement)
                            ? Passwords.salted(statement, shards).toSql()
                            : keys.adapt(statement).orElse(null);
            if (replacement != null) {
                body.replace(embedded.position().offset(), embedded.end().offset(), replacement);
            }
        }
        return plan.block().body().contentEquals(body) ? plan.sql() : "DO " + Quoting.string(body.toString());
    }
}

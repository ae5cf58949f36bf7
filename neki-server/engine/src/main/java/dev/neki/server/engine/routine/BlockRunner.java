package dev.neki.server.engine.routine;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementEffects;

/** Runs the plan of a DO block or a CALL. */
public final class BlockRunner {
    private BlockRunner() {}

    /** Runs a plan to its end. */
    public static ShardResult run(BlockPlan plan, ExecutionContext context) {
        return switch (plan) {
            case BlockPlan.OnShard one -> onShard(one, context);
            case BlockPlan.OnShardOfKey keyed ->
                run(keyed.forArguments(BoundArguments.of(context.bindings())), context);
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
}

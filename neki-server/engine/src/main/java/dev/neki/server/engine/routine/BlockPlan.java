package dev.neki.server.engine.routine;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.function.Supplier;

/** How a DO block or a CALL runs. {@link BlockPlanner} makes it, and {@link BlockRunner} runs it. */
public sealed interface BlockPlan {
    StatementEffects effects();

    Explanation explanation();

    /** Returns the plan for one execution's parameters, or throws if they allow none. */
    default BlockPlan forArguments(Arguments arguments) {
        return this;
    }

    /** One shard has all that the code touches, and runs it. */
    record OnShard(ShardId shard, String sql, StatementEffects effects) implements BlockPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Block on One Shard")
                    .with("Shard", shard.name())
                    .with("SQL", sql);
        }
    }

    /**
     * Code whose shard keys all follow from constants and arguments runs on their shard, if they have the same.
     *
     * @param effects those of the code, with no shard yet
     * @param refusal makes the error for when the arguments select no single shard
     */
    record OnShardOfKey(
            ShardSelector selector, String sql, StatementEffects effects, Supplier<PostgresException> refusal)
            implements BlockPlan {
        @Override
        public BlockPlan forArguments(Arguments arguments) {
            List<ShardId> selected = selector.select(arguments);
            if (selected.size() != 1) {
                throw refusal.get();
            }
            return new OnShard(selected.getFirst(), sql, effects.on(selected));
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Block on One Shard")
                    .with("Shard", "by the key in an argument")
                    .with("SQL", sql);
        }
    }
}

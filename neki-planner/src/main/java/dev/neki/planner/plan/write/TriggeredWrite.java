package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.WritePlan;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;

/**
 * A write whose triggers the router runs, or whose keys it checks at the end in place of the shards. The shards divert their calls, and the router runs those of AFTER triggers when
 * the whole write is done and its keys are checked.
 *
 * @param targets the OIDs of the tables that the statement names, in the order in which it writes them
 * @param reached the OIDs of all tables whose triggers it may fire, partitions too
 * @param openings statements that change no row, and so fire only the targets' statement triggers
 * @param deferrable the triggers that may fire after the statement, each as {@code schema.table.trigger}
 */
public record TriggeredWrite(
        Plan write,
        List<Integer> targets,
        Set<Integer> reached,
        List<Opening> openings,
        Set<String> deferrable,
        KeySchedule keys,
        Effects effects)
        implements WritePlan {
    public TriggeredWrite {
        targets = List.copyOf(targets);
        reached = Set.copyOf(reached);
        openings = List.copyOf(openings);
        deferrable = Set.copyOf(deferrable);
    }

    /** A write of no rows, for any of these shards. */
    public record Opening(String sql, List<ShardId> shards) {}

    @Override
    public Explanation explanation() {
        Explanation inner =
                keys.isUsual() ? write.explanation() : Explanation.of("Keys in Router", write.explanation());
        return reached.isEmpty() ? inner : Explanation.of("Triggers in Router", inner);
    }

    @Override
    public List<Route> routes() {
        return write instanceof RoutePlan routed ? List.of(routed.route()) : ((WritePlan) write).routes();
    }

    @Override
    public List<Operator> sources() {
        return write instanceof WritePlan staged ? staged.sources() : List.of();
    }

    @Override
    public boolean placesSeveralRows() {
        return write instanceof WritePlan staged && staged.placesSeveralRows();
    }
}

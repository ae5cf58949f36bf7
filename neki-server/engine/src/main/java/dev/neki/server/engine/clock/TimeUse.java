package dev.neki.server.engine.clock;

import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/**
 * How a statement comes by the time.
 *
 * @param verbatim whether the shards get the client's own text
 * @param alone whether the statement is a whole transaction
 */
public record TimeUse(Set<Requirement> needs, boolean verbatim, boolean alone) {
    private static final Set<Requirement> TIMES = EnumSet.range(Requirement.TIME, Requirement.AUTHORITATIVE_TIME);

    /** Whether a statement with these needs reads the time at all. */
    public static boolean isIn(Set<Requirement> needs) {
        return !Collections.disjoint(needs, TIMES);
    }

    public static TimeUse of(Plan plan, boolean alone) {
        return new TimeUse(
                plan.effects().needs(),
                plan instanceof RoutePlan routed && routed.route().verbatim(),
                alone);
    }

    /** Whether the router must put its time into the settings that stored code reads. */
    boolean needsSettings() {
        return needs.contains(Requirement.TIME_IN_CODE) || (verbatim && needs.contains(Requirement.TIME_IN_TRIGGERS));
    }

    /** Whether the router's time goes into the statement in any way. */
    boolean takesRouterTime() {
        return needsSettings()
                || (!verbatim && (needs.contains(Requirement.TIME) || needs.contains(Requirement.TIME_IN_TRIGGERS)));
    }

    /** Whether a shard reads its own clock for the statement. */
    boolean readsShardClock() {
        return needs.contains(Requirement.SHARD_TIME)
                || needs.contains(Requirement.AUTHORITATIVE_TIME)
                || (verbatim && needs.contains(Requirement.TIME));
    }
}

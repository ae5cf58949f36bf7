package dev.neki.server.engine.clock;

import dev.neki.planner.plan.ConstraintMaintenance;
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
 * @param oneRequest whether all of its code runs within the one request that each of its shards gets
 */
public record TimeUse(Set<Requirement> needs, boolean verbatim, boolean alone, boolean oneRequest) {
    private static final Set<Requirement> TIMES = EnumSet.range(Requirement.TIME, Requirement.AUTHORITATIVE_TIME);

    /** Whether a statement with these needs reads the time at all. */
    public static boolean isIn(Set<Requirement> needs) {
        return !Collections.disjoint(needs, TIMES);
    }

    public static TimeUse of(Plan plan, boolean alone) {
        Set<Requirement> needs = plan.effects().needs();
        // The action of a foreign key may fire triggers on another shard.
        boolean cascades =
                plan.effects().maintenance() != ConstraintMaintenance.NONE && needs.contains(Requirement.TIME_IN_CODE);
        return plan instanceof RoutePlan routed
                ? new TimeUse(needs, routed.route().verbatim(), alone, !cascades)
                : new TimeUse(needs, false, alone, false);
    }

    /** Returns the use by a statement that has no plan of a query or a write, such as DO or COPY. */
    public static TimeUse ofCode(Set<Requirement> needs) {
        return new TimeUse(needs, false, false, false);
    }

    /** Whether the router must tell the shards its time, for stored code to read. */
    boolean isToldToShards() {
        return needs.contains(Requirement.TIME_IN_CODE);
    }

    /** Whether the router's time is a parameter of what the shards run. */
    boolean isParameter() {
        return !verbatim && needs.contains(Requirement.TIME);
    }

    /** Whether a shard reads its own clock for the statement. */
    boolean readsShardClock() {
        return needs.contains(Requirement.SHARD_TIME)
                || needs.contains(Requirement.AUTHORITATIVE_TIME)
                || (verbatim && needs.contains(Requirement.TIME));
    }
}

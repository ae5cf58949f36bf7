package dev.neki.server.workflows.advice;

import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;

/** How well a layout serves a statement. */
enum Reach {
    /** One shard runs it. */
    SINGLE_SHARD,
    /** Each shard joins its own rows. */
    COLOCATED,
    SPREAD;

    static Reach of(Plan plan) {
        Requests requests = Requests.of(plan);
        if (plan.effects().needs().contains(Requirement.ROUTINE_CALLS)) {
            return SPREAD;
        }
        if (requests.isOneShard()) {
            return SINGLE_SHARD;
        }
        return requests.routes().size() == 1
                        && !requests.placesSeveralRows()
                        && plan.effects().tables().size() > 1
                ? COLOCATED
                : SPREAD;
    }
}

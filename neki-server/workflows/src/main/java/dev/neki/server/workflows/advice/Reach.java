package dev.neki.server.workflows.advice;

import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.planner.plan.WritePlan;
import java.util.List;
import java.util.stream.Stream;

/** How well a layout serves a statement. */
enum Reach {
    /** One shard runs it. */
    SINGLE_SHARD,
    /** Each shard joins its own rows. */
    COLOCATED,
    SPREAD;

    static Reach of(Plan plan) {
        List<Route> routes = switch (plan) {
            case RoutePlan route -> List.of(route.route());
            case OperatorPlan operators -> routes(operators.root()).toList();
            case UtilityPlan utility -> throw new IllegalArgumentException("not the plan of a query or a write");
            case WritePlan write ->
                Stream.concat(write.routes().stream(), write.sources().stream().flatMap(Reach::routes))
                        .toList();
        };
        if (routes.size() > 1 || (plan instanceof WritePlan write && write.placesSeveralRows())) {
            return SPREAD;
        }
        if (routes.stream().allMatch(route -> isOneShard(route.shards()))) {
            return SINGLE_SHARD;
        }
        return plan.effects().tables().size() > 1 ? COLOCATED : SPREAD;
    }

    private static Stream<Route> routes(Operator operator) {
        Stream<Route> own = operator.step() instanceof Step.Fetch fetch ? Stream.of(fetch.route()) : Stream.of();
        return Stream.concat(own, operator.step().usualInputs().stream().flatMap(Reach::routes));
    }

    private static boolean isOneShard(ShardSelector selector) {
        return switch (selector) {
            case ShardSelector.Fixed fixed -> fixed.shards().size() == 1;
            case ShardSelector.Intersection all -> all.parts().stream().anyMatch(Reach::isOneShard);
            case ShardSelector.Union union -> false;
            case ShardSelector.ByGlobalKey lookup -> false;
            case ShardSelector.ByKey key -> true;
            case ShardSelector.AnyOf any -> true;
            case ShardSelector.NoMatch none -> true;
        };
    }
}

package dev.neki.server.workflows.advice;

import dev.neki.planner.plan.KeySource;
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

/**
 * What a plan asks of the shards, as far as that can be told without its parameters' values.
 *
 * @param rowsFetched an estimate of the rows that the router's operators take from shards
 * @param placesSeveralRows whether it is a write whose rows may each have another shard
 */
record Requests(List<ShardSelector> routes, double rowsFetched, boolean placesSeveralRows) {
    /** What a list of keys, or a lookup in a global index and then of its row, takes at least. */
    private static final int FEW = 2;

    static Requests of(Plan plan) {
        if (plan instanceof RoutePlan route
                && route.fallback() != null
                && shards(route.route().shards()) > 1) {
            return of(route.fallback());
        }
        List<Operator> roots = switch (plan) {
            case RoutePlan route -> List.of();
            case OperatorPlan operators -> List.of(operators.root());
            case WritePlan write -> write.sources();
            case UtilityPlan utility -> throw new IllegalArgumentException("not the plan of a query or a write");
        };
        List<Operator> fetches = roots.stream().flatMap(Requests::fetches).toList();
        List<Route> own = plan instanceof RoutePlan route
                ? List.of(route.route())
                : plan instanceof WritePlan write ? write.routes() : List.of();
        return new Requests(
                Stream.concat(own.stream(), fetches.stream().map(fetch -> ((Step.Fetch) fetch.step()).route()))
                        .map(Route::shards)
                        .toList(),
                fetches.stream().mapToDouble(Operator::rows).sum(),
                plan instanceof WritePlan write && write.placesSeveralRows());
    }

    private static Stream<Operator> fetches(Operator operator) {
        Stream<Operator> own = operator.step() instanceof Step.Fetch ? Stream.of(operator) : Stream.of();
        return Stream.concat(own, operator.step().usualInputs().stream().flatMap(Requests::fetches));
    }

    int count() {
        return Math.max(1, routes.stream().mapToInt(Requests::shards).sum()) + (placesSeveralRows ? 1 : 0);
    }

    boolean isOneShard() {
        return count() == 1;
    }

    boolean askAllShards() {
        return routes.stream().anyMatch(Requests::scatters);
    }

    private static boolean scatters(ShardSelector selector) {
        return selector instanceof ShardSelector.Fixed fixed && fixed.shards().size() > 1;
    }

    private static int shards(ShardSelector selector) {
        return switch (selector) {
            case ShardSelector.Fixed fixed -> fixed.shards().size();
            case ShardSelector.Intersection all ->
                all.parts().stream().mapToInt(Requests::shards).min().orElseThrow();
            case ShardSelector.Union union -> FEW;
            case ShardSelector.ByGlobalKey lookup -> FEW;
            case ShardSelector.ByKey key -> key.columns().stream().anyMatch(KeySource::isList) ? FEW : 1;
            case ShardSelector.AnyOf any -> 1;
            case ShardSelector.NoMatch none -> 1;
        };
    }
}

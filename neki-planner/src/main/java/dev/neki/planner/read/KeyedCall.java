package dev.neki.planner.read;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.route.KeyedShards;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.route.Selectors;
import java.util.Optional;
import java.util.function.Function;

/**
 * Sends a whole query to one shard, although the functions that it calls use sharded tables.
 *
 * <pre>
 * SELECT add_points($1, 10)    =&gt;    Route by $1
 * </pre>
 *
 * Valid where {@link KeyedShards} picks one shard.
 */
public record KeyedCall(PlanContext context) {
    /** Returns the route, which falls back on another plan if the arguments do not come down to one shard. */
    public Optional<Plan> plan(
            Statement syntax, BoundStatement statement, String text, Function<Effects, Plan> fallback) {
        Rel root = statement.root();
        return new KeyedShards(context.placements(), context.workspace().footprints())
                .of(syntax, statement)
                .map(shard -> {
                    Route route = RouterCalls.readsClock(root)
                            ? context.route(root, statement.outputs(), statement.names(), shard)
                            : Route.verbatim(text, shard);
                    Effects effects = new ReadPlanner(context).effects(root);
                    return new RoutePlan(route, Selectors.isStatic(shard) ? null : fallback.apply(effects), effects);
                });
    }
}

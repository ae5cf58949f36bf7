package dev.neki.server.engine.plan;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.engine.context.PlanningContext;
import java.util.List;
import java.util.Set;

/** Lets any shard answer a query of constants, such as {@code SELECT 1}, so that a pool's check outlives the authoritative one. */
final class HealthChecks {
    /** The types of the parameters that a statement's template has in place of such constants. */
    private static final Set<Integer> PLAIN_TYPES = Set.of(Oid.INT4, Oid.TEXT);

    private HealthChecks() {}

    /** Returns the plan of any other statement as it is. */
    static Plan onAnyShard(Statement statement, Plan plan, PlanningContext context) {
        if (!(plan instanceof RoutePlan routed) || !context.wholeTransaction() || !isConstant(statement, context)) {
            return plan;
        }
        Route route = routed.route();
        ShardSelector any = new ShardSelector.AnyOf(context.shards());
        return new RoutePlan(
                new Route(route.sql(), route.parameters(), any, route.verbatim(), route.limited()), routed.effects());
    }

    private static boolean isConstant(Statement statement, PlanningContext context) {
        return statement instanceof Select select
                && select.equals(Select.of(select.items(), List.of(), null))
                && select.items().stream()
                        .map(SelectItem::expression)
                        .allMatch(value -> value instanceof Literal || value instanceof Parameter)
                && PLAIN_TYPES.containsAll(context.parameterTypes());
    }
}

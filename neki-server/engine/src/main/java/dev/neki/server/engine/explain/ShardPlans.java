package dev.neki.server.engine.explain;

import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.Step;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.query.RouteCalls;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds the shards' own plans below each step that has SQL. They are planned and never run. */
final class ShardPlans {
    private final ExplainOptions options;
    private final ExecutionContext context;

    /** The routes by their shards and their SQL, as an explanation shows those. */
    private final Map<List<Object>, Route> routes = new HashMap<>();

    ShardPlans(Plan plan, ExplainOptions options, ExecutionContext context) {
        this.options = options;
        this.context = context;
        collect(plan);
    }

    /** Returns a call of some SQL with a route's parameters. Without values it is a simple query, which may name some. */
    static ShardCall call(Route route, ShardId shard, String sql, ExecutionContext context) {
        boolean unbound = route.parameters().stream()
                .anyMatch(parameter -> parameter instanceof RouteParameter.Client client
                        && client.index() >= context.bindings().count());
        List<Bindings.Parameter> parameters = unbound ? List.of() : RouteCalls.parameters(route, context);
        if (parameters.isEmpty()) {
            return ShardCall.script(shard, sql);
        }
        Route explained = new Route(sql, route.parameters(), route.shards());
        return RouteCalls.call(explained, shard, new Bindings(parameters, List.of()), context)
                .with(Trait.DRAINED)
                .with(Trait.ONCE);
    }

    private void collect(@Nullable Plan plan) {
        if (plan instanceof RoutePlan route) {
            add(route.route());
            collect(route.fallback());
        } else if (plan instanceof OperatorPlan operators) {
            operators.root().steps(Step.Fetch.class).forEach(fetch -> add(fetch.route()));
        }
    }

    private void add(Route route) {
        routes.put(identity(route.explanation()), route);
    }

    private static List<Object> identity(Explanation node) {
        return Stream.of("Shards", "SQL", "Parameters")
                .map(label -> node.properties().getOrDefault(label, ""))
                .toList();
    }

    Explanation addTo(Explanation node) {
        List<Explanation> children = new ArrayList<>();
        if (node.properties().get("SQL") instanceof String sql) {
            List<ShardCall> calls = calls(sql, routes.get(identity(node)));
            List<ShardResult> results = context.shards().runAll(calls);
            for (int index = 0; index < calls.size(); index++) {
                String lines = results.get(index).text().stream()
                        .map(row -> String.valueOf(row.getFirst()))
                        .collect(Collectors.joining("\n"));
                children.add(Explanation.of("Postgres Plan")
                        .with("Shard", calls.get(index).shard().toString())
                        .with("Plan", lines));
            }
        }
        node.children().forEach(child -> children.add(addTo(child)));
        return new Explanation(node.name(), node.properties(), children);
    }

    /** Where values are known only once the statement runs, one shard gives its generic plan. */
    private List<ShardCall> calls(String sql, @Nullable Route route) {
        if (route == null
                || options.isOn("generic_plan", false)
                || !route.parameters().stream().allMatch(ShardPlans::isKnown)) {
            ShardId shard = route == null
                    ? context.schema().topology().authoritativeShard()
                    : route.shards().candidates().getFirst();
            return List.of(ShardCall.script(shard, options.planOnly(sql, true)));
        }
        return route.shards().select(context.arguments()).stream()
                .map(shard -> call(route, shard, options.planOnly(sql, false), context))
                .toList();
    }

    private static boolean isKnown(RouteParameter parameter) {
        return parameter instanceof RouteParameter.Client
                || parameter instanceof RouteParameter.SessionValue
                || parameter instanceof RouteParameter.TransactionTime
                || parameter instanceof RouteParameter.StatementTime;
    }
}

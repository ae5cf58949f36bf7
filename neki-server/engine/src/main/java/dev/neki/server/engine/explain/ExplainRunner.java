package dev.neki.server.engine.explain;

import com.google.common.collect.Lists;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.query.ForeignExplainer;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RouteRun;
import dev.neki.topology.ShardId;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs EXPLAIN. A topology of one shard is plain Postgres, so there Postgres answers unless NEKI_PLAN is given. */
public final class ExplainRunner {
    private final QueryRunner queries;
    private final ExecutionContext context;
    private final Function<Plan, StatementRun> parts;
    private final BiFunction<Plan, Supplier<StatementRun>, StatementRun> withEffects;

    /**
     * Takes the context of the EXPLAIN.
     *
     * @param parts starts a plan in it, with the plan's effects
     * @param withEffects applies those effects around another way of starting the plan
     */
    public ExplainRunner(
            QueryRunner queries,
            ExecutionContext context,
            Function<Plan, StatementRun> parts,
            BiFunction<Plan, Supplier<StatementRun>, StatementRun> withEffects) {
        this.withEffects = withEffects;
        this.queries = queries;
        this.context = context;
        this.parts = parts;
    }

    /**
     * Explains a statement.
     *
     * @param plan null for a statement that is no query and no write
     * @param unmeasured the explanation of the statement's plan
     */
    public StatementRun run(Explain explain, Statement statement, @Nullable Plan plan, Explanation unmeasured) {
        ExplainOptions options = new ExplainOptions(explain.options());
        PlanningHazard hazard = new PlanningHazard(statement, Names.of(context));
        boolean shardsMayPlan = !hazard.exists();
        if (!shardsMayPlan) {
            hazard.requireNoShard(options);
        }
        if (options.analyze() && (plan == null || plan.effects().changesSession())) {
            Explanation estimated = withEstimates(unmeasured, statement, shardsMayPlan ? plan : null, options);
            return output(analyze(() -> runWhole(statement, estimated), options), options);
        }
        ShardId shard = context.schema().topology().authoritativeShard();
        if (context.schema().topology().shards().size() == 1
                && !options.routerPlan()
                && (plan == null || plan instanceof RoutePlan)) {
            Route route = plan instanceof RoutePlan whole
                    ? whole.route()
                    : Route.verbatim(statement.toSql(), ShardSelector.of(shard));
            ShardCall call = ShardPlans.call(route, shard, options.inFull(route.sql()), context);
            return options.analyze() && plan != null
                    ? withEffects.apply(
                            plan,
                            () -> StatementRuns.of(context.shards()
                                    .run(call.withIf(plan.effects().writes(), Trait.WRITES))))
                    : StatementRuns.of(context.shards().run(call));
        }
        if (plan == null) {
            check(options, shardsMayPlan ? new ShardCall[] {planOnly(statement, options, shard)} : new ShardCall[0]);
            return output(unmeasured, options);
        }
        ForeignExplainer foreign = queries.foreignScans(plan, context);
        Map<String, Object> estimates = Map.of();
        if (!shardsMayPlan) {
            check(options);
        } else if (foreign.hasScans()) {
            // No shard can plan the whole statement, so each route's rights are checked by planning that alone.
            check(options);
            Explanation unused = new ShardPlans(plan, options, context).addTo(plan.explanation());
        } else {
            estimates = estimate(statement, plan, options);
        }
        Explanation explanation = options.analyze() ? analyze(() -> measure(plan), options) : unmeasured;
        explanation = explanation.with(estimates);
        explanation = foreign.addTo(explanation);
        if (options.shardPlans()) {
            explanation = new ShardPlans(plan, options, context).addTo(explanation);
        }
        return output(explanation, options);
    }

    private Explanation withEstimates(
            Explanation steps, Statement statement, @Nullable Plan plan, ExplainOptions options) {
        if (plan == null || queries.foreignScans(plan, context).hasScans()) {
            check(options);
            return steps;
        }
        return steps.with(estimate(statement, plan, options));
    }

    private static StatementRun output(Explanation whole, ExplainOptions options) {
        Explanation explanation = inPostgresTerms(whole, options);
        List<String> lines = switch (options.format()) {
            case "json" -> List.of(explanation.toJson());
            case "yaml" -> List.of(explanation.toYaml());
            case "xml" -> List.of(explanation.toXml());
            default -> explanation.lines();
        };
        return StatementRuns.ofLines(lines, "EXPLAIN");
    }

    /**
     * Has Postgres plan the client's statement, which also checks the client's right to the tables whose sizes the plan shows.
     * The shards of a route each do so for their own rows. A tree that changes the number of rows has the router's estimate.
     */
    private Map<String, Object> estimate(Statement statement, Plan plan, ExplainOptions options) {
        boolean hasValues = !options.isOn("generic_plan", false)
                || Trees.findAll(statement, Parameter.class).isEmpty();
        Plan chosen = plan instanceof RoutePlan routed
                        && hasValues
                        && routed.fallback() != null
                        && RouteRun.shardsOf(routed, context).size() > 1
                ? routed.fallback()
                : plan;
        RoutePlan source = hasValues ? sourceOfAllRows(chosen) : null;
        List<ShardId> selected = source == null ? List.of() : RouteRun.shardsOf(source, context);
        List<ShardId> shards =
                selected.isEmpty() ? List.of(context.schema().topology().authoritativeShard()) : selected;
        List<ShardResult> results = check(
                options,
                shards.stream()
                        .map(shard -> planOnly(statement, options, shard))
                        .toArray(ShardCall[]::new));
        ShardEstimates estimates = ShardEstimates.sum(results.subList(1, results.size()));
        Map<String, Object> properties = new LinkedHashMap<>(estimates.properties());
        if (source == null && chosen instanceof OperatorPlan operators) {
            properties.put("Plan Rows", Math.max(1, Math.round(operators.root().rows())));
        }
        if (options.isOn("summary", options.analyze())) {
            properties.put("Planning Time", estimates.planningMillis());
        }
        return properties;
    }

    /** Returns the route that gives one row for each of the plan's, if there is one. */
    private static @Nullable RoutePlan sourceOfAllRows(Plan plan) {
        if (!(plan instanceof OperatorPlan operators)) {
            return plan instanceof RoutePlan routed ? routed : null;
        }
        Step step = operators.root().step();
        while (step instanceof Step.Project || step instanceof Step.Sort || step instanceof Step.Window) {
            step = step.inputs().getFirst().step();
        }
        return step instanceof Step.Fetch fetch && fetch.inputs().isEmpty()
                ? new RoutePlan(fetch.route(), plan.effects())
                : null;
    }

    private ShardCall planOnly(Statement statement, ExplainOptions options, ShardId shard) {
        Route whole = Route.verbatim(statement.toSql(), ShardSelector.of(shard));
        return ShardPlans.call(whole, shard, options.estimatesOnly(whole.sql()), context)
                .with(Trait.ANY_EPOCH);
    }

    /** Has Postgres check the options, and make these calls, whose results follow that of the check. */
    private List<ShardResult> check(ExplainOptions options, ShardCall... more) {
        ShardId shard = context.schema().topology().authoritativeShard();
        return context.shards().runAll(Lists.asList(ShardCall.script(shard, options.inFull("SELECT")), more));
    }

    private Explanation analyze(Supplier<Explanation> run, ExplainOptions options) {
        int callsBefore = context.shards().calls();
        long start = System.nanoTime();
        Explanation explanation = run.get();
        BigDecimal millis = millisSince(start);
        explanation = explanation.with("Total Requests", context.shards().calls() - callsBefore);
        return options.isOn("summary", true) ? explanation.with("Execution Time", millis) : explanation;
    }

    /** A statement that changes the schema or the session needs a frame of its own, so only the whole of it is measured. */
    private Explanation runWhole(Statement statement, Explanation unmeasured) {
        Bindings bindings = new Bindings(context.bindings().parameters(), List.of());
        return unmeasured.with(
                "Tag",
                context.execute(statement, bindings, context.frame().inPlace(true))
                        .complete());
    }

    private Explanation measure(Plan plan) {
        if (plan instanceof OperatorPlan operators) {
            return queries.analyze(operators, context, start -> withEffects.apply(plan, start));
        }
        if (plan instanceof RoutePlan route && route.fallback() != null) {
            boolean several = route.route().shards().select(context.arguments()).size() > 1;
            return measure(several ? route.fallback() : new RoutePlan(route.route(), route.effects()));
        }
        long rows = 0;
        long bytes = 0;
        long start = System.nanoTime();
        try (StatementRun run = parts.apply(plan)) {
            RowBatch batch = run.next();
            BigDecimal startup = millisSince(start);
            for (; batch != null; batch = run.next()) {
                rows += batch.count();
                bytes += batch.length();
            }
            return plan.explanation()
                    .with("Actual Startup Time", startup)
                    .with("Actual Total Time", millisSince(start))
                    .with("Actual Rows", rows)
                    .with("Actual Loops", 1)
                    .with("Bytes Received", bytes)
                    .with("Tag", run.tag(rows));
        }
    }

    private static BigDecimal millisSince(long start) {
        return BigDecimal.valueOf((System.nanoTime() - start) / 1000, 3);
    }

    /** Gives the estimates the labels that programs look for, and leaves out what the options turn off. */
    private static Explanation inPostgresTerms(Explanation node, ExplainOptions options) {
        Map<String, Object> properties = new LinkedHashMap<>(node.properties());
        Object estimate = properties.remove("Estimated Rows");
        if (estimate != null) {
            properties.putIfAbsent("Plan Rows", estimate);
        }
        if (!options.isOn("costs", true)) {
            List.of("Startup Cost", "Total Cost", "Plan Rows", "Plan Width").forEach(properties::remove);
        }
        if (!options.isOn("timing", true)) {
            List.of("Actual Startup Time", "Actual Total Time").forEach(properties::remove);
        }
        return new Explanation(
                node.name(),
                properties,
                node.children().stream()
                        .map(child -> inPostgresTerms(child, options))
                        .toList());
    }
}

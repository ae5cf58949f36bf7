package dev.neki.server.engine.explain;

import dev.neki.eval.row.RowBatch;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.execution.BoundArguments;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.server.engine.query.ForeignExplainer;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.topology.ShardId;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs EXPLAIN. A topology of one shard is plain Postgres, so there Postgres answers unless NEKI_PLAN is given. */
public final class ExplainRunner {
    private final QueryRunner queries;

    public ExplainRunner(QueryRunner queries) {
        this.queries = queries;
    }

    /**
     * Explains a statement.
     *
     * @param plan null for a statement that the planner does not take
     * @param context has the statement's own parameters
     */
    public StatementRun run(Explain explain, Statement statement, @Nullable Plan plan, ExecutionContext context) {
        ExplainOptions options = new ExplainOptions(explain.options());
        if (options.analyze() && (plan == null || plan.effects().changesSession())) {
            throw PostgresException.unsupported(
                    "EXPLAIN ANALYZE of a statement that changes the schema or the session is not supported",
                    "Leave out ANALYZE, or explain the query inside it alone.");
        }
        ShardId shard = context.schema().topology().authoritativeShard();
        if (context.schema().topology().shards().size() == 1
                && !options.routerPlan()
                && (plan == null || plan instanceof RoutePlan)) {
            Route route = plan instanceof RoutePlan whole
                    ? whole.route()
                    : Route.verbatim(statement.toSql(), ShardSelector.of(shard));
            ShardCall call = ShardPlans.call(route, shard, options.inFull(route.sql()), context);
            return StatementRuns.of(context.shards()
                    .run(call.withIf(
                            options.analyze() && plan != null && plan.effects().writes(), Trait.WRITES)));
        }
        if (plan == null) {
            throw PostgresException.unsupported(
                    "the router has no plan for this kind of statement", "Explain the query inside it alone.");
        }
        ForeignExplainer foreign = queries.foreignScans(plan, context);
        if (foreign.hasScans()) {
            // No shard can plan the whole statement, so each route's rights are checked by planning that alone.
            check(options, Parser.parse("SELECT").getFirst(), shard, context.withBindings(Bindings.NONE));
            new ShardPlans(plan, options, context).addTo(plan.explanation());
        } else {
            check(options, statement, shard, context);
        }
        Explanation explanation = options.analyze() ? analyze(plan, options, context) : plan.explanation();
        explanation = foreign.addTo(explanation);
        if (options.shardPlans()) {
            explanation = new ShardPlans(plan, options, context).addTo(explanation);
        }
        explanation = options.isOn("costs", true) ? explanation : without("Estimated Rows", explanation);
        explanation = options.isOn("timing", true) ? explanation : without("Actual Total Time", explanation);
        return StatementRuns.ofLines(
                options.format().equals("json") ? List.of(explanation.toJson()) : explanation.lines(), "EXPLAIN");
    }

    /** Has Postgres check the options, and the client's right to the tables whose sizes the plan shows. */
    private static void check(ExplainOptions options, Statement statement, ShardId shard, ExecutionContext context) {
        Route whole = Route.verbatim(statement.toSql(), ShardSelector.of(shard));
        context.shards()
                .runAll(List.of(
                        ShardCall.script(shard, options.inFull("SELECT")),
                        ShardPlans.call(
                                        whole,
                                        shard,
                                        options.planOnly(whole.sql(), options.isOn("generic_plan", false)),
                                        context)
                                .with(Trait.ANY_EPOCH)));
        if (!List.of("text", "json").contains(options.format())) {
            throw PostgresException.unsupported(
                    "the router's plan has no format " + options.format(), "Use FORMAT TEXT or FORMAT JSON.");
        }
    }

    private Explanation analyze(Plan plan, ExplainOptions options, ExecutionContext context) {
        int callsBefore = context.shards().calls();
        long start = System.nanoTime();
        Explanation explanation = measure(plan, context);
        BigDecimal millis = BigDecimal.valueOf((System.nanoTime() - start) / 1000, 3);
        explanation = explanation.with("Total Requests", context.shards().calls() - callsBefore);
        return options.isOn("summary", true) ? explanation.with("Execution Time", millis) : explanation;
    }

    private Explanation measure(Plan plan, ExecutionContext context) {
        if (plan instanceof OperatorPlan operators) {
            return queries.analyze(operators, context);
        }
        if (plan instanceof RoutePlan route && route.fallback() != null) {
            boolean several = route.route()
                            .shards()
                            .select(BoundArguments.of(context.bindings()))
                            .size()
                    > 1;
            return measure(several ? route.fallback() : new RoutePlan(route.route(), route.effects()), context);
        }
        long rows = 0;
        long bytes = 0;
        try (StatementRun run = context.start(plan, context.bindings())) {
            for (RowBatch batch = run.next(); batch != null; batch = run.next()) {
                rows += batch.count();
                bytes += batch.length();
            }
            return plan.explanation()
                    .with("Actual Rows", rows)
                    .with("Bytes Received", bytes)
                    .with("Tag", run.tag(rows));
        }
    }

    private static Explanation without(String label, Explanation node) {
        Map<String, Object> properties = new LinkedHashMap<>(node.properties());
        properties.remove(label);
        return new Explanation(
                node.name(),
                properties,
                node.children().stream().map(child -> without(label, child)).toList());
    }
}

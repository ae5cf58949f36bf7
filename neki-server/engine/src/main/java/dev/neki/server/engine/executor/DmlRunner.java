package dev.neki.server.engine.executor;

import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.planner.plan.WritePlan;
import dev.neki.planner.plan.write.RewrittenWrite;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RouteRun;
import dev.neki.server.engine.trigger.TriggerQueue;
import dev.neki.server.engine.trigger.TriggeredRun;
import dev.neki.server.engine.write.MoveWatch;
import dev.neki.server.engine.write.RewrittenRun;
import dev.neki.server.engine.write.WriteRunner;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts the queries and writes of one attempt at a statement. */
final class DmlRunner {
    private final QueryRunner queries;
    private final WriteRunner writes;
    private final ExecutionContext context;
    private final BiFunction<Plan, Supplier<StatementRun>, StatementRun> withEffects;
    private final IdentityHashMap<Plan, Optional<MoveWatch>> watches = new IdentityHashMap<>(1);

    /** Takes what applies the effects of a query or a write that is one step of the statement, around its start. */
    DmlRunner(
            QueryRunner queries,
            WriteRunner writes,
            ExecutionContext context,
            BiFunction<Plan, Supplier<StatementRun>, StatementRun> withEffects) {
        this.queries = queries;
        this.writes = writes;
        this.context = context;
        this.withEffects = withEffects;
    }

    /** Starts the statement's own plan, whose effects the caller applies. */
    StatementRun start(Plan plan) {
        return plan instanceof RewrittenWrite rewritten
                ? new RewrittenRun(rewritten, queries, context, this::startPart)
                : start(plan, null);
    }

    /** Starts one step of the statement, with its effects. */
    StatementRun startPart(Plan plan) {
        return withEffects(plan, () -> start(plan));
    }

    /** Applies the effects of one step around other work than its plan's own, as EXPLAIN ANALYZE does. */
    StatementRun withEffects(Plan plan, Supplier<StatementRun> work) {
        return withEffects.apply(plan, work);
    }

    /** Whether a plan could miss a row that another transaction moves to another shard. */
    boolean mayMissRows(Plan plan) {
        return watchOf(plan).isPresent();
    }

    private StatementRun start(Plan plan, @Nullable TriggerQueue triggers) {
        Function<Supplier<StatementRun>, StatementRun> watched = start -> watchingMoves(plan, start);
        return switch (plan) {
            case RoutePlan route -> RouteRun.start(route, context, fallback -> start(fallback, triggers), watched);
            case OperatorPlan operators -> watched.apply(() -> queries.start(operators, context));
            case TriggeredWrite write ->
                new TriggeredRun(write, context, queue -> writes.buffered(start(write.write(), queue), context));
            case WritePlan write -> watched.apply(() -> writes.start(write, context, triggers));
            case UtilityPlan utility -> throw new IllegalArgumentException("not the plan of a query or a write");
        };
    }

    /** The rows are held back until the watch has passed them, so that the statement can still be run again. */
    private StatementRun watchingMoves(Plan plan, Supplier<StatementRun> start) {
        MoveWatch watch = watchOf(plan).orElse(null);
        if (watch == null) {
            return start.get();
        }
        // A read takes its snapshot as it starts.
        StatementRun run = watch.around(!plan.effects().writes(), context, start);
        return context.frame().isDrained() ? writes.buffered(run, context) : run;
    }

    private Optional<MoveWatch> watchOf(Plan plan) {
        return watches.computeIfAbsent(plan, first -> MoveWatch.of(first, context));
    }
}

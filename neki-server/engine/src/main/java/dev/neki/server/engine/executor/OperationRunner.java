package dev.neki.server.engine.executor;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.planner.plan.WritePlan;
import dev.neki.planner.plan.write.RewrittenWrite;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.copy.CopyRunner;
import dev.neki.server.engine.ddl.DdlRunner;
import dev.neki.server.engine.explain.ExplainRunner;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.ddl.ForeignDdlRunner;
import dev.neki.server.engine.plan.CommandPlan;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RouteRun;
import dev.neki.server.engine.routine.BlockRunner;
import dev.neki.server.engine.routine.InterpretedRun;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.trigger.TriggerDepth;
import dev.neki.server.engine.trigger.TriggerQueue;
import dev.neki.server.engine.trigger.TriggeredRun;
import dev.neki.server.engine.write.MoveWatch;
import dev.neki.server.engine.write.RewrittenRun;
import dev.neki.server.engine.write.WriteRunner;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hands each kind of {@link Operation} to the package that does it. All of a router's sessions share it. */
public record OperationRunner(
        QueryRunner queries,
        WriteRunner writes,
        CopyRunner copies,
        DdlRunner ddl,
        Connectors connectors,
        AdminRunner admin,
        Interpreter interpreter) {

    /**
     * Starts a statement's own work. A query or a write has done nothing yet when this returns; the others are done.
     *
     * @param commands runs what acts on the session's own state
     * @param withEffects applies the effects of a query or a write that is one step of the statement, around its start
     * @param host makes the session as interpreted code sees it
     */
    StatementRun start(
            Operation operation,
            ExecutionContext context,
            Function<CommandPlan, StatementRun> commands,
            BiFunction<Plan, Supplier<StatementRun>, StatementRun> withEffects,
            Supplier<RoutineHost> host) {
        Function<Plan, StatementRun> parts = plan -> startPart(plan, context, withEffects);
        return switch (operation) {
            case Operation.Dml dml ->
                TriggerDepth.needsRowByRow(dml.plan(), context)
                        ? context.execute(
                                requireNonNull(context.frame().statement()),
                                context.bindings(),
                                context.frame().partByRows())
                        : startStatement(dml.plan(), context, parts);
            case Operation.Command command -> commands.apply(command.plan());
            case Operation.Ddl definition -> StatementRuns.of(ddl.run(definition.plan(), context));
            case Operation.ForeignDdl foreign ->
                StatementRuns.of(new ForeignDdlRunner(connectors, ddl, context).run(foreign.plan()));
            case Operation.Block block -> StatementRuns.of(BlockRunner.run(block.plan(), context));
            case Operation.Interpreted code -> InterpretedRun.start(code.plan(), interpreter, host.get());
            case Operation.Copying copying -> StatementRuns.done(copies.run(copying.plan(), context));
            case Operation.Admin use ->
                admin.run(use.statement(), use.sql(), use.names(), context, () -> parts.apply(use.plan()));
            case Operation.Explaining explaining ->
                new ExplainRunner(queries, context, parts, withEffects)
                        .run(
                                explaining.explain(),
                                explaining.statement(),
                                explaining.target().dml(),
                                explaining.target().explanation());
            case Operation.KeyedBlock undecided -> throw withoutArguments();
            case Operation.OnlySetConfig undecided -> throw withoutArguments();
        };
    }

    private static IllegalArgumentException withoutArguments() {
        return new IllegalArgumentException("the plan has not been given its arguments");
    }

    private StatementRun startPart(
            Plan plan, ExecutionContext context, BiFunction<Plan, Supplier<StatementRun>, StatementRun> withEffects) {
        return withEffects.apply(
                plan, () -> startStatement(plan, context, part -> startPart(part, context, withEffects)));
    }

    /** Starts a query or a write. */
    private StatementRun startStatement(Plan plan, ExecutionContext context, Function<Plan, StatementRun> parts) {
        return plan instanceof RewrittenWrite rewritten
                ? new RewrittenRun(rewritten, queries, context, parts)
                : start(plan, context, null);
    }

    /** The rows are held back until the watch has passed them, so that the statement can still be run again. */
    private StatementRun watchingMoves(Plan plan, ExecutionContext context, Supplier<StatementRun> start) {
        if (!MoveWatch.isNeeded(plan, context)) {
            return start.get();
        }
        StatementRun run = MoveWatch.start(plan, context, start);
        return context.frame().isDrained() ? writes.checkingConstraints(run, ConstraintMaintenance.NONE, context) : run;
    }

    private StatementRun start(Plan plan, ExecutionContext context, @Nullable TriggerQueue triggers) {
        Function<Supplier<StatementRun>, StatementRun> watched = start -> watchingMoves(plan, context, start);
        return switch (plan) {
            case RoutePlan route ->
                RouteRun.start(route, context, fallback -> start(fallback, context, triggers), watched);
            case OperatorPlan operators -> watched.apply(() -> queries.start(operators, context));
            case TriggeredWrite write ->
                new TriggeredRun(
                        write,
                        context,
                        queue -> writes.checkingConstraints(
                                start(write.write(), context, queue), ConstraintMaintenance.NONE, context));
            case WritePlan write -> watched.apply(() -> writes.start(write, context, triggers));
            case UtilityPlan utility -> throw new IllegalArgumentException("not the plan of a query or a write");
        };
    }
}

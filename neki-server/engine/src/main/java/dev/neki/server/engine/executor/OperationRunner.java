package dev.neki.server.engine.executor;

import static java.util.Objects.requireNonNull;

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
import dev.neki.server.engine.routine.BlockRunner;
import dev.neki.server.engine.routine.InterpretedRun;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.trigger.EventTriggers;
import dev.neki.server.engine.trigger.TriggerDepth;
import dev.neki.server.engine.write.WriteRunner;
import java.util.function.Function;
import java.util.function.Supplier;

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
     * @param dml runs its queries and writes
     * @param host makes the session as interpreted code sees it
     */
    StatementRun start(
            Operation operation,
            ExecutionContext context,
            Function<CommandPlan, StatementRun> commands,
            DmlRunner dml,
            Supplier<RoutineHost> host) {
        return switch (operation) {
            case Operation.Dml own ->
                TriggerDepth.needsRowByRow(own.plan(), context)
                        ? context.execute(
                                requireNonNull(context.frame().statement()),
                                context.bindings(),
                                context.frame().partByRows())
                        : dml.start(own.plan());
            case Operation.Command command -> commands.apply(command.plan());
            case Operation.Ddl definition -> StatementRuns.of(ddl.runWithEventTriggers(definition.plan(), context));
            case Operation.ForeignDdl foreign ->
                StatementRuns.of(new EventTriggers(context)
                        .around(() -> new ForeignDdlRunner(connectors, ddl, context).run(foreign.plan())));
            case Operation.Block block -> StatementRuns.of(BlockRunner.run(block.plan(), context));
            case Operation.Interpreted code -> InterpretedRun.start(code.plan(), interpreter, host.get());
            case Operation.Copying copying -> StatementRuns.done(copies.run(copying.plan(), context));
            case Operation.Admin use ->
                admin.run(use.statement(), use.sql(), use.names(), context, () -> dml.startPart(use.plan()));
            case Operation.Explaining explaining ->
                new ExplainRunner(queries, context, dml::startPart, dml::withEffects)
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
}

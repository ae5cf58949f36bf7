package dev.neki.server.engine.executor;

import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.Routines;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.ddl.RunningCode;
import dev.neki.server.engine.ddl.TablesInUse;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.Preparer;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.schema.OutdatedStatements;
import dev.neki.server.engine.sessioncommand.CommandRunner;
import dev.neki.server.engine.trigger.DeferredTriggers;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one session's statements, at the top or nested. Each execution passes through the same layers:
 *
 * <pre>
 * RetryingExecution     tries again after a stale epoch, or after a deadlock of a transaction's first write
 *   FramePlanner        gives one attempt its schema, its plan and its frame
 *   EffectApplier       prepares for the plan's effects, and follows them up
 *     OperationRunner   hands the plan's own work to the package that does it
 * </pre>
 */
public final class SessionExecutor implements Executor {
    private final Preparer preparer;
    private final FramePlanner planner;
    private final EffectApplier effects;
    private final OperationRunner operations;
    private final CommandRunner commands;
    private final StatementContext.Factory contexts;
    private final RetryingExecution.Rules retries;
    private final TablesInUse tablesInUse = new TablesInUse();
    private final StatementContext.Nesting nesting = new StatementContext.Nesting() {
        @Override
        public Execution execute(Statement statement, Bindings bindings, Invocation invocation) {
            return executeNested(statement, bindings, invocation);
        }

        @Override
        public Routines routines(StatementContext caller) {
            return new StatementRoutines(operations.interpreter(), hostOf(caller), retries.block());
        }

        @Override
        public <T> T asRole(String role, StatementContext caller, Supplier<T> work) {
            return commands.routineScopes(caller).asRole(role, work);
        }
    };

    public SessionExecutor(
            Preparer preparer,
            FramePlanner planner,
            EffectApplier effects,
            OperationRunner operations,
            CommandRunner commands,
            StatementContext.Factory contexts,
            RetryingExecution.Rules retries) {
        this.preparer = preparer;
        this.planner = planner;
        this.effects = effects;
        this.operations = operations;
        this.commands = commands;
        this.contexts = contexts;
        this.retries = retries;
    }

    @Override
    public Execution execute(NamedStatement statement, Bindings bindings, Invocation invocation) {
        if (statement.last().text().syntax() instanceof TransactionStatement control) {
            return new TransactionControlExecution(retries.block(), control);
        }
        // A nested statement is all of its transaction only if its caller has done nothing before it.
        Invocation actual = invocation.caller() != null
                        && !retries.shards().transaction().isEmpty()
                ? new Invocation(
                        invocation.caller(), false, invocation.drained(), invocation.origin(), invocation.snapshot())
                : invocation;
        return new RetryingExecution(statement, actual, retries, prepared -> attempt(prepared, bindings, actual));
    }

    private Attempt attempt(Prepared prepared, Bindings bindings, Invocation invocation) {
        FramedPlan framed = planner.plan(prepared, bindings, invocation);
        StatementContext context = contexts.create(framed, bindings, nesting);
        DmlRunner dml = new DmlRunner(
                operations.queries(),
                operations.writes(),
                context,
                (part, work) -> effects.aroundPart(part, framed.plan().onSession(), context, work));
        return new Attempt() {
            @Override
            public StatementContext context() {
                return context;
            }

            @Override
            public @Nullable Effects effectsIfRowsMayMove() {
                Plan own = framed.plan().dml();
                Plan spread = own instanceof RoutePlan routed && routed.fallback() != null ? routed.fallback() : own;
                return spread != null && dml.mayMissRows(spread) ? spread.effects() : null;
            }

            @Override
            public StatementRun start() {
                tablesInUse.add(framed.frame());
                if (framed.plan().operation() instanceof Operation.Ddl) {
                    tablesInUse.check(context);
                }
                StatementRun run = effects.around(framed, context, () -> run(framed.plan(), dml, context));
                StatementEffects does = framed.plan().effects();
                boolean lasts = does.has(StatementEffects.Flag.CHANGES_SCHEMA);
                if (framed.plan().operation() instanceof Operation.Ddl
                        && (lasts || does.has(StatementEffects.Flag.CHANGES_TEMPORARY_OBJECTS))) {
                    List<Statement> unfinished = tablesInUse.statements();
                    RunningCode.check(framed.schema(), context, !lasts, !unfinished.isEmpty());
                    OutdatedStatements.checkOwn(framed.schema(), context, !lasts, unfinished);
                    DeferredTriggers.requireSameNames(context);
                }
                return run;
            }

            @Override
            public void finish() {
                try {
                    effects.afterStatement(framed.plan(), context);
                } finally {
                    // A cursor or a loop uses its tables until it is closed.
                    if (invocation.drained()) {
                        end();
                    }
                }
            }

            @Override
            public void end() {
                tablesInUse.remove(framed.frame());
                retries.schema().noteEnd(framed.frame());
            }
        };
    }

    private StatementRun run(StatementPlan plan, DmlRunner dml, StatementContext context) {
        return operations.start(
                plan.operation(),
                context,
                command -> commands.start(command, context, this),
                dml,
                () -> hostOf(context));
    }

    private RoutineHost hostOf(StatementContext context) {
        return new SessionRoutineHost(context, this, preparer, planner, commands.routineScopes(context));
    }

    private Execution executeNested(Statement statement, Bindings bindings, Invocation invocation) {
        Preparer inner = invocation.internal()
                ? preparer.ofInternalStatements(values -> FramePlanner.valuesFor(invocation, values))
                : preparer;
        NamedStatement prepared = inner.prepareInner(statement, bindings.types());
        int wanted = prepared.last().parameterTypes().size();
        if (wanted > bindings.count()) {
            throw new PostgresException("42P02", "there is no parameter $" + wanted);
        }
        return execute(prepared, bindings, invocation);
    }
}

package dev.neki.server.engine.executor;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Settings;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.engine.clock.TransactionClock;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.ClientChannel;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.ObjectOids;
import dev.neki.server.engine.context.Routines;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.SessionLocals;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.query.NowParameters;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionalStates;
import dev.neki.server.engine.virtualcatalog.OwnSession;
import dev.neki.topology.Topology;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link ExecutionContext} of one attempt at one statement. */
public final class StatementContext implements ExecutionContext {
    private final Factory session;
    private final FramedPlan framed;
    private final Bindings bindings;
    private final Nesting nesting;
    private Schema schema;
    private Instant transactionTime;
    private Instant statementTime;
    private boolean schemaStale;
    private boolean schemaChanged;
    private @Nullable Routines routines;

    /** Runs statements and functions inside a statement. */
    interface Nesting {
        Execution execute(Statement statement, Bindings bindings, Invocation invocation);

        Routines routines(StatementContext caller);

        <T> T asRole(String role, StatementContext caller, Supplier<T> work);
    }

    /** Makes the contexts of one session's statements. */
    public record Factory(
            SessionShards shards,
            TransactionalStates states,
            SessionSchema schema,
            TransactionClock clock,
            SessionLocals locals,
            ClientChannel client,
            OwnSession view) {
        StatementContext create(FramedPlan framed, Bindings bindings, Nesting nesting) {
            return new StatementContext(this, framed, bindings, nesting);
        }
    }

    private StatementContext(Factory session, FramedPlan framed, Bindings given, Nesting nesting) {
        this.session = session;
        this.framed = framed;
        this.nesting = nesting;
        this.schema = framed.schema();
        this.transactionTime = session.clock().transactionTime();
        this.statementTime = session.clock().statementTime();
        // EXPLAIN's one column is the same in either format, and the statement that it explains has other columns.
        Bindings own =
                framed.plan().operation() instanceof Operation.Explaining ? given.withResultFormats(List.of()) : given;
        this.bindings = schema.topology().shards().size() == 1
                ? own
                : NowParameters.resolve(
                        own,
                        schema.catalog(),
                        transactionTime,
                        () -> framed.settings().get("timezone"));
    }

    @Override
    public Frame frame() {
        return framed.frame();
    }

    @Override
    public Schema schema() {
        if (schemaStale) {
            schema = session.schema().get();
            schemaStale = false;
        }
        return schema;
    }

    @Override
    public Shards shards() {
        return frame().shards();
    }

    @Override
    public Bindings bindings() {
        return bindings;
    }

    @Override
    public EvalContext evaluation() {
        return new EvalContext(
                forEvaluator(framed.settings()), transactionTime, statementTime, EvalContext.Parameters.NONE);
    }

    @Override
    public ClientChannel client() {
        return new ClientChannel() {
            @Override
            public void notice(Diagnostic notice) {
                session.client().notice(notice);
            }

            @Override
            public ClientCopy copy() {
                forbidRepeat();
                return session.client().copy();
            }

            @Override
            public Charset charset() {
                return session.client().charset();
            }
        };
    }

    @Override
    public String sessionValue(String function) {
        return session.view().valueOf(function);
    }

    @Override
    public String setting(String name) {
        return framed.settings().get(name);
    }

    @Override
    public InternalSql internalSql() {
        return session.shards().internalSql();
    }

    @Override
    public ObjectOids objectOids() {
        return session.schema().objects(schema());
    }

    @Override
    public void changeSchema() {
        StatementEffects effects = framed.plan().effects();
        if (effects.has(StatementEffects.Flag.CHANGES_TEMPORARY_OBJECTS)) {
            // If it changes lasting objects too, the executor has begun that change already.
            session.schema().invalidate();
        } else {
            session.schema().beginChange(framed.settings().currentUser(), framed.changeScope());
        }
        schemaChanged = true;
        schemaStale = true;
    }

    @Override
    public void changeOtherObjects() {
        changeSchema();
        session.schema().widenChange();
    }

    @Override
    public void checkCanceled() {
        PostgresException failure = session.shards().transaction().failure();
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public <T> T cancelably(Supplier<T> work) {
        return session.shards().transaction().cancelably(work);
    }

    @Override
    public <T> T sessionState(Class<T> type, Supplier<T> initial) {
        return session.locals().get(type, initial);
    }

    @Override
    public Execution execute(Statement statement, Bindings own, Invocation invocation) {
        return nesting.execute(statement, own, invocation);
    }

    @Override
    public <T> T inSubtransaction(Supplier<T> work) {
        return session.states().inSubtransaction(work);
    }

    @Override
    public Routines routines() {
        if (routines == null) {
            routines = nesting.routines(this);
        }
        return routines;
    }

    @Override
    public <T> T asRole(String role, Supplier<T> work) {
        return nesting.asRole(role, this, work);
    }

    @Override
    public Arguments arguments() {
        return BoundArguments.of(bindings(), keepsSettings() ? framed.settings().overrides() : Map.of());
    }

    /**
     * A setting may change between two fetches of a cursor, and in code that the statement runs. What an enclosing statement's code
     * has set on a shard is read back only when that statement ends.
     */
    private boolean keepsSettings() {
        StatementPlan plan = framed.plan();
        Plan dml = plan.operation() instanceof Operation.Explaining explaining
                ? explaining.target().dml()
                : plan.dml();
        return (dml instanceof RoutePlan || dml instanceof OperatorPlan)
                && !dml.effects().changesSession()
                && !dml.effects().needs().contains(Requirement.ROUTINE_CALLS)
                && frame().isDrained()
                && frame().sessionChanges().shards().isEmpty();
    }

    @Override
    public HeldSnapshot holdSnapshot() {
        Topology topology = schema().topology();
        return frame().shards()
                .snapshot()
                .take(
                        topology.shards(),
                        shards().preferred(topology.shards()),
                        schema().moves(),
                        frame().isWholeTransaction()
                                && !needsClientsIsolation(framed.plan().dml()));
    }

    private static boolean needsClientsIsolation(@Nullable Plan dml) {
        return dml != null
                && (dml.effects().needs().contains(Requirement.CLIENTS_ISOLATION)
                        || (dml instanceof RoutePlan route && needsClientsIsolation(route.fallback())));
    }

    @Override
    public void beforeCommit(Runnable work) {
        session.states().defer(work);
    }

    /** Forgets the values of STABLE functions, and their snapshot, before a step that sees what earlier ones have written. */
    void forgetRoutines() {
        routines = null;
    }

    /** Takes the transaction's time again, once the clock has settled it for this statement. */
    void readClock() {
        transactionTime = session.clock().transactionTime();
        statementTime = session.clock().statementTime();
    }

    /** Returns the epoch that the statement was planned in. */
    long epoch() {
        return framed.schema().epoch();
    }

    boolean hasChangedSchema() {
        return schemaChanged;
    }

    /** Takes note of work that cannot be done twice, such as a commit or an exchange of COPY data with the client. */
    void forbidRepeat() {
        frame().shards().forbidRepeat();
    }

    boolean isUnrepeatable() {
        return frame().shards().isUnrepeatable();
    }

    /** Returns the settings by which values are read and printed. */
    static Settings forEvaluator(SettingValues values) {
        return new Settings(
                values.get("timezone"),
                values.get("datestyle"),
                values.get("intervalstyle"),
                Integer.parseInt(values.get("extra_float_digits")),
                values.get("bytea_output"));
    }
}

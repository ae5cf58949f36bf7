package dev.neki.server.statement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Settings;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.execution.Bindings;
import dev.neki.server.execution.ClientCopy;
import dev.neki.server.execution.ExecutionContext;
import dev.neki.server.execution.InnerQuery;
import dev.neki.server.execution.InternalSql;
import dev.neki.server.execution.Operators;
import dev.neki.server.execution.Routing;
import dev.neki.server.execution.Schema;
import dev.neki.server.execution.Shards;
import dev.neki.server.execution.StatementRun;
import dev.neki.server.execution.TypeOids;
import dev.neki.server.query.NowParameters;
import dev.neki.server.query.RouteRun;
import dev.neki.server.settings.SettingValues;
import dev.neki.server.standin.StandIns;
import dev.neki.server.standin.Substitution;
import dev.neki.server.transaction.StatementScope;
import dev.neki.server.transaction.StatementShards;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One attempt at one statement, or at a part of it that has bindings of its own. */
final class StatementContext implements ExecutionContext {
    private static final Pattern LISTEN = Pattern.compile("(?i)\\b(un)?listen\\b");

    private final Attempt attempt;
    private final Session session;
    private final Bindings bindings;
    private final boolean top;

    /** What the parts of a statement share. */
    private static final class Attempt {
        final Prepared prepared;
        final Portal.Use use;
        final @Nullable Planned planned;
        final @Nullable SetConfigCalls setConfig;
        final StatementShards shards;
        final SettingValues settings;
        Instant transactionTime;
        Instant statementTime;
        Schema schema;
        boolean schemaChanged;
        boolean schemaStale;
        boolean usedClient;
        boolean temporaryChanged;

        final Set<ShardId> sessionShards = new HashSet<>();

        Attempt(Session session, Prepared prepared, Bindings bindings, Portal.Use use) {
            this.prepared = prepared;
            this.use = use;
            this.planned = prepared.text().isPlanned() ? prepared.plan(use.alone()) : null;
            if (planned != null) {
                this.schema = prepared.schema();
            } else {
                this.schema = prepared.text().syntax() instanceof SettingStatement
                        ? session.schema().getWithoutSnapshot()
                        : session.schema().get();
            }
            if (!(prepared.text().syntax() instanceof SettingStatement)) {
                session.schema().requireSnapshotFits(schema);
            }
            this.settings = session.sessionSettings().current();
            this.transactionTime = session.clock().transactionTime();
            this.statementTime = session.clock().statementTime();
            this.setConfig = SetConfigCalls.of(prepared.sessionCalls().setConfig(), bindings);
            Effects effects =
                    planned == null || setConfig != null ? null : planned.plan().effects();
            this.shards = new StatementShards(
                    session.transaction(),
                    new StatementScope(
                            schema.epoch(),
                            planned == null || schema.uncommitted() ? ShardStatement.ONCE : planned.preparedScope(),
                            use.alone() && prepared.sessionCalls().substitution() == null,
                            effects != null && !effects.writes() && !effects.locksRows(),
                            effects == null || effects.usesData(),
                            effects != null && effects.changesSession()));
        }
    }

    StatementContext(Session session, Prepared prepared, Bindings bindings, Portal.Use use) {
        this(new Attempt(session, prepared, bindings, use), session, bindings, true);
    }

    private StatementContext(Attempt attempt, Session session, Bindings bindings, boolean top) {
        this.attempt = attempt;
        this.session = session;
        this.bindings = attempt.schema.topology().shards().size() == 1
                ? bindings
                : NowParameters.resolve(bindings, attempt.transactionTime, () -> attempt.settings.get("timezone"));
        this.top = top;
    }

    StatementRun start() {
        if (attempt.setConfig != null) {
            return attempt.setConfig.run(session, this);
        }
        if (attempt.prepared.connectsFirst() && attempt.use.alone()) {
            session.transaction().reserve(schema().topology().shards());
        }
        Substitution substitution = attempt.prepared.sessionCalls().substitution();
        return substitution == null
                ? startStatement()
                : new StandIns(session.services().census())
                        .run(substitution, session.outside(), this, this::startStatement);
    }

    private StatementRun startStatement() {
        if (attempt.planned != null) {
            routing().checkFanout(attempt.planned.plan(), bindings, schema().topology());
            if (attempt.planned.needsOperator()) {
                Operators.require(this, "write while " + Routing.SHARD + " is set");
            }
            readyClock(attempt.planned.plan(), attempt.use.alone());
        }
        if (bindsLate()) {
            ParameterCheck.run(session, this);
        }
        if (changesSession()) {
            session.held().beforeChange();
            mayListen();
        }
        if (attempt.planned != null
                && attempt.planned.plan().effects().notifies()
                && routing().shard() == null) {
            mayNotify();
        }
        return attempt.planned == null
                ? SessionStatements.start(session, attempt.prepared, this)
                : session.services().runners().start(attempt.planned.plan(), this);
    }

    /** Does what follows a statement that has run to its end. */
    void finish() {
        attempt.shards.awaitWrites();
        if (attempt.schemaChanged) {
            session.schema().invalidate();
        }
        Set<ShardId> changed = changesSession() ? attempt.shards.used() : attempt.sessionShards;
        if (!changed.isEmpty()) {
            session.held().afterChange(changed, sourcesOfNames());
        } else if (attempt.temporaryChanged) {
            session.held().recheckAtCommit();
        }
    }

    /** Returns how many shards the statement has used. */
    int shardsUsed() {
        return attempt.shards.used().size();
    }

    @Override
    public Routing routing() {
        return attempt.settings.routing();
    }

    /** Whether it is a write that sends nothing to a shard until it is executed. */
    private boolean bindsLate() {
        Plan plan = attempt.planned == null ? null : attempt.planned.plan();
        return plan != null
                && bindings.count() > 0
                && plan.effects().writes()
                && !(plan instanceof RoutePlan routed && routed.fallback() == null && isDrained());
    }

    private boolean changesSession() {
        return attempt.planned != null
                && attempt.setConfig == null
                && attempt.planned.plan().effects().changesSession();
    }

    private List<String> sourcesOfNames() {
        List<String> sources = new ArrayList<>(List.of(attempt.prepared.text().sql()));
        for (Bindings.Parameter parameter : bindings.parameters()) {
            if (parameter.value() != null) {
                sources.add(new String(parameter.value(), UTF_8));
            }
        }
        schema().catalog().userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .forEach(function -> sources.add(function.body()));
        return sources;
    }

    /** Undoes an attempt whose plan was out of date, and tells whether another may follow. */
    boolean undo() {
        boolean hadNoEffect = attempt.shards.canRetry();
        return attempt.use.alone() ? undoTransaction() : hadNoEffect && !attempt.usedClient;
    }

    /** Undoes a statement that is the first of its transaction, if it can be run again, and tells whether it has. */
    boolean undoTransaction() {
        if (attempt.usedClient) {
            return false;
        }
        if (attempt.use.alone()) {
            session.transaction().rollBack();
        } else {
            session.transaction().startAgain();
        }
        session.schema().endTransaction();
        session.clock().reset();
        session.notifications().restartTransaction();
        return true;
    }

    @Override
    public Schema schema() {
        if (attempt.schemaStale) {
            attempt.schema = session.schema().get();
            attempt.schemaStale = false;
        }
        return attempt.schema;
    }

    @Override
    public Shards shards() {
        return attempt.shards;
    }

    @Override
    public Bindings bindings() {
        return bindings;
    }

    @Override
    public @Nullable List<ColumnDescription> columns() {
        return top ? attempt.prepared.columns() : null;
    }

    @Override
    public boolean isDrained() {
        return top && attempt.use.drained();
    }

    @Override
    public boolean isWholeTransaction() {
        return attempt.use.alone();
    }

    @Override
    public boolean inTransactionBlock() {
        return session.block().inBlock();
    }

    @Override
    public EvalContext evaluation() {
        SettingValues values = attempt.settings;
        Settings settings = new Settings(
                values.get("timezone"),
                values.get("datestyle"),
                values.get("intervalstyle"),
                Integer.parseInt(values.get("extra_float_digits")),
                values.get("bytea_output"));
        return new EvalContext(settings, attempt.transactionTime, attempt.statementTime, EvalContext.Parameters.NONE);
    }

    @Override
    public ClientCopy clientCopy() {
        attempt.usedClient = true;
        return session.client().copy();
    }

    @Override
    public Charset clientCharset() {
        return session.client().charset();
    }

    @Override
    public InnerQuery query(Statement statement, boolean whole) {
        return new NestedQuery(session, statement, whole && isWholeTransaction());
    }

    @Override
    public InternalSql internalSql() {
        return session.services().internalSql();
    }

    @Override
    public TypeOids typeOids() {
        return session.schema().types(schema());
    }

    @Override
    public String currentUser() {
        return attempt.settings.currentUser();
    }

    @Override
    public List<String> searchPath() {
        return attempt.settings.searchPath();
    }

    @Override
    public String secret() {
        return session.schema().shared().secret();
    }

    @Override
    public void changeSchema() {
        session.schema().beginChange();
        attempt.schemaChanged = true;
        attempt.schemaStale = true;
    }

    @Override
    public void changeTemporarySchema() {
        session.held().beforeChange();
        session.schema().beginTemporaryChange();
        attempt.temporaryChanged = true;
        attempt.schemaChanged = true;
        attempt.schemaStale = true;
    }

    @Override
    public void changeSession(ShardId shard) {
        session.held().beforeChange();
        session.transaction().markDirty(shard);
        attempt.sessionShards.add(shard);
    }

    @Override
    public void mayNotify() {
        session.notifications().sign();
    }

    @Override
    public void mayListen() {
        session.notifications().lendIf(() -> sourcesOfNames().stream().anyMatch(LISTEN.asPredicate()));
    }

    @Override
    public void readyClock(Set<Requirement> needs, List<ShardId> shards) {
        if (TimeUse.isIn(needs)) {
            readyClock(new TimeUse(needs, false, false), shards, () -> {});
        }
    }

    private void readyClock(Plan plan, boolean alone) {
        if (!TimeUse.isIn(plan.effects().needs())) {
            return;
        }
        List<ShardId> all = schema().topology().shards();
        List<ShardId> shards = all;
        Plan chosen = plan;
        if (plan instanceof RoutePlan routed) {
            shards = RouteRun.shardsOf(routed, this);
            chosen = shards.size() > 1 ? requireNonNullElse(routed.fallback(), plan) : plan;
        }
        // Such a plan counts on being the first to use the shards.
        boolean holds = alone
                && chosen instanceof OperatorPlan
                && !plan.effects().writes()
                && !plan.effects().locksRows();
        readyClock(TimeUse.of(chosen, alone), shards, () -> {
            if (holds) {
                shards().holdSnapshot(all);
            }
        });
    }

    private void readyClock(TimeUse use, List<ShardId> shards, Runnable beforeCall) {
        TransactionClock clock = session.clock();
        clock.prepare(use, shards.size() == 1 ? shards.getFirst() : null, this, beforeCall);
        attempt.transactionTime = clock.transactionTime();
        attempt.statementTime = clock.statementTime();
    }

    @Override
    public void notice(Diagnostic notice) {
        session.notice(notice);
    }

    @Override
    public void checkCanceled() {
        PostgresException failure = session.transaction().failure();
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public <T> T sessionState(Class<T> type, Supplier<T> initial) {
        return session.state(type, initial);
    }

    @Override
    public Plan plan(String sql, List<Integer> parameterTypes) {
        Schema schema = schema();
        PlanOptions options = PlanOptions.of(searchPath(), currentUser(), parameterTypes, true);
        StatementText text = StatementText.parse(sql, attempt.settings.standardConformingStrings());
        Substitution substitution = attempt.prepared.sessionCalls().substitution() == null
                ? null
                : SessionCalls.in(
                                text,
                                schema,
                                attempt.settings,
                                session.ownSettings().keySet())
                        .substitution();
        Statement syntax = substitution == null ? requireNonNull(text.syntax()) : substitution.statement();
        return Planner.of(schema.catalog(), schema.topology())
                .plan(syntax, substitution == null ? sql : syntax.toSql(), options);
    }

    @Override
    public StatementRun start(Plan plan, Bindings own) {
        if (attempt.planned == null && plan.effects().changesSession()) {
            changeSession(session.authoritative());
            mayListen();
        }
        if (attempt.planned == null && plan.effects().notifies()) {
            mayNotify();
        }
        StatementContext part = new StatementContext(attempt, session, own, false);
        part.readyClock(plan, false);
        return session.services().runners().start(plan, part);
    }

    @Override
    public ExecutionContext withBindings(Bindings own) {
        return new StatementContext(attempt, session, own, false);
    }
}

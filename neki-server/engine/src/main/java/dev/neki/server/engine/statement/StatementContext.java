package dev.neki.server.engine.statement;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Settings;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.Planner;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.Requirement;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.execution.ClientCopy;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.InnerQuery;
import dev.neki.server.engine.execution.Routing;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.query.NowParameters;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.virtualcatalog.Substitution;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the code that runs a statement, or a part of it that has bindings of its own, sees of its attempt and its session. */
final class StatementContext implements ExecutionContext {
    private final StatementAttempt attempt;
    private final Session session;
    private final Bindings bindings;
    private final boolean top;

    StatementContext(StatementAttempt attempt, Session session, Bindings bindings, boolean top) {
        this.attempt = attempt;
        this.session = session;
        this.bindings = attempt.schema.topology().shards().size() == 1
                ? bindings
                : NowParameters.resolve(bindings, attempt.transactionTime, () -> attempt.settings.get("timezone"));
        this.top = top;
    }

    @Override
    public Routing routing() {
        return attempt.settings.routing();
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
        attempt.mayListen();
    }

    @Override
    public void readyClock(Set<Requirement> needs, List<ShardId> shards) {
        if (TimeUse.isIn(needs)) {
            attempt.readyClock(new TimeUse(needs, false, false), shards, this, () -> {});
        }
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
        attempt.readyClock(plan, false, part);
        return session.services().runners().start(plan, part);
    }

    @Override
    public ExecutionContext withBindings(Bindings own) {
        return new StatementContext(attempt, session, own, false);
    }
}

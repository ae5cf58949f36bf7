package dev.neki.server.engine.statement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.neki.parser.ast.SettingStatement;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.Operators;
import dev.neki.server.engine.execution.Routing;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.query.RouteRun;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.virtualcatalog.Substitution;
import dev.neki.server.engine.virtualcatalog.VirtualCatalog;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One attempt at one statement, from its start to its end or its undoing. It holds what the statement's parts share. */
final class StatementAttempt {
    private static final Pattern LISTEN = Pattern.compile("(?i)\\b(un)?listen\\b");

    private final Session session;
    private final StatementContext context;
    final Prepared prepared;
    final Portal.Use use;
    final @Nullable Planned planned;
    private final @Nullable SetConfigCalls setConfig;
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

    StatementAttempt(Session session, Prepared prepared, Bindings bindings, Portal.Use use) {
        this.session = session;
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
        this.context = new StatementContext(this, session, bindings, true);
    }

    StatementRun start() {
        if (setConfig != null) {
            return setConfig.run(session, context);
        }
        if (prepared.connectsFirst() && use.alone()) {
            session.transaction().reserve(context.schema().topology().shards());
        }
        Substitution substitution = prepared.sessionCalls().substitution();
        return substitution == null
                ? startStatement()
                : new VirtualCatalog(session.services().clusterActivity())
                        .run(substitution, session.outside(), context, this::startStatement);
    }

    private StatementRun startStatement() {
        if (planned != null) {
            settings.routing()
                    .checkFanout(
                            planned.plan(), context.bindings(), context.schema().topology());
            if (planned.needsOperator()) {
                Operators.require(context, "write while " + Routing.SHARD + " is set");
            }
            readyClock(planned.plan(), use.alone(), context);
        }
        if (bindsLate()) {
            ParameterCheck.run(session, context);
        }
        if (changesSession()) {
            session.held().beforeChange();
            mayListen();
        }
        if (planned != null
                && planned.plan().effects().notifies()
                && settings.routing().shard() == null) {
            context.mayNotify();
        }
        return planned == null
                ? SessionStatements.start(session, prepared, context)
                : session.services().runners().start(planned.plan(), context);
    }

    /** Does what follows a statement that has run to its end. */
    void finish() {
        shards.awaitWrites();
        if (schemaChanged) {
            session.schema().invalidate();
        }
        Set<ShardId> changed = changesSession() ? shards.used() : sessionShards;
        if (!changed.isEmpty()) {
            session.held().afterChange(changed, sourcesOfNames());
        } else if (temporaryChanged) {
            session.held().recheckAtCommit();
        }
    }

    /** Returns how many shards the statement has used. */
    int shardsUsed() {
        return shards.used().size();
    }

    /** Whether it is a write that sends nothing to a shard until it is executed. */
    private boolean bindsLate() {
        Plan plan = planned == null ? null : planned.plan();
        return plan != null
                && context.bindings().count() > 0
                && plan.effects().writes()
                && !(plan instanceof RoutePlan routed && routed.fallback() == null && use.drained());
    }

    private boolean changesSession() {
        return planned != null && setConfig == null && planned.plan().effects().changesSession();
    }

    private List<String> sourcesOfNames() {
        List<String> sources = new ArrayList<>(List.of(prepared.text().sql()));
        for (Bindings.Parameter parameter : context.bindings().parameters()) {
            if (parameter.value() != null) {
                sources.add(new String(parameter.value(), UTF_8));
            }
        }
        context.schema().catalog().userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .forEach(function -> sources.add(function.body()));
        return sources;
    }

    /** Undoes an attempt whose plan was out of date, and tells whether another may follow. */
    boolean undo() {
        boolean hadNoEffect = shards.canRetry();
        return use.alone() ? undoTransaction() : hadNoEffect && !usedClient;
    }

    /** Undoes a statement that is the first of its transaction, if it can be run again, and tells whether it has. */
    boolean undoTransaction() {
        if (usedClient) {
            return false;
        }
        if (use.alone()) {
            session.transaction().rollBack();
        } else {
            session.transaction().startAgain();
        }
        session.schema().endTransaction();
        session.clock().reset();
        session.notifications().restartTransaction();
        return true;
    }

    void mayListen() {
        session.notifications().lendIf(() -> sourcesOfNames().stream().anyMatch(LISTEN.asPredicate()));
    }

    /** Settles the time for a plan, which runs in this context. */
    void readyClock(Plan plan, boolean alone, ExecutionContext part) {
        if (!TimeUse.isIn(plan.effects().needs())) {
            return;
        }
        List<ShardId> all = part.schema().topology().shards();
        List<ShardId> used = all;
        Plan chosen = plan;
        if (plan instanceof RoutePlan routed) {
            used = RouteRun.shardsOf(routed, part);
            chosen = used.size() > 1 ? requireNonNullElse(routed.fallback(), plan) : plan;
        }
        // Such a plan counts on being the first to use the shards.
        boolean holds = alone
                && chosen instanceof OperatorPlan
                && !plan.effects().writes()
                && !plan.effects().locksRows();
        readyClock(TimeUse.of(chosen, alone), used, part, () -> {
            if (holds) {
                part.shards().holdSnapshot(all);
            }
        });
    }

    void readyClock(TimeUse time, List<ShardId> used, ExecutionContext part, Runnable beforeCall) {
        TransactionClock clock = session.clock();
        clock.prepare(time, used.size() == 1 ? used.getFirst() : null, part, beforeCall);
        transactionTime = clock.transactionTime();
        statementTime = clock.statementTime();
    }
}

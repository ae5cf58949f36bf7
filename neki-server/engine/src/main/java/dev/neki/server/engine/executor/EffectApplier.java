package dev.neki.server.engine.executor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Fanout;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.clock.TimeUse;
import dev.neki.server.engine.clock.TransactionClock;
import dev.neki.server.engine.constraint.PendingKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.context.SessionChanges;
import dev.neki.server.engine.context.SessionEffects;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.context.StatementEffects.Flag;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.notification.Notifications;
import dev.neki.server.engine.pinning.PinnedConnections;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.query.RouteRun;
import dev.neki.server.engine.role.PoolRefresh;
import dev.neki.server.engine.role.RoleChange;
import dev.neki.server.engine.role.RoleKeys;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.sequence.ShardSequenceCalls;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.trigger.DeferredTriggers;
import dev.neki.server.engine.virtualcatalog.OwnSession;
import dev.neki.server.engine.virtualcatalog.Substitution;
import dev.neki.server.engine.virtualcatalog.VirtualCatalog;
import dev.neki.server.engine.write.WriteRunner;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Does all that a plan's {@link StatementEffects} ask for, before and after the statement's own work. */
public final class EffectApplier {
    private final SessionShards shards;
    private final TransactionBlock block;
    private final SessionSchema schema;
    private final TransactionClock clock;
    private final PinnedConnections pins;
    private final Notifications notifications;
    private final OwnSession view;
    private final Shared shared;

    /** What the effects of all of a router's sessions act on. */
    public record Shared(Schemas schemas, RoleKeys keys, VirtualCatalog virtualCatalog, WriteRunner writes) {}

    public EffectApplier(
            SessionShards shards,
            TransactionBlock block,
            SessionSchema schema,
            TransactionClock clock,
            PinnedConnections pins,
            Notifications notifications,
            OwnSession view,
            Shared shared) {
        this.shards = shards;
        this.block = block;
        this.schema = schema;
        this.clock = clock;
        this.pins = pins;
        this.notifications = notifications;
        this.view = view;
        this.shared = shared;
    }

    /** Starts a statement's own work, with the effects that come before it and those that go with its rows. */
    StatementRun around(FramedPlan framed, StatementContext context, Supplier<StatementRun> work) {
        StatementPlan plan = framed.plan();
        boolean whole = context.frame().isWholeTransaction();
        if (framed.prepared().connectsFirst() && whole) {
            shards.transaction().reserve(context.schema().topology().shards());
        }
        Supplier<StatementRun> start = () -> {
            checkRouting(plan, context);
            new LockQueue(shards).join(framed);
            beginSchemaChange(framed);
            holdSnapshot(plan.effects(), context);
            settleTime(plan.effects(), plan.dml(), whole && !plan.callsRoutines(), context);
            if (bindsLate(plan, context)) {
                ParameterCheck.run(shards, context);
            }
            Plan dml = plan.dml();
            if (dml != null) {
                PendingKeys.beforeWrite(dml, context);
            }
            return aroundCode(plan.effects(), plan.onSession(), context, work);
        };
        Substitution substitution = plan.substitution();
        return substitution == null ? start.get() : shared.virtualCatalog().run(substitution, view, context, start);
    }

    /** Does the same for a query or a write that is one step of a statement, as the one under EXPLAIN ANALYZE is. */
    StatementRun aroundPart(
            Plan part, SessionEffects onSession, StatementContext context, Supplier<StatementRun> work) {
        StatementEffects effects = StatementEffects.of(part.effects()).on(List.of(shards.authoritative()));
        context.forgetRoutines();
        holdSnapshot(effects, context);
        settleTime(effects, part, false, context);
        return aroundCode(effects, onSession, context, work);
    }

    /** Does what follows a statement that has run to its end. */
    void afterStatement(StatementPlan plan, StatementContext context) {
        Frame frame = context.frame();
        StatementEffects effects = plan.effects();
        frame.shards().awaitWrites();
        if (effects.has(Flag.CHANGES_SCHEMA_CONCURRENTLY)) {
            context.changeSchema();
        }
        if (context.hasChangedSchema()
                || effects.has(Flag.CHANGES_SCHEMA)
                || effects.has(Flag.CHANGES_TEMPORARY_OBJECTS)) {
            schema.invalidate();
        }
        if (plan.dml() != null && effects.onData().changesSession()) {
            frame.sessionChanges().on(frame.shards().used());
            // Its code may have run RESET ALL and then SET CONSTRAINTS, which taking the events at once finds out.
            DeferredTriggers.constraintsSet(context);
        }
        if (frame.depth() == 0 && !frame.sessionChanges().shards().isEmpty()) {
            pins.afterChange(frame.sessionChanges());
        } else if (effects.has(Flag.CHANGES_TEMPORARY_OBJECTS)) {
            pins.recheckAtCommit();
        }
    }

    private static void holdSnapshot(StatementEffects effects, StatementContext context) {
        if (effects.onData().needs().contains(Requirement.HELD_SNAPSHOT)) {
            context.holdSnapshot();
        }
    }

    private static void checkRouting(StatementPlan plan, ExecutionContext context) {
        if (plan.operation() instanceof Operation.Explaining explaining && explaining.analyzes()) {
            checkRouting(explaining.target(), context);
        }
        Routing routing = context.frame().routing();
        Plan dml = plan.dml();
        if (dml != null) {
            routing.checkFanout(dml, context.arguments(), context.schema().topology());
        } else if (plan.operation() instanceof Operation.Copying copying
                && copying.plan().spreadsRows()) {
            routing.checkFanout(Fanout.MULTI);
        }
        if (plan.effects().has(Flag.BYPASSES_ROUTING)) {
            Operators.require(
                    context, "write, or use code that needs other shards, while " + Routing.SHARD + " is set");
        }
    }

    private void beginSchemaChange(FramedPlan framed) {
        StatementEffects effects = framed.plan().effects();
        Transaction transaction = shards.transaction();
        if (effects.has(Flag.CHANGES_ROLES)) {
            shared.keys().watch(requireNonNull(framed.prepared().text().syntax()), framed.settings(), shards);
        }
        if (effects.has(Flag.CHANGES_CONNECTION_DEFAULTS)) {
            transaction.hook(
                    PoolRefresh.class,
                    () -> new PoolRefresh(shared.schemas(), shards.coordinator().sidecars()));
        }
        if (effects.has(Flag.CHANGES_ROLES)) {
            transaction.hook(RoleChange.class, () -> new RoleChange(shared.schemas(), shards.database()));
        }
        if (effects.has(Flag.CHANGES_SCHEMA)) {
            schema.beginChange(framed.settings().currentUser(), framed.changeScope());
        }
        if (effects.has(Flag.CHANGES_TEMPORARY_OBJECTS)) {
            pins.beforeChange();
            schema.beginTemporaryChange();
        }
    }

    /** Gives the transaction its one value of {@code now()} before the statement's first call, if the statement reads it. */
    private void settleTime(StatementEffects effects, @Nullable Plan dml, boolean whole, StatementContext context) {
        Set<Requirement> needs = effects.onData().needs();
        if (!TimeUse.isIn(needs)) {
            return;
        }
        if (dml == null) {
            List<ShardId> hosts = effects.shards();
            clock.prepare(
                    TimeUse.ofCode(needs),
                    only(hosts),
                    context,
                    () -> context.shards().connect(hosts));
        } else {
            settleTimeOfDml(dml, whole, context);
        }
        context.readClock();
    }

    private void settleTimeOfDml(Plan plan, boolean whole, ExecutionContext context) {
        List<ShardId> all = context.schema().topology().shards();
        List<ShardId> used = all;
        Plan chosen = plan;
        if (plan instanceof RoutePlan routed) {
            used = RouteRun.shardsOf(routed, context);
            chosen = used.size() > 1 ? requireNonNullElse(routed.fallback(), plan) : plan;
        }
        // Such a plan holds one snapshot for all its reads, which it can do only if no call has come before.
        boolean holds = whole
                && chosen instanceof OperatorPlan
                && !plan.effects().writes()
                && !plan.effects().locksRows();
        clock.prepare(TimeUse.of(chosen, whole), only(used), context, () -> {
            if (holds) {
                context.shards().holdSnapshot(all);
            }
        });
    }

    private static @Nullable ShardId only(List<ShardId> candidates) {
        return candidates.size() == 1 ? candidates.getFirst() : null;
    }

    /** Whether it is a write that sends nothing to a shard until it is executed. */
    private static boolean bindsLate(StatementPlan plan, ExecutionContext context) {
        Plan dml = plan.dml();
        return dml != null
                && !context.frame().invocation().internal()
                && context.bindings().count() > 0
                && dml.effects().writes()
                && !(dml instanceof RoutePlan routed
                        && routed.fallback() == null
                        && context.frame().isDrained());
    }

    /** Applies the effects of the functions and triggers that run on the shards. */
    private StatementRun aroundCode(
            StatementEffects effects, SessionEffects onSession, StatementContext context, Supplier<StatementRun> work) {
        Effects onData = effects.onData();
        if (onData.changesSession()) {
            // No rollback releases an advisory lock, so the routine that has taken one must not start again.
            block.noteUnrepeatableWork();
            pins.beforeChange();
            effects.shards().forEach(shards.transaction()::markDirty);
            SessionChanges changes = context.frame().sessionChanges();
            changes.on(effects.shards());
            changes.add(onSession.customSettings(context.bindings()), onSession.seeds());
            pins.beforeCodeSets(changes.settingNames());
            if (onSession.computesNames()) {
                pins.beforeUnknownChange();
            }
            if (onData.needs().contains(Requirement.OWN_BACKEND)) {
                ShardId chosen = context.frame().routing().shard();
                pins.keepBackend(chosen == null ? shards.authoritative() : chosen);
            }
            if (!effects.has(Flag.COMMITS)) {
                notifications.beforeCode(onSession.listens());
            }
        }
        // A query or a write on a chosen shard notifies that shard's listeners, and not the router's.
        if (onData.notifies()
                && !(onData.usesData() && context.frame().routing().shard() != null)) {
            notifications.sign();
        }
        return ShardSequenceCalls.of(onData.needs(), context).around(true, context, () -> {
            StatementRun run = work.get();
            return onData.maintenance() == ConstraintMaintenance.NONE
                    ? run
                    : shared.writes().checkingConstraints(run, onData.maintenance(), context);
        });
    }
}

package dev.neki.server.engine.constraint;

import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.Set;
import java.util.TreeSet;

/**
 * Runs the {@link CheckQueue} after each statement and at commit. Deferred changes wait in the shards' own trigger
 * queues, so savepoints and SET CONSTRAINTS need no state here except which shards to ask.
 */
public final class PendingKeys implements TransactionHook {
    private final Set<ShardId> shards = new TreeSet<>();

    /** The deferred changes of keys that a statement has postponed. A check finds only what is still wrong, so no rollback removes any. */
    private final HeldChanges deferred = new HeldChanges();

    private ExecutionContext latest;
    private boolean timingChanged;

    private PendingKeys(ExecutionContext context) {
        this.latest = context;
    }

    /** Maintains and checks the cross-shard keys that a statement, or a part of one, has changed. */
    public static void check(ExecutionContext context, ConstraintMaintenance maintenance) {
        check(context, maintenance, new CheckQueue(context), false);
    }

    /**
     * Saves {@link #check} a round trip, if a statement's plan writes each shard once and the router runs no code in it. Call it
     * before the statement starts.
     */
    public static void beforeWrite(Plan plan, ExecutionContext context) {
        Effects effects = plan.effects();
        if (effects.maintenance() == ConstraintMaintenance.AT_ONCE
                && !effects.needs().contains(Requirement.ROUTINE_CALLS)
                && !effects.callsSequencesOnShard()
                && !context.shards().isReadOnly()
                && (plan instanceof RoutePlan route
                        ? route.route().shards().select(context.arguments()).size() == 1
                        : plan instanceof StagedWrite staged && staged.stages().size() == 1)) {
            ChangeFeed.takeWithLastWrite(new KeyCalls(context));
        }
    }

    /** Keeps a change of a postponed key until its check is due. */
    static void defer(ExecutionContext context, String id, Change change) {
        of(context).deferred.add(id, change);
    }

    static void check(
            ExecutionContext context, ConstraintMaintenance maintenance, CheckQueue queue, boolean postponed) {
        Set<ShardId> written = context.shards().written();
        if (written.isEmpty() || context.shards().isReadOnly()) {
            return;
        }
        Keys keys = Keys.of(context.schema());
        keys.requireInstalled(context);
        if (keys.hasDeferrable()) {
            PendingKeys pending = of(context);
            boolean waits =
                    maintenance == ConstraintMaintenance.AT_COMMIT && !pending.timingChanged && !queue.holdsChanges();
            pending.shards.addAll(waits ? written : queue.run(written, false));
        } else if (!keys.isEmpty() || postponed) {
            queue.run(written, false);
        }
    }

    /** Acts on the keys that SET CONSTRAINTS has just made immediate. */
    public static void constraintsSet(ExecutionContext context) {
        PendingKeys pending = of(context);
        pending.timingChanged = true;
        pending.run(false);
    }

    @Override
    public void beforeCommit() {
        run(true);
    }

    private static PendingKeys of(ExecutionContext context) {
        PendingKeys pending = context.shards().hook(PendingKeys.class, () -> new PendingKeys(context));
        pending.latest = context;
        return pending;
    }

    private void checkDeferred(boolean ending) {
        Keys keys = Keys.of(latest.schema());
        ConstraintModes modes = new ConstraintModes(latest);
        HeldChanges due = new HeldChanges();
        deferred.all()
                .forEach((group, changes) -> keys.foreignKey(group.id())
                        .filter(key -> ending || !modes.isDeferred(key, group.kind()))
                        .ifPresent(key -> {
                            new PostponedKeyInstaller(new KeyCalls(latest), keys)
                                    .install(keys.local(key.id()).stream().toList());
                            changes.forEach(change -> due.add(group.id(), change));
                        }));
        new CheckQueue(latest, due).run(Set.of(), ending);
    }

    private void run(boolean ending) {
        if (!deferred.isEmpty()) {
            checkDeferred(ending);
        }
        if (!shards.isEmpty() && !Keys.of(latest.schema()).isEmpty()) {
            shards.addAll(new CheckQueue(latest).run(Set.copyOf(shards), ending));
        }
    }
}

package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.write.KeySchedule;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one statement that runs in steps. Global indexes are brought up to date after each step, as Postgres checks a unique
 * index at once. Foreign keys and deferrable constraints wait for the statement's end, by its {@link KeySchedule}.
 */
public final class StatementKeys {
    private final ExecutionContext context;
    private final ConstraintMaintenance maintenance;
    private final KeySchedule schedule;
    private final @Nullable StatementKeys outer;
    private final HeldChanges held;
    private final Set<Integer> actedOnByRouter;
    private final List<ShardCall> restoring = new ArrayList<>();

    /** Takes the keys of the statement for which this one runs an action, if there is one. That one checks the foreign keys of both. */
    public StatementKeys(
            ExecutionContext context,
            ConstraintMaintenance maintenance,
            KeySchedule schedule,
            @Nullable StatementKeys outer) {
        this.context = context;
        this.maintenance = schedule.postponed().isEmpty() ? maintenance : ConstraintMaintenance.AT_ONCE;
        this.schedule = schedule;
        this.outer = outer;
        this.held = outer == null ? new HeldChanges() : outer.held;
        this.actedOnByRouter = outer == null ? new HashSet<>() : outer.actedOnByRouter;
        actedOnByRouter.addAll(schedule.actedOnByRouter());
    }

    /** Prepares the shards. Call it before the first write. */
    public void open() {
        if (context.shards().isReadOnly()) {
            return;
        }
        if (!schedule.postponed().isEmpty()) {
            Keys keys = Keys.of(context.schema());
            new PostponedKeyInstaller(new KeyCalls(context), keys)
                    .install(schedule.postponed().stream()
                            .sorted()
                            .map(oid -> keys.local(CrossShardKey.id(oid)).orElseThrow())
                            .toList());
        }
        if (!schedule.deferring().isEmpty()) {
            deferIndexes();
        }
    }

    /** Returns what the shards must be told with each write, as {@code postponed-keys.sql} explains. */
    public List<String> words() {
        return schedule.postponed().stream()
                .sorted()
                .map(oid -> ForeignKeyScript.word(
                        CrossShardKey.id(oid), schedule.referenced().contains(oid)))
                .toList();
    }

    /** Takes the changes so far from the shards, so that no statement of a trigger or a function takes them for its own. */
    public void hold() {
        if (maintenance != ConstraintMaintenance.NONE && !context.shards().isReadOnly()) {
            Keys.of(context.schema()).requireInstalled(context);
            new CheckQueue(context, held).hold(context.shards().written());
        }
    }

    /** Whether {@link #check} has work that no later look at the shards would find. */
    public boolean holdsChanges() {
        return !held.isEmpty();
    }

    /** Checks all keys, and runs their actions. */
    public void check(NestedActions actions) {
        context.shards().runAll(restoring);
        if (outer != null) {
            hold();
        } else if (maintenance != ConstraintMaintenance.NONE) {
            PendingKeys.check(
                    context,
                    maintenance,
                    new CheckQueue(context, held, actedOnByRouter, actions),
                    !schedule.postponed().isEmpty());
        }
    }

    private void deferIndexes() {
        ConstraintModes modes = new ConstraintModes(context);
        SortedMap<ShardId, List<String>> names = new TreeMap<>();
        for (int oid : schedule.deferring()) {
            Relation table = context.schema().catalog().relation(oid);
            for (Index index : table.indexes()) {
                String name = index.constraint();
                if (index.deferrable() && name != null && !isDeferred(modes, table, index)) {
                    context.schema()
                            .placements()
                            .of(table)
                            .shards()
                            .forEach(shard -> names.computeIfAbsent(shard, absent -> new ArrayList<>())
                                    .add(TypeNames.qualified(table.schema(), name)));
                }
            }
        }
        context.shards().connect(names.keySet());
        context.shards().runAll(setting(names, "DEFERRED"));
        restoring.addAll(setting(names, "IMMEDIATE"));
    }

    /** A partition's constraint follows that of its root, which has the same keys. */
    private boolean isDeferred(ConstraintModes modes, Relation table, Index index) {
        Relation root = context.schema().catalog().root(table);
        return modes.isDeferred(table, requireNonNull(index.constraint()), index.initiallyDeferred())
                || root.indexes().stream()
                        .anyMatch(other -> other.deferrable()
                                && other.keys().equals(index.keys())
                                && modes.isDeferred(
                                        root, requireNonNull(other.constraint()), other.initiallyDeferred()));
    }

    private static List<ShardCall> setting(Map<ShardId, List<String>> names, String mode) {
        return names.entrySet().stream()
                .map(each -> ShardCall.read(
                                each.getKey(),
                                "SET CONSTRAINTS " + String.join(", ", each.getValue()) + " " + mode,
                                Bindings.NONE)
                        .with(ShardCall.Trait.DRAINED)
                        .with(ShardCall.Trait.QUIET))
                .toList();
    }
}

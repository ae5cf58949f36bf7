package dev.neki.planner.write;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.write.Triggers.Fired;
import dev.neki.topology.Placement;
import java.util.List;
import java.util.Set;

/** Finds the lowest {@link WriteLevel} at which no code can tell a write from what one Postgres does. */
record WriteLevels(WriteContext context, List<Modification> writes) {
    /** Returns the level that the triggers and policies need, however the rows are found and whichever shards they are on. */
    WriteLevel ofStoredCode() {
        WriteLevel level = WriteLevel.BATCHED;
        for (Modification write : writes) {
            WritePolicies policies = new WritePolicies(context, write);
            if (policies.canBeCheckedInRouter() && !policies.runOnShards()) {
                return WriteLevel.ROW_BY_ROW;
            }
            for (Fired fired : divertible(write)) {
                if (!runsOnShards(write, fired)) {
                    // The order of new rows is defined, and the shards could not tell the router in which they came.
                    boolean ordered =
                            fired.trigger().forEachRow() && !fired.changed().byAction() && insertsSeveral(write);
                    level = level.orHigher(
                            fired.trigger().precedesRow() || ordered
                                    ? WriteLevel.ROW_BY_ROW
                                    : WriteLevel.AFTER_TRIGGERS);
                }
            }
        }
        return level;
    }

    /** Returns the level for a route that goes to several shards, each of which would fire the statement triggers. */
    WriteLevel ofSeveralShards() {
        boolean fire = writes.stream()
                .flatMap(write -> divertible(write).stream())
                .anyMatch(fired -> !fired.trigger().forEachRow());
        return context.level().orHigher(fire ? WriteLevel.AFTER_TRIGGERS : WriteLevel.BATCHED);
    }

    /** Returns the level for a write in stages, whose source is read before its first row is written. */
    WriteLevel ofStages() {
        WriteLevel level = ofSeveralShards();
        for (Modification write : writes) {
            boolean moves = context.target(write.target()).isRekeyedBy(write.updates());
            boolean inSteps =
                    writes.size() > 1 || write instanceof Modification.Merge || moves || hasGlobalArbiters(write);
            if ((inSteps && policiesWouldMisjudge(write, moves)) || updatesInRouter(write)) {
                return WriteLevel.ROW_BY_ROW;
            }
            for (Fired fired : divertible(write)) {
                if (fired.trigger().timing() == Trigger.Timing.INSTEAD && !(write instanceof Modification.Insert)) {
                    // A view's rows have no address by which a batch could find them again.
                    return WriteLevel.ROW_BY_ROW;
                } else if (fired.trigger().precedesRow()) {
                    // A shard would run it after the row has moved, too late to keep the row or to use its old key.
                    boolean decidesMove = moves
                            && (context.footprints().mayKeepOldRow(fired.trigger())
                                    || context.footprints()
                                            .ofTrigger(fired.part(), fired.trigger())
                                            .has(Trait.FORMER_KEY));
                    level = level.orHigher(decidesMove ? WriteLevel.ROW_BY_ROW : WriteLevel.BATCHED);
                } else if (inSteps) {
                    level = level.orHigher(WriteLevel.AFTER_TRIGGERS);
                }
            }
        }
        return ofFunctions(level);
    }

    /**
     * Returns the level that the statement's own volatile functions need, if its triggers need the given one. The writes of
     * a function must neither be repeated when a source is read again, nor have their triggers taken for the statement's.
     */
    WriteLevel ofFunctions(WriteLevel level) {
        OwnWrites own = new OwnWrites(context, writes);
        for (Modification write : writes) {
            boolean several = !(write instanceof Modification.Insert) || insertsSeveral(write);
            if (several
                    && write.returning().values().stream()
                            .anyMatch(each -> WriteTrees.any(each.value(), RouterCalls::usesSequence))) {
                return WriteLevel.ROW_BY_ROW;
            }
            boolean calls = Trees.any(write, node -> {
                Footprint code = own.ofVolatileCalls(node);
                return !code.equals(Footprint.NONE)
                        && ((several && own.areObservedBy(node))
                                || (code.mayWrite() && (level != WriteLevel.BATCHED || mayBeRepeated(write, code))));
            });
            // RESET ALL would make a shard run the triggers that it is to divert.
            boolean resets = level != WriteLevel.BATCHED
                    && context.boundFootprints().ofTree(write).has(Trait.UNNAMED_SETTINGS);
            if (calls || resets) {
                return WriteLevel.ROW_BY_ROW;
            }
        }
        return level;
    }

    private boolean mayBeRepeated(Modification write, Footprint code) {
        return !(write instanceof Modification.Insert)
                && code.obstacle(context.placements()).isPresent();
    }

    /** A shard would judge a row that is away from its key's shard, or after another part has written what they read. */
    private boolean policiesWouldMisjudge(Modification write, boolean moves) {
        WritePolicies policies = new WritePolicies(context, write);
        return policies.canBeCheckedInRouter()
                && (moves || hasGlobalArbiters(write) || OwnWrites.uses(policies.footprint(), changedByOthers(write)));
    }

    private boolean updatesInRouter(Modification write) {
        return write instanceof Modification.Insert insert
                && insert.onConflict() != null
                && !new ConflictClause(context, context.target(write.target()), new BatchValues(context))
                        .runsOnShards(insert.onConflict(), changedByOthers(write));
    }

    private Set<Relation> changedByOthers(Modification write) {
        List<Modification> others = writes.stream()
                .filter(other -> other.target().id() != write.target().id())
                .toList();
        return new OwnWrites(context, others).changed();
    }

    /** Returns the triggers that the router could run. */
    private List<Fired> divertible(Modification write) {
        return new Triggers(context, write)
                .fired().stream()
                        .filter(fired -> (fired.changed().byAction()
                                        ? WriteLevel.AFTER_TRIGGERS
                                        : WriteLevel.ROW_BY_ROW)
                                .diverts(fired.trigger(), context.catalog()))
                        .toList();
    }

    private boolean runsOnShards(Modification write, Fired fired) {
        Trigger trigger = fired.trigger();
        TablePlacement placement = context.placements().of(fired.part());
        Footprint code = context.footprints().ofTrigger(fired.part(), trigger);
        if (!context.runsOnEach(code, placement.shards())) {
            return false;
        }
        if (placement.shards().size() == 1) {
            return fired.part().isTable()
                    || context.runsOnEach(
                            context.footprints()
                                    .ofWrite(fired.part(), fired.changed().events()),
                            placement.shards());
        }
        if (trigger.transitionTables()
                || code.has(Trait.CLOCK)
                || (code.has(Trait.VOLATILE) && placement.placement() instanceof Placement.Reference)
                || (fired.changed().byAction() && !trigger.forEachRow())) {
            return false;
        }
        WriteTarget target = context.target(write.target());
        if (RekeyedRows.assignsKey(context, fired.part(), trigger)) {
            return new RekeyedRows(context, target).obstacle(write).isEmpty();
        }
        // A proposed row goes to the shard of the row that it conflicts with, which is found before any trigger has
        // run.
        return !(trigger.precedesRow() && trigger.onInsert() && hasGlobalArbiters(write))
                || (code.reads().isEmpty()
                        && code.writes().isEmpty()
                        && Arbiters.watchedBy(context, target, write).stream()
                                .noneMatch(column -> context.footprints().mayAssign(trigger, column.name())));
    }

    private boolean hasGlobalArbiters(Modification write) {
        return Arbiters.areGlobal(context, context.target(write.target()), write);
    }

    private static boolean insertsSeveral(Modification write) {
        return write instanceof Modification.Insert insert
                ? !isOneRow(insert.source())
                : BoundFootprints.events(write).contains(Footprints.Event.INSERT);
    }

    private static boolean isOneRow(Rel source) {
        return source instanceof Rel.Project project
                ? project.scalars().stream().noneMatch(Scalars::returnsSet) && isOneRow(project.input())
                : source instanceof Rel.Values values && values.rows().size() == 1;
    }
}

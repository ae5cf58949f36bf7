package dev.neki.planner.write;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.write.Triggers.Fired;
import dev.neki.topology.Placement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the lowest {@link WriteLevel} at which no code can tell a write from what one Postgres does. */
record WriteLevels(WriteContext context, List<Modification> writes) {
    private static final Pattern RAISES = Pattern.compile("\\b(raise|assert)\\b", Pattern.CASE_INSENSITIVE);

    WriteLevel forced() {
        return switch (context.forced()) {
            case NOTHING, STAGES -> WriteLevel.BATCHED;
            case AFTER_TRIGGERS -> WriteLevel.AFTER_TRIGGERS;
            case ROWS -> WriteLevel.ROW_BY_ROW;
        };
    }

    /** Returns the level that the triggers and policies need, however the rows are found and whichever shards they are on. */
    WriteLevel ofStoredCode() {
        WriteLevel level =
                new KeyScheduler(context, writes).isNeededForActions() ? WriteLevel.AFTER_TRIGGERS : WriteLevel.BATCHED;
        for (Modification write : writes) {
            WritePolicies policies = new WritePolicies(context, write);
            if (policies.canBeCheckedInRouter() && !policies.runOnShards()) {
                return WriteLevel.ROW_BY_ROW;
            }
            if (ConflictUpdatePlanner.canSplit(context, write) && changesKeys((Modification.Insert) write)) {
                return WriteLevel.ROW_BY_ROW;
            }
            for (Fired fired : divertible(write)) {
                if (!runsOnShards(write, fired)) {
                    // The order of new rows is defined, and a shard's events do not say which rows they are of.
                    boolean ordered = fired.trigger().forEachRow()
                            && !fired.changed().byAction()
                            && insertsSeveral(write)
                            && !firesAlikeForEachRow(write);
                    level = level.orHigher(
                            fired.trigger().precedesRow() || ordered
                                    ? WriteLevel.ROW_BY_ROW
                                    : WriteLevel.AFTER_TRIGGERS);
                }
            }
        }
        return level;
    }

    /** Whether each row of the source is stored and fires the same triggers, so that counting tells which events are whose. */
    private boolean firesAlikeForEachRow(Modification write) {
        Relation table = context.target(write.target()).relation();
        return writes.size() == 1
                && write instanceof Modification.Insert insert
                && insert.onConflict() == null
                && table.kind() == Relation.Kind.TABLE
                && table.triggers().stream()
                        .filter(trigger -> trigger.onInsert() && trigger.forEachRow())
                        .allMatch(trigger -> trigger.precedesRow()
                                ? onlyAdjustsRow(table, trigger)
                                : trigger.definitionSql() == null && !trigger.deferrable());
    }

    private boolean onlyAdjustsRow(Relation table, Trigger trigger) {
        return !context.footprints().maySkipRow(trigger)
                && !context.footprints().ofTrigger(table, trigger).mayWrite()
                && !RekeyedRows.assignsKey(context, table, trigger);
    }

    /** Returns the level for a write on several shards, each of which would fire the statement triggers. */
    WriteLevel ofSeveralShards() {
        List<Fired> all =
                writes.stream().flatMap(write -> divertible(write).stream()).toList();
        // Each shard would have only the settings that the triggers and functions of its own rows have changed.
        OwnWrites own = new OwnWrites(context, writes);
        if (all.stream().anyMatch(fired -> fired.trigger().precedesRow() && changesSettings(fired))
                || writes.stream()
                        .anyMatch(write -> Trees.any(
                                write, node -> own.ofVolatileCalls(node).has(Trait.SETTINGS)))) {
            return WriteLevel.ROW_BY_ROW;
        }
        boolean fire = all.stream().anyMatch(fired -> !fired.trigger().forEachRow() || changesSettings(fired));
        return context.level().orHigher(fire ? WriteLevel.AFTER_TRIGGERS : WriteLevel.BATCHED);
    }

    /** Returns the level for a write in stages, whose source is read before its first row is written. */
    WriteLevel ofStages() {
        WriteLevel level = ofSeveralShards()
                .orHigher(
                        new KeyScheduler(context, writes).isNeededForStages()
                                ? WriteLevel.AFTER_TRIGGERS
                                : WriteLevel.BATCHED);
        for (Modification write : writes) {
            boolean moves = context.target(write.target()).isRekeyedBy(write.updates());
            boolean inSteps =
                    writes.size() > 1 || write instanceof Modification.Merge || moves || hasGlobalArbiters(write);
            if ((inSteps && policiesWouldMisjudge(write, moves))
                    || updatesInRouter(write)
                    || mayAffectRowTwice(write)
                    || upsertsAtVolatileSubscript(write)) {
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

    /** With ON CONFLICT a shard's statement takes one value of a subscript for all of its rows. */
    private static boolean upsertsAtVolatileSubscript(Modification write) {
        return write instanceof Modification.Insert insert
                && insert.onConflict() != null
                && insert.columns().stream()
                        .flatMap(column -> Stream.ofNullable(column.path()))
                        .flatMap(path -> path.operands().stream())
                        .anyMatch(Scalars::isVolatile);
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

    private boolean hasLocalReferrers(Relation table) {
        return context.catalog().withDescendants(table).stream()
                .flatMap(part -> context.catalog().foreignKeysTo(part).stream())
                .anyMatch(new GlobalKeys(context.placements())::isLocal);
    }

    /**
     * Whether DO UPDATE may give a row a shard key, or a key in a global index, that the router does not know beforehand, or move a
     * row away from those that refer to it.
     */
    private boolean changesKeys(Modification.Insert insert) {
        WriteTarget target = context.target(insert.target());
        Modification.OnConflict clause = requireNonNull(insert.onConflict());
        List<Attribute> watched = insertsSeveral(insert) ? Arbiters.watchedBy(context, target, insert) : List.of();
        return (target.placement().shards().size() > 1 && new RekeyedRows(context, target).isRekeyedBy(clause))
                || (target.isRekeyedBy(clause.writes())
                        && hasGlobalArbiters(insert)
                        && hasLocalReferrers(target.relation()))
                || clause.writes().stream()
                        .anyMatch(write ->
                                watched.contains(target.attribute(write.target().number()))
                                        && !Arbiters.isProposed(clause, write));
    }

    /** It is an error for MERGE or DO UPDATE to meet a row that an earlier part has changed, which a shard cannot tell. */
    private boolean mayAffectRowTwice(Modification write) {
        boolean merges = write instanceof Modification.Merge;
        Relation table = context.catalog().root(context.target(write.target()).relation());
        return (merges || ConflictUpdatePlanner.canSplit(context, write))
                && writes.stream()
                        .takeWhile(
                                other -> other.target().id() != write.target().id())
                        .filter(other -> context.catalog()
                                .root(context.target(other.target()).relation())
                                .equals(table))
                        .anyMatch(other -> merges
                                ? !(other instanceof Modification.Insert)
                                        || !other.updates().isEmpty()
                                : !(other instanceof Modification.Delete));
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
                && !new ConflictClause(context, context.target(write.target()))
                        .runsOnShards(insert.onConflict(), changedByOthers(write));
    }

    private Set<Relation> changedByOthers(Modification write) {
        List<Modification> others = writes.stream()
                .filter(other -> other.target().id() != write.target().id())
                .toList();
        return new OwnWrites(context, others).changed();
    }

    private boolean changesSettings(Fired fired) {
        Footprint code = context.footprints().ofTrigger(fired.part(), fired.trigger());
        return code.has(Trait.SETTINGS) && !code.has(Trait.UNNAMED_SETTINGS);
    }

    /**
     * Returns the level at which no AFTER trigger runs before the keys across shards are checked and their actions run, if it could
     * tell: by raising something, or by using one of their tables.
     */
    WriteLevel ofKeysAcrossShards() {
        GlobalKeys keys = new GlobalKeys(context.placements());
        for (Modification write : writes) {
            List<Fired> after = divertible(write).stream()
                    .filter(fired -> fired.trigger().timing() == Trigger.Timing.AFTER)
                    .toList();
            if (after.isEmpty() || context.effects(write).maintenance() != ConstraintMaintenance.AT_ONCE) {
                continue;
            }
            Triggers triggers = new Triggers(context, write);
            Set<Relation> tables = new HashSet<>();
            Stream.concat(triggers.removing().stream(), triggers.referring().stream())
                    .filter(key -> !keys.isLocal(key))
                    .flatMap(key -> Stream.of(key.relation(), key.referenced()))
                    .forEach(oid -> tables.add(context.catalog().relation(oid)));
            triggers.changed().stream()
                    .filter(changed -> changed.byAction()
                            || !keys.indexesOf(changed.table()).isEmpty())
                    .forEach(changed -> tables.add(changed.table()));
            for (Fired fired : after) {
                String body =
                        context.catalog().function(fired.trigger().function()).body();
                if (RAISES.matcher(body).find()
                        || OwnWrites.uses(context.footprints().ofTrigger(fired.part(), fired.trigger()), tables)) {
                    return WriteLevel.AFTER_TRIGGERS;
                }
            }
        }
        return WriteLevel.BATCHED;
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
        if (new Triggers(context, write).showsShardOids(fired)) {
            return false;
        }
        if (changesSettings(fired) && new Triggers(context, write).changed().size() > 1) {
            // The action of a foreign key may fire other triggers on other shards.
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
                || (code.mayDifferBetweenCopies() && placement.placement() instanceof Placement.Reference)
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

    static boolean isOneRow(Rel source) {
        return source instanceof Rel.Project project
                ? project.scalars().stream().noneMatch(Scalars::returnsSet) && isOneRow(project.input())
                : source instanceof Rel.Values values && values.rows().size() == 1;
    }
}

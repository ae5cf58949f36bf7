package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Rel.Lock.Strength;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.ExistingRows.Repeats;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.BackToView;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one write as a {@link Stage.Keyed}: a source query for the rows and their new values, and the statements that
 * apply a batch of them on a shard.
 */
final class KeyedStages {
    private final WriteContext context;
    private final WriteTarget target;
    private final StageList stages;
    private final BatchValues batch;
    private final WritePolicies policies;

    KeyedStages(WriteContext context, WriteTarget target, StageList stages, WritePolicies policies) {
        this.policies = policies;
        this.context = context;
        this.target = target;
        this.stages = stages;
        this.batch = new BatchValues(context);
    }

    Stage plan(Modification write) {
        if (InsteadOfStage.applies(context, write)) {
            return new InsteadOfStage(context, target, stages).plan(write);
        }
        if (target.scan().table().through() != null && !(write instanceof Modification.Insert)) {
            throw BackToView.refusal(write);
        }
        if (!target.relation().isTable() && !(write instanceof Modification.Insert)) {
            throw new RefusalException(
                    "cannot change the rows of \"" + target.relation().name()
                            + "\", which is not a table, by data from other shards",
                    "Read the data first, or write to the table beneath it.");
        }
        if (!(write instanceof Modification.Insert)) {
            new StageRights(context, target).checkChange(write);
        }
        return switch (write) {
            case Modification.Insert insert -> insert(new Defaults(context, target, true).spellOut(insert));
            case Modification.Update update -> {
                MatchedRows rows = new MatchedRows(
                        context,
                        target,
                        batch,
                        canLock(write),
                        target.isRekeyedBy(update.writes()) ? Strength.UPDATE : Strength.NO_KEY_UPDATE);
                Rel source = matching(rows, write, update.from(), update.condition());
                yield stage(
                        write,
                        source,
                        rows,
                        update.from() == null ? Repeats.IMPOSSIBLE : Repeats.IGNORED,
                        -1,
                        List.of(changes(rows.target(), write.returning()).update(rows, update.writes())));
            }
            case Modification.Delete delete -> {
                MatchedRows rows = new MatchedRows(context, target, batch, canLock(write), Strength.UPDATE);
                Rel source = matching(rows, write, delete.using(), delete.condition());
                yield stage(
                        write,
                        source,
                        rows,
                        delete.using() == null ? Repeats.IMPOSSIBLE : Repeats.IGNORED,
                        -1,
                        List.of(changes(rows.target(), write.returning()).delete(rows)));
            }
            case Merge merge -> merge(merge);
        };
    }

    private Stage insert(Modification.Insert insert) {
        // The values of a single row go to the shard as expressions, so the router need not know their types.
        boolean single = insert.source() instanceof Rel.Values list
                && list.rows().size() == 1
                && list.outputs().equals(insert.values());
        List<? extends Scalar> values =
                single ? ((Rel.Values) insert.source()).rows().getFirst() : insert.values();
        List<Write> writes = IntStream.range(0, values.size())
                .mapToObj(index -> new Write(insert.columns().get(index), values.get(index)))
                .toList();
        ConflictUpdatePlanner split =
                ConflictUpdatePlanner.splits(context, insert) ? new ConflictUpdatePlanner(context, insert) : null;
        OnConflict conflict = split != null
                ? split.noting()
                : insert.onConflict() == null
                        ? null
                        : new ConflictClause(context, target).forShards(insert.onConflict(), policies);
        RekeyedRows rekeyed = new RekeyedRows(context, target);
        WriteTarget written = split != null
                ? split.target()
                : context.notesAddresses(target.relation())
                        ? RowAddress.of(context, target).target()
                        : rekeyed.mayResultFrom(insert) ? rekeyed.addressed() : target;
        Change change = changes(written, insert.returning()).insert(writes, insert.overriding(), conflict);
        return stage(
                insert,
                single ? Rel.Values.ONE_ROW : insert.source(),
                split == null ? conflictFields(insert, change) : List.of(),
                split,
                null,
                null,
                -1,
                List.of(change));
    }

    private Rel matching(MatchedRows rows, Modification write, @Nullable Rel from, Scalar condition) {
        if (picksByPolicies(write)) {
            return filter(join(rows.unlocked(policies::changeable), from), condition);
        }
        List<Scalar> rest = new ArrayList<>(Scalars.conjuncts(condition));
        List<Scalar> own = rest.stream().filter(this::isOnRowAlone).toList();
        boolean readsAhead = mustReadAhead(write);
        if (!readsAhead && (from != null || own.size() < rest.size())) {
            return filter(join(rows.unlocked(), from), condition);
        }
        rest.removeAll(own);
        Rel locked = readsAhead
                ? rows.readAhead(Scalars.and(own), usedColumns(write), stages)
                : rows.lockedWhere(Scalars.and(own));
        return filter(join(locked, from), Scalars.and(rest));
    }

    /** Whether the source tells which rows the policies let the write change. Otherwise locking the rows does. */
    private boolean picksByPolicies(Modification write) {
        boolean separate = policies.areSeparate() && !(write instanceof Modification.Update);
        if (!separate && !policies.areCheckedInRouter()) {
            return false;
        }
        boolean canPick = !target.isKeyless() && !stages.hasWritten(target.relation());
        if (!canPick && (separate || !policies.runOnShards())) {
            throw new RefusalException(
                    "the router cannot apply the policies of \""
                            + target.relation().name() + "\" to rows that it must lock beforehand",
                    "Give the table a shard key, and write it in only one part of a statement.");
        }
        return canPick;
    }

    private Stage merge(Merge merge) {
        boolean keepsKeys = merge.actions().stream()
                .noneMatch(when -> when.action() == Merge.Action.DELETE
                        || (when.action() == Merge.Action.UPDATE && target.isRekeyedBy(when.writes())));
        MatchedRows rows = new MatchedRows(
                context, target, batch, canLock(merge), keepsKeys ? Strength.NO_KEY_UPDATE : Strength.UPDATE);
        boolean allSources = has(merge, Merge.Match.NOT_MATCHED_BY_TARGET);
        boolean allTargets = has(merge, Merge.Match.NOT_MATCHED_BY_SOURCE);
        Assignment present = context.ids().assign("present", Scalar.TRUE);
        Rel source = allTargets ? Rel.Project.adding(merge.source(), List.of(present)) : merge.source();
        Rel existing = !picksByPolicies(merge) && mustReadAhead(merge)
                ? rows.readAhead(Scalar.TRUE, usedColumns(merge), stages)
                : rows.unlocked();
        Rel.Join.Kind kind = allSources
                ? (allTargets ? Rel.Join.Kind.FULL : Rel.Join.Kind.LEFT)
                : (allTargets ? Rel.Join.Kind.RIGHT : Rel.Join.Kind.INNER);

        Column choice = context.ids().column("clause", SqlType.INTEGER);
        Scalar hasTarget = new Scalar.Is(rows.marker(), Scalar.Is.Test.NOT_NULL);
        Scalar hasSource = allTargets ? new Scalar.Is(present.column(), Scalar.Is.Test.NOT_NULL) : Scalar.TRUE;
        List<Scalar.Case.When> branches = new ArrayList<>();
        List<Change> changes = new ArrayList<>();
        for (Merge.When when : merge.actions()) {
            Scalar applies = switch (when.match()) {
                case MATCHED -> Scalars.and(List.of(hasTarget, hasSource));
                case NOT_MATCHED_BY_TARGET -> new Scalar.Not(hasTarget);
                case NOT_MATCHED_BY_SOURCE -> new Scalar.Not(hasSource);
            };
            Scalar number = Scalar.Constant.of(
                    when.action() == Merge.Action.NOTHING ? null : Integer.toString(changes.size()), SqlType.INTEGER);
            branches.add(new Scalar.Case.When(
                    when.condition().equals(Scalar.TRUE) ? applies : only(applies, when.condition()),
                    permitted(when, number)));
            Scalar chosen = context.expressions().operator("=", choice, number);
            Changes writer = new Changes(
                    context,
                    rows.target(),
                    batch,
                    withAction(merge.returning(), when.action()),
                    value -> only(chosen, value),
                    policies);
            switch (when.action()) {
                case INSERT -> changes.add(writer.insert(when.writes(), when.overriding(), null));
                case UPDATE -> changes.add(writer.update(rows, withOtherClauses(merge, when.writes())));
                case DELETE -> changes.add(writer.delete(rows));
                case NOTHING -> {}
            }
        }
        if (new StageRights(context, target).mayBeDenied(merge)) {
            changes.forEach(this::runWithoutRows);
        }
        Assignment chosen = new Assignment(
                choice, new Scalar.Case(branches, Scalar.Constant.of(null, SqlType.INTEGER), SqlType.INTEGER));
        Rel decided = Rel.Project.adding(new Rel.Join(kind, source, existing, merge.condition()), List.of(chosen));
        return stage(
                merge,
                new Rel.Filter(decided, new Scalar.Is(choice, Scalar.Is.Test.NOT_NULL)),
                rows,
                Repeats.ERROR,
                batch.field(choice),
                changes);
    }

    /** Postgres checks the privileges for every clause of a MERGE, and a shard gets only those that have rows. */
    private void runWithoutRows(Change change) {
        Route statement = change.statement();
        ShardSelector first = ShardSelector.of(target.placement().shards().getFirst());
        stages.add(new Stage.Pushed(
                context.ids().next(), new Route(statement.sql(), statement.parameters(), first), List.of()));
    }

    private Stage stage(
            Modification write, Rel source, MatchedRows rows, Repeats repeats, int choice, List<Change> changes) {
        // Equal rows of a reference table without a key have one address, and the first one's statement would change
        // them all.
        boolean ambiguous = context.isRowByRow()
                && target.isReference()
                && RowAddress.primaryKey(context, target).isEmpty();
        return stage(
                write,
                source,
                List.of(),
                null,
                rows,
                rows.existing(ambiguous ? Repeats.REFUSED : repeats),
                choice,
                changes);
    }

    private Stage stage(
            Modification write,
            Rel source,
            List<Integer> conflict,
            @Nullable ConflictUpdatePlanner split,
            @Nullable MatchedRows rows,
            @Nullable ExistingRows existing,
            int choice,
            List<Change> changes) {
        Function<Rel, Stage.Keyed> reading = query -> new Stage.Keyed(
                context.ids().next(),
                target.relation().name(),
                ownKeys(),
                conflict,
                context.operator(query, query.outputs()),
                existing,
                choice,
                changes,
                withoutRows(write),
                WriteTrees.types(write));
        return context.isRowByRow()
                ? new RowByRowStage(context, write, stages, policies).plan(batch.source(source), rows, split, reading)
                : reading.apply(batch.source(source));
    }

    /**
     * Postgres checks that each partition which it has not ruled out may be written, as by its replica identity. A batch's statement
     * rules out none, so the statement for no rows repeats the conditions on the row alone.
     */
    private @Nullable Route withoutRows(Modification write) {
        Scalar condition = write instanceof Modification.Update update
                ? update.condition()
                : write instanceof Modification.Delete delete ? delete.condition() : null;
        if (condition == null
                || context.catalog().withDescendants(target.relation()).size() == 1) {
            return null;
        }
        List<Scalar> terms = new ArrayList<>(Scalars.conjuncts(condition).stream()
                .filter(term -> isOnRowAlone(term)
                        && Scalars.volatility(term) == Volatility.IMMUTABLE
                        && context.boundFootprints().of(term).equals(Footprint.NONE))
                .toList());
        Assignment never = context.ids().assign("never", Scalar.FALSE);
        terms.add(new Subquery.Single(new Rel.Project(Rel.Values.ONE_ROW, List.of(never)), never.column()));
        List<Write> unchanged = write.updates().stream()
                .map(each -> each.value() instanceof Scalar.Default
                        ? each
                        : target.unchanged(target.attribute(each.target().number())))
                .distinct()
                .toList();
        Modification nothing = write instanceof Modification.Update
                ? new Modification.Update(target.scan(), unchanged, null, Scalars.and(terms), Returning.NONE)
                : new Modification.Delete(target.scan(), null, Scalars.and(terms), Returning.NONE);
        return context.route(nothing, List.of(), target.allShards());
    }

    private Set<String> ownKeys() {
        return Stream.concat(
                        target.relation().foreignKeys().stream()
                                .filter(key -> key.referenced() == key.relation()
                                        && !context.postpones(key)
                                        && new GlobalKeys(context.placements()).isLocal(key))
                                .map(ForeignKey::name),
                        context.catalog().withDescendants(target.relation()).stream()
                                .filter(part -> !context.keys().deferring().contains(part.oid()))
                                .flatMap(part -> part.indexes().stream())
                                .filter(Index::deferrable)
                                .map(Index::name))
                .collect(Collectors.toSet());
    }

    /** Returns the fields of the values that the conflict target is made of, if the source has them all. */
    private List<Integer> conflictFields(Modification.Insert insert, Change change) {
        List<String> columns = ConflictClause.columns(target, insert.onConflict());
        if (context.isRowByRow()) {
            return change.placedBy().keySet().containsAll(columns)
                    ? columns.stream()
                            .map(column ->
                                    Objects.requireNonNull(change.placedBy().get(column)))
                            .toList()
                    : List.of();
        }
        List<String> given =
                insert.columns().stream().map(Modification.Target::name).toList();
        List<Integer> fields = columns.stream()
                .map(given::indexOf)
                .map(place -> place < 0 ? -1 : batch.find(insert.values().get(place)))
                .toList();
        return fields.contains(-1) ? List.of() : fields;
    }

    private boolean canLock(Modification write) {
        return new StageRights(context, target).canLock(write);
    }

    private boolean mustReadAhead(Modification write) {
        boolean written = stages.hasWritten(target.relation());
        if (written
                && target.isReference()
                && (write instanceof Merge
                        || !canLock(write)
                        || RowAddress.primaryKey(context, target).isEmpty())) {
            throw WriteRefusals.inSteps("the router cannot tell which rows of reference table \""
                    + target.relation().name() + "\" another part has changed");
        }
        return written || target.isKeyless() || policies.areSeparate();
    }

    private boolean isOnRowAlone(Scalar condition) {
        return context.isLocalTo(target, condition)
                && !(context.isRowByRow() && Scalars.isVolatile(condition))
                && target.scan().outputs().containsAll(Trees.freeColumns(condition));
    }

    private Changes changes(WriteTarget written, Returning returning) {
        return new Changes(context, written, batch, returning, UnaryOperator.identity(), policies);
    }

    private static Set<Column> usedColumns(Modification write) {
        return write.scalars().stream()
                .flatMap(value -> Trees.freeColumns(value).stream())
                .collect(Collectors.toSet());
    }

    private Scalar permitted(Merge.When when, Scalar number) {
        Scalar check = when.action() == Merge.Action.UPDATE || when.action() == Merge.Action.DELETE
                ? policies.requireChangeable(
                        Policy.Command.valueOf(when.action().name()))
                : Scalar.TRUE;
        return check.equals(Scalar.TRUE) ? number : only(check, number);
    }

    /** A trigger for UPDATE OF fires for every updated row if any clause of the MERGE names its column. */
    private List<Write> withOtherClauses(Merge merge, List<Write> own) {
        boolean watched = context.firing(target.relation(), Set.of(Footprints.Event.UPDATE))
                .anyMatch(trigger -> !trigger.columns().isEmpty());
        Stream<Write> unchanged = merge.updates().stream()
                .map(write -> target.attribute(write.target().number()))
                .distinct()
                .filter(column -> watched
                        && own.stream().noneMatch(write -> write.target().number() == column.number()))
                .map(target::unchanged);
        return Stream.concat(own.stream(), unchanged).toList();
    }

    private static boolean has(Merge merge, Merge.Match match) {
        return merge.actions().stream().anyMatch(when -> when.match() == match);
    }

    private static Returning withAction(Returning returning, Merge.Action action) {
        Scalar name = Scalar.Constant.of(action.name(), SqlType.TEXT);
        return new Returning(
                returning.values().stream()
                        .map(each -> new Assignment(
                                each.column(),
                                Trees.rewrite(each.value(), node -> WriteTrees.isMergeAction(node) ? name : node)))
                        .toList(),
                returning.before(),
                returning.after());
    }

    /** Returns the value where the condition holds, and elsewhere NULL without evaluating it. */
    private static Scalar only(Scalar condition, Scalar value) {
        return new Scalar.Case(
                List.of(new Scalar.Case.When(condition, value)), Scalar.Constant.of(null, value.type()), value.type());
    }

    private static Rel join(Rel rows, @Nullable Rel from) {
        return from == null ? rows : new Rel.Join(Rel.Join.Kind.INNER, rows, from, Scalar.TRUE);
    }

    private static Rel filter(Rel rows, Scalar condition) {
        return condition.equals(Scalar.TRUE) ? rows : new Rel.Filter(rows, condition);
    }
}

package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A DELETE in a WITH clause that reads and locks its rows in its turn, and deletes them when all other parts have run.
 *
 * <pre>
 * WITH p AS (DELETE FROM parent WHERE c RETURNING id)          p:    SELECT id FROM parent WHERE c FOR UPDATE
 * UPDATE child SET up = 0 WHERE up IN (TABLE p)          =&gt;          UPDATE child SET up = 0 WHERE up IN (TABLE p)
 *                                                              end:  DELETE FROM parent WHERE id IN (TABLE p)
 * </pre>
 *
 * Postgres checks foreign keys and runs their actions at the end of the statement, and a shard at the end of each part.
 * Valid if nothing but those keys can tell when the rows go: no BEFORE trigger, and no later insert into the table.
 */
final class PostponedDelete {
    private final WriteContext context;
    private final Relation table;
    private final BiFunction<Rel, List<Column>, StageResult> keep;
    private final List<Column> fields;
    private final StageResult rows;

    /** Takes what adds a stage that keeps these columns of a query. */
    PostponedDelete(WriteContext context, Modification.Delete delete, BiFunction<Rel, List<Column>, StageResult> keep) {
        this.context = context;
        this.table = context.target(delete.target()).relation();
        this.keep = keep;
        this.fields = Stream.concat(keyOf(delete.target()).stream(), delete.outputs().stream())
                .toList();
        Rel locked = new Rel.Lock(
                new Rel.Filter(delete.target(), delete.condition()),
                List.of(new Rel.Lock.Target(delete.target().id(), Rel.Lock.Strength.UPDATE, Rel.Lock.Waiting.WAIT)));
        this.rows = keep.apply(Rel.Project.adding(locked, delete.returning().values()), fields);
    }

    /** Whether one of the later writes changes rows that refer to the deleted ones, and the delete can wait for it. */
    static boolean isNeeded(WriteContext context, Modification.Delete delete, List<Modification> later) {
        WriteTarget target = context.target(delete.target());
        Relation table = target.relation();
        Catalog catalog = context.catalog();
        GlobalKeys keys = new GlobalKeys(context.placements());
        Set<Relation> referrers = new HashSet<>(new Triggers(context, delete).changedAtOnce());
        catalog.foreignKeysTo(table).stream()
                .filter(keys::isLocal)
                .forEach(key -> referrers.add(catalog.root(catalog.relation(key.relation()))));
        boolean tied = false;
        for (Modification write : later) {
            Relation other = context.target(write.target()).relation();
            boolean changesExisting = write instanceof Modification.Update || write instanceof Modification.Delete;
            if (catalog.root(other).equals(catalog.root(table)) && !(other.equals(table) && changesExisting)) {
                return false;
            }
            tied |= referrers.contains(catalog.root(other)) && !(write instanceof Modification.Insert);
        }
        Modification.Returning returning = delete.returning();
        return tied
                && delete.using() == null
                && returning.view() == null
                && returning.before().isEmpty()
                && returning.after().isEmpty()
                && !RowAddress.primaryKey(context, target).isEmpty()
                && !context.hasWritten(table)
                && context.may("SELECT", table)
                && context.may("UPDATE", table)
                && !catalog.isBoundByPolicies(context.binder().role(), table)
                && context.firing(table, Set.of(Footprints.Event.DELETE)).noneMatch(Trigger::precedesRow);
    }

    /** Adds the stage that gives the rows of RETURNING. */
    StageResult returned(List<Column> outputs) {
        return keep.apply(rows.read(context, fields), outputs);
    }

    /** Keeps a later write of the same table from the rows that, for Postgres, are gone by then. */
    Modification exclude(Modification write) {
        if (write.target().table().oid() != table.oid()) {
            return write;
        }
        List<Column> gone = freshFields();
        Scalar stays = new Scalar.Not(
                new Subquery.Exists(new Rel.Filter(rows.read(context, gone), matches(write.target(), gone))));
        return write instanceof Modification.Update update
                ? new Modification.Update(
                        update.target(),
                        update.writes(),
                        update.from(),
                        Scalars.and(List.of(update.condition(), stays)),
                        update.returning())
                : withCondition((Modification.Delete) write, stays);
    }

    /** Returns the write that deletes the rows. */
    Modification atEnd() {
        Rel.Scan scan = context.binder().scan(table, context.ids());
        List<Column> gone = freshFields();
        return new Modification.Delete(
                scan, rows.read(context, gone), matches(scan, gone), Modification.Returning.NONE);
    }

    private static Modification withCondition(Modification.Delete other, Scalar condition) {
        return new Modification.Delete(
                other.target(), other.using(), Scalars.and(List.of(other.condition(), condition)), other.returning());
    }

    private List<Column> freshFields() {
        return fields.stream()
                .map(field -> context.ids().column(field.name(), field.type()))
                .toList();
    }

    private Scalar matches(Rel.Scan scan, List<Column> gone) {
        List<Column> key = keyOf(scan);
        return Scalars.and(IntStream.range(0, key.size())
                .<Scalar>mapToObj(part -> context.expressions().operator("=", key.get(part), gone.get(part)))
                .toList());
    }

    private List<Column> keyOf(Rel.Scan scan) {
        return RowAddress.primaryKey(context, context.target(scan)).stream()
                .map(Column.class::cast)
                .toList();
    }
}

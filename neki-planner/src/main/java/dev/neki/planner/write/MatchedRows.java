package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The existing rows that an UPDATE, DELETE or MERGE changes: how the source query reads them, and how the shard's
 * statement finds them again. They are read in one of three ways.
 *
 * <ul>
 * <li>If the condition looks only at the row, the shard locks it while reading it, and rechecks the condition after a
 * concurrent update, as an UPDATE would.
 * <li>If the condition needs other rows, the row is read without a lock, and locked afterwards.
 * <li>A stage at the start of the statement reads and locks every row that passes the conditions on the row alone. That
 * is needed if an earlier stage changes the table, if the table has no shard key, or if policies allow fewer rows to be
 * locked than read.
 * </ul>
 */
final class MatchedRows {
    private final WriteContext context;
    private final RowAddress address;
    private final BatchValues batch;
    private final Rel.Lock.Strength strength;
    private final List<Assignment> fields = new ArrayList<>();
    private final Destination location;
    private final Column shardNumber;
    private final boolean canLock;
    private boolean locked;

    MatchedRows(
            WriteContext context, WriteTarget target, BatchValues batch, boolean canLock, Rel.Lock.Strength strength) {
        this.context = context;
        this.address = RowAddress.of(context, target);
        this.batch = batch;
        this.strength = strength;
        this.canLock = canLock;
        for (Scalar field : address.fields()) {
            fields.add(
                    field instanceof Column column
                            ? Assignment.identity(column)
                            : context.ids().assign("row", field));
            batch.append(fields.getLast().column());
        }
        shardNumber = context.ids().column("shard", SqlType.INTEGER);
        location = target.isKeyless()
                ? new Destination.Numbered(target.placement().shards(), batch.field(shardNumber))
                : target.destination(target.keyColumns().stream()
                        .map(column -> batch.field(context.withoutDomain(column)))
                        .toList());
    }

    WriteTarget target() {
        return address.target();
    }

    Destination location() {
        return location;
    }

    /** Returns a column that is null only where an outer join has found no row. */
    Column marker() {
        return fields.getLast().column();
    }

    /** Returns the values that identify a row and its version, under the columns by which the source gives them. */
    List<Assignment> fields() {
        return fields;
    }

    /** Returns rows that have those columns, and that an earlier statement has locked. */
    Rel alreadyLocked(Rel rows) {
        locked = true;
        return rows;
    }

    /** Returns all rows, unlocked. */
    Rel unlocked() {
        return withFields(target().scan());
    }

    /** Returns those that a function picks from a scan of the table, unlocked. */
    Rel unlocked(Function<Rel.Scan, Rel> pick) {
        return withFields(pick.apply(target().scan()));
    }

    /** Returns the rows that pass a condition on the row alone, locked. */
    Rel lockedWhere(Scalar condition) {
        locked = true;
        return withFields(lock(new Rel.Filter(target().scan(), condition)));
    }

    /** Reads and locks the rows that pass a condition on the row alone in a first stage, and returns that stage's rows. */
    Rel readAhead(Scalar condition, Set<Column> used, StageList stages) {
        boolean followsOtherPart = target().isReference() && stages.hasWritten(target().relation());
        WriteTarget read = followsOtherPart ? RowAddress.withAddress(context.ids(), target()) : target();
        List<Column> place = followsOtherPart ? RowAddress.address(read) : List.of();
        locked = true;
        Rel rows = withFields(lock(new Rel.Filter(read.scan(), condition)));
        List<Column> columns = new ArrayList<>(rows.outputs().stream()
                .filter(column -> used.contains(column)
                        || place.contains(column)
                        || target().keyColumns().contains(column)
                        || Assignment.columns(fields).contains(column))
                .toList());
        if (!target().isKeyless()) {
            Rel first = stages.readFirst(rows, columns);
            return followsOtherPart ? new Rel.Filter(first, isStillAt(place)) : first;
        }
        columns.add(shardNumber);
        List<ShardId> shards = target().placement().shards();
        List<Rel> parts = IntStream.range(0, shards.size())
                .<Rel>mapToObj(number -> Rel.Project.adding(
                        rows,
                        List.of(new Assignment(
                                shardNumber, Scalar.Constant.of(Integer.toString(number), SqlType.INTEGER)))))
                .toList();
        return stages.readFirstOnEach(shards, parts, columns);
    }

    /**
     * The version of a reference row is a hash of its values, which an earlier part may have stored again unchanged. Its place in
     * the copy that is locked tells.
     */
    private Scalar isStillAt(List<Column> place) {
        Rel.Scan own = target().scan();
        Rel.Scan bare = new Rel.Scan(context.ids().next(), own.table(), own.alias(), List.of(), own.only(), null);
        WriteTarget now = RowAddress.withAddress(context.ids(), context.target(bare));
        List<Column> found = RowAddress.address(now);
        Scalar same = Scalars.and(IntStream.range(0, place.size())
                .mapToObj(part -> equal(found.get(part), place.get(part)))
                .toList());
        return new Subquery.Exists(new Rel.Lock(
                new Rel.Filter(now.scan(), same),
                List.of(new Rel.Lock.Target(bare.id(), strength, Rel.Lock.Waiting.WAIT))));
    }

    /** Returns the condition by which the shard's statement joins a stored row to its row in the batch. */
    Scalar match() {
        List<Scalar> all = address.fields();
        int compared = target().isReference() ? all.size() : all.size() - 1;
        return Scalars.and(IntStream.range(0, compared)
                .mapToObj(field -> equal(all.get(field), batch.received(field)))
                .toList());
    }

    ExistingRows existing(ExistingRows.Repeats repeats) {
        return new ExistingRows(
                address.identity().size(), location, locked || !canLock ? null : lockRoute(), !canLock, repeats);
    }

    /** Returns the query that finds the rows of a batch which are still as they were read. */
    Route recheck() {
        Rel found = new Rel.Join(Rel.Join.Kind.INNER, target().scan(), batch.input(), match());
        return context.route(found, List.of(), target().allShards());
    }

    private Route lockRoute() {
        List<Scalar> terms = new ArrayList<>();
        for (Scalar value : address.lasting()) {
            int field = address.identity().indexOf(value);
            terms.add(equal(value, field >= 0 ? batch.received(field) : batch.send(value)));
        }
        Rel found = lock(new Rel.Join(Rel.Join.Kind.INNER, target().scan(), batch.input(), Scalars.and(terms)));
        List<Assignment> versions = address.fields().stream()
                .map(field -> context.ids().assign("row", context.toWire(field)))
                .toList();
        return context.route(new Rel.Project(found, versions), Assignment.columns(versions), target().allShards());
    }

    private Scalar equal(Scalar own, Scalar sent) {
        return context.expressions().operator("=", context.withoutDomain(own), context.withoutDomain(sent));
    }

    private Rel lock(Rel rows) {
        return !canLock
                ? rows
                : new Rel.Lock(
                        rows, List.of(new Rel.Lock.Target(target().scan().id(), strength, Rel.Lock.Waiting.WAIT)));
    }

    private Rel withFields(Rel rows) {
        List<Assignment> computed =
                fields.stream().filter(field -> !field.isIdentity()).toList();
        return computed.isEmpty() ? rows : Rel.Project.adding(rows, computed);
    }
}

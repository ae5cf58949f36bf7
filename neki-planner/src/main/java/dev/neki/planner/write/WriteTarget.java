package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.Destination;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The table that a statement writes. */
record WriteTarget(Rel.Scan scan, Relation relation, TablePlacement placement) {
    boolean isReference() {
        return placement.placement() instanceof Placement.Reference;
    }

    boolean isSharded() {
        return placement.placement() instanceof Placement.Sharded;
    }

    /** Whether no value of a row tells its shard. */
    boolean isKeyless() {
        return isSharded() && placement.key().isEmpty();
    }

    Attribute attribute(int number) {
        return relation.columns().stream()
                .filter(column -> column.number() == number)
                .findFirst()
                .orElseThrow();
    }

    Optional<Column> findColumn(int number) {
        return scan.columns().stream()
                .filter(column -> column.number() == number)
                .map(TableColumn::column)
                .findFirst();
    }

    Column column(Attribute attribute) {
        return findColumn(attribute.number()).orElseThrow();
    }

    /** Returns the assignment that names a column and keeps its value. */
    Modification.Write unchanged(Attribute attribute) {
        Column own = column(attribute);
        return new Modification.Write(
                new Modification.Target(attribute.number(), attribute.name(), null),
                attribute.isGenerated() ? new Scalar.Default(own.type()) : own);
    }

    List<Column> keyColumns() {
        return placement.key().stream().map(part -> column(part.column())).toList();
    }

    /** Returns the target with a system column, or the whole row, among those that its scan gives. */
    WriteTarget withColumn(Ids ids, int number, String name, int type) {
        if (findColumn(number).isPresent()) {
            return this;
        }
        List<TableColumn> columns = new ArrayList<>(scan.columns());
        columns.add(new TableColumn(ids.column(name, SqlType.of(type)), number));
        return new WriteTarget(scan.withColumns(columns), relation, placement);
    }

    /** Whether any of the writes may give a row another shard key. */
    boolean isRekeyedBy(List<Modification.Write> writes) {
        return writes.stream()
                .anyMatch(write -> placement.isKeyColumn(write.target().name())
                        && !write.value().equals(column(attribute(write.target().number()))));
    }

    /** Returns where rows go whose shard key has the values in these fields. */
    Destination destination(List<Integer> keyFields) {
        if (!(placement.placement() instanceof Placement.Sharded sharded)) {
            return new Destination.Each(placement.shards());
        }
        return new Destination.ByKey(
                sharded,
                IntStream.range(0, keyFields.size())
                        .mapToObj(part -> new Destination.KeyField(
                                keyFields.get(part), placement.key().get(part).type()))
                        .toList());
    }

    ShardSelector allShards() {
        return new ShardSelector.Fixed(placement.shards());
    }
}

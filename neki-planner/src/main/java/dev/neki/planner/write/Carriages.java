package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Move;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the statements that take rows from one shard, and put them unchanged on another. */
record Carriages(WriteContext context) {
    /** Returns why a table's rows cannot be carried, as words that follow its name. */
    Optional<String> obstacle(Relation table) {
        return triggers(table).anyMatch(trigger -> trigger.firing() != Trigger.Firing.ORIGIN)
                ? Optional.of("has triggers that fire on replicas")
                : Optional.empty();
    }

    /** Whether carrying the table's rows would fire triggers, those of foreign keys included. */
    boolean fireTriggers(Relation table) {
        return triggers(table).findAny().isPresent()
                || context.catalog().withDescendants(table).stream()
                        .anyMatch(part -> !part.foreignKeys().isEmpty()
                                || !context.catalog().foreignKeysTo(part).isEmpty());
    }

    /** Whether other tables inherit from this one. They may have more columns, and no insert into it reaches them. */
    boolean hasHeirs(Relation table) {
        return table.kind() == Relation.Kind.TABLE
                && !context.catalog().children(table).isEmpty();
    }

    /** Returns the carriages for the rows whose {@code tableoid} and {@code ctid} are the input's first columns. */
    List<Move.Transfer> of(Relation table, Rel.Input input) {
        List<Relation> members = hasHeirs(table) ? context.catalog().withDescendants(table) : List.of(table);
        return members.stream()
                .filter(Relation::isTable)
                .map(member -> {
                    WriteTarget target = addressed(member, hasHeirs(member));
                    List<Column> place = RowAddress.place(target);
                    Scalar match = Scalars.and(IntStream.range(0, place.size())
                            .<Scalar>mapToObj(field -> context.expressions()
                                    .operator(
                                            "=",
                                            place.get(field),
                                            input.outputs().get(field)))
                            .toList());
                    return of(target, input, match, place);
                })
                .toList();
    }

    /** Returns a scan of a table that gives its rows' places. */
    WriteTarget addressed(Relation table, boolean only) {
        Rel.Scan scan = context.binder().scan(table, context.ids());
        return RowAddress.withPlace(
                context.ids(),
                context.target(new Rel.Scan(scan.id(), scan.table(), scan.alias(), scan.columns(), only, null)));
    }

    /**
     * Returns the carriage for the rows that a condition joins to other relations.
     *
     * @param leader the place of the updated row that each of them is or follows
     */
    Move.Transfer of(WriteTarget table, Rel others, Scalar condition, List<Column> leader) {
        List<Attribute> stored = table.relation().columns().stream()
                .filter(column -> !column.isGenerated())
                .toList();
        List<Column> contents = Stream.concat(leader.stream(), stored.stream().map(table::column))
                .toList();
        Modification take = new Modification.Delete(table.scan(), others, condition, returning(contents));
        Rel.Input taken = new Rel.Input(
                context.ids().next(),
                contents.stream()
                        .map(column -> context.ids().column(column.name(), column.type()))
                        .toList());
        WriteTarget arrival = addressed(table.relation(), false);
        Modification put = new Modification.Insert(
                arrival.scan(),
                stored.stream()
                        .map(column -> new Modification.Target(column.number(), column.name(), null))
                        .toList(),
                taken,
                taken.outputs().subList(leader.size(), contents.size()),
                Modification.Overriding.SYSTEM_VALUE,
                null,
                returning(RowAddress.place(arrival)));
        return new Move.Transfer(
                context.catalog().root(table.relation()).oid(), route(take, table), route(put, table), stored.size());
    }

    private Stream<Trigger> triggers(Relation table) {
        return context.firing(table, Set.of(Event.INSERT, Event.DELETE));
    }

    private Returning returning(List<Column> columns) {
        return new Returning(
                columns.stream()
                        .map(column -> context.ids().assign(column.name(), context.toWire(column)))
                        .toList(),
                List.of(),
                List.of());
    }

    private Route route(Modification write, WriteTarget table) {
        return context.route(write, write.outputs(), table.allShards());
    }
}

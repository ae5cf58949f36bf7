package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Move;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Builds the statements that move rows unchanged between shards: a DELETE ... RETURNING for the old shard, and an
 * INSERT for the new one. They must not fire the table's triggers, since to the user no row is deleted or inserted.
 */
record MovedRows(WriteContext context) {
    /** Returns why a table's rows cannot be moved, as a phrase that follows the table's name in an error message. */
    Optional<String> obstacle(Relation table) {
        return triggers(table).anyMatch(trigger -> trigger.firing() != Trigger.Firing.ORIGIN)
                        || rules(table).anyMatch(rule -> rule.fires(true))
                ? Optional.of("has triggers or rules that fire on replicas")
                : Optional.empty();
    }

    /** Whether deleting and inserting the table's rows would fire rules or triggers, those of foreign keys included. */
    boolean fireTriggers(Relation table) {
        return triggers(table).findAny().isPresent()
                || rules(table).findAny().isPresent()
                || context.catalog().withDescendants(table).stream()
                        .anyMatch(part -> !part.foreignKeys().isEmpty()
                                || !context.catalog().foreignKeysTo(part).isEmpty());
    }

    /**
     * Whether the table has inheritance children. Each needs statements of its own, because a child may have more
     * columns, and an INSERT into the parent never reaches it.
     */
    boolean hasInheritanceChildren(Relation table) {
        return table.kind() == Relation.Kind.TABLE
                && !context.catalog().children(table).isEmpty();
    }

    /**
     * Returns the statements that move the rows whose {@code tableoid} and {@code ctid} are the input's first columns.
     */
    List<Move.Transfer> of(Relation table, Rel.Input input) {
        List<Relation> members =
                hasInheritanceChildren(table) ? context.catalog().withDescendants(table) : List.of(table);
        return members.stream()
                .filter(Relation::isTable)
                .map(member -> {
                    WriteTarget target = addressed(member, hasInheritanceChildren(member));
                    List<Column> address = RowAddress.address(target);
                    Scalar match = Scalars.and(IntStream.range(0, address.size())
                            .<Scalar>mapToObj(field -> context.expressions()
                                    .operator(
                                            "=",
                                            address.get(field),
                                            input.outputs().get(field)))
                            .toList());
                    return of(target, input, match, address);
                })
                .toList();
    }

    /** Returns a scan of a table that also gives each row's {@code tableoid} and {@code ctid}. */
    WriteTarget addressed(Relation table, boolean only) {
        Rel.Scan scan = context.binder().scan(table, context.ids());
        return RowAddress.withAddress(
                context.ids(),
                context.target(new Rel.Scan(scan.id(), scan.table(), scan.alias(), scan.columns(), only, null)));
    }

    /**
     * Returns the statements that move the rows which a condition joins to other relations.
     *
     * @param leader the {@code tableoid} and {@code ctid} of the updated row that causes each move: the row itself, or
     *     the one that it references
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
                returning(RowAddress.address(arrival)));
        return new Move.Transfer(
                context.catalog().root(table.relation()).oid(), route(take, table), route(put, table), stored.size());
    }

    private Stream<Trigger> triggers(Relation table) {
        return context.firing(table, Set.of(Event.INSERT, Event.DELETE));
    }

    private Stream<Rule> rules(Relation table) {
        return context.catalog().withDescendants(table).stream()
                .flatMap(part -> Footprints.rules(part, Set.of(Event.INSERT, Event.DELETE)).stream());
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

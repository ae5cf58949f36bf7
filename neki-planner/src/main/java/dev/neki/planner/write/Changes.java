package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.Relocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the statements that change a batch of rows. A new value is left to the shard where it can be, and the source
 * then only supplies the columns of other tables that it uses.
 *
 * @param guard wraps a value that the source computes, so that it is computed only for the rows of this change
 */
record Changes(
        WriteContext context, WriteTarget target, Cargo cargo, Returning returning, UnaryOperator<Scalar> guard) {
    Change update(MatchedRows rows, List<Write> writes) {
        boolean moves = target.isRekeyedBy(writes);
        Map<Integer, Integer> keyFields = new HashMap<>();
        List<Write> local = localize(writes, moves, List.of(), keyFields);
        Relocation relocation = relocation(Event.UPDATE, null);
        Returning returned = localReturning(relocation);
        Route statement = route(new Modification.Update(target.scan(), local, cargo.input(), rows.match(), returned));
        if (!moves) {
            return new Change(statement, rows.location(), null, false, null, relocation);
        }
        Destination destination = target.destination(target.placement().key().stream()
                .map(part -> keyFields.computeIfAbsent(
                        part.column().number(),
                        absent -> cargo.field(context.withoutDomain(target.column(part.column())))))
                .toList());
        return new Change(statement, destination, new Moves(context, rows, cargo).plan(), false, null, relocation);
    }

    Change delete(MatchedRows rows) {
        Returning returned = localReturning(null);
        return new Change(
                route(new Modification.Delete(target.scan(), cargo.input(), rows.match(), returned)),
                rows.location(),
                null,
                false,
                null,
                null);
    }

    /** Inserts a row for each of the source's, whose values are these writes. */
    Change insert(List<Write> writes, Modification.Overriding overriding, Modification.@Nullable OnConflict conflict) {
        Map<Integer, Integer> keyFields = new HashMap<>();
        Arbiters arbiters = conflict == null ? null : new Arbiters(context, target, conflict);
        List<Write> local = arbiters == null
                ? localize(writes, true, List.of(), keyFields)
                : localize(arbiters.complete(writes), true, arbiters.columns(), keyFields);
        Relocation relocation = relocation(Event.INSERT, conflict);
        Returning returned = localReturning(relocation);
        Rel.Input input = cargo.input();
        Modification statement;
        if (returned.values().stream()
                .flatMap(each -> Trees.freeColumns(each.value()).stream())
                .anyMatch(input.outputs()::contains)) {
            // Only MERGE lets RETURNING see the row that a new one was made from.
            Merge.When insert = new Merge.When(
                    Merge.Match.NOT_MATCHED_BY_TARGET, Scalar.TRUE, Merge.Action.INSERT, local, overriding);
            statement = new Merge(target.scan(), input, Scalar.FALSE, List.of(insert), returned);
        } else {
            List<Assignment> values = local.stream()
                    .map(write -> context.ids().assign(write.target().name(), write.value()))
                    .toList();
            statement = new Modification.Insert(
                    target.scan(),
                    local.stream().map(Write::target).toList(),
                    new Rel.Project(input, values),
                    Assignment.columns(values),
                    overriding,
                    conflict,
                    returned);
        }
        List<Integer> key = target.placement().key().stream()
                .map(part -> Objects.requireNonNull(keyFields.get(part.column().number())))
                .toList();
        return new Change(
                route(statement),
                target.destination(key),
                null,
                conflict != null,
                arbiters == null ? null : arbiters.plan(local, input),
                relocation);
    }

    /** The values of the {@code known} columns are computed by the source, since two statements must agree on them. */
    private List<Write> localize(
            List<Write> writes, boolean needsKey, List<Attribute> known, Map<Integer, Integer> keyFields) {
        List<Write> local = new ArrayList<>();
        for (Write write : writes) {
            Scalar value = write.value();
            if (needsKey && target.placement().isKeyColumn(write.target().name())) {
                int field = cargo.field(guard.apply(context.withoutDomain(value)));
                keyFields.put(write.target().number(), field);
                value = cargo.received(field);
            } else {
                value = staysLocal(value)
                                && !(known.contains(
                                                target.attribute(write.target().number()))
                                        && Scalars.volatility(value) != Volatility.IMMUTABLE)
                        ? cargo.localize(value, ownColumns())
                        : cargo.carry(guard.apply(context.withoutDomain(value)));
            }
            local.add(new Write(localize(write.target()), value));
        }
        return local;
    }

    private Modification.Target localize(Modification.Target column) {
        Template path = column.path();
        return path == null
                ? column
                : new Modification.Target(
                        column.number(),
                        column.name(),
                        new Template(
                                path.fragments(),
                                path.operands().stream()
                                        .map(operand -> staysLocal(operand)
                                                ? cargo.localize(operand, ownColumns())
                                                : cargo.carry(guard.apply(operand)))
                                        .toList()));
    }

    private boolean staysLocal(Scalar value) {
        Set<Column> own = ownColumns();
        // Even a stable function, or the literal 'now', may give each copy of a reference table another value.
        return (!target.isReference() || value instanceof Scalar.Default)
                && context.isLocalTo(target, value)
                && Trees.freeColumns(value).stream()
                        .allMatch(column -> own.contains(column) || context.canSend(column.type()));
    }

    private @Nullable Relocation relocation(Event event, Modification.@Nullable OnConflict conflict) {
        Strays strays = new Strays(context, target);
        Set<Event> events =
                conflict == null || conflict.writes().isEmpty() ? Set.of(event) : Set.of(event, Event.UPDATE);
        return strays.areMadeBy(events, conflict) ? strays.relocation(events.contains(Event.UPDATE)) : null;
    }

    private Returning localReturning(@Nullable Relocation relocation) {
        Set<Column> own = ownColumns();
        List<Assignment> places = relocation == null ? List.of() : new Strays(context, target).fields();
        return new Returning(
                Stream.concat(
                                returning.values().stream()
                                        .map(each -> new Assignment(each.column(), cargo.localize(each.value(), own))),
                                places.stream())
                        .toList(),
                returning.before(),
                returning.after());
    }

    private Set<Column> ownColumns() {
        return Stream.of(target.scan().columns(), returning.before(), returning.after())
                .flatMap(List::stream)
                .map(TableColumn::column)
                .collect(Collectors.toSet());
    }

    private Route route(Modification statement) {
        return context.route(statement, statement.outputs(), target.allShards());
    }
}

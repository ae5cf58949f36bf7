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
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Destination;
import dev.neki.planner.plan.write.Move;
import dev.neki.planner.plan.write.Relocation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the statements that change a batch of rows. The shard computes a new value where it can, and the batch then
 * holds only the columns of other tables that the value uses. Otherwise the source computes the value.
 *
 * @param guard wraps a value that the source computes, so that in a MERGE it is computed only for the rows of this WHEN
 *     clause
 */
record Changes(
        WriteContext context,
        WriteTarget target,
        BatchValues batch,
        Returning returning,
        UnaryOperator<Scalar> guard,
        WritePolicies policies) {
    Change update(MatchedRows rows, List<Write> writes) {
        boolean assignsKey = target.isRekeyedBy(writes);
        boolean moves = assignsKey || isRekeyedInRouter();
        Map<String, Integer> placedBy = new HashMap<>();
        List<Attribute> checked = checkedColumns(Policy.Command.UPDATE);
        List<Write> local = localize(writes, moves, checked, placedBy);
        checked.stream()
                .filter(column -> !isAmong(column, writes))
                .forEach(column -> placedBy.put(column.name(), placing(target.column(column))));
        Relocation relocation = relocation(Event.UPDATE, null);
        Returning returned = localReturning(extras(relocation, List.of()));
        Route statement = route(new Modification.Update(target.scan(), local, batch.input(), rows.match(), returned));
        if (!moves) {
            return new Change(
                    statement,
                    rows.location(),
                    null,
                    false,
                    null,
                    relocation,
                    placedBy,
                    returnsAddress(relocation),
                    List.of());
        }
        Destination destination = target.destination(target.placement().key().stream()
                .map(part ->
                        placedBy.computeIfAbsent(part.column().name(), absent -> placing(target.column(part.column()))))
                .toList());
        return new Change(
                statement,
                destination,
                move(rows, assignsKey),
                false,
                null,
                relocation,
                placedBy,
                returnsAddress(relocation),
                List.of());
    }

    private List<Attribute> checkedColumns(Policy.Command command) {
        return policies.areCheckedInRouter() ? policies.checkedColumns(command) : List.of();
    }

    private static boolean isAmong(Attribute column, List<Write> writes) {
        return writes.stream().anyMatch(write -> write.target().number() == column.number());
    }

    private boolean isRekeyedInRouter() {
        return context.firing(target.relation(), Set.of(Event.UPDATE))
                .anyMatch(trigger ->
                        context.diverts(trigger) && RekeyedRows.assignsKey(context, target.relation(), trigger));
    }

    /** A trigger that may assign the key seldom does, so a move that cannot be made is refused only when it is needed. */
    private @Nullable Move move(MatchedRows rows, boolean certain) {
        try {
            return new MovePlanner(context, policies.write(), rows, batch).plan();
        } catch (RefusalException refusal) {
            if (certain) {
                throw refusal;
            }
            return null;
        }
    }

    /** Adds a value that says where a row goes. A trigger may change that, so row by row no other value shares its field. */
    private int placing(Scalar value) {
        return context.isRowByRow()
                ? batch.append(context.withoutDomain(value))
                : batch.field(context.withoutDomain(value));
    }

    Change delete(MatchedRows rows) {
        Returning returned = localReturning(List.of());
        return new Change(
                route(new Modification.Delete(target.scan(), batch.input(), rows.match(), returned)),
                rows.location(),
                null,
                false,
                null,
                null,
                Map.of(),
                false,
                List.of());
    }

    /** Inserts a row for each of the source's, whose values are these writes. */
    Change insert(List<Write> writes, Modification.Overriding overriding, Modification.@Nullable OnConflict conflict) {
        Map<String, Integer> placedBy = new HashMap<>();
        Arbiters arbiters = conflict == null ? null : new Arbiters(context, target, conflict);
        List<Write> all = new ArrayList<>(arbiters == null ? writes : arbiters.complete(writes));
        List<Attribute> known = new ArrayList<>(arbiters == null ? List.of() : known(arbiters, conflict));
        for (Attribute column : checkedColumns(Policy.Command.INSERT)) {
            known.add(column);
            if (isAmong(column, all)) {
                continue;
            }
            Scalar value = context.defaultOf(target, column);
            if (value instanceof Scalar.Constant) {
                placedBy.put(column.name(), placing(value));
            } else {
                all.add(new Write(new Modification.Target(column.number(), column.name(), null), value));
            }
        }
        List<Write> local = localize(all, true, known, placedBy);
        Relocation relocation = relocation(Event.INSERT, conflict);
        Map<Column, Integer> echoed = relocation != null || !maySkip(conflict) ? Map.of() : echoed(local, conflict);
        Returning returned = localReturning(extras(relocation, List.copyOf(echoed.keySet())));
        Rel.Input input = batch.input();
        Modification statement;
        if (conflict != null) {
            local = local.stream()
                    .map(write -> withSubscriptsOfFirstRow(write, input))
                    .toList();
        }
        if (Stream.concat(returned.values().stream().map(Assignment::value), subscripts(local))
                .flatMap(value -> Trees.freeColumns(value).stream())
                .anyMatch(input.outputs()::contains)) {
            // Only MERGE lets RETURNING and the subscripts of the column list see the row that a new one was made from.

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
                .map(part -> Objects.requireNonNull(placedBy.get(part.column().name())))
                .toList();
        return new Change(
                route(statement),
                target.destination(key),
                null,
                conflict != null,
                arbiters == null ? null : arbiters.plan(local, input),
                relocation,
                placedBy,
                returnsAddress(relocation),
                List.copyOf(echoed.values()));
    }

    /**
     * Takes the subscripts that the source has computed from any one row of the batch. They cannot name the source's columns, so
     * only volatile ones differ between rows, and with those the batch has one row.
     */
    private Write withSubscriptsOfFirstRow(Write write, Rel.Input input) {
        return new Write(
                withSubscripts(write.target(), subscript -> {
                    if (Trees.freeColumns(subscript).isEmpty()) {
                        return subscript;
                    }
                    Assignment value = context.ids().assign("subscript", subscript);
                    Rel first = new Rel.Limit(input, Scalar.Constant.of("1", SqlType.BIGINT), null, List.of());
                    return new Subquery.Single(new Rel.Project(first, List.of(value)), value.column());
                }),
                write.value());
    }

    private static Stream<Scalar> subscripts(List<Write> writes) {
        return writes.stream()
                .flatMap(write -> Stream.ofNullable(write.target().path()))
                .flatMap(path -> path.operands().stream());
    }

    /** Returns the columns from which the router finds conflicts: on other shards, and row by row among the new rows too. */
    private List<Attribute> known(Arbiters arbiters, Modification.@Nullable OnConflict conflict) {
        List<String> names = context.isRowByRow() ? ConflictClause.columns(target, conflict) : List.of();
        return Stream.concat(
                        arbiters.columns().stream(),
                        names.stream().flatMap(name -> target.relation().column(name).stream()))
                .toList();
    }

    /**
     * Decides for each new value whether the shard or the source computes it, and returns the writes for the shard.
     *
     * @param needsKey whether the router needs the new shard key. Its fields are then added to {@code placedBy}
     * @param known the columns that the search for conflicts reads too. The source computes them, so that both
     *     statements get the same value
     */
    private List<Write> localize(
            List<Write> writes, boolean needsKey, List<Attribute> known, Map<String, Integer> placedBy) {
        List<Write> local = new ArrayList<>();
        for (Write write : inOrderOfEvaluation(writes)) {
            Scalar value = batch.sharedRows().replace(write.value(), guard);
            boolean isKnown = known.contains(target.attribute(write.target().number()));
            if ((needsKey && target.placement().isKeyColumn(write.target().name()))
                    || (isKnown
                            && context.isRowByRow()
                            && write.target().path() == null
                            && !target.attribute(write.target().number()).isGenerated())) {
                Scalar given = value instanceof Scalar.Default
                        ? context.defaultOf(
                                target, target.attribute(write.target().number()))
                        : value;
                int field = placing(guard.apply(context.withoutDomain(given)));
                placedBy.put(write.target().name(), field);
                value = batch.received(field);
            } else {
                value = staysLocal(value) && !(isKnown && Scalars.volatility(value) != Volatility.IMMUTABLE)
                        ? batch.localize(value, ownColumns())
                        : batch.send(guard.apply(context.withoutDomain(value)));
            }
            local.add(new Write(localize(write.target()), value));
        }
        return local;
    }

    /** Postgres computes the new values in the order of the table's columns, which volatile functions can tell. */
    private static List<Write> inOrderOfEvaluation(List<Write> writes) {
        return writes.stream()
                                .filter(write -> Scalars.isVolatile(write.value()))
                                .count()
                        < 2
                ? writes
                : writes.stream()
                        .sorted(Comparator.comparingInt(write -> write.target().number()))
                        .toList();
    }

    private Modification.Target localize(Modification.Target column) {
        return withSubscripts(
                column,
                operand -> operand instanceof Scalar.Constant || staysLocal(operand)
                        ? batch.localize(operand, ownColumns())
                        : batch.send(guard.apply(operand)));
    }

    private static Modification.Target withSubscripts(Modification.Target column, UnaryOperator<Scalar> change) {
        Template path = column.path();
        return path == null
                ? column
                : new Modification.Target(
                        column.number(),
                        column.name(),
                        new Template(
                                path.fragments(),
                                path.operands().stream().map(change).toList()));
    }

    private boolean staysLocal(Scalar value) {
        Set<Column> own = ownColumns();
        // A shard may get the same row several times, once for each trigger that the router runs.
        if (context.isRowByRow() && Scalars.volatility(value) != Volatility.IMMUTABLE) {
            return false;
        }
        if (policies.areCheckedInRouter()
                && !(value instanceof Column || value instanceof Scalar.Constant || value instanceof Scalar.Default)) {
            return false;
        }
        // Even a stable function, or the literal 'now', may give each copy of a reference table another value.
        return (!target.isReference() || value instanceof Scalar.Default)
                && context.isLocalTo(target, value)
                && Trees.freeColumns(value).stream()
                        .allMatch(column -> own.contains(column) || context.canSend(column.type()));
    }

    private @Nullable Relocation relocation(Event event, Modification.@Nullable OnConflict conflict) {
        RekeyedRows rekeyed = new RekeyedRows(context, target);
        Set<Event> events =
                conflict == null || conflict.writes().isEmpty() ? Set.of(event) : Set.of(event, Event.UPDATE);
        return rekeyed.areMadeBy(events, conflict) ? rekeyed.relocation(events.contains(Event.UPDATE)) : null;
    }

    private boolean maySkip(Modification.@Nullable OnConflict conflict) {
        return conflict != null
                || context.firingOnShards(target.relation(), Set.of(Event.INSERT))
                        .anyMatch(Trigger::precedesRow);
    }

    /** Returns the key columns that are stored just as the source gives them, each with its field. */
    private Map<Column, Integer> echoed(List<Write> local, Modification.@Nullable OnConflict conflict) {
        Map<Column, Integer> fields = new LinkedHashMap<>();
        boolean readsRow = returning.values().stream()
                .anyMatch(each -> !Trees.freeColumns(each.value()).isEmpty());
        if (!readsRow || context.isRowByRow() || !target.isSharded() || !context.may("SELECT", target.relation())) {
            return fields;
        }
        List<Column> received = batch.input().outputs();
        for (Write write : local) {
            Attribute column = target.attribute(write.target().number());
            boolean identifies = target.placement().isKeyColumn(column.name())
                    || target.relation().uniqueIndexes().stream()
                            .anyMatch(
                                    index -> index.isPlain() && index.columns().contains(column.name()));
            boolean kept = conflict == null
                    || conflict.writes().isEmpty()
                    || (ConflictClause.columns(target, conflict).contains(column.name())
                            && conflict.writes().stream()
                                    .allMatch(each -> each.target().number() != column.number()
                                            || Arbiters.isProposed(conflict, each)));
            if (identifies
                    && kept
                    && write.target().path() == null
                    && write.value() instanceof Column value
                    && received.contains(value)) {
                fields.put(target.column(column), received.indexOf(value));
            }
        }
        return fields;
    }

    private boolean returnsAddress(@Nullable Relocation relocation) {
        return relocation == null && context.notesAddresses(target.relation());
    }

    /** Returns what the statement gives after the client's fields. */
    private List<Assignment> extras(@Nullable Relocation relocation, List<Column> echoed) {
        if (relocation != null) {
            return new RekeyedRows(context, target).fields();
        }
        return returnsAddress(relocation)
                ? List.of(context.ids()
                        .assign("address", RowAddress.of(context, target).text()))
                : echoed.stream()
                        .map(column -> context.ids().assign(column.name(), context.toWire(column)))
                        .toList();
    }

    private Returning localReturning(List<Assignment> extras) {
        Set<Column> own = ownColumns();
        return new Returning(
                Stream.concat(
                                returning.values().stream()
                                        .map(each -> new Assignment(each.column(), batch.localize(each.value(), own))),
                                extras.stream())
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

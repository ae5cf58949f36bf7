package dev.neki.planner.write;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.write.LateFields;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits the source of a write that goes row by row into what is read at the start, and what is computed in each row's turn.
 *
 * <pre>
 * SELECT id, next_no(id), (SELECT max(n) FROM r) FROM t     =&gt;    start:     SELECT id, NULL, (SELECT max(n) FROM r), id FROM t
 *                                                                 each row:  SELECT next_no($4)
 * </pre>
 *
 * So volatile functions see the rows before, and subqueries and stable functions do not. Only the filters and projections
 * at the top of the source are split.
 */
final class SourceSplit {
    private final WriteContext context;
    private final OwnWrites own;
    private final Set<Column> lateColumns = new HashSet<>();
    private final Set<Column> needed = new LinkedHashSet<>();
    private final List<UnaryOperator<Rel>> steps = new ArrayList<>();
    private final List<Scalar> expressions = new ArrayList<>();
    private final List<Column> fields;
    private Rel early;
    private boolean filtered;

    /** Takes the source, whose outputs are the fields of the batch. */
    SourceSplit(WriteContext context, OwnWrites own, Rel.Project source) {
        this.context = context;
        this.own = own;
        this.fields = source.outputs();
        this.early = source;
        split(source);
    }

    /** Returns the query for the start. Its fields are the batch's, followed by what the late values need. */
    Rel.Project atStart() {
        List<Assignment> values = new ArrayList<>();
        for (Column field : fields) {
            values.add(context.ids()
                    .assign(
                            field.name(),
                            lateColumns.contains(field) ? Scalar.Constant.of(null, field.type()) : field));
        }
        needed.forEach(column -> values.add(context.ids().assign(column.name(), context.toWire(column))));
        return new Rel.Project(early, values);
    }

    /** Plans the rest over a row of {@link #atStart}, or returns null if there is none. */
    @Nullable
    LateFields plan(List<Column> startFields, StageList stages) {
        if (steps.isEmpty()) {
            return null;
        }
        List<Column> inputs = new ArrayList<>();
        fields.forEach(field -> inputs.add(context.ids().column(field.name(), field.type())));
        inputs.addAll(needed);
        int input = context.ids().next();
        Rel rows = StageResult.of(input, startFields).read(context, inputs);
        for (UnaryOperator<Rel> step : steps) {
            rows = step.apply(rows);
        }
        List<Column> outputs = fields.stream().filter(lateColumns::contains).toList();
        return new LateFields(
                input,
                context.operator(stages.asOfStart(rows), outputs),
                outputs.stream().map(fields::indexOf).toList());
    }

    /** Returns what the code that runs in each row's turn does. */
    Footprint footprint() {
        return expressions.stream().map(context.boundFootprints()::of).reduce(Footprint.NONE, Footprint::and);
    }

    /** Whether a call that sees the earlier rows lies too deep to be split off, and is made for more than the whole source. */
    boolean leavesObservers() {
        return Trees.nodes(early).stream()
                .filter(rel -> !(Trees.isClosed(rel) && (rel instanceof Rel.FunctionScan || isOneSet(rel))))
                .anyMatch(rel -> rel.scalars().stream().anyMatch(scalar -> Scalars.any(scalar, own::areObservedBy)));
    }

    private boolean isOneSet(Rel rel) {
        return rel instanceof Rel.Project project
                && project.input().equals(Rel.Values.ONE_ROW)
                && project.scalars().stream().allMatch(value -> !isLate(value) || Scalars.returnsSet(value));
    }

    private void split(Rel rel) {
        if (!hasLateCalls(rel)) {
            early = rel;
            return;
        }
        switch (rel) {
            case Rel.Project project -> {
                split(project.input());
                add(project.assignments());
            }
            case Rel.Filter filter -> {
                split(filter.input());
                Scalars.conjuncts(filter.condition()).stream()
                        .sorted(Comparator.comparing(this::isLate))
                        .forEach(this::add);
            }
            default -> split((Rel.Values) rel);
        }
    }

    private boolean hasLateCalls(Rel rel) {
        if (rel.scalars().stream().anyMatch(Scalars::returnsSet)) {
            return rel instanceof Rel.Project project
                    && project.scalars().stream().anyMatch(this::isLate)
                    && project.scalars().stream().noneMatch(value -> Scalars.returnsSet(value) && isLate(value))
                    && !hasLateCalls(project.input());
        }
        return (rel instanceof Rel.Project || rel instanceof Rel.Filter || rel instanceof Rel.Values)
                && (rel.scalars().stream().anyMatch(this::isLate)
                        || rel.inputs().stream().anyMatch(this::hasLateCalls));
    }

    /** Replaces each late expression of a VALUES list by its number, by which a CASE chooses it later. */
    private void split(Rel.Values values) {
        List<Column> outputs = new ArrayList<>(values.outputs());
        List<List<Scalar>> rows =
                values.rows().stream().<List<Scalar>>map(ArrayList::new).toList();
        List<Assignment> chosen = new ArrayList<>();
        for (int index = 0; index < values.outputs().size(); index++) {
            Column column = values.outputs().get(index);
            int place = index;
            List<Scalar> calls = rows.stream()
                    .map(row -> row.get(place))
                    .filter(this::isLate)
                    .distinct()
                    .toList();
            if (calls.isEmpty()) {
                continue;
            }
            Column plain = context.ids()
                    .column(column.name(), context.withoutDomain(column).type());
            Column choice = context.ids().column("choice", SqlType.INTEGER);
            outputs.set(place, plain);
            outputs.add(choice);
            boolean allLate = true;
            for (List<Scalar> row : rows) {
                int number = calls.indexOf(row.get(place));
                allLate &= number >= 0;
                row.add(number(number));
                row.set(
                        place,
                        number < 0 ? context.withoutDomain(row.get(place)) : Scalar.Constant.of(null, plain.type()));
            }
            List<Scalar.Case.When> branches = IntStream.range(0, calls.size())
                    .mapToObj(number -> new Scalar.Case.When(
                            context.expressions().operator("=", choice, number(number)), calls.get(number)))
                    .toList();
            Scalar otherwise = plain.type().equals(column.type())
                    ? plain
                    : context.expressions().cast(plain, column.type());
            chosen.add(new Assignment(
                    column,
                    allLate && calls.size() == 1
                            ? calls.getFirst()
                            : new Scalar.Case(branches, otherwise, column.type())));
        }
        early = new Rel.Values(outputs, rows);
        add(chosen);
    }

    private void add(List<Assignment> assignments) {
        List<Assignment> atStart = new ArrayList<>();
        List<Assignment> later = new ArrayList<>();
        for (Assignment each : assignments) {
            if (each.isIdentity()) {
                continue;
            }
            // What follows a late filter must not be computed for the rows that it rejects.
            if (isLate(each.value()) || (filtered && !isStored(each.value()) && !Scalars.returnsSet(each.value()))) {
                later.add(new Assignment(each.column(), hoist(each.value(), !filtered, atStart)));
            } else {
                atStart.add(each);
            }
        }
        early = atStart.isEmpty() ? early : Rel.Project.adding(early, atStart);
        if (!later.isEmpty()) {
            later.forEach(each -> note(each.value()));
            lateColumns.addAll(Assignment.columns(later));
            steps.add(rows -> Rel.Project.adding(rows, later));
        }
    }

    private void add(Scalar condition) {
        if (!isLate(condition)) {
            early = new Rel.Filter(early, condition);
            return;
        }
        Scalar late = hoist(condition, false, new ArrayList<>());
        note(late);
        steps.add(rows -> new Rel.Filter(rows, late));
        filtered = true;
    }

    /** Moves the subqueries that every row evaluates to the start, where they cost one read for all rows. */
    private Scalar hoist(Scalar value, boolean always, List<Assignment> atStart) {
        if (!always || !Scalars.hasSubquery(value)) {
            return value;
        }
        if (!isLate(value)) {
            atStart.add(context.ids().assign("value", value));
            return atStart.getLast().column();
        }
        boolean strict =
                value instanceof Scalar.Call || value instanceof Scalar.Operation || value instanceof Scalar.Cast;
        return value.map(child -> hoist(child, strict, atStart));
    }

    private void note(Scalar late) {
        expressions.add(late);
        Trees.freeColumns(late).stream()
                .filter(column -> !lateColumns.contains(column))
                .forEach(needed::add);
    }

    private boolean isLate(Scalar value) {
        return WriteTrees.any(value, own::isLate) || !Collections.disjoint(Trees.freeColumns(value), lateColumns);
    }

    /** Whether it is a column, at most in the form in which the router keeps it. */
    private static boolean isStored(Scalar value) {
        return value instanceof Column
                || (value instanceof Scalar.Cast cast
                        && (cast.method() == Scalar.Cast.Method.RELABEL
                                || cast.type().oid() == Oid.TEXT)
                        && isStored(cast.value()));
    }

    private static Scalar number(int value) {
        return Scalar.Constant.of(Integer.toString(value), SqlType.INTEGER);
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.RouterCalls;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives each call of a sequence function a projection of its own, which the router runs.
 *
 * <pre>
 * Project(f(nextval('s')))          Project(f(n))
 *   input                     =>      Project(*, n = nextval(name))
 *                                       Project(*, name = 's'), input
 * </pre>
 *
 * Under CASE and COALESCE the name is NULL for the rows that do not reach the call. A call elsewhere, as in a correlated
 * subquery or an outer join's condition, is first brought into such a place by {@link ExtractRoutineCalls}.
 */
public record ExtractSequenceCalls(Workspace workspace) {
    /** Returns the call that a projection adds, if it is one that this rewrite has made. */
    public static Optional<Assignment> callOf(Rel rel) {
        if (!(rel instanceof Rel.Project project)) {
            return Optional.empty();
        }
        List<Assignment> computed = project.assignments().stream()
                .filter(each -> !each.isIdentity())
                .toList();
        boolean extracted = computed.size() == 1
                && RouterCalls.usesSequence(computed.getFirst().value())
                && computed.getFirst().value().children().stream()
                        .findFirst()
                        .map(name -> name instanceof Column && name.type().equals(SqlType.TEXT))
                        .orElse(true);
        return extracted ? Optional.of(computed.getFirst()) : Optional.empty();
    }

    /** Whether the call of such a projection is for one and the same sequence in every row. */
    public static boolean namesOneSequence(Rel.Project project) {
        Optional<Scalar> name =
                callOf(project).flatMap(call -> call.value().children().stream().findFirst());
        return project.input() instanceof Rel.Project below
                && below.assignments().stream()
                        .anyMatch(each ->
                                name.equals(Optional.of(each.column())) && each.value() instanceof Scalar.Constant);
    }

    /** Whether a query has a call that this rewrite cannot take out. */
    boolean leavesCallIn(Rel query) {
        return Trees.any(query, RouterCalls::usesSequence)
                && Trees.nodes(apply(query)).stream()
                        .filter(rel -> rel.scalars().stream().anyMatch(ExtractSequenceCalls::hasCall))
                        .anyMatch(rel -> callOf(rel).isEmpty() || !Trees.isClosed(rel));
    }

    Rel apply(Rel rel) {
        if (!Trees.freeColumns(rel).isEmpty()) {
            return inCorrelated(rel);
        }
        Rel mapped = rel.map(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
        if (mapped.scalars().stream().noneMatch(ExtractSequenceCalls::hasCall)) {
            return mapped;
        }
        return switch (mapped) {
            case Rel.Values values -> extract(tagged(values));
            case Rel.FunctionScan scan
            when scan.outputs().size() == 1
                    && !Scalars.returnsSet(scan.scalars().getFirst()) ->
                extract(new Rel.Project(
                        Rel.Values.ONE_ROW,
                        List.of(new Assignment(
                                scan.outputs().getFirst(), scan.scalars().getFirst()))));
            case Rel.Project project -> extract(setsFirst(project));
            case Rel.Aggregate aggregate -> extract(aggregate);
            case Rel.Filter filter -> extract(filter);
            case Rel.Window window -> extract(window);
            default -> mapped;
        };
    }

    /** A correlated query runs once for each outer row, but for those of its subqueries that are not correlated. */
    private Rel inCorrelated(Rel rel) {
        return rel.map(this::inCorrelated, scalar -> Conditions.mapSubqueries(scalar, this::apply));
    }

    private static boolean hasCall(Scalar scalar) {
        return Scalars.any(scalar, RouterCalls::usesSequence);
    }

    private Rel extract(Rel rel) {
        Extraction extraction = new Extraction(rel.inputs().getFirst());
        Rel rest = rel.mapScalars(scalar -> extraction.extract(scalar, List.of()));
        return rest.withInputs(List.of(extraction.input));
    }

    /** Postgres expands the sets of a select list first, and then calls once for each row of the result. */
    private Rel.Project setsFirst(Rel.Project project) {
        List<Assignment> sets = new ArrayList<>();
        List<Assignment> rest = new ArrayList<>();
        project.assignments().forEach(each -> rest.add(new Assignment(each.column(), withoutSets(each.value(), sets))));
        return sets.isEmpty() ? project : new Rel.Project(Rel.Project.adding(project.input(), sets), rest);
    }

    private Scalar withoutSets(Scalar scalar, List<Assignment> sets) {
        if (Scalars.returnsSet(scalar) && !hasCall(scalar)) {
            sets.add(workspace.ids().assign("element", scalar));
            return sets.getLast().column();
        }
        return scalar.map(child -> withoutSets(child, sets));
    }

    /** Replaces each cell that has a call by NULL and a tag, and computes it above the list by a CASE over the tags. */
    private Rel.Project tagged(Rel.Values values) {
        List<List<Scalar>> rows = new ArrayList<>();
        values.rows().forEach(row -> rows.add(new ArrayList<>(row)));
        List<Column> columns = new ArrayList<>(values.outputs());
        List<Assignment> results = new ArrayList<>();
        for (int index = 0; index < values.outputs().size(); index++) {
            Column output = values.outputs().get(index);
            Map<Scalar, Scalar> tags = new LinkedHashMap<>();
            for (List<Scalar> row : values.rows()) {
                if (hasCall(row.get(index))) {
                    tags.putIfAbsent(row.get(index), Scalar.Constant.of(String.valueOf(tags.size()), SqlType.INTEGER));
                }
            }
            if (tags.isEmpty()) {
                results.add(Assignment.identity(output));
                continue;
            }
            SqlType plain = SqlType.of(workspace.translator().types().base(output.type()))
                    .withCollation(output.type().collation());
            Column given = workspace.ids().column(output.name(), plain);
            Column tag = workspace.ids().column("call", SqlType.INTEGER);
            columns.set(index, given);
            columns.add(tag);
            for (List<Scalar> row : rows) {
                Scalar cell = row.get(index);
                row.add(tags.getOrDefault(cell, Scalar.Constant.of(null, SqlType.INTEGER)));
                row.set(index, tags.containsKey(cell) ? Scalar.Constant.of(null, plain) : cell);
            }
            List<Scalar.Case.When> branches = new ArrayList<>();
            tags.forEach((cell, number) ->
                    branches.add(new Scalar.Case.When(workspace.expressions().operator("=", tag, number), cell)));
            int position = index;
            boolean alike = values.rows().stream()
                            .map(row -> row.get(position))
                            .distinct()
                            .count()
                    == 1;
            results.add(new Assignment(
                    output, alike ? branches.getFirst().result() : new Scalar.Case(branches, given, output.type())));
        }
        return new Rel.Project(new Rel.Values(columns, rows), results);
    }

    private final class Extraction {
        private Rel input;

        Extraction(Rel input) {
            this.input = input;
        }

        /** {@code guards} are the conditions under which Postgres evaluates the expression. */
        Scalar extract(Scalar scalar, List<Scalar> guards) {
            if (!hasCall(scalar) || guards.stream().anyMatch(Scalars::isVolatile)) {
                return scalar;
            }
            List<Scalar> reached = new ArrayList<>(guards);
            return switch (scalar) {
                case Scalar.Call call when RouterCalls.usesSequence(call) -> call(call, guards);
                // A direct argument cannot take a value for each row.
                case Scalar.AggregateCall call
                when call.withinGroup() && call.arguments().stream().anyMatch(ExtractSequenceCalls::hasCall) -> call;

                case Scalar.AggregateCall call
                when call.filter() != null -> {
                    Scalar filter = extract(call.filter(), guards);
                    reached.add(filter);
                    yield ((Scalar.AggregateCall)
                                    call.withFilter(null).map(child -> extract(child, List.copyOf(reached))))
                            .withFilter(filter);
                }
                case Scalar.WindowCall call when call.filter() != null -> call;
                default ->
                    Guards.map(scalar, guards, (child, own) -> {
                        Scalar value = extract(child, own);
                        return Guards.decides(scalar, child) && Scalars.isVolatile(value) && !hasCall(value)
                                ? computedOnce(value, own)
                                : value;
                    });
            };
        }

        private Column computedOnce(Scalar value, List<Scalar> guards) {
            Assignment once = workspace.ids().assign("value", Guards.nested(value, guards));
            input = Rel.Project.adding(input, List.of(once));
            return once.column();
        }

        private Scalar call(Scalar.Call call, List<Scalar> guards) {
            // lastval names no sequence, and gets an empty name only so that a guard can make that NULL.
            List<Scalar> given = call.arguments().isEmpty() && !guards.isEmpty()
                    ? List.of(Scalar.Constant.of("", SqlType.TEXT))
                    : call.arguments();
            List<Assignment> arguments = new ArrayList<>();
            for (Scalar argument : given) {
                Scalar value = extract(argument, guards);
                value = Guards.nested(arguments.isEmpty() ? name(value) : value, guards);
                SqlType type = arguments.isEmpty() ? SqlType.TEXT : value.type();
                arguments.add(new Assignment(workspace.ids().column("argument", type), value));
            }
            Assignment result = workspace
                    .ids()
                    .assign(
                            call.function().name(),
                            new Scalar.Call(call.function(), List.copyOf(Assignment.columns(arguments)), call.type()));
            input = Rel.Project.adding(Rel.Project.adding(input, arguments), List.of(result));
            return result.column();
        }

        private Scalar name(Scalar sequence) {
            return switch (sequence) {
                case Scalar.Constant constant -> Scalar.Constant.of(constant.text(), SqlType.TEXT);
                case Scalar.Cast cast when cast.value().type().oid() == SqlType.TEXT.oid() -> cast.value();
                default -> workspace.expressions().cast(sequence, SqlType.TEXT);
            };
        }
    }
}

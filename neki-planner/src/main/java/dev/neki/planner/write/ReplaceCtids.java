package dev.neki.planner.write;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lets a write order and group one table's rows by {@code ctid}, as statements that delete duplicates do. Each {@code ctid}
 * becomes a text that no row of another shard has.
 *
 * <pre>
 * ctid NOT IN (SELECT min(ctid) FROM t GROUP BY name)    =&gt;    place NOT IN (SELECT min(place) FROM t GROUP BY name)
 * </pre>
 *
 * Valid because the texts are in an order in which a single server could have stored the rows. A {@code ctid} that the statement
 * does not read from the table, or does more with than compare it, is refused.
 */
final class ReplaceCtids {
    private final WriteContext context;
    private final Map<Column, Scalar> places;
    private final Map<Column, Scalar> replacements = new HashMap<>();

    private ReplaceCtids(WriteContext context, Map<Column, Scalar> places) {
        this.context = context;
        this.places = places;
    }

    /** Takes the text for the {@code ctid} of each scan, as an expression over that scan's columns. */
    static Rel replace(WriteContext context, Rel root, Map<Column, Scalar> places) {
        ReplaceCtids rewrite = new ReplaceCtids(context, places);
        for (Modification write : WriteTrees.find(root, Modification.class)) {
            write.target().outputs().stream()
                    .filter(places::containsKey)
                    .forEach(ctid -> rewrite.replacements.put(ctid, places.get(ctid)));
        }
        return rewrite.rewrite(root);
    }

    private Rel rewrite(Rel rel) {
        return switch (rel.map(this::rewrite, this::rewrite)) {
            case Rel.Scan scan -> withPlace(scan);
            case Rel.Project project -> new Rel.Project(project.input(), retyped(project.assignments()));
            case Rel.Window window -> new Rel.Window(window.input(), retyped(window.calls()));
            case Rel.Aggregate aggregate
            when aggregate.groupingSets().isEmpty() ->
                new Rel.Aggregate(
                        aggregate.input(), retyped(aggregate.keys()), List.of(), retyped(aggregate.aggregates()));
            case Rel.CteScan scan -> new Rel.CteScan(scan.cte(), scan.alias(), columns(scan.outputs()));
            case Rel.With with ->
                new Rel.With(with.ctes().stream().map(this::retyped).toList(), with.body());
            case Rel.SetOperation operation ->
                new Rel.SetOperation(
                        operation.kind(),
                        operation.all(),
                        operation.branches().stream()
                                .map(branch -> new Rel.SetOperation.Branch(branch.input(), columns(branch.columns())))
                                .toList(),
                        columns(operation.outputs()));
            case Rel other -> {
                if (QualifyCtids.usesCtids(other)) {
                    throw QualifyCtids.refusal();
                }
                yield other;
            }
        };
    }

    private Rel withPlace(Rel.Scan scan) {
        List<Assignment> added = scan.outputs().stream()
                .filter(QualifyCtids::isCtid)
                .filter(places::containsKey)
                .map(ctid -> new Assignment(column(ctid), requireNonNull(places.get(ctid))))
                .toList();
        return added.isEmpty() ? scan : Rel.Project.adding(scan, added);
    }

    private Cte retyped(Cte cte) {
        return new Cte(
                cte.id(),
                cte.name(),
                cte.query(),
                columns(cte.columns()),
                cte.names(),
                cte.recursive(),
                cte.traversal());
    }

    private List<Assignment> retyped(List<Assignment> assignments) {
        return assignments.stream()
                .map(each -> new Assignment(column(each.column()), each.value()))
                .toList();
    }

    private List<Column> columns(List<Column> columns) {
        return columns.stream().map(this::column).toList();
    }

    private Column column(Column column) {
        if (!QualifyCtids.isCtid(column)) {
            return column;
        }
        if (replacements.computeIfAbsent(column, first -> context.ids().column(first.name(), SqlType.TEXT))
                instanceof Column text) {
            return text;
        }
        throw QualifyCtids.refusal();
    }

    private Scalar rewrite(Scalar scalar) {
        if (scalar instanceof Column column) {
            return replacements.containsKey(column) ? replacements.get(column) : column(column);
        }
        Scalar mapped = scalar.map(this::rewrite);
        if (mapped instanceof Subquery subquery) {
            return retyped(subquery.withQuery(rewrite(subquery.query())));
        }
        if (!QualifyCtids.isCtid(scalar) && scalar.children().stream().noneMatch(QualifyCtids::isCtid)) {
            return mapped;
        }
        return switch (mapped) {
            case Scalar.Is test -> test;
            case Scalar.Operation test
            when test.operands().size() == 2 ->
                comparison(
                        test.operator(),
                        test.operands().getFirst(),
                        test.operands().getLast());
            case Scalar.AggregateCall call
            when isExtreme(call.function()) ->
                ((Scalar.AggregateCall)
                                context.expressions().call(call.function().name(), call.arguments()))
                        .withFilter(call.filter());
            case Scalar.WindowCall call
            when isExtreme(call.function()) ->
                new Scalar.WindowCall(
                        ((Scalar.AggregateCall) context.expressions()
                                        .call(call.function().name(), call.arguments()))
                                .function(),
                        call.arguments(),
                        call.notation(),
                        call.filter(),
                        call.window(),
                        SqlType.TEXT);
            case Scalar.WindowCall call
            when ((Scalar.WindowCall) scalar).arguments().stream().noneMatch(QualifyCtids::isCtid) -> call;
            default -> throw QualifyCtids.refusal();
        };
    }

    private Scalar retyped(Subquery subquery) {
        return switch (subquery) {
            case Subquery.Exists exists -> exists;
            case Subquery.Single single -> new Subquery.Single(single.query(), column(single.column()));
            case Subquery.Collect list -> {
                if (QualifyCtids.isCtid(list.column())) {
                    throw QualifyCtids.refusal();
                }
                yield list;
            }
            case Subquery.Quantified test -> {
                List<Column> columns = columns(test.columns());
                List<OperatorRef> operators = IntStream.range(0, columns.size())
                        .mapToObj(index -> QualifyCtids.isCtid(test.columns().get(index))
                                ? comparison(
                                                test.operators().get(index),
                                                test.values().get(index),
                                                columns.get(index))
                                        .operator()
                                : test.operators().get(index))
                        .toList();
                yield new Subquery.Quantified(test.values(), operators, test.all(), test.query(), columns);
            }
        };
    }

    private Scalar.Operation comparison(OperatorRef operator, Scalar left, Scalar right) {
        String symbol = Stream.of("=", "<>", "<", "<=", ">", ">=")
                .filter(operator::is)
                .findFirst()
                .orElseThrow(QualifyCtids::refusal);
        return context.expressions().operator(symbol, left, right);
    }

    private static boolean isExtreme(FunctionRef function) {
        return function.is("min") || function.is("max");
    }
}

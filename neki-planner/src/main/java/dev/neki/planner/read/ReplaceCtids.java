package dev.neki.planner.read;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.typing.Expressions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lets a statement order and group one table's rows by {@code ctid}, as statements that delete duplicates do. Each {@code ctid}
 * becomes a text that no row of another shard has.
 *
 * <pre>
 * ctid NOT IN (SELECT min(ctid) FROM t GROUP BY name)    =&gt;    place NOT IN (SELECT min(place) FROM t GROUP BY name)
 * </pre>
 *
 * Valid because the texts are in an order in which a single server could have stored the rows. A {@code ctid} that the statement
 * does not read from the table, or does more with than compare it, is refused.
 */
public final class ReplaceCtids {
    private final Ids ids;
    private final Expressions build;
    private final Map<Column, Scalar> places;
    private final Map<Column, Scalar> replacements = new HashMap<>();

    private ReplaceCtids(Ids ids, Expressions build, Map<Column, Scalar> places) {
        this.ids = ids;
        this.build = build;
        this.places = places;
    }

    /** Returns the statement with the same outputs. A {@code ctid} among them is again that of the row's own shard. */
    public static Rel replace(Placements placements, Ids ids, Rel root) {
        Map<Column, RowIdentity> stored = RowIdentity.ofScans(root, placements);
        boolean returnsCtid = root.outputs().stream().anyMatch(RowIdentity::isCtid);
        // The text of a reference table's row has only its key, and so tells neither its place nor its order.
        if (stored.values().stream().map(RowIdentity::table).distinct().count() > 1
                || (!stored.values().stream().allMatch(RowIdentity::withCtid) && (returnsCtid || ordersCtids(root)))) {
            throw RowIdentity.refusal();
        }
        Map<Column, Scalar> places = new HashMap<>();
        stored.forEach((ctid, identity) -> places.put(ctid, identity.place(ctid)));
        ReplaceCtids rewrite = new ReplaceCtids(ids, new Expressions(placements.catalog()), places);
        for (Rel rel : Trees.nodes(root)) {
            if (rel instanceof Modification write) {
                write.target().outputs().stream()
                        .filter(places::containsKey)
                        .forEach(ctid -> rewrite.replacements.put(ctid, places.get(ctid)));
            }
        }
        Rel rows = rewrite.rewrite(root);
        return returnsCtid
                ? new Rel.Project(
                        rows, root.outputs().stream().map(rewrite::restored).toList())
                : rows;
    }

    private Assignment restored(Column output) {
        return RowIdentity.isCtid(output)
                ? new Assignment(output, RowIdentity.ctidIn(column(output)))
                : Assignment.identity(output);
    }

    /** Whether a statement may depend on the order of {@code ctid}s, and not only on which of them are equal. */
    private static boolean ordersCtids(Rel root) {
        return Trees.any(root, node -> node.children().stream().anyMatch(RowIdentity::isCtid) && !ignoresOrder(node))
                || Trees.nodes(root).stream()
                        .filter(rel -> rel instanceof Rel.Sort
                                || (rel instanceof Rel.Distinct distinct
                                        && !distinct.order().isEmpty()))
                        .flatMap(rel -> rel.scalars().stream())
                        .anyMatch(RowIdentity::isCtid);
    }

    private static boolean ignoresOrder(Scalar node) {
        return switch (node) {
            case Scalar.Operation test -> isEquality(test.operator());
            case Subquery.Quantified test -> test.operators().stream().allMatch(ReplaceCtids::isEquality);
            default -> node instanceof Scalar.Is;
        };
    }

    private static boolean isEquality(OperatorRef operator) {
        return operator.is("=") || operator.is("<>");
    }

    /** Whether an operator, apart from its expressions, does more with a {@code ctid} than pass it on. */
    public static boolean usesCtids(Rel rel) {
        if (rel instanceof Modification.Insert insert) {
            return insert.values().stream().anyMatch(RowIdentity::isCtid);
        }
        boolean passes = rel instanceof Rel.Scan
                || rel instanceof Rel.Filter
                || rel instanceof Rel.Join
                || rel instanceof Rel.Sort
                || rel instanceof Rel.Limit
                || rel instanceof Rel.Window
                || rel instanceof Rel.Lock;
        return !passes && rel.outputs().stream().anyMatch(RowIdentity::isCtid);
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
                if (usesCtids(other)) {
                    throw RowIdentity.refusal();
                }
                yield other;
            }
        };
    }

    private Rel withPlace(Rel.Scan scan) {
        List<Assignment> added = scan.outputs().stream()
                .filter(RowIdentity::isCtid)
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
        if (!RowIdentity.isCtid(column)) {
            return column;
        }
        if (replacements.computeIfAbsent(column, first -> ids.column(first.name(), SqlType.TEXT))
                instanceof Column text) {
            return text;
        }
        throw RowIdentity.refusal();
    }

    private Scalar rewrite(Scalar scalar) {
        if (scalar instanceof Column column) {
            return replacements.containsKey(column) ? replacements.get(column) : column(column);
        }
        if (scalar instanceof Scalar.ArrayComparison test
                && test.array() instanceof Subquery.Collect list
                && RowIdentity.isCtid(list.column())) {
            return rewrite(new Subquery.Quantified(
                    List.of(test.value()), List.of(test.operator()), test.all(), list.query(), List.of(list.column())));
        }
        Scalar mapped = scalar.map(this::rewrite);
        if (mapped instanceof Subquery subquery) {
            return retyped(subquery.withQuery(rewrite(subquery.query())));
        }
        if (!RowIdentity.isCtid(scalar) && scalar.children().stream().noneMatch(RowIdentity::isCtid)) {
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
                ((Scalar.AggregateCall) build.call(call.function().name(), call.arguments())).withFilter(call.filter());
            case Scalar.AggregateCall call
            when call.function().is("count")
                    || (!call.withinGroup()
                            && ((Scalar.AggregateCall) scalar)
                                    .arguments().stream().noneMatch(RowIdentity::isCtid)) -> call;
            case Scalar.WindowCall call
            when isExtreme(call.function()) ->
                new Scalar.WindowCall(
                        ((Scalar.AggregateCall) build.call(call.function().name(), call.arguments())).function(),
                        call.arguments(),
                        call.notation(),
                        call.filter(),
                        call.window(),
                        SqlType.TEXT);
            case Scalar.WindowCall call
            when ((Scalar.WindowCall) scalar).arguments().stream().noneMatch(RowIdentity::isCtid) -> call;
            default -> throw RowIdentity.refusal();
        };
    }

    private Scalar retyped(Subquery subquery) {
        return switch (subquery) {
            case Subquery.Exists exists -> exists;
            case Subquery.Single single ->
                new Subquery.Single(single.query(), column(single.column()), single.shared());
            case Subquery.Collect list -> {
                if (RowIdentity.isCtid(list.column())) {
                    throw RowIdentity.refusal();
                }
                yield list;
            }
            case Subquery.Quantified test -> {
                List<Column> columns = columns(test.columns());
                List<OperatorRef> operators = IntStream.range(0, columns.size())
                        .mapToObj(index -> RowIdentity.isCtid(test.columns().get(index))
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
                .orElseThrow(RowIdentity::refusal);
        return build.operator(symbol, left, right);
    }

    private static boolean isExtreme(FunctionRef function) {
        return function.is("min") || function.is("max");
    }
}

package dev.neki.planner.bind;

import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A view that only selects from one table or from another such view, as expressions over a scan of the table.
 *
 * @param conditions the innermost view's first
 * @param shielded whether one of the views beneath is read by name or behind a barrier
 */
record SimpleView(Relation view, Rel.Scan scan, List<Scalar> values, List<Scalar> conditions, boolean shielded) {
    /** Returns nothing for any other view, and for one with a trigger, a rule or a default of its own. */
    static Optional<SimpleView> of(Relation view, BoundQuery definition) {
        return view.triggers().isEmpty()
                        && !view.hasRules()
                        && view.columns().stream().allMatch(column -> column.defaultSql() == null)
                ? flatten(view, definition.rel(), List.copyOf(definition.columns()), List.of(), false)
                : Optional.empty();
    }

    private static Optional<SimpleView> flatten(
            Relation view, Rel rel, List<Scalar> values, List<Scalar> conditions, boolean shielded) {
        return switch (rel) {
            case Rel.Scan scan
            when scan.sample() == null -> Optional.of(new SimpleView(view, scan, values, conditions, shielded));
            case Rel.ViewScan inner -> flatten(view, inner.definition(), values, conditions, true);
            case Rel.Limit limit
            when limit.equals(Rel.Limit.barrier(limit.input())) ->
                flatten(view, limit.input(), values, conditions, true);
            case Rel.Sort sort -> flatten(view, sort.input(), values, conditions, shielded);
            case Rel.Filter filter ->
                flatten(
                        view,
                        filter.input(),
                        values,
                        Stream.concat(Stream.of(filter.condition()), conditions.stream())
                                .toList(),
                        shielded);
            case Rel.Project project
            when !project.returnsSet() -> {
                Map<Column, Scalar> computed = project.values();
                yield flatten(
                        view,
                        project.input(),
                        substitute(values, computed),
                        substitute(conditions, computed),
                        shielded);
            }
            default -> Optional.empty();
        };
    }

    /** Returns the view that this one selects from, unless that is a table. */
    static Optional<Relation> beneath(Relation view, Binding binding) {
        return Views.parse(view) instanceof Select select
                        && select.from().size() == 1
                        && select.from().getFirst() instanceof TableRef table
                ? Optional.of(binding.forStoredText(Binding.STORED_PATH).relation(table.name()))
                        .filter(Views::isDefinedByUser)
                : Optional.empty();
    }

    /** Returns one of the expressions as one over an image of the table's row. */
    Scalar over(ScannedTable image, Scalar value) {
        Map<Column, Scalar> columns = new HashMap<>();
        for (TableColumn each : scan.columns()) {
            columns.put(
                    each.column(),
                    each.number() == 0
                            ? image.wholeRow()
                            : image.source(List.of()).find(each.column().name()).getFirst());
        }
        return Trees.substitute(value, columns);
    }

    private static List<Scalar> substitute(List<Scalar> values, Map<Column, Scalar> computed) {
        return values.stream().map(value -> Trees.substitute(value, computed)).toList();
    }
}

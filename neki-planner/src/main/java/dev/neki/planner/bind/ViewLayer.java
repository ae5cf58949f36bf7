package dev.neki.planner.bind;

import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;

/**
 * One automatically updatable view, as expressions over a row of the table or view that it selects from. Each use of an
 * expression binds it anew, so that no two subqueries of a statement share their ids.
 */
final class ViewLayer {
    private final Binding binding;
    private final Relation view;
    private final Select query;
    private final TableRef from;
    private final Relation beneath;

    private ViewLayer(Binding binding, Relation view, Select query, TableRef from) {
        this.binding = binding.forStoredText(Binding.STORED_PATH);
        this.view = view;
        this.query = query;
        this.from = from;
        this.beneath = this.binding.relation(from.name());
    }

    /** Returns nothing for a view that is not automatically updatable. */
    static Optional<ViewLayer> of(Binding binding, Relation view) {
        return Views.parse(view) instanceof Select select
                        && select.from().size() == 1
                        && select.from().getFirst() instanceof TableRef table
                        && table.sample() == null
                        && select.with() == null
                        && !select.distinct()
                        && select.distinctOn().isEmpty()
                        && select.groupBy().isEmpty()
                        && select.having() == null
                        && select.clauses().limit() == null
                        && select.clauses().offset() == null
                        && select.items().size() == view.columns().size()
                ? Optional.of(new ViewLayer(binding, view, select, table)).filter(ViewLayer::hasOneRowForEach)
                : Optional.empty();
    }

    Relation view() {
        return view;
    }

    Relation beneath() {
        return beneath;
    }

    boolean only() {
        return from.only();
    }

    /** Returns a column of the view by its attnum, or for 0 the whole row. */
    Scalar value(int number, ScannedTable row) {
        if (number == 0) {
            return new Scalar.Row(
                    view.columns().stream()
                            .map(each -> value(each.number(), row))
                            .toList(),
                    List.of(),
                    SqlType.of(view.rowType()));
        }
        ExpressionBinder expressions = new ExpressionBinder(scope(row));
        return expressions
                .conversions()
                .settle(expressions.bind(query.items().get(number - 1).expression()));
    }

    /** Returns the view's WHERE condition, or TRUE. */
    Scalar condition(ScannedTable row) {
        return new ExpressionBinder(scope(row)).condition(query.where(), "WHERE");
    }

    boolean hasSubquery() {
        ScannedTable row = new ScannedTable(binding.ids(), beneath, beneath.name());
        return Scalars.hasSubquery(condition(row)) || Scalars.hasSubquery(value(0, row));
    }

    /** Returns the column beneath that an assignment to one of the view's goes to. */
    Modification.Target target(Modification.Target own) {
        ScannedTable row = new ScannedTable(binding.ids(), beneath, beneath.name());
        Scalar value = value(own.number(), row);
        return row.columns().stream()
                .filter(each -> each.number() > 0 && each.column().equals(value))
                .findFirst()
                .map(each ->
                        new Modification.Target(each.number(), each.column().name(), own.path()))
                .orElseThrow(() -> new BindException(
                        BindException.NOT_SUPPORTED,
                        "cannot write to column \"" + own.name() + "\" of view \"" + view.name() + "\""));
    }

    /** Whether the select list has no aggregate, window or set. */
    private boolean hasOneRowForEach() {
        Scope scope = scope(new ScannedTable(binding.ids(), beneath, beneath.name()));
        scope.level().enter(Level.Clause.OUTPUT);
        return beneath.kind() != Relation.Kind.SEQUENCE
                && beneath.kind() != Relation.Kind.MATERIALIZED_VIEW
                && query.windows().isEmpty()
                && query.items().stream()
                        .map(item -> new ExpressionBinder(scope).bind(item.expression()))
                        .noneMatch(Scalars::returnsSet)
                && scope.level().aggregates().isEmpty()
                && scope.level().windows().isEmpty();
    }

    private Scope scope(ScannedTable row) {
        Source source = row.source(FromBinder.columnAliases(from.alias()));
        return Scope.root(binding)
                .child()
                .withSources(List.of(source.named(FromBinder.name(from.alias(), beneath.name()))));
    }
}

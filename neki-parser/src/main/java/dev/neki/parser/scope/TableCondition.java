package dev.neki.parser.scope;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import java.util.List;
import java.util.Objects;

/** A condition that was written for a table alone, and the forms that it takes at one use of that table. */
record TableCondition(TableRef table, Expression condition) {
    /** Returns the condition for a WHERE or an ON in which the table stands among others. */
    Expression inPlace() {
        List<String> qualifier = table.alias() == null
                ? table.name().parts()
                : List.of(table.alias().name());
        if (!isHiddenInCondition(qualifier.getLast())) {
            return qualified(qualifier);
        }
        // EXISTS (SELECT FROM (SELECT alias.*) AS table WHERE condition)
        Select row = Select.of(List.of(new SelectItem(new ColumnRef(qualifier, true), null)), List.of(), null);
        FromItem named = new DerivedTable(false, row, Alias.of(name()));
        return new Subquery(Subquery.Kind.EXISTS, Select.of(List.of(), List.of(named), qualified(List.of(name()))));
    }

    /** Returns {@code (SELECT * FROM table WHERE condition) AS alias}. */
    DerivedTable asSubquery() {
        Select rows = Select.of(
                List.of(new SelectItem(new ColumnRef(List.of(), true), null)),
                List.of(table.withAlias(null)),
                qualified(List.of(name())));
        return new DerivedTable(false, rows, Objects.requireNonNullElse(table.alias(), Alias.of(name())));
    }

    private String name() {
        return table.name().name();
    }

    /** Tells whether a subquery of the condition refers to the table where it has an item of its own with this name. */
    private boolean isHiddenInCondition(String name) {
        boolean[] hidden = {false};
        ScopedTrees.walk(condition, (node, scope) -> {
            hidden[0] |= node instanceof ColumnRef column && namesTable(column, scope) && scope.item(name) != null;
            return true;
        });
        return hidden[0];
    }

    private boolean namesTable(ColumnRef column, Scope scope) {
        List<String> qualifier = Columns.qualifier(column);
        return !qualifier.isEmpty() && qualifier.getLast().equals(name()) && scope.itemOf(column) == null;
    }

    /** A bare column is qualified too, so that it is an error if the table lacks it, and never another table's. */
    private Expression qualified(List<String> qualifier) {
        return (Expression) Trees.rewrite(
                ScopedTrees.rewrite(
                        condition,
                        (node, scope) -> node instanceof ColumnRef column && namesTable(column, scope)
                                ? Columns.qualified(column, qualifier)
                                : node),
                node -> !(node instanceof Query),
                node -> node instanceof ColumnRef column
                                && Columns.qualifier(column).isEmpty()
                        ? Columns.qualified(column, qualifier)
                        : node);
    }
}

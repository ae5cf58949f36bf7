package dev.neki.planner.bound;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** An output column and the value that it holds. A column that passes through is assigned to itself. */
public record Assignment(Column column, Scalar value) {
    public static Assignment identity(Column column) {
        return new Assignment(column, column);
    }

    public static List<Column> columns(List<Assignment> assignments) {
        return Lists.of(assignments, Assignment::column);
    }

    /** Returns each column's value, to substitute for it. */
    public static Map<Column, Scalar> byColumn(List<Assignment> assignments) {
        Map<Column, Scalar> values = new HashMap<>();
        assignments.forEach(each -> values.put(each.column, each.value));
        return values;
    }

    public boolean isIdentity() {
        return column.equals(value);
    }

    static List<Assignment> map(List<Assignment> assignments, UnaryOperator<Scalar> rewrite) {
        return Lists.map(assignments, each -> new Assignment(each.column, rewrite.apply(each.value)));
    }
}

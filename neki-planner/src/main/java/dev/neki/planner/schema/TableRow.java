package dev.neki.planner.schema;

import java.util.function.Function;

/**
 * A row that code in a script may read.
 *
 * @param certain true for exactly one row. Otherwise it stands for any number of rows, or for none
 */
record TableRow(Function<String, Value> columns, boolean certain) {
    static final TableRow UNKNOWN = possible(column -> Value.Unknown.UNKNOWN);

    static TableRow of(Function<String, Value> columns) {
        return new TableRow(columns, true);
    }

    static TableRow possible(Function<String, Value> columns) {
        return new TableRow(columns, false);
    }

    TableRow with(String name, Value value) {
        return new TableRow(column -> column.equals(name) ? value : get(column), certain);
    }

    Value get(String column) {
        return columns.apply(column);
    }
}

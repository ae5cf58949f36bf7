package dev.neki.planner.analysis;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.QualifiedName;

/** A column of a table. */
public record ColumnName(QualifiedName table, String name) {
    /** Returns {@code schema.table.column}, with quotes where SQL needs them. */
    @Override
    public String toString() {
        return Analysis.sqlName(table) + "." + Quoting.shown(name);
    }
}

package dev.neki.planner.analysis;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.QualifiedName;

/** A column of a table. */
public record ColumnName(QualifiedName table, String name) implements Comparable<ColumnName> {
    @Override
    public int compareTo(ColumnName other) {
        return table.equals(other.table) ? name.compareTo(other.name) : table.compareTo(other.table);
    }

    /** Returns {@code schema.table.column}, with quotes where SQL needs them. */
    @Override
    public String toString() {
        return table + "." + Quoting.shown(name);
    }
}

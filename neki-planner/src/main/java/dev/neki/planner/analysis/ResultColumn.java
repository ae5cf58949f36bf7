package dev.neki.planner.analysis;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of a statement's result.
 *
 * @param type as {@code format_type(oid, NULL)} spells the type that Postgres describes, which for a domain is its base type; null if
 *     it is not known
 * @param nullable false only if the column can never be NULL
 * @param sources the columns of tables that its value is computed from; not those that only choose or order the rows
 */
public record ResultColumn(String name, @Nullable String type, boolean nullable, List<ColumnName> sources) {
    public ResultColumn {
        sources = List.copyOf(sources);
    }
}

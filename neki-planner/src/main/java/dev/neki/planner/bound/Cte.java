package dev.neki.planner.bound;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A common table expression that is computed once. The binder inlines those that Postgres would.
 *
 * @param query a {@link Modification} if it writes; if recursive, a UNION whose last branch scans this
 * @param columns outputs of the query, named as this names them
 * @param traversal the SEARCH and CYCLE clauses. The columns that they add are last in each scan, and not in
 *     {@code columns}; {@code names} has them all.
 */
public record Cte(
        int id,
        String name,
        Rel query,
        List<Column> columns,
        List<String> names,
        boolean recursive,
        @Nullable Traversal traversal) {
    public Cte withQuery(Rel newQuery) {
        return new Cte(id, name, newQuery, columns, names, recursive, traversal);
    }
}

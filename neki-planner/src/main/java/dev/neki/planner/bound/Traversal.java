package dev.neki.planner.bound;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The SEARCH and CYCLE clauses of a recursive query, which name its columns by their places.
 *
 * @param sql the text of both
 * @param searchBy empty without SEARCH
 */
public record Traversal(
        String sql,
        List<Integer> searchBy,
        boolean breadthFirst,
        @Nullable Cycle cycle) {
    /** The columns that tell a cycle, and the constants that mark a row as closing one or not. */
    public record Cycle(List<Integer> columns, Scalar closed, Scalar open) {}
}

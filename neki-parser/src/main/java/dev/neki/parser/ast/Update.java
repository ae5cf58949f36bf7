package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An UPDATE. */
public record Update(
        @Nullable With with,
        TableRef table,
        List<Assignment> assignments,
        List<FromItem> from,
        @Nullable Expression where,
        @Nullable Returning returning)
        implements Modification {
    public Update {
        assignments = List.copyOf(assignments);
        from = List.copyOf(from);
    }

    public Update withTable(TableRef replacement) {
        return new Update(with, replacement, assignments, from, where, returning);
    }

    public Update withAssignments(List<Assignment> replacement) {
        return new Update(with, table, replacement, from, where, returning);
    }

    public Update withWhere(@Nullable Expression replacement) {
        return new Update(with, table, assignments, from, replacement, returning);
    }

    public Update withReturning(@Nullable Returning replacement) {
        return new Update(with, table, assignments, from, where, replacement);
    }

    public Update withCommonTables(@Nullable With replacement) {
        return new Update(replacement, table, assignments, from, where, returning);
    }

    public Update withFrom(List<FromItem> replacement) {
        return new Update(with, table, assignments, replacement, where, returning);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(with)
                .clause("UPDATE", table)
                .clause("SET", assignments)
                .clause("FROM", from)
                .clause("WHERE", where)
                .node(returning);
    }
}

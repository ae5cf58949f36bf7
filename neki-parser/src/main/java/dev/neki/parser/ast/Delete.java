package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A DELETE. */
public record Delete(
        @Nullable With with,
        TableRef table,
        List<FromItem> using,
        @Nullable Expression where,
        @Nullable Returning returning)
        implements Modification {
    public Delete {
        using = List.copyOf(using);
    }

    public Delete withTable(TableRef replacement) {
        return new Delete(with, replacement, using, where, returning);
    }

    public Delete withWhere(@Nullable Expression replacement) {
        return new Delete(with, table, using, replacement, returning);
    }

    public Delete withReturning(@Nullable Returning replacement) {
        return new Delete(with, table, using, where, replacement);
    }

    public Delete withCommonTables(@Nullable With replacement) {
        return new Delete(replacement, table, using, where, returning);
    }

    public Delete withUsing(List<FromItem> replacement) {
        return new Delete(with, table, replacement, where, returning);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(with)
                .clause("DELETE FROM", table)
                .clause("USING", using)
                .clause("WHERE", where)
                .node(returning);
    }
}

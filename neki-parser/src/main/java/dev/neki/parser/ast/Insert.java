package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An INSERT. The source is null for DEFAULT VALUES. */
public record Insert(
        @Nullable With with,
        TableRef table,
        List<ColumnTarget> columns,
        @Nullable Overriding overriding,
        @Nullable Query source,
        @Nullable OnConflict onConflict,
        @Nullable Returning returning)
        implements Modification {
    public Insert {
        columns = List.copyOf(columns);
    }

    public Insert withTable(TableRef replacement) {
        return new Insert(with, replacement, columns, overriding, source, onConflict, returning);
    }

    public Insert withColumns(List<ColumnTarget> replacement) {
        return new Insert(with, table, replacement, overriding, source, onConflict, returning);
    }

    public Insert withSource(@Nullable Query replacement) {
        return new Insert(with, table, columns, overriding, replacement, onConflict, returning);
    }

    public Insert withReturning(@Nullable Returning replacement) {
        return new Insert(with, table, columns, overriding, source, onConflict, replacement);
    }

    public Insert withCommonTables(@Nullable With replacement) {
        return new Insert(replacement, table, columns, overriding, source, onConflict, returning);
    }

    public Insert withOverriding(@Nullable Overriding replacement) {
        return new Insert(with, table, columns, replacement, source, onConflict, returning);
    }

    public Insert withOnConflict(@Nullable OnConflict replacement) {
        return new Insert(with, table, columns, overriding, source, replacement, returning);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(with).clause("INSERT INTO", table);
        if (!columns.isEmpty()) {
            out.group(columns);
        }
        out.keywordIf(overriding != null, "OVERRIDING").keyword(overriding);
        out.line()
                .node(source)
                .keywordIf(source == null, "DEFAULT VALUES")
                .node(onConflict)
                .node(returning);
    }
}

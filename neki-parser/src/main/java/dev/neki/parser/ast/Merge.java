package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A MERGE. */
public record Merge(
        @Nullable With with,
        TableRef table,
        FromItem source,
        Expression on,
        List<MergeWhen> whens,
        @Nullable Returning returning)
        implements Modification {
    public Merge {
        whens = List.copyOf(whens);
    }

    public Merge withCommonTables(@Nullable With replacement) {
        return new Merge(replacement, table, source, on, whens, returning);
    }

    public Merge withTable(TableRef replacement) {
        return new Merge(with, replacement, source, on, whens, returning);
    }

    public Merge withSource(FromItem replacement) {
        return new Merge(with, table, replacement, on, whens, returning);
    }

    public Merge withOn(Expression replacement) {
        return new Merge(with, table, source, replacement, whens, returning);
    }

    public Merge withWhens(List<MergeWhen> replacement) {
        return new Merge(with, table, source, on, replacement, returning);
    }

    public Merge withReturning(@Nullable Returning replacement) {
        return new Merge(with, table, source, on, whens, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(with)
                .clause("MERGE INTO", table)
                .clause("USING", source)
                .node("ON", on)
                .sequence(whens)
                .node(returning);
    }
}

package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table.
 *
 * @param type null in a partition or a typed table, whose columns exist already
 * @param storage {@code default} for DEFAULT, as is the compression
 */
public record TableColumn(
        String name,
        @Nullable TypeName type,
        @Nullable String storage,
        @Nullable String compression,
        List<ForeignOption> options,
        @Nullable QualifiedName collation,
        List<Constraint> constraints,
        Position position)
        implements TableElement {
    public TableColumn {
        options = List.copyOf(options);
        constraints = List.copyOf(constraints);
    }

    public TableColumn withConstraints(List<Constraint> replacement) {
        return new TableColumn(name, type, storage, compression, options, collation, replacement, position);
    }

    public TableColumn withName(String replacement) {
        return new TableColumn(replacement, type, storage, compression, options, collation, constraints, position);
    }

    public TableColumn withType(@Nullable TypeName replacement) {
        return new TableColumn(name, replacement, storage, compression, options, collation, constraints, position);
    }

    public TableColumn withStorage(@Nullable String replacement) {
        return new TableColumn(name, type, replacement, compression, options, collation, constraints, position);
    }

    public TableColumn withCompression(@Nullable String replacement) {
        return new TableColumn(name, type, storage, replacement, options, collation, constraints, position);
    }

    public TableColumn withOptions(List<ForeignOption> replacement) {
        return new TableColumn(name, type, storage, compression, replacement, collation, constraints, position);
    }

    public TableColumn withCollation(@Nullable QualifiedName replacement) {
        return new TableColumn(name, type, storage, compression, options, replacement, constraints, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.identifier(name).node(type).identifier("STORAGE", storage).identifier("COMPRESSION", compression);
        Clauses.group(out, "OPTIONS", options);
        Clauses.name(out, "COLLATE", collation);
        out.sequence(constraints);
    }
}

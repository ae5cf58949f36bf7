package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code JSON_TABLE(context, path COLUMNS (...))}. */
public record JsonTable(
        boolean lateral,
        JsonClause.Value context,
        String path,
        @Nullable String pathName,
        List<JsonClause.Argument> passing,
        List<Column> columns,
        JsonClause.@Nullable Behavior onError,
        @Nullable Alias alias,
        Position position)
        implements FromItem {
    public JsonTable {
        passing = List.copyOf(passing);
        columns = List.copyOf(columns);
    }

    public JsonTable(
            boolean lateral,
            JsonClause.Value context,
            String path,
            @Nullable String pathName,
            List<JsonClause.Argument> passing,
            List<Column> columns,
            JsonClause.@Nullable Behavior onError,
            @Nullable Alias alias) {
        this(lateral, context, path, pathName, passing, columns, onError, alias, Position.NONE);
    }

    /** An item of COLUMNS. */
    public sealed interface Column extends Node {}

    /** {@code name FOR ORDINALITY}. */
    public record Ordinality(String name) implements Column {

        @Override
        public void print(SqlWriter out) {
            out.identifier(name).keyword("FOR ORDINALITY");
        }
    }

    /** A column that holds what a path finds or, with {@code exists}, whether it finds anything. */
    public record PathColumn(
            String name,
            TypeName type,
            JsonClause.@Nullable Format format,
            boolean exists,
            @Nullable String path,
            JsonClause.Handling handling)
            implements Column {

        public PathColumn withName(String replacement) {
            return new PathColumn(replacement, type, format, exists, path, handling);
        }

        public PathColumn withType(TypeName replacement) {
            return new PathColumn(name, replacement, format, exists, path, handling);
        }

        public PathColumn withFormat(JsonClause.@Nullable Format replacement) {
            return new PathColumn(name, type, replacement, exists, path, handling);
        }

        public PathColumn withExists(boolean replacement) {
            return new PathColumn(name, type, format, replacement, path, handling);
        }

        public PathColumn withPath(@Nullable String replacement) {
            return new PathColumn(name, type, format, exists, replacement, handling);
        }

        public PathColumn withHandling(JsonClause.Handling replacement) {
            return new PathColumn(name, type, format, exists, path, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier(name).node(type).node(format).keywordIf(exists, "EXISTS");
            if (path != null) {
                out.keyword("PATH").string(path);
            }
            out.node(handling);
        }
    }

    /** {@code NESTED PATH path COLUMNS (...)}. */
    public record Nested(String path, @Nullable String pathName, List<Column> columns) implements Column {
        public Nested {
            columns = List.copyOf(columns);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("NESTED PATH")
                    .string(path)
                    .identifier("AS", pathName)
                    .keyword("COLUMNS")
                    .group(columns);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    public JsonTable withLateral(boolean replacement) {
        return new JsonTable(replacement, context, path, pathName, passing, columns, onError, alias, position);
    }

    public JsonTable withContext(JsonClause.Value replacement) {
        return new JsonTable(lateral, replacement, path, pathName, passing, columns, onError, alias, position);
    }

    public JsonTable withPath(String replacement) {
        return new JsonTable(lateral, context, replacement, pathName, passing, columns, onError, alias, position);
    }

    public JsonTable withPathName(@Nullable String replacement) {
        return new JsonTable(lateral, context, path, replacement, passing, columns, onError, alias, position);
    }

    public JsonTable withPassing(List<JsonClause.Argument> replacement) {
        return new JsonTable(lateral, context, path, pathName, replacement, columns, onError, alias, position);
    }

    public JsonTable withColumns(List<Column> replacement) {
        return new JsonTable(lateral, context, path, pathName, passing, replacement, onError, alias, position);
    }

    public JsonTable withOnError(JsonClause.@Nullable Behavior replacement) {
        return new JsonTable(lateral, context, path, pathName, passing, columns, replacement, alias, position);
    }

    public JsonTable withAlias(@Nullable Alias replacement) {
        return new JsonTable(lateral, context, path, pathName, passing, columns, onError, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.keywordIf(lateral, "LATERAL")
                .open("JSON_TABLE")
                .node(context)
                .comma()
                .string(path)
                .identifier("AS", pathName);
        out.list("PASSING", passing).keyword("COLUMNS").group(columns);
        out.node(onError).keywordIf(onError != null, "ON ERROR").close().node(alias);
    }
}

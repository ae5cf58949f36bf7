package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code CREATE INDEX}. */
public record CreateIndex(
        boolean unique,
        boolean concurrently,
        boolean ifNotExists,
        @Nullable String name,
        TableRef table,
        @Nullable String method,
        List<IndexElement> keys,
        List<IndexElement> include,
        boolean nullsNotDistinct,
        List<Definition> storage,
        @Nullable String tablespace,
        @Nullable Expression where)
        implements DdlStatement {
    public CreateIndex {
        keys = List.copyOf(keys);
        include = List.copyOf(include);
        storage = List.copyOf(storage);
    }

    public CreateIndex withUnique(boolean replacement) {
        return new CreateIndex(
                replacement,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withConcurrently(boolean replacement) {
        return new CreateIndex(
                unique,
                replacement,
                ifNotExists,
                name,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withIfNotExists(boolean replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                replacement,
                name,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withName(@Nullable String replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                replacement,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withTable(TableRef replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                replacement,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withMethod(@Nullable String replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                replacement,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withKeys(List<IndexElement> replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                replacement,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withInclude(List<IndexElement> replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                keys,
                replacement,
                nullsNotDistinct,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withNullsNotDistinct(boolean replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                keys,
                include,
                replacement,
                storage,
                tablespace,
                where);
    }

    public CreateIndex withStorage(List<Definition> replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                replacement,
                tablespace,
                where);
    }

    public CreateIndex withTablespace(@Nullable String replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                replacement,
                where);
    }

    public CreateIndex withWhere(@Nullable Expression replacement) {
        return new CreateIndex(
                unique,
                concurrently,
                ifNotExists,
                name,
                table,
                method,
                keys,
                include,
                nullsNotDistinct,
                storage,
                tablespace,
                replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword("CREATE")
                .keywordIf(unique, "UNIQUE")
                .keyword("INDEX")
                .keywordIf(concurrently, "CONCURRENTLY")
                .keywordIf(ifNotExists, "IF NOT EXISTS")
                .identifier(name)
                .node("ON", table)
                .identifier("USING", method)
                .group(keys);
        Clauses.group(out, "INCLUDE", include);
        Clauses.group(out.keywordIf(nullsNotDistinct, "NULLS NOT DISTINCT"), "WITH", storage);
        out.identifier("TABLESPACE", tablespace).clause("WHERE", where);
    }
}

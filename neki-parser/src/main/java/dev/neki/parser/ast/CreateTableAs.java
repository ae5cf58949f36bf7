package dev.neki.parser.ast;

import java.util.List;

/**
 * CREATE TABLE AS or CREATE MATERIALIZED VIEW.
 *
 * @param source a {@link Query} or a {@link SessionStatement.Execute}
 */
public record CreateTableAs(
        Persistence persistence,
        boolean materializedView,
        boolean ifNotExists,
        TableRef table,
        List<String> columns,
        TableStorage storage,
        Statement source,
        boolean withData)
        implements DdlStatement {
    public CreateTableAs {
        columns = List.copyOf(columns);
    }

    public CreateTableAs withPersistence(Persistence replacement) {
        return new CreateTableAs(replacement, materializedView, ifNotExists, table, columns, storage, source, withData);
    }

    public CreateTableAs withMaterializedView(boolean replacement) {
        return new CreateTableAs(persistence, replacement, ifNotExists, table, columns, storage, source, withData);
    }

    public CreateTableAs withIfNotExists(boolean replacement) {
        return new CreateTableAs(persistence, materializedView, replacement, table, columns, storage, source, withData);
    }

    public CreateTableAs withTable(TableRef replacement) {
        return new CreateTableAs(
                persistence, materializedView, ifNotExists, replacement, columns, storage, source, withData);
    }

    public CreateTableAs withColumns(List<String> replacement) {
        return new CreateTableAs(
                persistence, materializedView, ifNotExists, table, replacement, storage, source, withData);
    }

    public CreateTableAs withStorage(TableStorage replacement) {
        return new CreateTableAs(
                persistence, materializedView, ifNotExists, table, columns, replacement, source, withData);
    }

    public CreateTableAs withSource(Statement replacement) {
        return new CreateTableAs(
                persistence, materializedView, ifNotExists, table, columns, storage, replacement, withData);
    }

    public CreateTableAs withData(boolean replacement) {
        return new CreateTableAs(
                persistence, materializedView, ifNotExists, table, columns, storage, source, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        Clauses.persistence(out.keyword("CREATE"), persistence)
                .keyword(materializedView ? "MATERIALIZED VIEW" : "TABLE")
                .keywordIf(ifNotExists, "IF NOT EXISTS")
                .node(table)
                .identifierGroup(columns)
                .node(storage)
                .keyword("AS")
                .line()
                .node(source)
                .keywordIf(!withData, "WITH NO DATA");
    }
}

package dev.neki.parser.ast;

import java.util.List;

/** ALTER of a table, index, sequence or view, with a list of actions. RENAME and SET SCHEMA are {@link ObjectStatement}s. */
public record AlterTable(ObjectKind kind, boolean ifExists, TableRef table, List<TableAction> actions)
        implements DdlStatement {
    public AlterTable {
        actions = List.copyOf(actions);
    }

    public AlterTable withKind(ObjectKind replacement) {
        return new AlterTable(replacement, ifExists, table, actions);
    }

    public AlterTable withIfExists(boolean replacement) {
        return new AlterTable(kind, replacement, table, actions);
    }

    public AlterTable withTable(TableRef replacement) {
        return new AlterTable(kind, ifExists, replacement, actions);
    }

    public AlterTable withActions(List<TableAction> replacement) {
        return new AlterTable(kind, ifExists, table, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword("ALTER")
                .keyword(kind)
                .keywordIf(ifExists, "IF EXISTS")
                .node(table)
                .list(actions);
    }
}

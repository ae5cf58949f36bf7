package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A function in FROM, or several in {@code ROWS FROM (...)}.
 *
 * @param columns the column definitions that follow the alias
 */
public record FunctionTable(
        boolean lateral,
        List<Call> calls,
        boolean rowsFrom,
        boolean ordinality,
        @Nullable Alias alias,
        List<ColumnDefinition> columns)
        implements FromItem {
    public FunctionTable {
        calls = List.copyOf(calls);
        columns = List.copyOf(columns);
    }

    /** One function; only inside ROWS FROM can it have column definitions of its own. */
    public record Call(Expression function, List<ColumnDefinition> columns) implements Node {
        public Call {
            columns = List.copyOf(columns);
        }

        @Override
        public void print(SqlWriter out) {
            out.functionExpression(function);
            if (!columns.isEmpty()) {
                out.keyword("AS").group(columns);
            }
        }
    }

    public FunctionTable withLateral(boolean replacement) {
        return new FunctionTable(replacement, calls, rowsFrom, ordinality, alias, columns);
    }

    public FunctionTable withCalls(List<Call> replacement) {
        return new FunctionTable(lateral, replacement, rowsFrom, ordinality, alias, columns);
    }

    public FunctionTable withRowsFrom(boolean replacement) {
        return new FunctionTable(lateral, calls, replacement, ordinality, alias, columns);
    }

    public FunctionTable withOrdinality(boolean replacement) {
        return new FunctionTable(lateral, calls, rowsFrom, replacement, alias, columns);
    }

    public FunctionTable withAlias(@Nullable Alias replacement) {
        return new FunctionTable(lateral, calls, rowsFrom, ordinality, replacement, columns);
    }

    public FunctionTable withColumns(List<ColumnDefinition> replacement) {
        return new FunctionTable(lateral, calls, rowsFrom, ordinality, alias, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.keywordIf(lateral, "LATERAL");
        if (rowsFrom) {
            out.keyword("ROWS FROM").group(calls);
        } else {
            out.list(calls);
        }
        out.keywordIf(ordinality, "WITH ORDINALITY").node(alias);
        if (!columns.isEmpty()) {
            out.keywordIf(alias == null, "AS").group(columns);
        }
    }
}

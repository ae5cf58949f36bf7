package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * COPY of a table or of a query's result.
 *
 * @param file the file or, if {@code program}, the command; null for the client
 */
public record Copy(
        @Nullable TableRef table,
        List<String> columns,
        @Nullable Statement query,
        boolean from,
        boolean program,
        @Nullable String file,
        List<Option> options,
        @Nullable Expression where)
        implements UtilityStatement {
    public Copy {
        columns = List.copyOf(columns);
        options = List.copyOf(options);
    }

    public Copy withTable(@Nullable TableRef replacement) {
        return new Copy(replacement, columns, query, from, program, file, options, where);
    }

    public Copy withColumns(List<String> replacement) {
        return new Copy(table, replacement, query, from, program, file, options, where);
    }

    public Copy withQuery(@Nullable Statement replacement) {
        return new Copy(table, columns, replacement, from, program, file, options, where);
    }

    public Copy withFrom(boolean replacement) {
        return new Copy(table, columns, query, replacement, program, file, options, where);
    }

    public Copy withProgram(boolean replacement) {
        return new Copy(table, columns, query, from, replacement, file, options, where);
    }

    public Copy withFile(@Nullable String replacement) {
        return new Copy(table, columns, query, from, program, replacement, options, where);
    }

    public Copy withOptions(List<Option> replacement) {
        return new Copy(table, columns, query, from, program, file, replacement, where);
    }

    public Copy withWhere(@Nullable Expression replacement) {
        return new Copy(table, columns, query, from, program, file, options, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword("COPY").node(table).identifierGroup(columns);
        if (query != null) {
            out.nested(query);
        }
        out.keyword(from ? "FROM" : "TO").keywordIf(program, "PROGRAM");
        if (file == null) {
            out.keyword(from ? "STDIN" : "STDOUT");
        } else {
            out.string(file);
        }
        Clauses.group(out, options);
        out.clause("WHERE", where);
    }
}

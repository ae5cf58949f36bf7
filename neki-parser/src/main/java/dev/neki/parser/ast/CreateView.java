package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** CREATE VIEW. The query of a recursive view is held as written, and refers to the view by its bare name. */
public record CreateView(
        boolean replace,
        Persistence persistence,
        boolean recursive,
        TableRef view,
        List<String> columns,
        List<Definition> options,
        Query query,
        @Nullable CheckOption checkOption)
        implements DdlStatement {
    public CreateView {
        columns = List.copyOf(columns);
        options = List.copyOf(options);
    }

    /** Which views' conditions a written row must meet. */
    public enum CheckOption {
        LOCAL,
        CASCADED
    }

    public CreateView withReplace(boolean replacement) {
        return new CreateView(replacement, persistence, recursive, view, columns, options, query, checkOption);
    }

    public CreateView withPersistence(Persistence replacement) {
        return new CreateView(replace, replacement, recursive, view, columns, options, query, checkOption);
    }

    public CreateView withRecursive(boolean replacement) {
        return new CreateView(replace, persistence, replacement, view, columns, options, query, checkOption);
    }

    public CreateView withView(TableRef replacement) {
        return new CreateView(replace, persistence, recursive, replacement, columns, options, query, checkOption);
    }

    public CreateView withColumns(List<String> replacement) {
        return new CreateView(replace, persistence, recursive, view, replacement, options, query, checkOption);
    }

    public CreateView withOptions(List<Definition> replacement) {
        return new CreateView(replace, persistence, recursive, view, columns, replacement, query, checkOption);
    }

    public CreateView withQuery(Query replacement) {
        return new CreateView(replace, persistence, recursive, view, columns, options, replacement, checkOption);
    }

    public CreateView withCheckOption(@Nullable CheckOption replacement) {
        return new CreateView(replace, persistence, recursive, view, columns, options, query, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        Clauses.persistence(out.keyword("CREATE").keywordIf(replace, "OR REPLACE"), persistence)
                .keywordIf(recursive, "RECURSIVE")
                .node("VIEW", view)
                .identifierGroup(columns);
        Clauses.group(out, "WITH", options);
        out.keyword("AS").line().node(query);
        if (checkOption != null) {
            out.clause("WITH").keyword(checkOption).keyword("CHECK OPTION");
        }
    }
}

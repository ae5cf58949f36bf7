package dev.neki.conformance.runner;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Values;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * What may differ because Postgres does not promise the order in which a statement meets its rows. These rules need
 * only the two replies, so they work on any pair of servers.
 */
public final class SeveralRows {
    private static final String DATA_EXCEPTION = "22";

    /** How a data exception shows a value: {@code invalid input syntax for type integer: "x"}. */
    private static final Pattern QUOTED_VALUE = Pattern.compile("(?s)\".*\"");

    /** How a violation shows a row: {@code Key (id)=(1) already exists}, or {@code Failing row contains (1, a)}. */
    private static final Pattern ROW_VALUES = Pattern.compile("(?s)(?<=\\)=|\\) = |^Failing row contains )\\(.*\\)");

    private SeveralRows() {}

    /** Whether the text may meet more than one row. A DO block counts as a program, whose steps have an order. */
    static boolean areMetBy(String sql) {
        try {
            return Parser.parse(sql).stream().anyMatch(SeveralRows::areMetBy);
        } catch (SqlSyntaxException invalid) {
            return false;
        }
    }

    private static boolean areMetBy(Statement statement) {
        if (!(statement instanceof Insert || statement instanceof Query)) {
            return !(statement instanceof Do);
        }
        return Trees.findAll(statement, Query.class).stream().anyMatch(query -> switch (query) {
            case Select select -> !select.from().isEmpty();
            case Values values -> values.rows().size() > 1;
            case SetOperation operation -> true;
        });
    }

    /** Gives the router's reply the error of Postgres, if it is the same error about another row. */
    static Reply withBadRowOf(Reply postgres, Reply router) {
        Diagnostic ours = router.error();
        Diagnostic theirs = postgres.error();
        return ours != null && theirs != null && withoutValues(ours).equals(withoutValues(theirs))
                ? router.withError(theirs)
                : router;
    }

    /** An error with a position is about the statement's text, and not about a row. */
    private static String withoutValues(Diagnostic error) {
        if (error.position() > 0) {
            return Diagnostics.show(error);
        }
        Pattern values = error.sqlState().startsWith(DATA_EXCEPTION) ? QUOTED_VALUE : ROW_VALUES;
        String detail = error.detail();
        return Diagnostics.show(error.withMessage(
                        values.matcher(error.message()).replaceAll(""))
                .withDetail(detail == null ? null : values.matcher(detail).replaceAll("")));
    }

    /**
     * Gives the router's reply the notices of Postgres, if they are the same ones and only notices that come from one
     * line of one function have changed places. So a row trigger may see its rows in another order, but no trigger may
     * fire ahead of another.
     */
    public static Reply withNoticeOrderOf(Reply postgres, Reply router) {
        boolean reordered = sources(postgres).equals(sources(router))
                && sorted(postgres.notices()).equals(sorted(router.notices()));
        return reordered ? router.withNotices(postgres.notices()) : router;
    }

    private static List<String> sources(Reply reply) {
        return reply.notices().stream().map(SeveralRows::source).toList();
    }

    private static List<String> sorted(List<Diagnostic> notices) {
        return notices.stream()
                .map(notice -> source(notice) + notice.severity() + Diagnostics.show(notice))
                .sorted()
                .toList();
    }

    /** The first line of the context names the function and its line. A notice without a context keeps its place. */
    private static String source(Diagnostic notice) {
        String context = Objects.requireNonNullElse(notice.field(Field.WHERE), Diagnostics.show(notice));
        return context.lines().findFirst().orElse("");
    }
}

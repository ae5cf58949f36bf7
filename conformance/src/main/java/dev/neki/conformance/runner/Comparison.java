package dev.neki.conformance.runner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.neki.conformance.runner.Outcome.Verdict;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares two replies to one statement, leaving out only what Postgres does not promise. */
public final class Comparison {
    private static final int FIRST_USER_OID = 16_384;
    private static final Pattern INNERMOST_PARENTHESES = Pattern.compile("\\([^()]*\\)");
    private static final Pattern QUOTED_OR_COMMENT = Pattern.compile(
            "(?s)--[^\\n]*+|/\\*.*?\\*/|\"[^\"]*+\"|\\b[eE]'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*+'|(?<tag>\\$(?:[a-zA-Z_]\\w*+)?\\$).*?\\k<tag>");
    private static final Pattern ORDER_BY = Pattern.compile("(?i)\\bORDER\\s+BY\\b");

    private Comparison() {}

    /**
     * Returns the first difference. A statement that handles several rows may meet them in another order than Postgres,
     * and so report another bad row or reorder the notices that its rows raise.
     */
    public static Outcome of(String sql, Reply router, Reply postgres) {
        Outcome outcome = exactly(sql, router, postgres);
        if (outcome.verdict() == Verdict.SAME || !SeveralRows.areMetBy(sql)) {
            return outcome;
        }
        return exactly(
                sql, SeveralRows.withBadRowOf(postgres, SeveralRows.withNoticeOrderOf(postgres, router)), postgres);
    }

    /** Returns the first difference in the error, the transaction status, the columns, rows, tags or notices. */
    public static Outcome exactly(String sql, Reply router, Reply postgres) {
        Diagnostic error = router.error();
        Diagnostic expected = postgres.error();
        if (error != null && expected != null && error.sqlState().equals(expected.sqlState())) {
            String ours = Diagnostics.show(error);
            String theirs = Diagnostics.show(expected);
            if (!ours.equals(theirs)) {
                return new Outcome(verdictOf(error.sqlState()), ours + "; Postgres: " + theirs + " <- " + sql);
            }
        } else if (error != null || expected != null) {
            String ours = error == null ? "no error" : error.sqlState() + " " + error.message();
            String theirs = expected == null ? "no error" : expected.sqlState();
            return new Outcome(
                    error == null ? Verdict.WRONG : verdictOf(error.sqlState()),
                    ours + "; Postgres: " + theirs + " <- " + sql);
        }
        Optional<String> difference = difference("status", List.of(router.status()), List.of(postgres.status()));
        if (error == null) {
            boolean ordered = isOrdered(QUOTED_OR_COMMENT.matcher(sql).replaceAll(" "));
            difference = difference
                    .or(() -> difference("columns", columns(router), columns(postgres)))
                    .or(() -> difference("rows", rows(router, ordered), rows(postgres, ordered)))
                    .or(() -> difference("tags", router.tags(), postgres.tags()));
        }
        return difference
                .or(() ->
                        difference("notices", Diagnostics.show(router.notices()), Diagnostics.show(postgres.notices())))
                .map(detail -> new Outcome(Verdict.WRONG, detail + " <- " + sql))
                .orElse(Outcome.SAME);
    }

    static Verdict verdictOf(String needlessSqlState) {
        return needlessSqlState.equals(SqlState.FEATURE_NOT_SUPPORTED) ? Verdict.REFUSED : Verdict.FAILED;
    }

    /** Only an ORDER BY outside all parentheses orders the result. */
    private static boolean isOrdered(String sql) {
        String outer = INNERMOST_PARENTHESES.matcher(sql).replaceAll(" ");
        return outer.equals(sql) ? ORDER_BY.matcher(sql).find() : isOrdered(outer);
    }

    /** Returns the name, type and format of each column. */
    private static List<String> columns(Reply reply) {
        return reply.columns().stream()
                .map(column -> column.name() + " " + (isUserType(column) ? "user type" : column.typeOid()) + "("
                        + column.typeModifier() + ")" + (column.binary() ? " binary" : ""))
                .toList();
    }

    private static boolean isUserType(ColumnDescription column) {
        return Integer.compareUnsigned(column.typeOid(), FIRST_USER_OID) >= 0;
    }

    /** Returns each row as text, sorted unless its order counts. */
    public static List<String> rows(Reply reply, boolean ordered) {
        Stream<String> rows = reply.rows().stream().map(Comparison::show);
        return (ordered ? rows : rows.sorted()).toList();
    }

    /** Shows a row so that different bytes never look alike. */
    private static String show(Values row) {
        return IntStream.range(0, row.size())
                .mapToObj(index -> row.isNull(index)
                        ? "NULL"
                        : quote(new String(row.array(), row.offset(index), row.length(index), ISO_8859_1)))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static String quote(String bytes) {
        return bytes.chars()
                .mapToObj(each -> each < ' ' || each > '~' || each == '\\' || each == '\''
                        ? "\\x" + Integer.toHexString(0x100 | each).substring(1)
                        : Character.toString(each))
                .collect(Collectors.joining("", "'", "'"));
    }

    private static Optional<String> difference(String what, List<?> ours, List<?> theirs) {
        if (ours.equals(theirs)) {
            return Optional.empty();
        }
        int at = 0;
        while (at < ours.size() && at < theirs.size() && ours.get(at).equals(theirs.get(at))) {
            at++;
        }
        return Optional.of(what + ": " + ours.size() + " against Postgres's " + theirs.size() + "; at " + at + ": "
                + (at < ours.size() ? ours.get(at) : "nothing") + " against "
                + (at < theirs.size() ? theirs.get(at) : "nothing"));
    }
}

package dev.neki.conformance.replay;

import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Reply;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Query;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.call.CommandTags;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds out whether two answers differ only in what Postgres does not promise, and in which such thing. */
final class Unpromised {
    private static final Pattern PLAN =
            Pattern.compile("(?i)^EXPLAIN\\b|\\b(\\w*explain\\w*|check_estimated_rows)\\s*\\(");
    private static final Pattern STORAGE =
            Pattern.compile("(?i)\\b(ctid|[xc]min|[xc]max|currtid2|relpages|reltuples|relallvisible|relfilenode"
                    + "|pg_\\w*_size|pg_stat\\w*|pg_locks|pg_\\w*(xact_id|snapshot)\\w*|txid_\\w+)\\b");
    private static final Pattern QUERY = Pattern.compile(
            "(?is)(?!.*\\b(nextval|setval|INSERT|UPDATE \\w+ SET|DELETE)\\b)[(\\s]*(SELECT|WITH|TABLE|VALUES|EXECUTE|COPY)\\b");
    private static final Pattern DECLARE = Pattern.compile("(?is)DECLARE\\s+(\\w+).*?\\bCURSOR\\b.*?\\bFOR\\b(.*)");
    private static final Pattern COPY_OF_QUERY = Pattern.compile("(?is)CREATE (?:TEMP )?TABLE (\\w+) AS\\s(.*)");
    private static final Pattern SEQUENCE =
            Pattern.compile("(?i)^SELECT\\b.*\\b(nextval|last_value\\s+FROM)\\b", Pattern.DOTALL);
    private static final String DATA_EXCEPTION = "22";
    private static final Pattern FROM = Pattern.compile("(?i)\\bFROM\\b");
    private static final Pattern CATALOG = Pattern.compile("(?i)\\bFROM\\s+(pg_|information_schema\\.)");
    private static final Pattern FETCH = Pattern.compile("(?is)FETCH\\b.*?(\\w+)");

    private final Line postgres;
    private final Map<String, String> cursors = new HashMap<>();
    private final Map<String, String> copies = new HashMap<>();
    private boolean insertHasFailed;

    /** Takes the session that is in step with the router's. */
    Unpromised(Line postgres) {
        this.postgres = postgres;
    }

    /** Takes note of a statement that has run. */
    void saw(String sql, Reply reply) {
        insertHasFailed |= reply.error() != null && sql.regionMatches(true, 0, "INSERT", 0, "INSERT".length());
        Matcher copy = COPY_OF_QUERY.matcher(sql);
        if (copy.matches()) {
            copies.put(copy.group(1), copy.group(2));
        }
        Matcher declare = DECLARE.matcher(sql);
        if (declare.matches()) {
            cursors.put(declare.group(1).toLowerCase(Locale.ROOT), declare.group(2));
        }
    }

    /**
     * Returns what is not promised.
     *
     * @param other the answer of another Postgres
     */
    Optional<String> cause(String sql, Reply router, Reply expected, Reply other) {
        Diagnostic error = router.error();
        Diagnostic theirs = expected.error();
        if (error != null) {
            // Of several rows that each fail in their own way, the first decides.
            boolean possible = theirs != null
                    && QUERY.matcher(sql).lookingAt()
                    && FROM.matcher(sql).find()
                    && Stream.of(error, theirs)
                            .allMatch(each -> each.sqlState().startsWith(DATA_EXCEPTION)
                                    && each.field(Diagnostic.Field.POSITION) == null);
            return possible ? Optional.of("row order") : Optional.empty();
        }
        if (expected.error() != null || !Comparison.columns(router).equals(Comparison.columns(expected))) {
            return Optional.empty();
        }
        if (PLAN.matcher(sql).find() || differsOnlyIn("is_scrollable", router, expected)) {
            return Optional.of("a plan");
        }
        if (STORAGE.matcher(sql).find()) {
            return Optional.of("storage and statistics");
        }
        if (CATALOG.matcher(sql).find() && addsOnlyOwnObjects(router, expected)) {
            return Optional.of("the router's own objects in the catalog");
        }
        if (differsOnlyWhereServersDo(router, expected, other)) {
            return Optional.of("times, random values and OIDs");
        }
        if (insertHasFailed && SEQUENCE.matcher(sql).find() && router.tags().equals(expected.tags())) {
            return Optional.of("gaps that failed statements leave in sequences");
        }
        return differsOnlyInTies(sql, router, expected)
                        || hangsOnRowOrder(sql, router, expected)
                        || readsCopyThatDoes(sql)
                ? Optional.of("row order")
                : Optional.empty();
    }

    private static boolean differsOnlyIn(String name, Reply router, Reply expected) {
        List<String> names =
                expected.columns().stream().map(ColumnDescription::name).toList();
        return names.contains(name)
                && IntStream.range(0, names.size())
                        .allMatch(column -> names.get(column).equals(name)
                                || values(router, column).equals(values(expected, column)));
    }

    private static boolean addsOnlyOwnObjects(Reply router, Reply expected) {
        return CommandTags.count(router.tags().getLast())
                        > CommandTags.count(expected.tags().getLast())
                && Comparison.rows(router, false).stream()
                        .filter(row -> !row.contains("neki"))
                        .toList()
                        .equals(Comparison.rows(expected, false));
    }

    private static boolean differsOnlyWhereServersDo(Reply router, Reply expected, Reply other) {
        return other.error() == null
                && other.columns().size() == expected.columns().size()
                && other.rows().size() == expected.rows().size()
                && router.rows().size() == expected.rows().size()
                && !Comparison.rows(other, false).equals(Comparison.rows(expected, false))
                && IntStream.range(0, expected.columns().size())
                        .allMatch(column -> values(router, column).equals(values(expected, column))
                                || !values(other, column).equals(values(expected, column)));
    }

    private boolean hangsOnRowOrder(String sql, Reply router, Reply expected) {
        Matcher fetch = FETCH.matcher(sql);
        String cursor = fetch.matches() ? cursors.get(fetch.group(1).toLowerCase(Locale.ROOT)) : null;
        // A cursor's rows, or the same rows in another order, need only the order to vary. Other rows need more.
        boolean onlyOrder = cursor == null
                ? Comparison.rows(router, false).equals(Comparison.rows(expected, false))
                : router.tags().equals(expected.tags());
        return varies(cursor == null ? sql : cursor, onlyOrder);
    }

    private boolean readsCopyThatDoes(String sql) {
        return copies.entrySet().stream()
                .anyMatch(copy -> sql.matches("(?s).*\\b" + copy.getKey() + "\\b.*") && varies(copy.getValue(), false));
    }

    private boolean varies(String query, boolean orderCounts) {
        return answers(query).stream()
                        .filter(answer -> answer.error() == null)
                        .map(answer -> Comparison.rows(answer, orderCounts))
                        .distinct()
                        .count()
                > 1;
    }

    private List<Reply> answers(String query) {
        return QUERY.matcher(query).lookingAt() && postgres.status() != TransactionStatus.FAILED
                ? new RowOrder(postgres).answers(query)
                : List.of();
    }

    /** Whether the rows are the same, and so is the order of the columns that ORDER BY names. */
    private static boolean differsOnlyInTies(String sql, Reply router, Reply expected) {
        if (!router.tags().equals(expected.tags())
                || !Comparison.rows(router, false).equals(Comparison.rows(expected, false))
                || !(Parser.parse(sql).getFirst() instanceof Query query)) {
            return false;
        }
        List<String> names =
                expected.columns().stream().map(ColumnDescription::name).toList();
        return query.clauses().orderBy().stream()
                .map(key -> names.indexOf(key.expression().toSql()))
                .allMatch(column -> column >= 0 && inOrder(router, column).equals(inOrder(expected, column)));
    }

    private static List<String> inOrder(Reply reply, int column) {
        return reply.rows().stream()
                .map(row -> String.valueOf(row.text(column)))
                .toList();
    }

    private static List<String> values(Reply reply, int column) {
        return inOrder(reply, column).stream().sorted().toList();
    }
}

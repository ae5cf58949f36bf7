package dev.neki.conformance.replay;

import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.SeveralRows;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.pgwire.Values;
import dev.neki.topology.ShardId;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether two answers differ only in what Postgres does not promise, and in which such thing. Each rule takes
 * out the one thing that it excuses, and the rest of the answers must then be the same.
 */
final class Unpromised {
    static final String ROW_ORDER = "row order";

    private static final Pattern CALLS_EXPLAIN = Pattern.compile("(?i)\\b\\w*(explain|estimated_rows)\\w*\\s*\\(");
    /** The second is what the scripts' own functions cut out of the text of EXPLAIN. */
    private static final Set<String> COLUMNS_OF_PLANS = Set.of("is_scrollable", "estimated");

    private static final Pattern STORAGE =
            Pattern.compile("(?i)\\b(ctid|[xc]min|[xc]max|currtid2|relpages|reltuples|relallvisible|relfilenode"
                    + "|pg_\\w*_size|pg_stat\\w*|pg_locks|pg_\\w*(xact_id|snapshot)\\w*|txid_\\w+)\\b");
    private static final Pattern RAISER = Pattern.compile("PL/pgSQL function (\\w+)\\(");
    private static final Pattern SEQUENCE = Pattern.compile("(?i)\\b(nextval|last_value)\\b");
    private static final Pattern CATALOG = Pattern.compile("(?i)\\bFROM\\s+(pg_|information_schema\\.)");

    private final Line postgres;
    private final Line routerLine;
    private final RowOrder rowOrder;
    private final Map<String, Cursor> cursors = new HashMap<>();
    private boolean writeHasFailed;

    /** Takes the two sessions that are in step. */
    Unpromised(Line postgres, Line router, List<ShardId> shards) {
        this.postgres = postgres;
        this.routerLine = router;
        this.rowOrder = new RowOrder(postgres, router, shards);
    }

    /** Takes note of a statement that has run on both. */
    void saw(String sql, Reply router, Reply expected) {
        Statement statement = parse(sql);
        if (expected.error() != null) {
            writeHasFailed |= statement instanceof Modification;
        } else if (statement instanceof CreateTableAs create && router.error() == null) {
            new AggregatedTables(postgres, routerLine, rowOrder).follow(create);
        } else if (statement instanceof CursorStatement.Declare declare) {
            cursors.put(declare.name(), new Cursor(new TieGroups(postgres, declare.query())));
        } else if (statement instanceof CursorStatement.Fetch fetch && cursors.containsKey(fetch.cursor())) {
            cursors.get(fetch.cursor()).follow(fetch, rowsWithoutPlaces(router));
        }
    }

    /**
     * Whether Postgres, which has yet to run the statement, gives the router's error, or the notices of its write, if it meets the
     * rows in another order.
     *
     * @param other the answer of another Postgres
     */
    boolean isPossibleInAnotherOrder(String sql, Reply router, Reply other) {
        Statement statement = parse(sql);
        boolean hasOtherNotices = statement instanceof Modification
                && !isSame(sql, SeveralRows.withNoticeOrderOf(other, router), router.withNotices(other.notices()));
        return postgres.status() != TransactionStatus.FAILED
                && statement != null
                && (router.error() == null ? hasOtherNotices : statement instanceof Modification || isRead(statement))
                && rowOrder.canGive(sql, statement, router);
    }

    /**
     * Returns what is not promised, after both have run the statement.
     *
     * @param other the answer of another Postgres, if that has run the same statements
     */
    Optional<String> cause(String sql, Reply actual, Reply expected, @Nullable Reply other) {
        Statement statement = parse(sql);
        if (actual.error() != null || expected.error() != null || statement == null) {
            return Optional.empty();
        }
        Reply router = SeveralRows.withNoticeOrderOf(expected, actual);
        if (isSame(sql, router, expected)) {
            return Optional.of(ROW_ORDER);
        }
        if (actual.columns().size() != expected.columns().size()) {
            return Optional.empty();
        }
        boolean isPlan =
                statement instanceof Explain || CALLS_EXPLAIN.matcher(sql).find();
        if (isPlan
                ? differsOnlyInRows(router, expected)
                : differsOnlyIn(column -> COLUMNS_OF_PLANS.contains(nameOf(expected, column)), sql, router, expected)) {
            return Optional.of("a plan");
        }
        if (differsOnlyInQuotedPlans(sql, router, expected)) {
            return Optional.of("a plan");
        }
        if (STORAGE.matcher(sql).find() && differsOnlyInStorage(sql, statement, router, expected)) {
            return Optional.of("storage and statistics");
        }
        if (CATALOG.matcher(sql).find()
                && (addsOnlyOwnObjects(router, expected) || copiesOnlyOwnObjectsToo(statement, router, expected))) {
            return Optional.of("the router's own objects in the catalog");
        }
        if (other != null && differsOnlyWhereServersDo(sql, router, expected, other)) {
            return Optional.of("times, random values and OIDs");
        }
        if (writeHasFailed && isAheadInSequences(sql, statement, router, expected)) {
            return Optional.of("gaps that failed statements leave in sequences");
        }
        return isValidChoice(statement, router, expected)
                        || (isRead(statement) && rowOrder.canGive(sql, statement, router))
                ? Optional.of(ROW_ORDER)
                : Optional.empty();
    }

    /** Whether only the messages of notices differ, which a function has raised that runs EXPLAIN. */
    private boolean differsOnlyInQuotedPlans(String sql, Reply router, Reply expected) {
        if (router.notices().isEmpty()
                || router.notices().size() != expected.notices().size()) {
            return false;
        }
        List<Diagnostic> notices = new ArrayList<>();
        for (Diagnostic theirs : expected.notices()) {
            Diagnostic ours = router.notices().get(notices.size());
            boolean excused = !ours.message().equals(theirs.message()) && quotesPlan(theirs);
            notices.add(excused ? ours.withMessage(theirs.message()) : ours);
        }
        return isSame(sql, router.withNotices(notices), expected);
    }

    private boolean quotesPlan(Diagnostic notice) {
        Matcher raiser = RAISER.matcher(String.valueOf(notice.field(Diagnostic.Field.WHERE)));
        return raiser.lookingAt()
                && !postgres.column("SELECT 1 FROM pg_catalog.pg_proc WHERE prosrc ~* '\\mexplain\\M' AND proname = "
                                + Quoting.string(raiser.group(1)))
                        .isEmpty();
    }

    /** Whether the rows are ones that the query's ORDER BY and LIMIT allow. */
    private boolean isValidChoice(Statement statement, Reply router, Reply expected) {
        if (!router.tags().equals(expected.tags()) || !differsOnlyInRows(router, expected)) {
            return false;
        }
        if (statement instanceof CursorStatement.Fetch fetch) {
            Cursor cursor = cursors.get(fetch.cursor());
            return cursor != null && cursor.isValid();
        }
        if (!(statement instanceof Query query) || !isRead(query)) {
            return false;
        }
        NavigableMap<Integer, String> chosen = new TreeMap<>();
        rowsWithoutPlaces(router).forEach(row -> chosen.put(chosen.size(), row));
        return router.rows().size() == expected.rows().size() && new TieGroups(postgres, query).admit(chosen);
    }

    /** Where storage only appears in the select list, only those columns may differ. Elsewhere it decides the rows. */
    private static boolean differsOnlyInStorage(String sql, Statement statement, Reply router, Reply expected) {
        if (statement instanceof Select select
                && !STORAGE.matcher(select.withItems(List.of()).toSql()).find()) {
            return differsOnlyIn(column -> mentions(STORAGE, select, expected, column), sql, router, expected);
        }
        return differsOnlyInRows(router, expected);
    }

    /** The router may have taken more values from a sequence before a statement failed, but never fewer. */
    private static boolean isAheadInSequences(String sql, Statement statement, Reply router, Reply expected) {
        if (!(statement instanceof Select select)) {
            return false;
        }
        IntPredicate isAhead = column -> mentions(SEQUENCE, select, expected, column)
                && router.rows().size() == expected.rows().size()
                && IntStream.range(0, expected.rows().size())
                        .allMatch(row -> isAtLeast(
                                router.rows().get(row).text(column),
                                expected.rows().get(row).text(column)));
        return differsOnlyIn(isAhead, sql, router, expected);
    }

    /** A sequence that has given no value yet shows null. */
    private static boolean isAtLeast(@Nullable String number, @Nullable String least) {
        if (least == null || least.equals(number)) {
            return true;
        }
        return number != null
                && number.matches("\\d+")
                && least.matches("\\d+")
                && new BigInteger(number).compareTo(new BigInteger(least)) > 0;
    }

    /** Whether a column's name or its expression matches. A star hides which expression gives which column. */
    private static boolean mentions(Pattern pattern, Select select, Reply reply, int column) {
        List<SelectItem> items = select.items();
        boolean hasStar = items.stream().anyMatch(item -> item.expression() instanceof ColumnRef name && name.star());
        return pattern.matcher(nameOf(reply, column)).find()
                || (!hasStar
                        && column < items.size()
                        && pattern.matcher(items.get(column).toSql()).find());
    }

    private static boolean addsOnlyOwnObjects(Reply router, Reply expected) {
        return differsOnlyInRows(router, expected)
                && router.rows().size() > expected.rows().size()
                && Comparison.rows(router, false).stream()
                        .filter(row -> !row.contains("neki"))
                        .toList()
                        .equals(Comparison.rows(expected, false));
    }

    /** Whether a table made from {@code pg_class} has as many more rows as the router's own relations account for. */
    private boolean copiesOnlyOwnObjectsToo(Statement statement, Reply actual, Reply expected) {
        if (!(statement instanceof CreateTableAs create) || !differsOnlyInRows(actual, expected)) {
            return false;
        }
        String count = """
                SELECT (SELECT count(*) FROM (%1$s) every_row) - (
                  WITH pg_class AS (SELECT * FROM pg_catalog.pg_class WHERE relnamespace::regnamespace::text <> '__neki')
                  SELECT count(*) FROM (%1$s) other_rows)""".formatted(create.source().toSql());
        return routerLine.undoing(() -> routerLine.column(count)).stream()
                .anyMatch(own -> actual.tags().equals(List.of("SELECT " + (rowCount(expected) + Long.parseLong(own)))));
    }

    private static long rowCount(Reply reply) {
        return Long.parseLong("0" + reply.tags().getFirst().replaceAll("\\D", ""));
    }

    private static boolean differsOnlyWhereServersDo(String sql, Reply router, Reply expected, Reply other) {
        return other.error() == null
                && other.columns().size() == expected.columns().size()
                && other.rows().size() == expected.rows().size()
                && differsOnlyIn(
                        column -> !values(other, column).equals(values(expected, column)), sql, router, expected);
    }

    /** Whether the columns, the notices and the transaction status are the same. */
    private static boolean differsOnlyInRows(Reply router, Reply expected) {
        Reply withExpectedRows =
                new Reply(router.columns(), expected.rows(), expected.tags(), router.notices(), null, router.status());
        return isSame("", withExpectedRows, expected);
    }

    private static boolean differsOnlyIn(IntPredicate excused, String sql, Reply router, Reply expected) {
        List<Integer> columns = IntStream.range(0, expected.columns().size())
                .filter(excused)
                .boxed()
                .toList();
        return !columns.isEmpty() && isSame(sql, without(columns, router), without(columns, expected));
    }

    /** Returns a reply's rows in order. A row that is stored in another order has another {@code ctid}, so that is left out. */
    static List<String> rowsWithoutPlaces(Reply reply) {
        List<Integer> places = IntStream.range(0, reply.columns().size())
                .filter(column -> nameOf(reply, column).equals("ctid"))
                .boxed()
                .toList();
        return Comparison.rows(places.isEmpty() ? reply : without(places, reply), true);
    }

    private static Reply without(List<Integer> columns, Reply reply) {
        List<Values> rows = new ArrayList<>();
        for (Values row : reply.rows()) {
            rows.add(Values.ofText(IntStream.range(0, row.size())
                    .mapToObj(column -> columns.contains(column) ? "" : row.text(column))
                    .toArray(String[]::new)));
        }
        return reply.withRows(rows);
    }

    private static List<String> values(Reply reply, int column) {
        return reply.rows().stream()
                .map(row -> String.valueOf(row.text(column)))
                .sorted()
                .toList();
    }

    private static String nameOf(Reply reply, int column) {
        return reply.columns().get(column).name();
    }

    private static boolean isSame(String sql, Reply router, Reply postgres) {
        return Comparison.exactly(sql, router, postgres).equals(Outcome.SAME);
    }

    private static boolean isRead(Statement statement) {
        return (statement instanceof Query
                        || statement instanceof SessionStatement.Execute
                        || (statement instanceof Copy copy && !copy.from()))
                && Trees.findAll(statement, Modification.class).isEmpty();
    }

    /** Returns null for anything but one valid statement. */
    private static @Nullable Statement parse(String sql) {
        try {
            List<Statement> statements = Parser.parse(sql);
            return statements.size() == 1 ? statements.getFirst() : null;
        } catch (SqlSyntaxException invalid) {
            return null;
        }
    }
}

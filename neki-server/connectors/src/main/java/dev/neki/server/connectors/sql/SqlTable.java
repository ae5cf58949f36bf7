package dev.neki.server.connectors.sql;

import static java.util.stream.Collectors.joining;

import dev.neki.server.connectors.BatchBuilder;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.ColumnNames;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.Datum;
import dev.neki.sidecar.connector.Scan;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A source's table, which writes a scan as a SELECT and reads its rows. */
public final class SqlTable {
    private static final DateTimeFormatter TIMESTAMP =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

    /** A driver fetches few rows at first, and then as many as make about these bytes. */
    private static final int FETCHED_BYTES = 1 << 20;

    private static final int FIRST_FETCH = 16;
    private static final int MAX_FETCH = 5000;

    private final Dialect dialect;
    private final String from;
    private final String label;
    private final List<SqlColumn> columns;
    private final ColumnNames names;

    /** Takes the table as FROM names it, and as a message does. */
    public SqlTable(Dialect dialect, String from, String label, List<SqlColumn> columns) {
        this.dialect = dialect;
        this.from = from;
        this.label = label;
        this.columns = List.copyOf(columns);
        this.names = new ColumnNames(columns.stream().map(SqlColumn::name).toList());
    }

    public String from() {
        return from;
    }

    public List<SqlColumn> columns() {
        return columns;
    }

    /** Returns the column that a declared name means, or throws. */
    public SqlColumn column(String name) {
        return columns.get(names.require(name, label));
    }

    /** Whether the source can apply a condition with Postgres's meaning. */
    public boolean isExact(Condition condition) {
        return switch (condition) {
            case Condition.Compare test -> column(test.column()).comparesWith(test.value());
            case Condition.In test -> test.values().stream().allMatch(column(test.column())::comparesWith);
            case Condition.IsNull test -> true;
            case Condition.And and -> and.terms().stream().allMatch(this::isExact);
            case Condition.Or or -> or.terms().stream().allMatch(this::isExact);
            case Condition.Not not -> isExact(not.term());
        };
    }

    /** Gives the sink the scan's rows that also pass the conditions of a split. */
    public void read(Scan scan, List<Condition> split, Connection connection, BatchSink sink, Cancellation cancellation)
            throws SQLException {
        List<SqlColumn> wanted =
                scan.columns().stream().map(column -> column(column.name())).toList();
        List<Condition> conditions =
                Stream.concat(scan.conditions().stream(), split.stream()).toList();
        if (!conditions.stream().allMatch(this::isExact)) {
            throw new ConnectorException(
                    ConnectorException.FAILED,
                    "the columns of " + label + " changed while it was being read",
                    "Run the statement again.");
        }
        String list = wanted.stream()
                .map(column -> column.select().formatted(dialect.identifier(column.name())))
                .collect(joining(", "));
        String query = "SELECT " + (wanted.isEmpty() ? "1" : list) + " FROM " + from
                + (conditions.isEmpty() ? "" : " WHERE " + join(conditions, " AND "))
                + (scan.limit().isPresent() ? " LIMIT " + scan.limit().getAsLong() : "");
        int width = Math.max(1, wanted.size());
        boolean marksEnd = dialect.mayEndSilently();
        String sql = marksEnd
                ? "SELECT *, false FROM (" + query + ") AS found UNION ALL SELECT " + "NULL, ".repeat(width) + "true"
                : query;
        // The statement is left to close with its connection: by itself it might first read the rest of its rows.
        Statement statement = connection.createStatement();
        statement.setEscapeProcessing(false);
        statement.setFetchSize(FIRST_FETCH);
        cancellation.onCancel(statement::cancel);
        ResultSet rows = statement.executeQuery(sql);
        try (BatchBuilder batch = new BatchBuilder(
                scan.columns(),
                index -> wanted.get(index).reading().type(wanted.get(index).scale()),
                sink)) {
            int fetch = FIRST_FETCH;
            int taken = 0;
            long before = 0;
            boolean complete = !marksEnd;
            while (rows.next()) {
                if (marksEnd) {
                    complete = rows.getBoolean(width + 1);
                    if (complete) {
                        continue;
                    }
                }
                for (int index = 0; index < wanted.size(); index++) {
                    batch.set(index, wanted.get(index).reading().get(rows, index + 1));
                }
                batch.endRow();
                if (++taken == fetch) {
                    fetch = Math.clamp(
                            (long) fetch * FETCHED_BYTES / (batch.totalBytes() - before + 1),
                            1,
                            Math.min(MAX_FETCH, 4 * fetch));
                    rows.setFetchSize(fetch);
                    taken = 0;
                    before = batch.totalBytes();
                }
            }
            if (!complete) {
                cancellation.check();
                throw endedEarly(statement, query);
            }
            batch.flush();
        }
    }

    /** Runs the query again under an aggregate, which reads all rows before it returns one, so that its error surfaces. */
    private ConnectorException endedEarly(Statement statement, String query) {
        String cause = "its rows end early";
        try {
            statement.execute("SELECT max(found) FROM (" + query + ") AS found");
        } catch (SQLException reported) {
            cause = String.valueOf(reported.getMessage())
                    .replaceFirst("(?s).*\nError: ", "")
                    .lines()
                    .findFirst()
                    .orElse(cause);
        }
        return new ConnectorException(ConnectorException.BAD_DATA, "cannot read " + label + ": " + cause, null);
    }

    private String join(List<Condition> terms, String operator) {
        return terms.stream().map(term -> "(" + write(term) + ")").collect(joining(operator));
    }

    private String write(Condition condition) {
        return switch (condition) {
            case Condition.Compare test ->
                comparison(
                        test.column(),
                        test.operator().symbol() + " " + literal(test.value()),
                        test.operator() == Condition.Operator.EQUAL);
            case Condition.In test ->
                test.values().isEmpty()
                        ? "1 = 0"
                        : comparison(
                                test.column(),
                                test.values().stream().map(this::literal).collect(joining(", ", "IN (", ")")),
                                true);
            case Condition.IsNull test ->
                dialect.isNull(dialect.identifier(column(test.column()).name()));
            case Condition.And and -> join(and.terms(), " AND ");
            case Condition.Or or -> join(or.terms(), " OR ");
            case Condition.Not not -> "NOT (" + write(not.term()) + ")";
        };
    }

    /** Text that is equal by code point is equal under any collation, so the source's own test may come first. */
    private String comparison(String declared, String test, boolean equality) {
        SqlColumn column = column(declared);
        String name = dialect.identifier(column.name());
        if (!Datum.Text.class.equals(column.comparable())) {
            return name + " " + test;
        }
        return (equality && column.plainEquality() ? name + " " + test + " AND " : "") + dialect.byCodePoint(name) + " "
                + test;
    }

    private String literal(Datum datum) {
        return switch (datum) {
            case Datum.Truth truth -> String.valueOf(truth.value());
            case Datum.Exact number -> number.value().stripTrailingZeros().toPlainString();
            case Datum.Approximate number -> dialect.approximate(String.valueOf(number.value()));
            case Datum.Text text -> dialect.string(text.value());
            case Datum.Day day -> "DATE '" + day.value() + "'";
            case Datum.Naive time -> "TIMESTAMP '" + TIMESTAMP.format(time.value()) + "'";
            case Datum.Zoned time -> dialect.zoned(TIMESTAMP.format(time.value().atOffset(ZoneOffset.UTC)));
            case Datum.Uuid uuid -> "'" + uuid.value() + "'";
        };
    }
}

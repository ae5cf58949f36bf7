package dev.neki.server.connectors.jdbc;

import dev.neki.pgwire.SqlState;
import dev.neki.server.connectors.Options;
import dev.neki.server.connectors.sql.SqlColumn;
import dev.neki.server.connectors.sql.SqlTable;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.ListedTable;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.ScanPlan;
import dev.neki.sidecar.connector.Source;
import dev.neki.sidecar.connector.TableDescription;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a database's tables. A scan is always one split, because the router reads each split in a call of its own, and
 * so in a snapshot of its own. A large table is read in parallel within that split, if the server can share a snapshot.
 */
final class JdbcConnector implements Connector {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcConnector.class);
    private static final int ROWS_PER_SPLIT = 100_000;
    private static final int DEFAULT_MAX_SPLITS = 8;
    private static final int MAX_SPLITS = 256;
    private static final int MAX_READERS = 4;

    /** The split that is read by one query. */
    private static final String ALL = "all";

    /** The split that may be read as several key ranges. */
    private static final String IN_RANGES = "all in ranges";

    private interface Work<T> {
        T run(Engine engine, Connection connection) throws SQLException;
    }

    /** A table as the source has it now. */
    private record Remote(String schema, String name, List<Engine.Described> described, SqlTable sql) {}

    @Override
    public List<ListedTable> listTables(
            Source source, String schema, Map<String, String> options, Cancellation cancellation) {
        Options unused = Options.of("an import", options);
        return connected(
                source,
                cancellation,
                (engine, connection) -> engine
                        .tables(connection, schema)
                        .orElseThrow(() ->
                                new ConnectorException("HV00Q", "the source has no schema \"" + schema + "\"", null))
                        .stream()
                        .map(name -> new ListedTable(name, Map.of("schema_name", schema, "table_name", name)))
                        .toList());
    }

    @Override
    public TableDescription describeTable(ForeignTable table, Cancellation cancellation) {
        Options options = options(table);
        return connected(table.source(), cancellation, (engine, connection) -> {
            Remote remote = find(table, options, engine, connection);
            // A server's estimate is missing for a view, and far too low just after a load.
            String count = "SELECT count(*) FROM (SELECT 1 AS one FROM "
                    + remote.sql().from() + " LIMIT " + ROWS_PER_SPLIT + ") AS head";
            long counted = Engine.query(connection, count, List.of(), row -> row.getLong(1))
                    .getFirst();
            long rows = counted < ROWS_PER_SPLIT
                    ? counted
                    : Math.max(counted, engine.rows(connection, remote.schema(), remote.name()));
            return new TableDescription(
                    remote.described().stream()
                            .map(each -> new ForeignColumn(
                                    each.column().name(),
                                    each.column().type(),
                                    each.notNull(),
                                    each.column().comparable() == null
                                            ? 0
                                            : (long) Math.ceil(each.keys() * Math.max(1, rows))))
                            .toList(),
                    OptionalLong.of(rows));
        });
    }

    @Override
    public ScanPlan listSplits(Scan scan, Cancellation cancellation) {
        Options options = options(scan.table());
        return connected(scan.table().source(), cancellation, (engine, connection) -> {
            Remote remote = find(scan.table(), options, engine, connection);
            ScanPlan whole = ScanPlan.applying(scan, remote.sql()::isExact, List.of(ALL));
            boolean few = whole.keys()
                    || whole.limit()
                    || whole.filters().stream()
                            .anyMatch(index -> isLookup(scan.filters().get(index), remote));
            return few ? whole : whole.withSplits(List.of(IN_RANGES));
        });
    }

    @Override
    public void readSplits(Scan scan, List<String> splits, BatchSink sink, Cancellation cancellation) {
        Options options = options(scan.table());
        connected(scan.table().source(), cancellation, (engine, connection) -> {
            Remote remote = find(scan.table(), options, engine, connection);
            for (String split : splits) {
                List<KeyRange> ranges =
                        split.equals(IN_RANGES) ? ranges(remote, options, engine, connection) : List.of();
                List<Connection> readers = new ArrayList<>();
                try {
                    if (ranges.size() > 1) {
                        openReaders(
                                scan.table().source(),
                                connection,
                                remote,
                                Math.min(MAX_READERS, ranges.size()),
                                readers,
                                cancellation);
                    }
                    if (readers.isEmpty()) {
                        remote.sql().read(scan, List.of(), connection, sink, cancellation);
                    } else {
                        new ParallelRead(readers, ranges)
                                .run(
                                        (range, reader, shared) -> remote.sql()
                                                .read(scan, range.conditions(), reader, shared, cancellation),
                                        sink);
                    }
                } finally {
                    for (Connection reader : readers) {
                        reader.close();
                    }
                }
            }
            return splits;
        });
    }

    /**
     * Opens up to {@code count} connections in one snapshot. If the source refuses one, as at its connection limit or
     * while DDL waits for the table, the scan makes do with those that it has, or with the exporting one alone.
     */
    private static void openReaders(
            Source source,
            Connection exporter,
            Remote remote,
            int count,
            List<Connection> readers,
            Cancellation cancellation)
            throws SQLException {
        SharedSnapshots snapshots = Engine.of(url(source)).snapshots().orElseThrow();
        String table = remote.sql().from();
        try {
            Optional<String> snapshot = snapshots.export(exporter, table);
            while (snapshot.isPresent() && readers.size() < count) {
                Connection reader = connect(source, cancellation);
                try {
                    snapshots.join(reader, snapshot.get(), table);
                } catch (SQLException notJoined) {
                    reader.close();
                    throw notJoined;
                }
                readers.add(reader);
            }
        } catch (SQLException refused) {
            cancellation.check();
            LOG.debug("reading {} on {} more connections: SQLSTATE {}", table, readers.size(), refused.getSQLState());
        }
        exporter.rollback();
    }

    private static Options options(ForeignTable table) {
        Options options = Options.of(
                "a table of neki_jdbc", table.options(), "schema_name", "table_name", "split_column", "splits");
        Optional<Integer> unused = options.integer("splits", 1, MAX_SPLITS);
        return options;
    }

    private static Remote find(ForeignTable table, Options options, Engine engine, Connection connection)
            throws SQLException {
        String schema = options.find("schema_name").isPresent()
                ? options.find("schema_name").orElseThrow()
                : engine.defaultSchema(connection);
        String name = options.find("table_name").orElse(table.name());
        String label = "the source's table \"" + schema + "." + name + "\"";
        List<Engine.Described> columns = engine.columns(connection, schema, name);
        if (columns.isEmpty()) {
            throw new ConnectorException(
                    ConnectorException.TABLE_NOT_FOUND,
                    label + " does not exist, or the mapped user cannot see it",
                    "The options schema_name and table_name say which table is meant.");
        }
        String from = engine.identifier(schema) + "." + engine.identifier(name);
        return new Remote(
                schema,
                name,
                columns,
                new SqlTable(
                        engine,
                        from,
                        label,
                        columns.stream().map(Engine.Described::column).toList()));
    }

    private static boolean isLookup(Condition condition, Remote remote) {
        String column = switch (condition) {
            case Condition.Compare test when test.operator() == Condition.Operator.EQUAL -> test.column();
            case Condition.In test -> test.column();
            default -> null;
        };
        return column != null
                && remote.described().stream()
                        .anyMatch(each -> each.keys() > 0
                                && each.column().equals(remote.sql().column(column)));
    }

    /** Returns the key ranges in which to read the table, or none if it is read by one query. */
    private static List<KeyRange> ranges(Remote remote, Options options, Engine engine, Connection connection)
            throws SQLException {
        Optional<SqlColumn> named = options.find("split_column").map(remote.sql()::column);
        if (named.isPresent() && !named.get().isWhole()) {
            throw ConnectorException.invalidOption(
                    "option \"split_column\" is not valid", "Name a column of integers.");
        }
        SqlColumn key = named.or(() -> remote.described().stream()
                        .filter(Engine.Described::primary)
                        .map(Engine.Described::column)
                        .filter(SqlColumn::isWhole)
                        .findFirst())
                .orElse(null);
        int count = options.integer("splits", 1, MAX_SPLITS).orElse(0);
        if (key != null && count == 0) {
            count = Math.clamp(
                    engine.rows(connection, remote.schema(), remote.name()) / ROWS_PER_SPLIT, 1, DEFAULT_MAX_SPLITS);
        }
        if (key == null || count == 1 || engine.snapshots().isEmpty()) {
            return List.of();
        }
        int parts = count;
        String bounds = "SELECT min(%1$s), max(%1$s) FROM %2$s"
                .formatted(engine.identifier(key.name()), remote.sql().from());
        return Engine.query(
                        connection,
                        bounds,
                        List.of(),
                        row -> row.getString(1) == null
                                ? List.<KeyRange>of()
                                : KeyRange.divide(
                                        key.name(),
                                        new BigInteger(row.getString(1)),
                                        new BigInteger(row.getString(2)),
                                        parts))
                .getFirst();
    }

    private static String url(Source source) {
        return Options.ofServer(source, "url").required("url", "jdbc:mysql://host/database");
    }

    private static Connection connect(Source source, Cancellation cancellation) throws SQLException {
        String url = url(source);
        String user = source.credentials().get("user");
        if (user == null) {
            throw new ConnectorException(
                    SqlState.UNDEFINED_OBJECT,
                    "user mapping not found, or it names no user",
                    "CREATE USER MAPPING FOR the role or PUBLIC, with OPTIONS (user '...', password '...').");
        }
        Connection connection =
                Engine.of(url).connect(url, user, source.credentials().getOrDefault("password", ""));
        cancellation.onCancel(() -> connection.abort(Runnable::run));
        return connection;
    }

    private static <T> T connected(Source source, Cancellation cancellation, Work<T> work) {
        Engine engine = Engine.of(url(source));
        try (Connection connection = connect(source, cancellation)) {
            try {
                return work.run(engine, connection);
            } catch (SQLException | RuntimeException failure) {
                // Closing might first read the rest of a result.
                connection.abort(Runnable::run);
                throw failure;
            }
        } catch (SQLException failure) {
            throw explain(failure);
        }
    }

    private static ConnectorException explain(SQLException failure) {
        String state = Objects.requireNonNullElse(failure.getSQLState(), "");
        if (state.startsWith("28")) {
            return new ConnectorException(
                    ConnectorException.FAILED,
                    "the source refused the login",
                    "Check the user and the password of the user mapping.");
        }
        boolean lost = state.startsWith("08")
                || state.startsWith("57P")
                || failure instanceof SQLNonTransientConnectionException;
        return new ConnectorException(
                lost ? ConnectorException.UNREACHABLE : ConnectorException.FAILED,
                (lost ? "the connection to the source failed: " : "the source failed: ") + failure.getMessage(),
                null);
    }
}

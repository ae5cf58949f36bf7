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
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/** Reads a database's tables. Each call has a connection of its own, and so each split has its own snapshot. */
final class JdbcConnector implements Connector {
    private static final int ROWS_PER_SPLIT = 100_000;
    private static final int DEFAULT_MAX_SPLITS = 8;
    private static final int MAX_SPLITS = 256;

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
            ScanPlan whole = ScanPlan.applying(scan, remote.sql()::isExact, List.of(KeyRange.ALL));
            boolean few = whole.keys()
                    || whole.limit()
                    || whole.filters().stream()
                            .anyMatch(index -> isLookup(scan.filters().get(index), remote));
            return few ? whole : whole.withSplits(ranges(remote, options, engine, connection));
        });
    }

    @Override
    public void readSplits(Scan scan, List<String> splits, BatchSink sink, Cancellation cancellation) {
        Options options = options(scan.table());
        connected(scan.table().source(), cancellation, (engine, connection) -> {
            SqlTable table = find(scan.table(), options, engine, connection).sql();
            for (String split : splits) {
                table.read(scan, KeyRange.conditions(split), connection, sink, cancellation);
            }
            return splits;
        });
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

    private static List<String> ranges(Remote remote, Options options, Engine engine, Connection connection)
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
        if (key == null || count == 1) {
            return List.of(KeyRange.ALL);
        }
        int parts = count;
        String bounds = "SELECT min(%1$s), max(%1$s) FROM %2$s"
                .formatted(engine.identifier(key.name()), remote.sql().from());
        return Engine.query(
                        connection,
                        bounds,
                        List.of(),
                        row -> row.getString(1) == null
                                ? List.of(KeyRange.ALL)
                                : KeyRange.divide(
                                        key.name(),
                                        new BigInteger(row.getString(1)),
                                        new BigInteger(row.getString(2)),
                                        parts))
                .getFirst();
    }

    private static <T> T connected(Source source, Cancellation cancellation, Work<T> work) {
        String url = Options.ofServer(source, "url").required("url", "jdbc:mysql://host/database");
        Engine engine = Engine.of(url);
        String user = source.credentials().get("user");
        if (user == null) {
            throw new ConnectorException(
                    SqlState.UNDEFINED_OBJECT,
                    "user mapping not found, or it names no user",
                    "CREATE USER MAPPING FOR the role or PUBLIC, with OPTIONS (user '...', password '...').");
        }
        try (Connection connection =
                engine.connect(url, user, source.credentials().getOrDefault("password", ""))) {
            cancellation.onCancel(() -> connection.abort(Runnable::run));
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

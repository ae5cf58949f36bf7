package dev.neki.server.connectors.jdbc;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.connectors.sql.Reading;
import dev.neki.server.connectors.sql.SqlColumn;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.Datum;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.postgresql.Driver;

/** PostgreSQL. Values that Arrow cannot always hold, such as numerics and timestamps, are sent as their text. */
final class PostgresEngine implements Engine {
    /** The digits of a value that is compared with a numeric, half of them after the point. */
    private static final int NUMERIC_DIGITS = 1000;

    private static final String SETTINGS =
            "SET search_path = pg_catalog; SET TimeZone = 'UTC'; SET IntervalStyle = postgres; SET extra_float_digits = 3";

    private static final String TABLES = """
            SELECT r.relname FROM pg_namespace n
            LEFT JOIN pg_class r ON r.relnamespace = n.oid AND r.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT r.relispartition
            WHERE n.nspname = ? ORDER BY 1""";

    /** A type of the source's users, or one that holds its OIDs, means nothing elsewhere and becomes text. */
    private static final String COLUMNS = """
            SELECT a.attname, b.typname, format_type(b.oid, CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END),
              b.oid < 10000 AND b.typname !~ '^_?reg' AND b.typtype <> 'p', a.attnotnull,
              current_setting('server_encoding') = 'UTF8', i.is_primary, i.keys
            FROM pg_namespace n JOIN pg_class r ON r.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = r.oid
            JOIN pg_type t ON t.oid = a.atttypid JOIN pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END
            LEFT JOIN LATERAL (
              SELECT bool_or(indisprimary) AS is_primary, max(CASE WHEN indisunique AND indnatts = 1 THEN 1 ELSE 0.1 END) AS keys
              FROM pg_index WHERE indrelid = r.oid AND indkey[0] = a.attnum AND indpred IS NULL) i ON true
            WHERE n.nspname = ? AND r.relname = ? AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum""";

    private static final String ROWS = """
            SELECT greatest(r.reltuples::int8, pg_stat_get_live_tuples(r.oid))
            FROM pg_namespace n JOIN pg_class r ON r.relnamespace = n.oid WHERE n.nspname = ? AND r.relname = ?""";

    @Override
    public Connection connect(String url, String user, String password) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "user",
                user,
                "password",
                password,
                "ApplicationName",
                "neki_jdbc",
                "prepareThreshold",
                "0",
                "tcpKeepAlive",
                "true"));
        Connection connection = new Driver().connect(url, properties);
        if (connection == null) {
            throw ConnectorException.invalidOption(
                    "option \"url\" is not valid", "Give jdbc:postgresql://host:port/database.");
        }
        try (Statement statement = connection.createStatement()) {
            statement.execute(SETTINGS);
            connection.setAutoCommit(false);
            connection.setReadOnly(true);
            return connection;
        } catch (SQLException failure) {
            connection.close();
            throw failure;
        }
    }

    @Override
    public Optional<SharedSnapshots> snapshots() {
        return Optional.of(new PostgresSnapshots());
    }

    @Override
    public String defaultSchema(Connection connection) {
        return "public";
    }

    @Override
    public Optional<List<String>> tables(Connection connection, String schema) throws SQLException {
        List<Optional<String>> names =
                Engine.query(connection, TABLES, List.of(schema), row -> Optional.ofNullable(row.getString(1)));
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of(names.stream().flatMap(Optional::stream).toList());
    }

    @Override
    public List<Described> columns(Connection connection, String schema, String table) throws SQLException {
        return Engine.query(
                connection,
                COLUMNS,
                List.of(schema, table),
                row -> new Described(
                        row.getBoolean(4)
                                ? column(row.getString(1), row.getString(2), row.getString(3), row.getBoolean(6))
                                : SqlColumn.of(row.getString(1), "text", Reading.TEXT),
                        row.getBoolean(5),
                        row.getBoolean(7),
                        row.getDouble(8)));
    }

    private static SqlColumn column(String name, String internalType, String type, boolean utf8) {
        SqlColumn text = SqlColumn.of(name, type, Reading.TEXT);
        return switch (internalType) {
            case "bool" -> SqlColumn.of(name, type, Reading.BOOLEAN).comparing(Datum.Truth.class);
            case "int2", "int4", "int8" -> SqlColumn.integer(name, type);
            case "numeric" -> text.exact(NUMERIC_DIGITS, NUMERIC_DIGITS / 2);
            case "float4" -> SqlColumn.of(name, type, Reading.REAL);
            case "float8" -> SqlColumn.of(name, type, Reading.DOUBLE).comparing(Datum.Approximate.class);
            case "bytea" -> SqlColumn.of(name, type, Reading.BINARY);
            case "text", "varchar" -> utf8 ? text.comparing(Datum.Text.class) : text;
            case "date" -> text.comparing(Datum.Day.class);
            case "timestamp" -> text.comparing(Datum.Naive.class);
            case "timestamptz" -> text.comparing(Datum.Zoned.class);
            case "uuid" -> text.comparing(Datum.Uuid.class);
            default -> text;
        };
    }

    @Override
    public long rows(Connection connection, String schema, String table) throws SQLException {
        return Engine.query(connection, ROWS, List.of(schema, table), row -> row.getLong(1)).stream()
                .findFirst()
                .orElse(0L);
    }

    @Override
    public String string(String text) {
        return Quoting.string(text);
    }

    @Override
    public String byCodePoint(String column) {
        return column + " COLLATE \"C\"";
    }

    /** IS NULL would look into the fields of a composite value. */
    @Override
    public String isNull(String column) {
        return column + " IS NOT DISTINCT FROM NULL";
    }
}

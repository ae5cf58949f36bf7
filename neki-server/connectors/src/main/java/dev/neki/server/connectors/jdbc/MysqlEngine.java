package dev.neki.server.connectors.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.server.connectors.sql.Reading;
import dev.neki.server.connectors.sql.SqlColumn;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.Datum;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.Driver;

/** MySQL and MariaDB. Dates and times are sent as their text, so that one such as 0000-00-00 is an error and not NULL. */
final class MysqlEngine implements Engine {
    private static final int CONNECT_MILLIS = 10_000;

    /** The server drops a reader that is slower than its write timeout, and a client may keep a cursor open for long. */
    private static final String SETTINGS =
            "SET time_zone = '+00:00', sql_mode = '', net_write_timeout = 86400, sql_select_limit = 18446744073709551615";

    private static final String TABLES = """
            SELECT table_name FROM information_schema.tables
            WHERE table_schema = ? AND table_type <> 'SEQUENCE' ORDER BY 1""";

    private static final String COLUMNS = """
            SELECT column_name, data_type, column_type LIKE '%unsigned%' AND data_type NOT IN ('enum', 'set'),
              coalesce(numeric_precision, character_maximum_length), numeric_scale, character_set_name, is_nullable = 'NO'
            FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position""";

    private static final String INDEXES = """
            SELECT min(CASE WHEN seq_in_index = 1 THEN column_name END), index_name = 'PRIMARY', max(non_unique) = 0 AND count(*) = 1
            FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? GROUP BY index_name""";

    private static final String ROWS =
            "SELECT table_rows FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";

    private record Index(@Nullable String column, boolean primary, boolean unique) {}

    @Override
    public Connection connect(String url, String user, String password) throws SQLException {
        Properties defaults = new Properties();
        defaults.put("connectTimeout", String.valueOf(CONNECT_MILLIS));
        Configuration given = Configuration.parse(url.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:"), defaults);
        // With local files allowed, a server could ask for any of the router's.
        Connection connection = Driver.connect(given.toBuilder()
                .user(user)
                .password(password)
                .allowLocalInfile(false)
                .build());
        try (Statement statement = connection.createStatement()) {
            statement.execute(SETTINGS);
            statement.execute("SET SESSION TRANSACTION READ ONLY");
            return connection;
        } catch (SQLException failure) {
            connection.close();
            throw failure;
        }
    }

    @Override
    public String defaultSchema(Connection connection) throws SQLException {
        return Optional.ofNullable(connection.getCatalog())
                .orElseThrow(() -> ConnectorException.invalidOption(
                        "neither the server's URL nor the table names a database",
                        "Give the table the option schema_name."));
    }

    @Override
    public Optional<List<String>> tables(Connection connection, String schema) throws SQLException {
        String exists = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?";
        return Engine.query(connection, exists, List.of(schema), row -> true).isEmpty()
                ? Optional.empty()
                : Optional.of(Engine.query(connection, TABLES, List.of(schema), row -> row.getString(1)));
    }

    @Override
    public List<Described> columns(Connection connection, String schema, String table) throws SQLException {
        List<Index> indexes = Engine.query(
                connection,
                INDEXES,
                List.of(schema, table),
                row -> new Index(row.getString(1), row.getBoolean(2), row.getBoolean(3)));
        return Engine.query(connection, COLUMNS, List.of(schema, table), row -> {
            SqlColumn column = column(row);
            List<Index> led = indexes.stream()
                    .filter(index -> column.name().equals(index.column()))
                    .toList();
            return new Described(
                    column,
                    row.getBoolean(7),
                    led.stream().anyMatch(Index::primary),
                    led.stream()
                            .mapToDouble(index -> index.unique() ? 1 : 0.1)
                            .max()
                            .orElse(0));
        });
    }

    private static SqlColumn column(ResultSet row) throws SQLException {
        String name = row.getString(1);
        String type = row.getString(2).toLowerCase(Locale.ROOT);
        boolean unsigned = row.getBoolean(3);
        long size = row.getLong(4);
        return switch (type) {
            case "tinyint" -> SqlColumn.integer(name, "smallint");
            case "smallint" -> SqlColumn.integer(name, unsigned ? "integer" : "smallint");
            case "mediumint" -> SqlColumn.integer(name, "integer");
            case "int" -> SqlColumn.integer(name, unsigned ? "bigint" : "integer");
            case "bigint" -> unsigned ? SqlColumn.unsigned(name) : SqlColumn.integer(name, "bigint");
            case "decimal" -> SqlColumn.decimal(name, (int) size, row.getInt(5));
            // The server compares a year with 24 as it would with 2024.
            case "year" -> SqlColumn.of(name, "smallint", Reading.INTEGER).selecting("%1$s + 0");
            case "bit" ->
                SqlColumn.of(
                                name,
                                size == 1 ? "boolean" : "numeric(20,0)",
                                size == 1 ? Reading.INTEGER : Reading.DECIMAL)
                        .selecting("CAST(%1$s AS UNSIGNED)");
            // The server prints a float with six digits, and a double that has a scale with that many.
            case "float" -> SqlColumn.of(name, "real", Reading.REAL).selecting("%1$s + 0e0");
            case "double" -> {
                SqlColumn column =
                        SqlColumn.of(name, "double precision", Reading.DOUBLE).selecting("%1$s + 0e0");
                yield row.getObject(5) == null ? column.comparing(Datum.Approximate.class) : column;
            }
            case "date" -> printed(name, "date").comparing(Datum.Day.class);
            case "datetime" -> printed(name, "timestamp").comparing(Datum.Naive.class);
            case "timestamp" ->
                printed(name, "timestamptz").selecting("CONCAT(%1$s, '+00')").comparing(Datum.Zoned.class);
            case "time" -> printed(name, "time");
            case "json" -> printed(name, "json");
            case "uuid" -> printed(name, "uuid").comparing(Datum.Uuid.class);
            case "inet4", "inet6" -> printed(name, "inet");
            case "char", "varchar" -> text(name, size == 0 ? "text" : "varchar(" + size + ")", row.getString(6));
            case "tinytext", "text", "mediumtext", "longtext" -> text(name, "text", row.getString(6));
            case "enum", "set" -> text(name, "text", "");
            default -> SqlColumn.of(name, "bytea", Reading.BINARY);
        };
    }

    private static SqlColumn printed(String name, String type) {
        return SqlColumn.of(name, type, Reading.TEXT).selecting("CAST(%1$s AS CHAR)");
    }

    /** Comparing a column of a smaller character set with text outside it is an error. */
    private static SqlColumn text(String name, String type, String characterSet) {
        return SqlColumn.of(name, type, Reading.TEXT)
                .comparing(Datum.Text.class)
                .withPlainEquality("utf8mb4".equals(characterSet));
    }

    @Override
    public long rows(Connection connection, String schema, String table) throws SQLException {
        return Engine.query(connection, ROWS, List.of(schema, table), row -> row.getLong(1)).stream()
                .findFirst()
                .orElse(0L);
    }

    @Override
    public String identifier(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    @Override
    public String string(String text) {
        return "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
    }

    /** Even the binary collations ignore trailing spaces. */
    @Override
    public String byCodePoint(String column) {
        return "CAST(CONVERT(" + column + " USING utf8mb4) AS BINARY)";
    }

    /** IS NULL is also true of a zero date. */
    @Override
    public String isNull(String column) {
        return column + " <=> NULL";
    }

    @Override
    public String approximate(String number) {
        return number.contains("E") ? number : number + "E0";
    }

    @Override
    public String zoned(String utc) {
        return "TIMESTAMP '" + utc + "'";
    }
}

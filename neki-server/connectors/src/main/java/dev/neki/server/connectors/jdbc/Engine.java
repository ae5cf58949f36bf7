package dev.neki.server.connectors.jdbc;

import dev.neki.server.connectors.sql.Dialect;
import dev.neki.server.connectors.sql.SqlColumn;
import dev.neki.sidecar.connector.ConnectorException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A kind of database server. */
interface Engine extends Dialect {
    /** The drivers' parameters that load a class, or that take a login or a socket from the router's own machine. */
    Pattern FORBIDDEN_PARAMETER = Pattern.compile(
            "(?i)[?&(]\\s*(\\w*(?:factory|plugin|callback|verifier|credentialType|socketType|localSocket|pipe|service|logger)\\w*)");

    /** Returns the one that a URL is for. No other driver on the class path can be reached by a URL. */
    static Engine of(String url) {
        Matcher forbidden = FORBIDDEN_PARAMETER.matcher(url);
        if (forbidden.find()) {
            throw ConnectorException.invalidOption(
                    "option \"url\" may not have the parameter " + forbidden.group(1), "Leave it out.");
        }
        if (url.startsWith("jdbc:postgresql://")) {
            return new PostgresEngine();
        }
        if (url.startsWith("jdbc:mariadb:") || url.startsWith("jdbc:mysql:")) {
            return new MysqlEngine();
        }
        throw ConnectorException.invalidOption(
                "option \"url\" is not for a database that neki_jdbc reads",
                "Begin it with jdbc:postgresql://, jdbc:mysql:// or jdbc:mariadb://.");
    }

    /** Opens a session that only reads, and that streams its results. */
    Connection connect(String url, String user, String password) throws SQLException;

    /** Returns how connections share a snapshot, if they can. Otherwise a table is read by one query. */
    default Optional<SharedSnapshots> snapshots() {
        return Optional.empty();
    }

    /** Returns the schema of a table that names none. */
    String defaultSchema(Connection connection) throws SQLException;

    /** Returns a schema's tables and views, or nothing if there is no such schema. */
    Optional<List<String>> tables(Connection connection, String schema) throws SQLException;

    /** Returns a table's columns, which are none if there is no such table. */
    List<Described> columns(Connection connection, String schema, String table) throws SQLException;

    /** Returns the server's own estimate of a table's rows, or 0. */
    long rows(Connection connection, String schema, String table) throws SQLException;

    /**
     * A column with its place in the table's indexes.
     *
     * @param primary whether it leads the primary key
     * @param keys if it leads an index, the share of the rows that its distinct values are; otherwise 0
     */
    record Described(SqlColumn column, boolean notNull, boolean primary, double keys) {}

    /** Reads one row of a result. */
    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Runs a query with text parameters. */
    static <T> List<T> query(Connection connection, String sql, List<String> parameters, RowReader<T> reader)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int index = 0; index < parameters.size(); index++) {
                statement.setString(index + 1, parameters.get(index));
            }
            List<T> values = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    values.add(reader.read(rows));
                }
            }
            return values;
        }
    }
}

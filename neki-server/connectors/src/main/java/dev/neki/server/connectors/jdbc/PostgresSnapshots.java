package dev.neki.server.connectors.jdbc;

import dev.neki.parser.ast.Quoting;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;

/** Shares a snapshot through {@code pg_export_snapshot}, as a parallel {@code pg_dump} does. */
final class PostgresSnapshots implements SharedSnapshots {
    /** A view, a foreign table or a foreign child may read another server, which the snapshot does not cover. */
    private static final String EXPORT = """
            SELECT pg_export_snapshot() FROM pg_class
            WHERE oid = ?::regclass AND relkind IN ('r', 'p')
            AND NOT EXISTS (SELECT FROM pg_inherits JOIN pg_foreign_table ON ftrelid = inhrelid)""";

    @Override
    public Optional<String> export(Connection connection, String table) throws SQLException {
        return Engine.query(connection, EXPORT, List.of(table), row -> row.getString(1)).stream()
                .findFirst();
    }

    /**
     * The lock keeps out TRUNCATE and rewrites, after which an older snapshot sees an empty table. Waiting for it
     * could hang: DDL that is queued ahead waits for the exporting connection, which waits for this one.
     */
    @Override
    public void join(Connection connection, String snapshot, String table) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT "
                    + Quoting.string(snapshot) + "; LOCK TABLE " + table + " IN ACCESS SHARE MODE NOWAIT");
        }
    }
}

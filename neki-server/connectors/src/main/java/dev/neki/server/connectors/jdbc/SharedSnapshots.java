package dev.neki.server.connectors.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** A server's means to give several connections one snapshot of a table. */
interface SharedSnapshots {
    /**
     * Exports a snapshot, which lasts until the connection's transaction ends. That transaction must have read the
     * table already, so that it holds a lock that keeps DDL out.
     *
     * @return nothing if the snapshot would not cover all of the table's rows
     */
    Optional<String> export(Connection connection, String table) throws SQLException;

    /** Begins a transaction in an exported snapshot and locks the table. It fails rather than wait for the lock. */
    void join(Connection connection, String snapshot, String table) throws SQLException;
}

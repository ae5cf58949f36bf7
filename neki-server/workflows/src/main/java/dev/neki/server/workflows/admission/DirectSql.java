package dev.neki.server.workflows.admission;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Runs a superuser's SQL on one particular server, whatever its role and whether or not it has been admitted.
 *
 * @param maintenanceDatabase where statements run that concern the whole server
 */
public record DirectSql(EventLoopGroup loops, String maintenanceDatabase) {
    /** Returns the rows of a simple query in the maintenance database. A null is the empty string. */
    public List<List<String>> rows(Server server, String sql) {
        return rows(server, maintenanceDatabase, sql);
    }

    /** Does the same in any database. */
    public List<List<String>> rows(Server server, String database, String sql) {
        return InternalConnections.runOnce(
                        server.sidecar(),
                        loops.next(),
                        new Login.Internal(database),
                        Settings.NONE,
                        List.of(new Command.Query(sql)))
                .text()
                .stream()
                .map(row -> row.stream()
                        .map(field -> Objects.requireNonNullElse(field, ""))
                        .toList())
                .toList();
    }

    /** Returns the first field of a query's first row, if it has a row. */
    Optional<String> first(Server server, String database, String sql) {
        return rows(server, database, sql).stream().map(List::getFirst).findFirst();
    }

    /**
     * Visits each database that takes connections, but for any that is dropped meanwhile. No connection to a template is
     * left open, as Postgres could not copy it then.
     */
    void forEachDatabase(List<Server> servers, Consumer<String> visit) {
        String query =
                "SELECT datname, datistemplate FROM pg_database WHERE datallowconn AND datconnlimit <> -2 ORDER BY 1";
        List<List<String>> common = new ArrayList<>(rows(servers.getFirst(), query));
        servers.stream().skip(1).forEach(server -> common.retainAll(rows(server, query)));
        for (List<String> database : common) {
            try {
                visit.accept(database.getFirst());
            } catch (PostgresException failure) {
                if (rows(servers.getFirst(), query).contains(database)
                        && !failure.sqlState().equals(SqlState.INVALID_CATALOG_NAME)) {
                    throw failure;
                }
            } finally {
                if (database.getLast().equals("t")) {
                    servers.forEach(server -> Futures.await(server.sidecar().closeIdle(database.getFirst())));
                }
            }
        }
    }
}

package dev.neki.server.uninstall;

import static dev.neki.server.workflows.reshard.access.Prerequisites.requireNone;
import static dev.neki.server.workflows.reshard.access.Prerequisites.unmet;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.jdbc.JdbcRunner;
import dev.neki.sidecar.ShardIdentity;
import dev.neki.topology.ShardId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * Removes all that routers have put into one server.
 *
 * <p>No transaction spans databases. So the removal is first rehearsed in each, and a refusal changes nothing. The
 * server's identity goes last, so that a run which is killed can be repeated.
 */
public final class ServerUninstall {
    /** How long the backends of a router that has just stopped may take to end. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final Duration POLL = Duration.ofMillis(50);

    private static final String ROUTERS =
            "SELECT pid FROM pg_stat_activity WHERE application_name IN ('neki', 'neki workflow')";

    /** Each row is a message and a hint. */
    private static final String OBSTACLES = """
            SELECT 'only a superuser may uninstall', 'Put a superuser in the URL.' WHERE current_setting('is_superuser') = 'off'
            UNION ALL SELECT 'the server is a standby', 'Uninstall on its primary.' WHERE pg_is_in_recovery()
            UNION ALL SELECT 'a commit across shards is in doubt', 'Start a router, which finishes it, and stop it again.'
            FROM pg_prepared_xacts WHERE starts_with(gid, 'neki:')
            UNION ALL SELECT format('database "%s" takes no connections', datname), 'Use ALTER DATABASE ... ALLOW_CONNECTIONS true first.'
            FROM pg_database WHERE NOT datallowconn AND datname <> 'template0'""";

    private static final String DATABASES =
            "SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2 ORDER BY 1";

    private static final String FORGET_SERVER = """
            SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name ~ '^neki_((paused|deposed)_[0-9]+|stream(_[0-9a-f]+){1,2})$';
            SELECT pg_replication_origin_drop(roname) FROM pg_replication_origin WHERE roname ~ '^neki(:[^:]+:|_loss_accepted_|_commits_lost_)'""";

    /** Opens a superuser's connection, for simple queries, to a database of the server. The caller closes it. */
    public interface Connections {
        Connection open(String database) throws SQLException;
    }

    private final Connections connections;

    public ServerUninstall(Connections connections) {
        this.connections = connections;
    }

    /**
     * Uninstalls, and returns the databases that had the router's objects.
     *
     * @param first a database that is known to exist
     * @throws PostgresException if something would be lost
     */
    public List<String> run(String first) throws SQLException {
        try (Connection connection = connections.open(first)) {
            SqlRunner server = JdbcRunner.forAdministration(connection);
            requireNoRouter(server);
            requireNone(server, OBSTACLES);
            Optional<ShardId> shard = server.values(ShardIdentity.QUERY).stream()
                    .findFirst()
                    .map(origin -> new ShardId(ShardIdentity.parse(origin).shard()));
            List<String> installed = remove(server.values(DATABASES), shard, false);
            remove(installed, shard, true);
            server.rows(FORGET_SERVER);
            return installed;
        }
    }

    private List<String> remove(List<String> databases, Optional<ShardId> shard, boolean commits) throws SQLException {
        List<String> installed = new ArrayList<>();
        for (String database : databases) {
            try (Connection connection = connections.open(database)) {
                SqlRunner sql = JdbcRunner.forAdministration(connection);
                connection.setAutoCommit(false);
                if (new DatabaseUninstall(sql, database, shard).run()) {
                    installed.add(database);
                }
                if (commits) {
                    connection.commit();
                } else {
                    connection.rollback();
                }
            }
        }
        return installed;
    }

    private static void requireNoRouter(SqlRunner server) {
        // A router's process ids lie above any real one. Its settings prove nothing, as a role may have them by
        // default.
        if (server.values("SELECT pg_backend_pid() >= 2 ^ 23").contains("t")) {
            throw unmet("the URL is a router's", "Stop the routers, and give the URL of the Postgres server.");
        }
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!server.rows(ROUTERS).isEmpty()) {
            if (System.nanoTime() - deadline > 0) {
                throw unmet("a router or a sidecar is connected to the server", "Stop all of them first.");
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }
}

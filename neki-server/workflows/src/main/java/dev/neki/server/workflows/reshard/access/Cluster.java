package dev.neki.server.workflows.reshard.access;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.primary.Role;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.util.List;
import java.util.Objects;

/** The parts of a router that workflows use. */
public record Cluster(
        Coordinator coordinator, EventLoopGroup loops, InternalSql sql, Schemas schemas, ImportSources sources) {
    public ShardId authoritative() {
        return coordinator.authoritative();
    }

    /** Returns a database's schema as it is committed now. */
    public Schema current(String database) {
        return schemas.of(database).current();
    }

    /** Reads the database's schema epoch, so that this router reloads its catalog if it is stale. */
    public void refresh(DatabaseSchema database) {
        database.heardOf(Long.parseLong(sql.script(authoritative(), database.name(), "SELECT __neki.epoch()")
                .value()));
    }

    /** Throws if a database refuses connections, since its rows could then not be moved. */
    public void requireOpenDatabases() {
        String query = "SELECT datname FROM pg_catalog.pg_database WHERE NOT datallowconn AND datname <> 'template0'";
        List<List<String>> closed =
                AdminTransaction.text(sql.script(authoritative(), schemas.maintenanceDatabase(), query));
        if (!closed.isEmpty()) {
            throw Diagnostic.error(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "database \"" + closed.getFirst().getFirst()
                                    + "\" takes no connections, so its rows cannot move")
                    .withHint("Use ALTER DATABASE ... ALLOW_CONNECTIONS true first.")
                    .toException();
        }
    }

    /** Returns a number that changes whenever a shard gets another primary. */
    public long promotions() {
        return coordinator.sidecars().directory().shards().stream()
                .mapToLong(shard -> shard.views().stream()
                        .map(view -> view.server().state())
                        .filter(Objects::nonNull)
                        .mapToLong(ServerState::timeline)
                        .max()
                        .orElse(0))
                .sum();
    }

    /**
     * Drops a replication slot on all replicas. A demoted primary may still have it, and would never recycle its WAL.
     */
    public void dropSlotOnReplicas(String slot) {
        Command drop = new Command.Query(
                "SELECT pg_catalog.pg_drop_replication_slot(slot_name) FROM pg_catalog.pg_replication_slots WHERE slot_name = "
                        + Quoting.string(slot));
        for (Shard shard : coordinator.sidecars().directory().shards()) {
            for (ServerView view : shard.views()) {
                if (view.role() == Role.REPLICA) {
                    InternalConnections.runOnce(
                            view.server().sidecar(),
                            loops.next(),
                            new Login.Internal(schemas.maintenanceDatabase()),
                            Settings.NONE,
                            List.of(drop));
                }
            }
        }
    }

    /** Returns the databases that are templates, or else those that are not. */
    public List<String> databases(boolean templates) {
        String query =
                "SELECT datname FROM pg_catalog.pg_database WHERE datallowconn AND datistemplate = $1 ORDER BY 1";
        return AdminTransaction.text(sql.query(
                        authoritative(), schemas.maintenanceDatabase(), query, AdminTransaction.bind(templates)))
                .stream()
                .map(List::getFirst)
                .toList();
    }
}

package dev.neki.server.workflows.stream;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.replication.ReplicationClient;
import dev.neki.server.engine.replication.WalSender;
import dev.neki.server.workflows.reshard.access.Cluster;
import java.nio.file.Path;

/** A router's part in the change stream. It serves the replication connections. */
public final class ChangeStreams implements WalSender.Factory {
    private final Cluster cluster;
    private final Path spillDirectory;
    private final SlotCreations creations;

    /** Takes where changes go that do not fit in memory. */
    public ChangeStreams(Cluster cluster, Path spillDirectory) {
        this.cluster = cluster;
        this.spillDirectory = spillDirectory;
        this.creations = new SlotCreations(cluster);
    }

    /** Adds the views and the functions of replication slots. */
    public void register(AdminRunner admin) {
        new SlotAdmin(cluster, creations).register(admin);
    }

    @Override
    public WalSender open(ReplicationClient client) {
        String query = "SELECT FROM pg_catalog.pg_roles WHERE rolname = $1 AND (rolsuper OR rolreplication)";
        Bindings role = Bindings.ofText(client.login().role());
        if (cluster.sql()
                        .queryLatest(cluster.authoritative(), cluster.schemas().maintenanceDatabase(), query, role)
                        .count()
                == 0) {
            throw Diagnostic.fatal(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied to start WAL sender")
                    .withDetail("Only roles with the REPLICATION attribute may start a WAL sender process.")
                    .toException();
        }
        return new ReplicationSession(cluster, client, spillDirectory, creations);
    }
}

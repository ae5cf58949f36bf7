package dev.neki.server.workflows.reshard.importing;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.local.LocalAddress;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The Postgres server that an import reads. It is outside the cluster, so the router starts a private sidecar for it.
 */
public final class SourceServer implements AutoCloseable {
    public static final ShardId ID = AdminDatabase.IMPORT_SOURCE;

    private final Cluster cluster;
    private final Sidecar sidecar;
    private final ShardDirectory directory;
    private final String database;

    /** The source is a single server, so there is no history of primaries to record. */
    private static final class NoLineages implements Lineages {
        @Override
        public @Nullable Lineage of(ShardId shard) {
            return null;
        }

        @Override
        public void record(ShardId shard, Lineage lineage) {}
    }

    public SourceServer(Cluster cluster, Goal.Import source) {
        this.cluster = cluster;
        try {
            LocalAddress address = cluster.sources().sidecar(ID.name(), source.url(), source.trusted());
            this.database = address.server().database();
            this.sidecar = Transport.connect(address, cluster.loops());
        } catch (IllegalArgumentException invalid) {
            throw new PostgresException(SqlState.INVALID_PARAMETER_VALUE, String.valueOf(invalid.getMessage()));
        }
        this.directory = new ShardDirectory(cluster.loops(), new NoLineages());
        directory.setServers(Map.of(ID, List.of(new Server(ID.name(), sidecar, null))));
    }

    public AdminDatabase connect(Interruptions interruptions) {
        try {
            Futures.await(sidecar.ready());
        } catch (PostgresException refused) {
            // With its context, a wrong password would read as a shard's refusal of the client, which ends the session.
            throw refused.diagnostic()
                    .with(Diagnostic.Field.WHERE, "connecting to the source")
                    .toException();
        }
        Coordinator own = new Coordinator(
                new Sidecars(directory),
                cluster.coordinator().recovery(),
                cluster.coordinator().keys(),
                ID,
                cluster.coordinator().helperParser());
        boolean superuser = new AdminDatabase(own, cluster.loops(), database, interruptions, false)
                .column(ID, "SHOW is_superuser")
                .contains("on");
        return new AdminDatabase(own, cluster.loops(), database, interruptions, superuser);
    }

    @Override
    public void close() {
        directory.close();
        sidecar.close();
    }
}

package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.coordinator.transaction.Futures;
import dev.neki.server.coordinator.transaction.Sidecars;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.local.LocalAddress;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Postgres outside the cluster, which the router reaches through a sidecar of its own. */
final class PlainServer implements AutoCloseable {
    static final ShardId ID = new ShardId("the source");

    private final Cluster cluster;
    private final Sidecar sidecar;
    private final ShardDirectory directory;
    private final String database;

    /** One server is never succeeded by another. */
    private static final class NoLineages implements Lineages {
        @Override
        public @Nullable Lineage of(ShardId shard) {
            return null;
        }

        @Override
        public void record(ShardId shard, Lineage lineage) {}
    }

    PlainServer(Cluster cluster, Goal.Import source) {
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

    Site site(Interruptions interruptions) {
        Futures.await(sidecar.ready());
        Coordinator own =
                new Coordinator(new Sidecars(directory), cluster.coordinator().recovery(), ID);
        return new Site(own, cluster.loops(), database, interruptions);
    }

    @Override
    public void close() {
        directory.close();
        sidecar.close();
    }
}

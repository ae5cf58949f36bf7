package dev.neki.server.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.server.config.EtcdConfig;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.InvalidTopologyException;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import dev.neki.topology.store.Etcd;
import dev.neki.topology.store.EtcdTopologyStore;
import dev.neki.topology.store.FileTopologyStore;
import dev.neki.topology.store.TopologyStore;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What routers share, in a file or in etcd.
 *
 * @param etcd null with the file store, which has no registrations
 */
record SharedState(
        TopologyStore store,
        Lineages lineages,
        @Nullable Etcd etcd,
        Supplier<List<EtcdRegistry.Registration>> registrations) {
    /** Opens the state, which then has a topology. */
    static SharedState open(RouterConfig config, Path base, Resources resources) {
        EtcdConfig address = config.etcd();
        if (address == null) {
            Path file = config.topology() == null ? ownFile(config, base) : base.resolve(config.topology());
            if (TopologyFile.readPublished(file).isEmpty()) {
                throw new StartupException("cannot read " + file + ": there is no such file");
            }
            return new SharedState(new FileTopologyStore(file), resources.add(new LineageFile(file)), null, List::of);
        }
        Etcd etcd = EtcdCopy.open(address, base, resources);
        try {
            TopologyStore store = new EtcdTopologyStore(etcd);
            if (store.read().isEmpty()) {
                store.publish(first(config, base));
            }
            EtcdRegistry registry = new EtcdRegistry(etcd);
            return new SharedState(store, registry, etcd, registry::registrations);
        } catch (InvalidTopologyException invalid) {
            throw new StartupException("the topology in etcd: " + invalid.getMessage(), invalid);
        } catch (UncheckedIOException failure) {
            throw new StartupException(String.valueOf(failure.getMessage()), failure);
        }
    }

    Topology topology() {
        return store.read().orElseThrow().topology();
    }

    /** Returns the store's file for a config that names none, and makes it at the first start. */
    private static Path ownFile(RouterConfig config, Path base) {
        // Systemd and the Docker image set this, as the config's directory is read-only there.
        Path file = base.resolve(requireNonNullElse(System.getenv("STATE_DIRECTORY"), ""))
                .resolve("published-topology.json");
        if (Files.notExists(file)) {
            ShardId first = new ShardId(
                    requireNonNull(config.shards()).keySet().iterator().next());
            try {
                new FileTopologyStore(file).publish(new PublishedTopology(0, Topology.ofShard(first)));
            } catch (UncheckedIOException failure) {
                throw new StartupException(
                        failure.getMessage() + "; set STATE_DIRECTORY to a directory that the router may write to",
                        failure);
            }
        }
        return file;
    }

    private static PublishedTopology first(RouterConfig config, Path base) {
        if (config.topology() == null) {
            throw new StartupException("etcd holds no topology yet; name a file to start from in the field topology");
        }
        Path file = base.resolve(config.topology());
        return new PublishedTopology(
                0,
                TopologyFile.readPublished(file)
                        .orElseThrow(() -> new StartupException("cannot read " + file + ": there is no such file")));
    }
}

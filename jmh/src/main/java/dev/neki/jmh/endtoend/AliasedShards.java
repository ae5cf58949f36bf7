package dev.neki.jmh.endtoend;

import dev.neki.pgwire.tls.Identity;
import dev.neki.server.Router;
import dev.neki.server.RouterOptions;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.frontend.access.AccessRules;
import dev.neki.server.frontend.login.FrontendOptions;
import dev.neki.server.frontend.login.Listener;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.PostgresAddress;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.local.LocalAddress;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import dev.neki.topology.store.FileTopologyStore;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A router in this process, with any number of shards that are all one Postgres, and a table of items sharded on them. */
final class AliasedShards {
    static final String POINT_QUERY = "\\set id random(1, 1000)\nSELECT n FROM items WHERE id = :id;\n";

    private static final String DATABASE = EmbeddedPostgres.USER;
    private static final String PASSWORD = "benchmark";
    private static final Lineages FORGETFUL = new Lineages() {
        @Override
        public @Nullable Lineage of(ShardId shard) {
            return null;
        }

        @Override
        public void record(ShardId shard, Lineage lineage) {}
    };

    interface Measurement {
        void take(Endpoint router) throws IOException;
    }

    private AliasedShards() {}

    /** Takes a measurement. The router reaches each shard through what {@code link} makes of the one sidecar. */
    static void run(int shards, UnaryOperator<Sidecar> link, Measurement measurement) throws IOException, SQLException {
        Path directory = Directories.temporary();
        EventLoopGroup loops = Sockets.newLoops(1);
        try (EmbeddedPostgres postgres = EmbeddedPostgres.builder(directory.resolve("data"), PASSWORD)
                .disposable()
                .start()) {
            try (Connection connection = postgres.endpoint().connect();
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE TABLE items (id int PRIMARY KEY, n int);"
                        + " INSERT INTO items SELECT n, n FROM generate_series(1, 1000) n");
            }
            route(shards, link, measurement, postgres, directory, loops);
        } finally {
            loops.shutdownGracefully().syncUninterruptibly();
            Directories.delete(directory);
        }
    }

    private static void route(
            int shards,
            UnaryOperator<Sidecar> link,
            Measurement measurement,
            EmbeddedPostgres postgres,
            Path directory,
            EventLoopGroup loops)
            throws IOException {
        Topology topology =
                Topology.ofShards(shards).withSharded(new TableName(DATABASE, "public", "items"), List.of("id"));
        FileTopologyStore store = new FileTopologyStore(directory.resolve("topology.json"));
        store.publish(new PublishedTopology(0, topology));
        PostgresAddress address =
                new PostgresAddress(EmbeddedPostgres.HOST, postgres.port(), EmbeddedPostgres.USER, PASSWORD, DATABASE);
        FrontendOptions frontend = new FrontendOptions(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                Identity.generate(List.of("localhost")),
                AccessRules.DEFAULT,
                FrontendOptions.DEFAULT_MAX_CLIENTS,
                FrontendOptions.DEFAULT_LOGIN_TIMEOUT,
                FrontendOptions.DEFAULT_MAX_MESSAGE_BYTES);
        try (Sidecar real = Transport.connect(new LocalAddress("real", address, Limits.DEFAULT), loops);
                ShardDirectory reachable = directory(topology, () -> link.apply(real), loops);
                Connectors connectors = new Connectors(List.of(), null);
                Router router =
                        Router.start(new RouterOptions(store, reachable, loops, DATABASE, directory, connectors));
                Listener listener = Listener.open(
                        frontend, loops, Sockets.serverChannel(loops), router.accounts(), router.sessions())) {
            Endpoint endpoint = new Endpoint(
                    EmbeddedPostgres.HOST, listener.address().getPort(), EmbeddedPostgres.USER, PASSWORD, DATABASE);
            measurement.take(endpoint);
        }
    }

    private static ShardDirectory directory(Topology topology, Supplier<Sidecar> links, EventLoopGroup loops) {
        Map<ShardId, List<Server>> servers = new HashMap<>();
        topology.shards().forEach(shard -> servers.put(shard, List.of(new Server(shard.name(), links.get(), null))));
        ShardDirectory directory = new ShardDirectory(loops, FORGETFUL);
        directory.setServers(servers);
        directory.probe();
        return directory;
    }
}

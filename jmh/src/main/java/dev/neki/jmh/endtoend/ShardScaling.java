package dev.neki.jmh.endtoend;

import com.sun.management.OperatingSystemMXBean;
import dev.neki.jmh.endtoend.Targets.Target;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.Router;
import dev.neki.server.RouterOptions;
import dev.neki.server.access.AccessRules;
import dev.neki.server.directory.Lineage;
import dev.neki.server.directory.Lineages;
import dev.neki.server.directory.Server;
import dev.neki.server.directory.ShardDirectory;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.foreign.Connectors;
import dev.neki.server.frontend.FrontendOptions;
import dev.neki.server.frontend.Listener;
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
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints the router's processor time for a point query and a scatter as shards grow. Their replies are canned. */
public final class ShardScaling {
    private static final String DATABASE = EmbeddedPostgres.USER;
    private static final String PASSWORD = "benchmark";
    private static final String POINT = "\\set id random(1, 1000000)\nSELECT n FROM items WHERE id = :id";
    private static final String SCATTER = "SELECT n FROM items";
    private static final int POINT_QUERIES = 300_000;
    private static final int SCATTER_REQUESTS = 400_000;
    private static final int CLIENTS = 4;
    private static final int ROUNDS = 3;

    private static final Lineages FORGETFUL = new Lineages() {
        @Override
        public @Nullable Lineage of(ShardId shard) {
            return null;
        }

        @Override
        public void record(ShardId shard, Lineage lineage) {}
    };

    private ShardScaling() {}

    public static void main(String[] arguments) throws IOException, SQLException {
        System.out.println("| Shards | Point query | Scatter | Scatter, for each shard |\n|---|---|---|---|");
        for (int shards : List.of(4, 64, 256, 1024)) {
            Path directory = Directories.temporary();
            EventLoopGroup loops = Sockets.newLoops(1);
            try (EmbeddedPostgres postgres = EmbeddedPostgres.builder(directory.resolve("data"), PASSWORD)
                    .disposable()
                    .start()) {
                try (Connection connection = postgres.endpoint().connect();
                        Statement statement = connection.createStatement()) {
                    statement.execute("CREATE TABLE items (id int PRIMARY KEY, n int)");
                }
                measure(shards, postgres, directory, loops);
            } finally {
                loops.shutdownGracefully().syncUninterruptibly();
                Directories.delete(directory);
            }
        }
    }

    private static void measure(int shards, EmbeddedPostgres postgres, Path directory, EventLoopGroup loops)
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
                ShardDirectory reachable = canned(topology, real, loops);
                Connectors connectors = new Connectors(List.of(), null);
                Router router =
                        Router.start(new RouterOptions(store, reachable, loops, DATABASE, directory, connectors));
                Listener listener = Listener.open(
                        frontend, loops, Sockets.serverChannel(loops), router.accounts(), router.sessions())) {
            Endpoint endpoint = new Endpoint(
                    EmbeddedPostgres.HOST, listener.address().getPort(), EmbeddedPostgres.USER, PASSWORD, DATABASE);
            Target target = new Target(shards + " shards", endpoint, false, true, true);
            double point = micros(target, POINT, POINT_QUERIES);
            double scatter = micros(target, SCATTER, Math.min(SCATTER_REQUESTS / shards, 30_000));
            System.out.printf(
                    Locale.ROOT, "| %,d | %.1f µs | %,.0f µs | %.1f µs |%n", shards, point, scatter, scatter / shards);
        }
    }

    private static ShardDirectory canned(Topology topology, Sidecar real, EventLoopGroup loops) {
        Map<ShardId, List<Server>> servers = new HashMap<>();
        topology.shards()
                .forEach(shard -> servers.put(
                        shard, List.of(new Server(shard.name(), CannedConversation.inFrontOf(real), null))));
        ShardDirectory directory = new ShardDirectory(loops, FORGETFUL);
        directory.setServers(servers);
        directory.probe();
        return directory;
    }

    /** Returns this process's time for each query in the cheapest round, which includes the router's chores. */
    private static double micros(Target target, String script, int queries) throws IOException {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long least = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long before = system.getProcessCpuTime();
            Pgbench.run(target, "-n -M prepared -f - -c " + CLIENTS + " -t " + queries / CLIENTS, script);
            least = Math.min(least, system.getProcessCpuTime() - before);
        }
        return least / 1000.0 / queries;
    }
}

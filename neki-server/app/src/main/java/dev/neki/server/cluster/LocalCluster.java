package dev.neki.server.cluster;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.JsonFile;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.PostgresBinaries;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import dev.neki.topology.store.FileTopologyStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Embedded Postgres shards with a router in front, all on loopback and kept in one directory. */
public final class LocalCluster implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCluster.class);

    private static final String HOST = EmbeddedPostgres.HOST;

    private final Resources resources;
    private final LocalClusterOptions options;
    private final ClusterDirectory directory;
    private final Map<ShardId, LocalShard> shards = new LinkedHashMap<>();
    private final Endpoint router;
    private final LocalRouting routing;
    private volatile boolean closing;

    private LocalCluster(Resources resources, LocalClusterOptions options) {
        this.resources = resources;
        this.options = options;
        PostgresBinaries binaries =
                options.postgresBin() == null ? PostgresBinaries.bundled() : PostgresBinaries.in(options.postgresBin());
        this.directory = resources.add(ClusterDirectory.lock(options.directory()));
        Ports.requireFree(new HostAndPort(HOST, options.port()));
        Manifest manifest = Manifest.settle(directory, options);

        List<ShardId> names = Manifest.shardIds(Objects.requireNonNullElse(options.shards(), manifest.shards()));
        List<LocalShard> servers = Together.map(names, name -> startShard(name, manifest, binaries));
        names.forEach(name -> shards.put(name, servers.get(shards.size())));
        manifest.growTo(names.size(), directory);
        new FileTopologyStore(directory.publishedTopology())
                .publish(new PublishedTopology(0, Topology.fromJson(manifest.firstTopology())));

        this.routing = new LocalRouting(options, directory, resources, shards, this::reportEnd);
        int port = routing.startRouter().port();
        this.router = new Endpoint(HOST, port, EmbeddedPostgres.USER, manifest.password(), EmbeddedPostgres.USER);
        Path login = ClusterDirectory.routerLogin(directory.root());
        JsonFile.write(login, router);
        resources.onClose(() -> Directories.delete(login));
    }

    /** Starts everything, or stops what it has started and throws. */
    public static LocalCluster start(LocalClusterOptions options) {
        return Resources.starting(resources -> new LocalCluster(resources, options));
    }

    /** Returns the superuser's login to the cluster that runs in a directory. */
    public static Endpoint routerIn(Path directory) {
        Path login = ClusterDirectory.routerLogin(directory);
        if (Files.notExists(login)) {
            throw new StartupException(
                    "no cluster runs in " + directory + "; name one with --dir, or a router with --url");
        }
        return JsonFile.read(login, Endpoint.class);
    }

    /** Returns the superuser's login through the router. */
    public Endpoint router() {
        return router;
    }

    /** Returns the directory whose files foreign tables may read. */
    public Path files() {
        return directory.files();
    }

    /** Returns the shards' primaries, in the order of their numbers. */
    public Map<ShardId, EmbeddedPostgres> shards() {
        Map<ShardId, EmbeddedPostgres> primaries = new LinkedHashMap<>();
        shards.forEach((name, shard) -> primaries.put(name, shard.primary()));
        return primaries;
    }

    /** Returns a shard with all its servers. */
    public LocalShard shard(ShardId name) {
        return Objects.requireNonNull(shards.get(name));
    }

    /** From now on, restarts a replica that ends, and when one is promoted makes its shard's other servers its replicas. */
    public void superviseReplicas() {
        resources.add(new ReplicaSupervisor(shards));
    }

    /** Starts one more router in this process, which stops with the cluster. Only {@code grpc} allows several. */
    public Endpoint addRouter() {
        HostAndPort address = routing.startRouterHere();
        return new Endpoint(HOST, address.port(), router.user(), router.password(), router.database());
    }

    /** Stops everything, and waits until it has stopped. The data stays. */
    @Override
    public void close() {
        closing = true;
        resources.close();
    }

    private LocalShard startShard(ShardId name, Manifest manifest, PostgresBinaries binaries) {
        Function<Path, EmbeddedPostgres.Builder> builders = data -> {
            EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder(data, manifest.password())
                    .binaries(binaries)
                    .verifier(manifest.verifier())
                    .trustSocket();
            if (manifest.shards() > 1
                    && manifest.shards() >= Runtime.getRuntime().availableProcessors()) {
                // A scatter already keeps every core busy, so parallel workers would only add the cost of starting
                // them.
                builder.setting("max_parallel_workers_per_gather", "0");
            }
            options.shardSettings().forEach(builder::setting);
            return options.disposable() ? builder.disposable() : builder;
        };
        LocalShard shard = new LocalShard(
                directory.data(name),
                options.replicas(),
                builders,
                resources,
                primary -> SuperuserPassword.set(primary, manifest.verifier()));
        if (shard.replicas().isEmpty()) {
            // With replicas, the router's log says what each server is.
            reportEnd(shard.primary().onExit(), name.name());
        }
        return shard;
    }

    /** The delay is for Ctrl-C, which the terminal sends to the children at the same moment as to this process. */
    private void reportEnd(CompletableFuture<?> end, String name) {
        var unused = end.thenRunAsync(
                () -> {
                    if (!closing && !options.disposable()) {
                        LOG.error("{} has stopped; its log is in {}", name, directory.root());
                    }
                },
                CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS));
    }
}

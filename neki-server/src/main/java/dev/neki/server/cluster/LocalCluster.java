package dev.neki.server.cluster;

import dev.neki.server.cluster.LocalClusterOptions.Transport;
import dev.neki.server.config.ConnectorConfig;
import dev.neki.server.config.FederationConfig;
import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.PoolConfig;
import dev.neki.server.config.PostgresConfig;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.config.ServerConfig;
import dev.neki.server.config.SidecarConfig;
import dev.neki.server.config.TlsConfig;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Embedded Postgres shards with a router in front, all on loopback and kept in one directory. */
public final class LocalCluster implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCluster.class);

    private static final String HOST = EmbeddedPostgres.HOST;
    private static final int CONNECTOR_PORT = 6433;

    private final Resources resources;
    private final LocalClusterOptions options;
    private final ClusterDirectory directory;
    private final Map<ShardId, LocalShard> shards = new LinkedHashMap<>();
    private final Endpoint router;
    private @Nullable RouterConfig routerConfig;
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

        int port = startRouter(names).port();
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
        HostAndPort address = resources
                .add(RunningRouter.start(Objects.requireNonNull(routerConfig), directory.root()))
                .address();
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

    private HostAndPort startRouter(List<ShardId> names) {
        boolean remote = options.transport() == Transport.GRPC;
        TlsConfig sidecarTls = remote ? tls("sidecar", "router") : null;
        TlsConfig routerTls = remote ? tls("router", "sidecar") : null;
        List<ServerConfig> links = Together.map(names, name -> {
            List<ServerConfig> servers = Together.map(
                    List.copyOf(shard(name).servers().entrySet()),
                    server -> link(name, server.getKey(), postgres(server.getValue()), sidecarTls));
            return servers.getFirst().withReplicas(servers.subList(1, servers.size()));
        });
        Map<String, ServerConfig> linksByName = new LinkedHashMap<>();
        names.forEach(name -> linksByName.put(name.name(), links.get(linksByName.size())));
        RouterConfig config = RouterConfig.withDefaultLimits(
                new HostAndPort(HOST, options.port()),
                directory.publishedTopology(),
                linksByName,
                tls("server", null),
                routerTls,
                directory.spill(),
                federation());
        routerConfig = config;
        return remote && !options.disposable()
                ? spawn("router", "router", config)
                : resources.add(RunningRouter.start(config, directory.root())).address();
    }

    /** Lets foreign tables read {@link #files}, and writes the config of a connector process that the router trusts. */
    private FederationConfig federation() {
        List<String> files = List.of(files().toString());
        JsonFile.write(
                directory.processFile("connector.json"),
                new ConnectorConfig(new HostAndPort(HOST, CONNECTOR_PORT), tls("connector", "router"), files));
        return new FederationConfig(files, tls("router", "connector"));
    }

    /** Starts a sidecar for a server, if the router is to reach it over TLS. */
    private ServerConfig link(ShardId shard, String server, PostgresConfig postgres, @Nullable TlsConfig tls) {
        if (tls == null) {
            return new ServerConfig(null, postgres, server, null, null);
        }
        SidecarConfig config = new SidecarConfig(shard.name(), new HostAndPort(HOST, 0), tls, postgres);
        HostAndPort address = options.disposable()
                ? resources.add(RunningSidecar.start(config, directory.root())).address()
                : spawn("sidecar", server + "-sidecar", config);
        return new ServerConfig(address, null, server, null, null);
    }

    private HostAndPort spawn(String command, String name, Object config) {
        NekiProcess started = resources.add(NekiProcess.start(command, name, config, directory));
        reportEnd(started.process().onExit(), name);
        return started.address();
    }

    private PostgresConfig postgres(EmbeddedPostgres shard) {
        return new PostgresConfig(
                shard.endpoint().url(), shard.socket().toString(), null, PoolConfig.ofSize(options.poolSize()));
    }

    private TlsConfig tls(String own, @Nullable String peer) {
        directory.ensureIdentity(own);
        return new TlsConfig(
                directory.certificate(own).toString(),
                directory.key(own).toString(),
                peer == null ? null : List.of(directory.certificate(peer).toString()));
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

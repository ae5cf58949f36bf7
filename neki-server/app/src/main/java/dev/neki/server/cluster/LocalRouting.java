package dev.neki.server.cluster;

import static java.util.Objects.requireNonNull;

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
import dev.neki.server.config.SidecarTransport;
import dev.neki.server.config.TlsConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.topology.ShardId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Puts the sidecars and routers in front of a local cluster's servers, in this process or as processes of their own. */
final class LocalRouting {
    private static final String HOST = EmbeddedPostgres.HOST;
    private static final int CONNECTOR_PORT = 6433;

    private final LocalClusterOptions options;
    private final ClusterDirectory directory;
    private final Resources resources;
    private final BiConsumer<CompletableFuture<?>, String> ends;
    private final RouterConfig router;

    /** Takes what is to hear of each process's end, with its name. */
    LocalRouting(
            LocalClusterOptions options,
            ClusterDirectory directory,
            Resources resources,
            Map<ShardId, LocalShard> shards,
            BiConsumer<CompletableFuture<?>, String> ends) {
        this.options = options;
        this.directory = directory;
        this.resources = resources;
        this.ends = ends;
        this.router = configure(shards);
    }

    HostAndPort startRouter() {
        return options.transport() != Transport.LOCAL && !options.disposable()
                ? spawn("router", "router", router)
                : startRouterHere();
    }

    HostAndPort startRouterHere() {
        return resources.add(RunningRouter.start(router, directory.root())).address();
    }

    /** Starts the sidecars, unless the router is to hold the pools, and describes a router in front of them. */
    private RouterConfig configure(Map<ShardId, LocalShard> shards) {
        List<ShardId> names = List.copyOf(shards.keySet());
        boolean remote = options.transport() != Transport.LOCAL;
        TlsConfig sidecarTls = remote ? tls("sidecar", "router") : null;
        TlsConfig routerTls = remote ? tls("router", "sidecar") : null;
        List<ServerConfig> links = Together.map(names, name -> {
            List<ServerConfig> servers = Together.map(
                    List.copyOf(requireNonNull(shards.get(name)).servers().entrySet()),
                    server -> link(name, server.getKey(), postgres(server.getValue()), sidecarTls));
            return servers.getFirst().withReplicas(servers.subList(1, servers.size()));
        });
        Map<String, ServerConfig> linksByName = new LinkedHashMap<>();
        names.forEach(name -> linksByName.put(name.name(), links.get(linksByName.size())));
        return RouterConfig.withDefaultLimits(
                new HostAndPort(HOST, options.port()),
                directory.publishedTopology(),
                linksByName,
                tls("server", null),
                routerTls,
                sidecarTransport(),
                directory.spill(),
                federation());
    }

    /** Lets foreign tables read the directory of files, and writes the config of a connector process that the router trusts. */
    private FederationConfig federation() {
        List<String> files = List.of(directory.files().toString());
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
        SidecarConfig config =
                new SidecarConfig(shard.name(), new HostAndPort(HOST, 0), tls, postgres, sidecarTransport());
        HostAndPort address = options.disposable()
                ? resources.add(RunningSidecar.start(config, directory.root())).address()
                : spawn("sidecar", server + "-sidecar", config);
        return new ServerConfig(address, null, server, null, null);
    }

    private SidecarTransport sidecarTransport() {
        return options.transport() == Transport.GRPC ? SidecarTransport.GRPC : SidecarTransport.TCP;
    }

    private HostAndPort spawn(String command, String name, Object config) {
        NekiProcess started = resources.add(NekiProcess.start(command, name, config, directory));
        ends.accept(started.process().onExit(), name);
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
}

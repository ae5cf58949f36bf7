package dev.neki.server.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.PatroniLogin;
import dev.neki.server.config.PatroniUrl;
import dev.neki.server.config.PostgresConfig;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.config.ServerConfig;
import dev.neki.server.config.SidecarTransport;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.embedded.StartupException;
import dev.neki.sidecar.SidecarAddress;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.grpc.GrpcAddress;
import dev.neki.sidecar.grpc.MutualTls;
import dev.neki.sidecar.tcp.TcpAddress;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a router's directory, and its handles on the sidecars, in line with its config and the registrations. */
final class ShardLinks implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ShardLinks.class);

    private final ShardDirectory directory;
    private final SharedState shared;
    private final EventLoopGroup loops;
    private final Path base;
    private final @Nullable PatroniLogin patroniLogin;
    private Map<Link, Server> servers = Map.of();
    private Map<String, ServerConfig> configured = Map.of();
    private @Nullable MutualTls tls;
    private @Nullable SidecarTransport transport;
    private boolean closed;

    record Link(ShardId shard, ServerConfig config) {}

    ShardLinks(SharedState shared, EventLoopGroup loops, Path base, @Nullable PatroniLogin patroniLogin) {
        this.patroniLogin = patroniLogin;
        this.directory = new ShardDirectory(loops, shared.lineages());
        this.shared = shared;
        this.loops = loops;
        this.base = base;
    }

    ShardDirectory directory() {
        return directory;
    }

    synchronized Map<Link, Server> servers() {
        return servers;
    }

    /** Takes a config, or throws and changes nothing if that leaves a shard of the topology without a server. */
    synchronized void configure(RouterConfig config) {
        Map<String, ServerConfig> shards = requireNonNullElse(config.shards(), Map.of());
        MutualTls fresh =
                config.sidecarTls() == null ? null : config.sidecarTls().mutual(base);
        List<Link> links = links(shards, fresh != null);
        for (ShardId shard : shared.topology().shards()) {
            if (links.stream().noneMatch(link -> link.shard().equals(shard))) {
                throw new StartupException(
                        "the topology names the shard \"" + shard + "\", which is not among the config's shards"
                                + (shared.etcd() == null ? "" : ", and has no sidecar that is registered in etcd"));
            }
        }
        if (tls == null) {
            tls = fresh;
        } else if (fresh != null) {
            tls.replaceWith(fresh);
        }
        transport = config.sidecarTransport();
        connect(links);
        configured = shards;
        directory.setLimits(config.failoverLimits());
    }

    /** Follows the registrations. A shard of the topology keeps its servers when the last of them is gone from etcd. */
    synchronized void followRegistrations() {
        List<Link> links = new ArrayList<>(links(configured, tls != null));
        Set<ShardId> missing = new HashSet<>(shared.topology().shards());
        links.forEach(link -> missing.remove(link.shard()));
        servers.keySet().stream().filter(link -> missing.contains(link.shard())).forEach(links::add);
        connect(links);
    }

    @Override
    public synchronized void close() {
        closed = true;
        directory.close();
        servers.values().forEach(server -> server.sidecar().close());
    }

    /** A server that appeared twice would dispute its own role, so the config's word comes first, then the first key's. */
    private List<Link> links(Map<String, ServerConfig> shards, boolean reachesSidecars) {
        List<Link> links = new ArrayList<>();
        shards.forEach((name, shard) ->
                shard.servers().forEach(server -> links.add(new Link(new ShardId(name), server))));
        if (!reachesSidecars) {
            return links;
        }
        Set<String> locations = new HashSet<>();
        Set<List<String>> names = new HashSet<>();
        for (Link link : links) {
            locations.add(link.config().location());
            names.add(List.of(link.shard().name(), link.config().label()));
        }
        for (EtcdRegistry.Registration registered : shared.registrations().get()) {
            ServerConfig server = registered.server();
            if (names.add(List.of(registered.shard(), server.label())) && locations.add(server.location())) {
                links.add(new Link(new ShardId(registered.shard()), server));
            }
        }
        return links;
    }

    private void connect(List<Link> links) {
        if (closed || servers.keySet().equals(Set.copyOf(links))) {
            return;
        }
        Map<Link, SidecarAddress> added = new HashMap<>();
        links.stream().filter(link -> !servers.containsKey(link)).forEach(link -> added.put(link, addressOf(link)));
        Map<Link, Server> before = servers;
        Map<Link, Server> after = new LinkedHashMap<>();
        Map<ShardId, List<Server>> byShard = new HashMap<>();
        for (Link link : links) {
            Server server = before.get(link);
            if (server == null) {
                PatroniUrl patroni = link.config().patroni();
                server = new Server(
                        link.config().label(),
                        Transport.connect(requireNonNull(added.get(link)), loops),
                        patroni == null
                                ? null
                                : patroni.orWithLogin(patroniLogin).uri());
                if (!before.isEmpty()) {
                    LOG.info("{}: added {}", link.shard(), server);
                }
            }
            after.put(link, server);
            byShard.computeIfAbsent(link.shard(), shard -> new ArrayList<>()).add(server);
        }
        servers = after;
        directory.setServers(byShard);
        before.forEach((link, server) -> {
            if (!after.containsKey(link)) {
                LOG.info("{}: removed {}", link.shard(), server);
                server.sidecar().close();
            }
        });
    }

    private SidecarAddress addressOf(Link link) {
        PostgresConfig postgres = link.config().postgres();
        if (postgres != null) {
            return postgres.sidecar(link.shard().name(), base);
        }
        HostAndPort sidecar = requireNonNull(link.config().sidecar());
        String name = link.shard().name();
        return transport == SidecarTransport.GRPC
                ? new GrpcAddress(name, sidecar.host(), sidecar.port(), requireNonNull(tls))
                : new TcpAddress(name, sidecar.host(), sidecar.port(), requireNonNull(tls));
    }
}

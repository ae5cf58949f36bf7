package dev.neki.server.config;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code neki sidecar}. Paths are relative to its directory.
 *
 * @param name the shard's
 * @param tls the sidecar's certificate, and those of the routers that may use it
 * @param etcd where it registers, for routers to find it
 * @param server its name among the shard's servers, which with Patroni is the member's; by default its address
 * @param advertise the address that routers dial, if that is not the one it listens on
 * @param http where to answer on health, readiness and metrics
 * @param transport what it serves; by default tcp
 */
public record SidecarConfig(
        String name,
        HostAndPort listen,
        TlsConfig tls,
        PostgresConfig postgres,
        @Nullable EtcdConfig etcd,
        @Nullable String server,
        @Nullable HostAndPort advertise,
        @Nullable PatroniUrl patroni,
        @Nullable HostAndPort http,
        @Nullable Integer drainSeconds,
        @Nullable SidecarTransport transport)
        implements ProcessConfig {
    public SidecarConfig {
        JsonFile.require(name, "name");
        JsonFile.require(listen, "listen");
        JsonFile.require(tls, "tls");
        JsonFile.require(postgres, "postgres");
        JsonFile.requireBetween(drainSeconds, "drain_seconds", 0, Integer.MAX_VALUE);
        tls.requireTrusted("tls");
        if (etcd != null && advertise == null && Set.of("0.0.0.0", "::").contains(listen.host())) {
            throw new IllegalArgumentException("advertise is required, since routers cannot dial " + listen);
        }
        if (etcd != null && server == null && (patroni != null || (advertise == null && listen.port() == 0))) {
            throw new IllegalArgumentException("server is required with patroni, and with a port that changes");
        }
    }

    /** Describes a sidecar that registers nowhere, and stops without waiting for its routers. */
    public SidecarConfig(
            String name, HostAndPort listen, TlsConfig tls, PostgresConfig postgres, SidecarTransport transport) {
        this(name, listen, tls, postgres, null, null, null, null, null, 0, transport);
    }

    /** Returns how routers reach it once it listens on an address. This goes into etcd, so it holds no password. */
    public ServerConfig registration(HostAndPort bound) {
        return new ServerConfig(
                requireNonNullElse(advertise, bound),
                null,
                server,
                patroni == null ? null : patroni.withoutLogin(),
                null);
    }

    @Override
    public List<String> files() {
        return tls.files();
    }

    @Override
    public Map<String, Optional<?>> fixed() {
        return Map.of(
                "name",
                Optional.of(name),
                "listen",
                Optional.of(listen),
                "postgres",
                Optional.of(postgres),
                "etcd",
                Optional.ofNullable(etcd),
                "server",
                Optional.ofNullable(server),
                "advertise",
                Optional.ofNullable(advertise),
                "patroni",
                Optional.ofNullable(patroni),
                "http",
                Optional.ofNullable(http),
                "transport",
                Optional.ofNullable(transport));
    }
}

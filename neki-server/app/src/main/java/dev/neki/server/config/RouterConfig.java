package dev.neki.server.config;

import dev.neki.pgwire.Frames;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.coordinator.primary.FailoverLimits;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.frontend.access.AccessRules;
import dev.neki.server.frontend.access.InvalidRuleException;
import dev.neki.server.frontend.login.FrontendOptions;
import dev.neki.server.workflows.restorepoint.RestorePointSchedule;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code neki router}. Paths are relative to its directory.
 *
 * @param topology the file of the topology store, or with etcd the document to publish there if it has none. Without
 *     it, all tables start on the first of the shards
 * @param shards their servers, besides those that have registered in etcd
 * @param http where to answer on health, readiness and metrics
 * @param tls the certificate that clients see; without it, one is generated at each start
 * @param sidecarTls the certificate that sidecars see, and theirs
 * @param accessRules a file in the syntax of {@code pg_hba.conf}
 * @param patroniLogin for each server whose {@code patroni} URL has no login, as none in etcd has
 * @param restorePointSeconds the time between two automatic restore points, or 0 for none
 * @param sidecarTransport what its sidecars serve; by default tcp
 */
public record RouterConfig(
        HostAndPort listen,
        @Nullable String topology,
        @Nullable EtcdConfig etcd,
        @Nullable Map<String, ServerConfig> shards,
        @Nullable TlsConfig tls,
        @Nullable TlsConfig sidecarTls,
        @Nullable String accessRules,
        @Nullable String maintenanceDatabase,
        @Nullable String spillDirectory,
        @Nullable FederationConfig federation,
        @Nullable Integer threads,
        @Nullable Integer maxClients,
        @Nullable Integer loginTimeoutSeconds,
        @Nullable HostAndPort http,
        @Nullable Integer slowStatementMillis,
        @Nullable Integer drainSeconds,
        @Nullable Integer failoverHoldSeconds,
        @Nullable Integer maxReplicaLagSeconds,
        @Nullable Integer maxMessageBytes,
        @Nullable PatroniLogin patroniLogin,
        @Nullable Integer restorePointSeconds,
        @Nullable SidecarTransport sidecarTransport)
        implements ProcessConfig {
    private static final int MAX_THREADS = 1024;
    private static final int MAX_HOLD_SECONDS = 3600;
    private static final int MAX_LAG_SECONDS = 180;
    private static final int MIN_MESSAGE_BYTES = 1024;

    public RouterConfig {
        JsonFile.require(listen, "listen");
        if (etcd == null) {
            JsonFile.require(shards, "shards");
            if (Objects.requireNonNull(shards).isEmpty()) {
                throw new IllegalArgumentException("shards must name at least one shard");
            }
        }
        JsonFile.requireBetween(slowStatementMillis, "slow_statement_millis", -1, Integer.MAX_VALUE);
        JsonFile.requireBetween(drainSeconds, "drain_seconds", 0, Integer.MAX_VALUE);
        JsonFile.requireBetween(restorePointSeconds, "restore_point_seconds", 0, Integer.MAX_VALUE);
        JsonFile.requireBetween(failoverHoldSeconds, "failover_hold_seconds", 0, MAX_HOLD_SECONDS);
        JsonFile.requireBetween(maxReplicaLagSeconds, "max_replica_lag_seconds", 1, MAX_LAG_SECONDS);
        JsonFile.requireBetween(threads, "threads", 1, MAX_THREADS);
        JsonFile.requireBetween(maxClients, "max_clients", 1, Integer.MAX_VALUE);
        JsonFile.requireBetween(loginTimeoutSeconds, "login_timeout_seconds", 1, Integer.MAX_VALUE);
        JsonFile.requireBetween(maxMessageBytes, "max_message_bytes", MIN_MESSAGE_BYTES, Frames.MAX_LENGTH);
        if (tls != null && tls.trusted() != null) {
            throw new IllegalArgumentException("tls.trusted is not supported: clients log in by password");
        }
        List<ServerConfig> servers = shards == null
                ? List.of()
                : shards.values().stream()
                        .flatMap(shard -> shard.servers().stream())
                        .toList();
        if (servers.stream().map(ServerConfig::location).distinct().count() < servers.size()) {
            throw new IllegalArgumentException("shards has two servers at the same address");
        }
        if (shards != null
                && shards.values().stream()
                        .map(ServerConfig::servers)
                        .anyMatch(own ->
                                own.stream().map(ServerConfig::label).distinct().count() < own.size())) {
            throw new IllegalArgumentException("two servers of one shard have the same name");
        }
        if (shards == null || sidecarTls != null || servers.stream().anyMatch(server -> server.sidecar() != null)) {
            JsonFile.require(sidecarTls, "sidecar_tls");
            Objects.requireNonNull(sidecarTls).requireTrusted("sidecar_tls");
        }
    }

    /** Describes a router with the default rules and limits, which stops without waiting for its clients. */
    public static RouterConfig withDefaultLimits(
            HostAndPort listen,
            Path topology,
            Map<String, ServerConfig> shards,
            TlsConfig tls,
            @Nullable TlsConfig sidecarTls,
            SidecarTransport sidecarTransport,
            Path spillDirectory,
            FederationConfig federation) {
        return new RouterConfig(
                listen,
                topology.toString(),
                null,
                shards,
                tls,
                sidecarTls,
                null,
                null,
                spillDirectory.toString(),
                federation,
                null,
                null,
                null,
                null,
                null,
                0,
                null,
                null,
                null,
                null,
                null,
                sidecarTransport);
    }

    @Override
    public List<String> files() {
        return Stream.concat(
                        Stream.of(tls, sidecarTls).filter(Objects::nonNull).flatMap(files -> files.files().stream()),
                        Stream.ofNullable(accessRules))
                .toList();
    }

    @Override
    public Map<String, Optional<?>> fixed() {
        return Map.ofEntries(
                Map.entry("listen", Optional.of(listen)),
                Map.entry("topology", Optional.ofNullable(topology)),
                Map.entry("etcd", Optional.ofNullable(etcd)),
                Map.entry("http", Optional.ofNullable(http)),
                Map.entry("threads", Optional.ofNullable(threads)),
                Map.entry("max_clients", Optional.ofNullable(maxClients)),
                Map.entry("patroni_login", Optional.ofNullable(patroniLogin)),
                Map.entry("maintenance_database", Optional.ofNullable(maintenanceDatabase)),
                Map.entry("federation", Optional.ofNullable(federation)),
                Map.entry("spill_directory", Optional.ofNullable(spillDirectory)),
                Map.entry("sidecar_transport", Optional.ofNullable(sidecarTransport)));
    }

    public Duration restorePointInterval() {
        return restorePointSeconds == null
                ? RestorePointSchedule.DEFAULT_INTERVAL
                : Duration.ofSeconds(restorePointSeconds);
    }

    public FailoverLimits failoverLimits() {
        return new FailoverLimits(
                failoverHoldSeconds == null ? FailoverLimits.DEFAULT.hold() : Duration.ofSeconds(failoverHoldSeconds),
                maxReplicaLagSeconds == null
                        ? FailoverLimits.DEFAULT.maxLag()
                        : Duration.ofSeconds(maxReplicaLagSeconds));
    }

    /** Reads the files that the listener needs. */
    public FrontendOptions frontend(Path base) {
        return new FrontendOptions(
                listen.resolve(),
                tls == null ? Identity.generate(List.of("localhost", listen.host())) : tls.identity(base),
                accessRules == null ? AccessRules.DEFAULT : readRules(base.resolve(accessRules)),
                Objects.requireNonNullElse(maxClients, FrontendOptions.DEFAULT_MAX_CLIENTS),
                loginTimeoutSeconds == null
                        ? FrontendOptions.DEFAULT_LOGIN_TIMEOUT
                        : Duration.ofSeconds(loginTimeoutSeconds),
                Objects.requireNonNullElse(maxMessageBytes, FrontendOptions.DEFAULT_MAX_MESSAGE_BYTES));
    }

    private static AccessRules readRules(Path file) {
        try {
            return AccessRules.parse(TextFile.read(file));
        } catch (InvalidRuleException invalid) {
            throw new StartupException(file + ": " + invalid.getMessage(), invalid);
        }
    }
}

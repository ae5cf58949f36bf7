package dev.neki.server.cluster;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.config.PostgresConfig;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.workflows.admission.PromotionCheck;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks at the servers before a router or a sidecar starts, and says what to change. */
final class ServerChecks {
    private static final Logger LOG = LoggerFactory.getLogger(ServerChecks.class);
    private static final int OLDEST_VERSION = 150_000;
    private static final int FIRST_PROBES = 10;
    private static final String SETTINGS = """
            SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.unnest(ARRAY['server_version_num',
              'is_superuser', 'max_prepared_transactions', 'password_encryption', 'wal_level', 'max_replication_slots']) name""";

    private ServerChecks() {}

    /** Throws for a setting without which statements would fail, and warns of one that only some work needs. */
    static void checkSettings(
            String name, Sidecar sidecar, PostgresConfig config, boolean sharded, EventLoopGroup loops) {
        Map<String, String> settings = new HashMap<>();
        Login login = new Login.Internal(config.login().database());
        InternalConnections.runOnce(sidecar, loops.next(), login, Settings.NONE, List.of(new Command.Query(SETTINGS)))
                .text()
                .forEach(row -> settings.put(requireNonNull(row.get(0)), requireNonNull(row.get(1))));
        String server = name + " at " + config.location();
        int prepared = Integer.parseInt(requireNonNull(settings.get("max_prepared_transactions")));
        String morePrepared = "set max_prepared_transactions to " + config.poolSize() + " or more and restart it";
        List<String> changes = new ArrayList<>();
        if (Integer.parseInt(requireNonNull(settings.get("server_version_num"))) < OLDEST_VERSION) {
            changes.add("upgrade it to Postgres 15 or newer");
        }
        if (!"on".equals(settings.get("is_superuser"))) {
            changes.add("log in as a superuser");
        }
        if (sharded && prepared == 0) {
            changes.add(morePrepared);
        }
        if (!changes.isEmpty()) {
            throw new StartupException("cannot use " + server + ": " + String.join("; ", changes));
        }
        if (sharded && prepared < config.poolSize()) {
            LOG.warn("{}: {}, or commits across shards may fail under load", server, morePrepared);
        }
        if (!"scram-sha-256".equals(settings.get("password_encryption"))) {
            LOG.warn("{}: set password_encryption to scram-sha-256; a role with an MD5 password cannot log in", server);
        }
        if (!"logical".equals(settings.get("wal_level"))) {
            LOG.warn("{}: set wal_level to logical and restart it before you reshard", server);
        }
        if ("0".equals(settings.get("max_replication_slots"))) {
            LOG.warn("{}: set max_replication_slots to 10 and restart it before you reshard or switch over", server);
        }
    }

    /** Lets a router start with servers that are down, unless all of the authoritative shard's are. */
    static void checkAll(ShardLinks links, Topology topology, EventLoopGroup loops) {
        Map<ShardLinks.Link, CompletableFuture<Void>> attempts = new LinkedHashMap<>();
        links.servers()
                .forEach((link, server) -> attempts.put(link, server.sidecar().ready()));
        List<Server> up = new ArrayList<>();
        List<PostgresException> down = new ArrayList<>();
        List<PostgresException> authoritative = new ArrayList<>();
        links.servers().forEach((link, server) -> {
            try {
                Futures.await(requireNonNull(attempts.get(link)));
                PostgresConfig postgres = link.config().postgres();
                if (postgres != null) {
                    checkSettings(
                            link.shard().name(),
                            server.sidecar(),
                            postgres,
                            topology.shards().size() > 1,
                            loops);
                }
                up.add(server);
            } catch (PostgresException failure) {
                if (!Failures.isUnavailable(failure.diagnostic())) {
                    throw failure;
                }
                down.add(failure);
                if (link.shard().equals(topology.authoritativeShard())) {
                    authoritative.add(failure);
                }
            }
        });
        ShardDirectory directory = links.directory();
        if (authoritative.size()
                == directory.shard(topology.authoritativeShard()).views().size()) {
            throw authoritative.getFirst();
        }
        down.forEach(failure -> LOG.warn("starting without a server: {}", failure.getMessage()));
        for (int round = 0;
                round < FIRST_PROBES && up.stream().anyMatch(server -> server.currentState() == null);
                round++) {
            directory.probe();
        }
        admit(directory, topology);
        for (Shard shard : directory.shards()) {
            if (shard.views().size() > 1 && shard.isServing() && !shard.isSynchronous()) {
                LOG.warn(
                        "{}: set synchronous_standby_names, or after a failover the shard waits until an operator accepts the loss of commits",
                        shard.id());
            }
        }
    }

    /**
     * Throws if the primary of one of the topology's shards is refused. A promotion that an operator has yet to accept
     * is an outage of one shard, and stops no start. That is only logged, as are the refusals of replicas and spares.
     */
    private static void admit(ShardDirectory directory, Topology topology) {
        Map<Server, CompletableFuture<Void>> checks = new LinkedHashMap<>();
        for (Shard shard : directory.shards()) {
            shard.views().stream()
                    .map(ServerView::server)
                    .filter(server -> server.currentState() != null && !shard.admits(server))
                    // A check that has begun before the first probes had their answers may have lacked a primary.
                    .forEach(server ->
                            checks.put(server, shard.check(server).exceptionallyCompose(early -> shard.check(server))));
        }
        checks.values().forEach(check -> check.exceptionally(failure -> null).join());
        for (ShardId name : topology.shards()) {
            Server primary = directory.shard(name).primary();
            Diagnostic refusal = primary == null ? null : primary.refusal();
            if (refusal != null && !PromotionCheck.isItsRefusal(refusal)) {
                throw refusal.toException();
            }
        }
    }
}

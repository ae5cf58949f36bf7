package dev.neki.server.cluster;

import dev.neki.server.config.JsonFile;
import dev.neki.server.config.ServerConfig;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.ShardId;
import dev.neki.topology.store.Etcd;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a cluster keeps in etcd besides its topology. A registration has no lease: routers ask each server themselves
 * whether it is up, so neither an outage of etcd nor that of a server makes them forget the server.
 */
final class EtcdRegistry implements Lineages {
    private static final Logger LOG = LoggerFactory.getLogger(EtcdRegistry.class);
    private static final int VERSION = 1;
    private static final int LINEAGE_VERSION = 2;
    private static final String SERVERS = "servers/";
    private static final String LINEAGES = "lineages/";

    private final Etcd etcd;
    private final Map<ShardId, Lineage> stored = new ConcurrentHashMap<>();
    private final Map<ShardId, Lineage> unstored = new ConcurrentHashMap<>();
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    /** A server of a shard, as its sidecar has described it. */
    record Registration(int version, String shard, ServerConfig server) {
        Registration {
            JsonFile.requireVersion(version, VERSION);
            JsonFile.require(shard, "shard");
            JsonFile.require(server, "server");
            JsonFile.require(server.sidecar(), "server.sidecar");
        }
    }

    private record StoredLineage(int version, Lineage lineage) {
        StoredLineage {
            JsonFile.requireVersionUpTo(version, LINEAGE_VERSION);
            JsonFile.require(lineage, "lineage");
        }
    }

    EtcdRegistry(Etcd etcd) {
        this.etcd = etcd;
        exchangeLineages();
        etcd.listen(this::exchangeLineages);
    }

    /** Registers a server as soon as etcd answers, and again whenever etcd has lost it. */
    static void register(Etcd etcd, String shard, ServerConfig server) {
        String key = keyOf(shard, server);
        String value = JsonFile.format(new Registration(VERSION, shard, server));
        AtomicBoolean registered = new AtomicBoolean();
        Runnable register = () -> {
            if (!registered.get()) {
                etcd.update(key, old -> value.equals(old) ? null : value);
                registered.set(true);
            } else if (!etcd.values().containsKey(key)) {
                etcd.update(key, old -> old == null ? value : null);
            }
        };
        if (etcd.isReachable()) {
            register.run();
        }
        etcd.listen(register);
    }

    /** Removes a registration, and tells whether it was there. */
    static boolean deregister(Etcd etcd, String shard, ServerConfig server) {
        return etcd.delete(keyOf(shard, server));
    }

    List<Registration> registrations() {
        return List.copyOf(read(SERVERS, Registration.class).values());
    }

    @Override
    public @Nullable Lineage of(ShardId shard) {
        return unstored.getOrDefault(shard, stored.get(shard));
    }

    @Override
    public void record(ShardId shard, Lineage lineage) {
        unstored.put(shard, lineage);
        etcd.refresh();
    }

    private void exchangeLineages() {
        Map<String, StoredLineage> present = read(LINEAGES, StoredLineage.class);
        present.forEach((shard, value) -> stored.put(new ShardId(shard), value.lineage()));
        stored.keySet().removeIf(shard -> !present.containsKey(shard.name()));
        unstored.forEach((shard, lineage) -> {
            String key = LINEAGES + shard.name();
            etcd.update(
                    key,
                    old -> lineage.supersedes(
                                    old == null
                                            ? null
                                            : JsonFile.parse(key, old, StoredLineage.class)
                                                    .lineage())
                            ? JsonFile.format(new StoredLineage(LINEAGE_VERSION, lineage))
                            : null);
            stored.merge(shard, lineage, (kept, own) -> own.supersedes(kept) ? own : kept);
            unstored.remove(shard, lineage);
        });
    }

    private <T> Map<String, T> read(String prefix, Class<T> type) {
        Map<String, T> found = new TreeMap<>();
        etcd.values().forEach((key, value) -> {
            try {
                if (key.startsWith(prefix)) {
                    found.put(key.substring(prefix.length()), JsonFile.parse(key, value, type));
                    reported.remove(key);
                }
            } catch (StartupException invalid) {
                if (reported.add(key)) {
                    LOG.warn("ignoring a key of etcd: {}", invalid.getMessage());
                }
            }
        });
        return found;
    }

    private static String keyOf(String shard, ServerConfig server) {
        return SERVERS + shard + "/" + server.label();
    }
}

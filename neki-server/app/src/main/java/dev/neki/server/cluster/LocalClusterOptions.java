package dev.neki.server.cluster;

import dev.neki.server.embedded.StartupException;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How to start a local cluster. What is null comes from the directory, or has its default in a new one.
 *
 * @param port the router's; 0 picks a free one
 * @param replicas how many each shard has
 * @param postgresBin where other programs than the bundled Postgres are
 * @param poolSize how many connections each shard lends to clients
 * @param disposable turns fsync off, and keeps the router and sidecars in this process whatever the transport
 */
public record LocalClusterOptions(
        Path directory,
        int port,
        @Nullable Integer shards,
        @Nullable Integer replicas,
        @Nullable Topology topology,
        Transport transport,
        @Nullable Path postgresBin,
        @Nullable Integer poolSize,
        Map<String, String> shardSettings,
        @Nullable String password,
        boolean disposable) {
    /** Each shard is a Postgres server, and one machine holds only so many. */
    public static final int MAX_SHARDS = 64;

    public static final int MAX_REPLICAS = 8;

    /** How the router reaches the sidecars. */
    public enum Transport {
        LOCAL,
        TCP,
        GRPC
    }

    public LocalClusterOptions {
        if (port < 0 || port > Character.MAX_VALUE) {
            throw new StartupException("the port must be from 0 to 65535, not " + port);
        }
        Integer count = topology == null || shards != null
                ? shards
                : Integer.valueOf(topology.shards().size());
        if (count != null && (count < 1 || count > MAX_SHARDS)) {
            throw new StartupException("the number of shards must be from 1 to " + MAX_SHARDS + ", not " + count);
        }
        if (replicas != null && (replicas < 0 || replicas > MAX_REPLICAS)) {
            throw new StartupException(
                    "the number of replicas must be from 0 to " + MAX_REPLICAS + ", not " + replicas);
        }
        if (poolSize != null && poolSize < 1) {
            throw new StartupException("the pool size must be at least 1, not " + poolSize);
        }
        if (topology != null) {
            checkShards(topology.shards(), Objects.requireNonNull(count));
        }
        if (password != null && (password.isEmpty() || password.chars().anyMatch(Character::isISOControl))) {
            throw new StartupException("NEKI_PASSWORD must not be empty or hold control characters");
        }
    }

    /** Describes a cluster on a free port whose data need not survive a crash of the machine. */
    public static LocalClusterOptions disposable(
            Path directory, Topology topology, Transport transport, @Nullable String password) {
        return new LocalClusterOptions(
                directory, 0, null, null, topology, transport, null, null, Map.of(), password, true);
    }

    /** Changes how many connections each shard lends to clients. */
    public LocalClusterOptions withPoolSize(int size) {
        return with(shards, replicas, postgresBin, size, shardSettings);
    }

    /** Runs the shards with the programs of an installed Postgres. */
    public LocalClusterOptions withPostgresBin(Path programs) {
        return with(shards, replicas, programs, poolSize, shardSettings);
    }

    /** Changes the server parameters that every shard starts with. */
    public LocalClusterOptions withShardSettings(Map<String, String> settings) {
        return with(shards, replicas, postgresBin, poolSize, settings);
    }

    /** Changes the number of shards. Those that the topology does not name are spares. */
    public LocalClusterOptions withShards(int count) {
        return with(count, replicas, postgresBin, poolSize, shardSettings);
    }

    /** Changes how many replicas each shard has. */
    public LocalClusterOptions withReplicas(int count) {
        return with(shards, count, postgresBin, poolSize, shardSettings);
    }

    private LocalClusterOptions with(
            @Nullable Integer shardCount,
            @Nullable Integer replicaCount,
            @Nullable Path programs,
            @Nullable Integer pool,
            Map<String, String> settings) {
        return new LocalClusterOptions(
                directory,
                port,
                shardCount,
                replicaCount,
                topology,
                transport,
                programs,
                pool,
                settings,
                password,
                disposable);
    }

    private static void checkShards(List<ShardId> named, int count) {
        if (count < named.size()) {
            throw new StartupException("the topology names " + named.size() + " shards, but --shards is " + count);
        }
        for (ShardId shard : named) {
            if (!Manifest.shardIds(count).contains(shard)) {
                throw new StartupException("the topology names the shard \"" + shard + "\", but a local cluster of "
                        + count + " has shard1 to shard" + count);
            }
        }
    }

    @Override
    public String toString() {
        return "a cluster in " + directory;
    }
}

package dev.neki.server.coordinator.connection;

import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Finds the sidecar of each shard's current primary, and takes leases from several in a deadlock-free order. */
public final class Sidecars {
    private final ShardDirectory directory;

    public Sidecars(ShardDirectory directory) {
        this.directory = directory;
    }

    public ShardDirectory directory() {
        return directory;
    }

    /** Returns the shards, sorted. Spares are among them. */
    public List<ShardId> shards() {
        return directory.names();
    }

    public Sidecar of(ShardId shard) {
        return directory.shard(shard).sidecar();
    }

    /** Takes a lease from each shard in shard order, and blocks for them. If one is denied, none is held. */
    public Leases lease(Collection<ShardId> wanted, Function<Sidecar, CompletableFuture<Lease>> take) {
        Leases held = new Leases(new LinkedHashMap<>());
        try {
            new TreeSet<>(wanted).forEach(shard -> held.byShard().put(shard, Futures.await(take.apply(of(shard)))));
            return held;
        } catch (RuntimeException denied) {
            held.startRelease();
            throw denied;
        }
    }

    /**
     * Makes each request that is at its check of the epoch read the epoch again. So for a caller who blocks those reads, {@link
     * #runningSql} afterwards has all requests that can still run in the old epoch.
     */
    public void repeatEpochChecks(Collection<ShardId> shards, String database) {
        lease(shards, sidecar -> sidecar.announceEpochChange(database)).release();
    }

    /** Returns what sessions are running in one database of a shard, by process id. */
    public Map<Integer, Sidecar.RunningSql> runningSql(ShardId shard, String database) {
        return Futures.await(of(shard).backends()).stream()
                .filter(backend -> backend.owner() > 0
                        && backend.database().equals(database)
                        && !backend.running().equals(Sidecar.RunningSql.NONE))
                .collect(Collectors.toMap(Sidecar.Backend::pid, Sidecar.Backend::running));
    }

    /** Leases on several shards, which end together. */
    public record Leases(Map<ShardId, Lease> byShard) {
        /** Gives them back, and tells whether all were held without a break. */
        public boolean release() {
            return startRelease().stream().allMatch(CompletableFuture::join);
        }

        /** Gives them back, and does not wait. */
        public List<CompletableFuture<Boolean>> startRelease() {
            return byShard.values().stream().map(Lease::release).toList();
        }
    }
}

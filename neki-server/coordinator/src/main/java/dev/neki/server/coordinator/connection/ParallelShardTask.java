package dev.neki.server.coordinator.connection;

import dev.neki.pgwire.PostgresException;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does a repeated job on all shards at once, so that one that is down or hangs does not hold up the rest. */
public final class ParallelShardTask {
    private static final Logger LOG = LoggerFactory.getLogger(ParallelShardTask.class);
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private final String job;
    private final Set<ShardId> busy = ConcurrentHashMap.newKeySet();

    public ParallelShardTask(String job) {
        this.job = job;
    }

    /** Returns what the shards have found in time. One that is still at its last round sits this one out. */
    public <T> List<T> gather(Collection<ShardId> shards, Function<ShardId, List<T>> work) {
        List<CompletableFuture<List<T>>> running = shards.stream()
                .filter(busy::add)
                .map(shard -> CompletableFuture.supplyAsync(() -> run(shard, work), Thread::startVirtualThread)
                        .completeOnTimeout(List.of(), PATIENCE.toNanos(), TimeUnit.NANOSECONDS))
                .toList();
        return running.stream().flatMap(found -> found.join().stream()).toList();
    }

    private <T> List<T> run(ShardId shard, Function<ShardId, List<T>> work) {
        try {
            return work.apply(shard);
        } catch (PostgresException unreachable) {
            LOG.debug("cannot {} on {}: {}", job, shard, unreachable.getMessage());
            return List.of();
        } finally {
            busy.remove(shard);
        }
    }
}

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

/** Runs a periodic task on all shards in parallel, so that a shard that is down or hangs does not delay the others. */
public final class ParallelShardTask {
    private static final Logger LOG = LoggerFactory.getLogger(ParallelShardTask.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    private final String job;
    private final Set<ShardId> running = ConcurrentHashMap.newKeySet();

    public ParallelShardTask(String job) {
        this.job = job;
    }

    /** Returns the results that arrive before the timeout. A shard whose previous run has not ended is skipped. */
    public <T> List<T> gather(Collection<ShardId> shards, Function<ShardId, List<T>> work) {
        List<CompletableFuture<List<T>>> results = shards.stream()
                .filter(running::add)
                .map(shard -> CompletableFuture.supplyAsync(() -> run(shard, work), Thread::startVirtualThread)
                        .completeOnTimeout(List.of(), TIMEOUT.toNanos(), TimeUnit.NANOSECONDS))
                .toList();
        return results.stream().flatMap(found -> found.join().stream()).toList();
    }

    private <T> List<T> run(ShardId shard, Function<ShardId, List<T>> work) {
        try {
            return work.apply(shard);
        } catch (PostgresException unreachable) {
            LOG.debug("cannot {} on {}: {}", job, shard, unreachable.getMessage());
            return List.of();
        } finally {
            running.remove(shard);
        }
    }
}

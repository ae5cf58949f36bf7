package dev.neki.server.cluster;

import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the replicas of a local cluster running and following their shard's primary, whose commits wait for them. */
final class ReplicaSupervisor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaSupervisor.class);
    private static final Duration POLL = Duration.ofMillis(250);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(10);

    private final ScheduledThreadPoolExecutor timer;

    ReplicaSupervisor(Map<ShardId, LocalShard> shards) {
        timer = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().daemon().factory(), new ThreadPoolExecutor.DiscardPolicy());
        timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        shards.forEach((name, shard) -> timer.execute(() -> check(name, shard)));
    }

    private void check(ShardId name, LocalShard shard) {
        Duration pause = POLL;
        try {
            shard.followPromotion();
            shard.restartReplicas();
        } catch (RuntimeException failure) {
            LOG.error("{} lacks a replica, for which its commits wait: {}", name, failure.getMessage());
            pause = AFTER_FAILURE;
        }
        var unused = timer.schedule(() -> check(name, shard), pause.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        timer.close();
    }
}

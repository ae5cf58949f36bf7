package dev.neki.server.coordinator.deadlock;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.server.coordinator.connection.StatementMonitor;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/**
 * Runs multi-shard writes to a table one at a time, once they have deadlocked there and for as long as they keep
 * coming.
 *
 * <p>On one Postgres, two such writes meet the rows in the same order. On shards, each write may be first on a
 * different shard, which is a deadlock. The queue only makes that rare and is not needed for correctness, so a write
 * that has waited for a short while goes ahead anyway.
 */
public final class WriteContentionQueue {
    private static final Duration CONTENTION_EXPIRY = Duration.ofSeconds(30);
    private static final Duration MAX_WAIT = Duration.ofSeconds(2);

    private final Cache<Table, Queue<StatementMonitor>> contended =
            Caffeine.newBuilder().expireAfterAccess(CONTENTION_EXPIRY).build();

    /** A table that is written, by the last part of its name. */
    public record Table(String database, String name) {}

    public void deadlockedAt(Table table) {
        contended.asMap().putIfAbsent(table, new ConcurrentLinkedQueue<>());
    }

    /** Runs work that takes row locks, for a transaction that holds none yet. A cancel or lock_timeout ends the wait. */
    public <T> T runInOrder(Table table, StatementMonitor own, Duration timeout, Supplier<T> work) {
        Queue<StatementMonitor> waiting = contended.getIfPresent(table);
        if (waiting == null) {
            return work.get();
        }

        Duration wait = timeout.isPositive() && timeout.compareTo(MAX_WAIT) < 0 ? timeout : MAX_WAIT;
        waiting.add(own);
        try {
            own.await(() -> own.equals(waiting.peek()), wait.toNanos());
            return work.get();
        } finally {
            waiting.remove(own);
            StatementMonitor next = waiting.peek();
            if (next != null) {
                next.wake();
            }
        }
    }
}

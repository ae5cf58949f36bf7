package dev.neki.server.coordinator.deadlock;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.server.coordinator.connection.StatementMonitor;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/**
 * Lets writes that span shards take turns at a table, for as long as they keep meeting there.
 *
 * <p>One Postgres gives two such writes their rows in one order. Shards may each favour another, which is a deadlock.
 * Turns only make that rare, so nobody waits long for one.
 */
public final class WriteContentionQueue {
    private static final Duration MEMORY = Duration.ofSeconds(30);
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Cache<Table, Queue<StatementMonitor>> contended =
            Caffeine.newBuilder().expireAfterAccess(MEMORY).build();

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

        Duration patience = timeout.isPositive() && timeout.compareTo(PATIENCE) < 0 ? timeout : PATIENCE;
        waiting.add(own);
        try {
            own.await(() -> own.equals(waiting.peek()), patience.toNanos());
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

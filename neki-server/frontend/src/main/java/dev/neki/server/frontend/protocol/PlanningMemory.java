package dev.neki.server.frontend.protocol;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The part of the heap that the trees and plans of long statements share. Sessions queue for it in turn, so that many such
 * statements at once are slower, and do not exhaust the heap.
 *
 * <p>Whoever has a share may be waiting for a lock of somebody in the queue, or for its own client. So if the queue has not
 * moved for a while, its first goes ahead all the same.
 */
final class PlanningMemory {
    /** All routers in a JVM share its heap. */
    static final PlanningMemory OF_HEAP =
            new PlanningMemory(Runtime.getRuntime().maxMemory() / 3, Duration.ofSeconds(10));

    /** Shorter statements do not count. */
    private static final int LONG_TEXT = 32 * 1024;

    /** A list of short values takes about this much at its peak, and other SQL less. */
    private static final long BYTES_PER_CHARACTER = 100;

    /** The text, its arrays, and their copies in a request. */
    private static final long BYTES_PER_CHARACTER_OF_ARRAYS = 10;

    private static final long CANCEL_CHECK_MILLIS = 50;

    private final long capacity;
    private final Duration patience;
    private final Deque<Thread> queue = new ArrayDeque<>();
    private long used;
    private long movedAt;

    PlanningMemory(long capacity, Duration patience) {
        this.capacity = capacity;
        this.patience = patience;
    }

    /** Returns the share that a statement needs, which for nearly all is 0. */
    long shareOf(String sql) {
        return sql.length() < LONG_TEXT ? 0 : Math.min(capacity, sql.length() * BYTES_PER_CHARACTER);
    }

    /** Returns the share that a statement still needs once its constants are in arrays. */
    static long shareOfArrays(String sql) {
        return sql.length() * BYTES_PER_CHARACTER_OF_ARRAYS;
    }

    /** Blocks until it has a share, or the check throws. */
    void take(long share, Runnable checkCanceled) {
        join();
        try {
            while (!tryTake(share)) {
                checkCanceled.run();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(CANCEL_CHECK_MILLIS));
            }
        } finally {
            leave();
        }
    }

    synchronized void giveBack(long share) {
        used -= share;
        LockSupport.unpark(queue.peekFirst());
    }

    private synchronized void join() {
        if (queue.isEmpty()) {
            movedAt = System.nanoTime();
        }
        queue.addLast(Thread.currentThread());
    }

    private synchronized boolean tryTake(long share) {
        boolean fits = used + share <= capacity || System.nanoTime() - movedAt > patience.toNanos();
        if (!fits || !Thread.currentThread().equals(queue.peekFirst())) {
            return false;
        }
        used += share;
        movedAt = System.nanoTime();
        return true;
    }

    private synchronized void leave() {
        queue.remove(Thread.currentThread());
        LockSupport.unpark(queue.peekFirst());
    }
}

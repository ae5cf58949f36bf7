package dev.neki.server.coordinator.connection;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.StaleSchemaException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets the thread that runs a session's statement wait for the event loop. It also holds the statement's first failure
 * on any shard, which ends the waits.
 */
public final class StatementMonitor {
    private final AtomicReference<@Nullable PostgresException> failure = new AtomicReference<>();
    private volatile @Nullable Thread waiter;

    public void wake() {
        LockSupport.unpark(waiter);
    }

    /**
     * Records the first failure. Only a {@link StaleSchemaException} is replaced, since a retry must not hide a real
     * error.
     */
    public void fail(PostgresException cause) {
        failure.updateAndGet(first -> first == null || first instanceof StaleSchemaException ? cause : first);
        wake();
    }

    public @Nullable PostgresException failure() {
        return failure.get();
    }

    public void throwIfFailed() {
        PostgresException cause = failure.get();
        if (cause != null) {
            throw cause;
        }
    }

    public void clear() {
        failure.set(null);
    }

    /** Blocks for the condition, and throws as soon as anything fails. */
    public void await(BooleanSupplier condition) {
        await(condition, Long.MAX_VALUE);
    }

    /** Does the same with a timeout, and tells whether the condition came true. */
    public boolean await(BooleanSupplier condition, long nanos) {
        boolean met = park(() -> failure.get() != null || condition.getAsBoolean(), nanos);
        throwIfFailed();
        return met;
    }

    /** Runs blocking work on another thread, and leaves it to finish alone if the statement fails meanwhile. */
    public <T> T awaitDetached(Supplier<T> work) {
        CompletableFuture<T> result = CompletableFuture.supplyAsync(work, Thread::startVirtualThread);
        Futures.detach(result.whenComplete((value, thrown) -> wake()));
        awaitRegardless(() -> result.isDone() || hasFailedForGood());
        if (!result.isDone()) {
            throwIfFailed();
        }
        return Futures.await(result);
    }

    /** A statement that is only stale goes on, to read the new schema. */
    private boolean hasFailedForGood() {
        PostgresException cause = failure.get();
        return cause != null && !(cause instanceof StaleSchemaException);
    }

    /** Blocks for the condition, whatever fails meanwhile. */
    public void awaitRegardless(BooleanSupplier condition) {
        park(condition, Long.MAX_VALUE);
    }

    private boolean park(BooleanSupplier condition, long nanos) {
        if (condition.getAsBoolean()) {
            return true;
        }
        long start = System.nanoTime();
        waiter = Thread.currentThread();
        try {
            while (!condition.getAsBoolean()) {
                if (nanos == Long.MAX_VALUE) {
                    LockSupport.park(this);
                } else {
                    long left = nanos - (System.nanoTime() - start);
                    if (left <= 0) {
                        return false;
                    }
                    LockSupport.parkNanos(this, left);
                }
            }
            return true;
        } finally {
            waiter = null;
        }
    }
}

package dev.neki.sidecar.gate;

import dev.neki.sidecar.Lease;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A sidecar's cache of one database's epoch. A value is trusted only if no schema change can have committed since the
 * read began. Any thread may call it.
 */
public final class Epoch {
    /** What {@link #trusted} gives when the epoch must be read. */
    public static final long UNKNOWN = -1;

    private final Supplier<CompletableFuture<Long>> source;
    private final BooleanSupplier inDoubt;
    private final Duration grace;
    private volatile long trusted = UNKNOWN;
    private volatile long announcements;
    private int announced;
    private long doubts;
    private long quietFrom = System.nanoTime();
    private boolean reading;
    private @Nullable CompletableFuture<Long> nextRead;

    /**
     * Starts without a trusted value.
     *
     * @param source reads the latest committed epoch
     * @param inDoubt whether some abandoned commit may yet change it
     * @param grace how long the last request of a router that has died may still take effect
     */
    public Epoch(Supplier<CompletableFuture<Long>> source, BooleanSupplier inDoubt, Duration grace) {
        this.source = source;
        this.inDoubt = inDoubt;
        this.grace = grace;
    }

    /** Returns the epoch if it is certain, or else {@link #UNKNOWN}. It takes no lock. */
    public long trusted() {
        return trusted;
    }

    /** Returns how many changes have ever been announced. It takes no lock. */
    public long announcements() {
        return announcements;
    }

    /** Gives a value that was read after this call. Callers share reads. */
    public CompletableFuture<Long> read() {
        CompletableFuture<Long> result;
        synchronized (this) {
            if (nextRead == null) {
                nextRead = new CompletableFuture<>();
            }
            result = nextRead;
        }
        startRead();
        return result;
    }

    /** Invalidates the cached value, and the result of any read that has already begun. */
    public synchronized void doubt() {
        trusted = UNKNOWN;
        doubts++;
    }

    /** Announces a schema change. No value is cached until the lease has ended. */
    public synchronized Lease announce() {
        announced++;
        announcements++;
        doubt();
        AtomicBoolean held = new AtomicBoolean(true);
        return new Lease() {
            @Override
            public CompletableFuture<Boolean> release() {
                return CompletableFuture.completedFuture(end(held, Duration.ZERO));
            }

            @Override
            public void abandon() {
                end(held, grace);
            }
        };
    }

    private synchronized boolean end(AtomicBoolean held, Duration delay) {
        if (!held.getAndSet(false)) {
            return false;
        }
        announced--;
        doubt();
        long quiet = System.nanoTime() + delay.toNanos();
        quietFrom = quiet - quietFrom > 0 ? quiet : quietFrom;
        return true;
    }

    private void startRead() {
        CompletableFuture<Long> result;
        long doubtsBefore;
        boolean quiet;
        synchronized (this) {
            if (reading || nextRead == null) {
                return;
            }
            reading = true;
            result = nextRead;
            nextRead = null;
            doubtsBefore = doubts;
            quiet = announced == 0 && System.nanoTime() - quietFrom >= 0 && !inDoubt.getAsBoolean();
        }
        var unused = source.get().whenComplete((value, failure) -> {
            synchronized (this) {
                reading = false;
                if (failure == null && quiet && doubts == doubtsBefore) {
                    trusted = value;
                }
            }
            if (failure == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(failure);
            }
            startRead();
        });
    }
}

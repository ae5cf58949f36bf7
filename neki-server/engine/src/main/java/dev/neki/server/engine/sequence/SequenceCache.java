package dev.neki.server.engine.sequence;

import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A router's cached values of one sequence, shared by all its sessions. The first fetches take only what is needed, so
 * a sequence that is seldom used loses no values when the router stops. After those, each block is twice as large as
 * the last.
 */
final class SequenceCache {
    private static final int EXACT_FETCHES = 16;
    private static final int MAX_BLOCK = 4096;

    /**
     * A block, the sequence's increment when it was fetched, and the schema version for which it has been validated.
     */
    private record Held(ValueBlock block, long increment, long schema) {
        static final Held NONE = new Held(ValueBlock.EMPTY, 0, -1);
    }

    private final ReentrantLock refill = new ReentrantLock();
    private final AtomicReference<Held> held = new AtomicReference<>(Held.NONE);
    private long fetches;
    private volatile Use use = new Use(-1, false);

    private record Use(long schema, boolean calledOnShard) {}

    /** Whether a shard also calls the sequence itself. The answer is cached until the schema changes. */
    boolean isCalledOnShard(long schema, Supplier<Boolean> test) {
        Use known = use;
        if (known.schema() != schema) {
            known = new Use(schema, test.get());
            use = known;
        }
        return known.calledOnShard();
    }

    /** Takes a value. If the block is used up, it fetches one of at least {@code expected} values. */
    long next(StoredSequence sequence, long schema, int expected) {
        while (true) {
            Held seen = current();
            OptionalLong value = seen.schema() == schema ? seen.block().take() : OptionalLong.empty();
            if (value.isPresent()) {
                return value.getAsLong();
            }
            refill.lock();
            try {
                if (current().equals(seen)) {
                    ValueBlock block = validated(seen, sequence);
                    if (block.isExhausted()) {
                        fetches = seen.block().isExhausted() ? fetches + 1 : 0;
                        int grown = fetches > EXACT_FETCHES ? 2 * seen.block().size() : 1;
                        block = sequence.fetch(Math.clamp(Math.max(grown, expected), 1, MAX_BLOCK));
                    }
                    held.compareAndSet(
                            seen, new Held(block, sequence.parameters().increment(), schema));
                }
            } finally {
                refill.unlock();
            }
        }
    }

    /** Returns the block if it has been validated for this schema version, and otherwise an empty one. */
    ValueBlock blockFor(long schema) {
        Held seen = current();
        return seen.schema() == schema ? seen.block() : ValueBlock.EMPTY;
    }

    /** Returns the rest of the block if it is valid for the sequence as this connection sees it. It takes no lock. */
    ValueBlock remainder(StoredSequence sequence) {
        return validated(current(), sequence);
    }

    /** Discards the block. A fetch that is in progress may predate the reason, so its result is discarded too. */
    void invalidate() {
        held.set(new Held(new ValueBlock(new long[0]), 0, -1));
    }

    private Held current() {
        return Objects.requireNonNull(held.get());
    }

    private static ValueBlock validated(Held old, StoredSequence sequence) {
        boolean valid = !old.block().isExhausted()
                && sequence.parameters().increment() == old.increment()
                && sequence.endsWith(old.block());
        return valid ? old.block() : ValueBlock.EMPTY;
    }
}

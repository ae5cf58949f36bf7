package dev.neki.server.engine.sequence;

import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A router's block of one sequence, which all its sessions share. The first draws take only what is needed, so a sequence
 * that is seldom used never has values to lose. After those, each block is twice the last.
 */
final class Reserve {
    private static final int EXACT_DRAWS = 16;
    private static final int MAX_BLOCK = 4096;

    /** A block, the sequence's increment when it was drawn, and the schema under which it is known to be good. */
    private record Held(Block block, long increment, long schema) {
        static final Held NONE = new Held(Block.EMPTY, 0, -1);
    }

    private final ReentrantLock refill = new ReentrantLock();
    private final AtomicReference<Held> held = new AtomicReference<>(Held.NONE);
    private long draws;
    private volatile Use use = new Use(-1, false);

    private record Use(long schema, boolean calledOnShard) {}

    /** Remembers, for as long as the schema lasts, whether a shard also calls the sequence itself. */
    boolean isCalledOnShard(long schema, Supplier<Boolean> test) {
        Use known = use;
        if (known.schema() != schema) {
            known = new Use(schema, test.get());
            use = known;
        }
        return known.calledOnShard();
    }

    /** Takes a value, drawing a block of at least {@code expected} values if need be. */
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
                    Block block = stillGood(seen, sequence);
                    if (block.isSpent()) {
                        draws = seen.block().isSpent() ? draws + 1 : 0;
                        int grown = draws > EXACT_DRAWS ? 2 * seen.block().size() : 1;
                        block = sequence.draw(Math.clamp(Math.max(grown, expected), 1, MAX_BLOCK));
                    }
                    held.compareAndSet(
                            seen, new Held(block, sequence.parameters().increment(), schema));
                }
            } finally {
                refill.unlock();
            }
        }
    }

    /** Returns what is left of the block if it is good for the sequence as this connection sees it. It takes no lock. */
    Block remainder(StoredSequence sequence) {
        return stillGood(current(), sequence);
    }

    /** Gives up the block. A draw that is under way may be from before the cause, so it is given up as well. */
    void revoke() {
        held.set(new Held(new Block(new long[0]), 0, -1));
    }

    private Held current() {
        return Objects.requireNonNull(held.get());
    }

    private static Block stillGood(Held old, StoredSequence sequence) {
        boolean good = !old.block().isSpent()
                && sequence.parameters().increment() == old.increment()
                && sequence.endsWith(old.block());
        return good ? old.block() : Block.EMPTY;
    }
}

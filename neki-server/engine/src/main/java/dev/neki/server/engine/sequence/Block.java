package dev.neki.server.engine.sequence;

import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;

/** Values that have been drawn from a sequence and not yet given out. Any thread may take one. */
final class Block {
    static final Block EMPTY = new Block(new long[0]);

    private final long[] values;
    private final AtomicInteger taken = new AtomicInteger();

    Block(long[] values) {
        this.values = values;
    }

    OptionalLong take() {
        int position = taken.getAndUpdate(count -> Math.min(count + 1, values.length));
        return position < values.length ? OptionalLong.of(values[position]) : OptionalLong.empty();
    }

    boolean isSpent() {
        return taken.get() == values.length;
    }

    int size() {
        return values.length;
    }

    /** Returns the value that was drawn last. */
    long end() {
        return values[values.length - 1];
    }
}

package dev.neki.server.engine.sequence;

import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;

/** Values that {@code nextval} has returned on the shard and the router has not handed out yet. Thread-safe. */
final class ValueBlock {
    static final ValueBlock EMPTY = new ValueBlock(new long[0]);

    private final long[] values;
    private final AtomicInteger taken = new AtomicInteger();

    ValueBlock(long[] values) {
        this.values = values;
    }

    OptionalLong take() {
        int position = taken.getAndUpdate(count -> Math.min(count + 1, values.length));
        return position < values.length ? OptionalLong.of(values[position]) : OptionalLong.empty();
    }

    OptionalLong peek() {
        int position = taken.get();
        return position < values.length ? OptionalLong.of(values[position]) : OptionalLong.empty();
    }

    /** Takes this value if it is the next. */
    boolean take(long value) {
        int position = taken.get();
        return position < values.length && values[position] == value && taken.compareAndSet(position, position + 1);
    }

    boolean isExhausted() {
        return taken.get() == values.length;
    }

    int size() {
        return values.length;
    }

    /** Returns the block's last value, at which the sequence stood after the fetch. */
    long end() {
        return values[values.length - 1];
    }
}

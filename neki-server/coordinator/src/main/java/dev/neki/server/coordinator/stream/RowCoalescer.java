package dev.neki.server.coordinator.stream;

import dev.neki.eval.row.RowBatch;
import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;

/**
 * Merges a shard's rows into larger batches, on the event loop. Postgres sends 8 KB at a time, and waking the
 * statement's thread for each piece would cost more than the rest of the work. The first piece is passed on at once.
 */
final class RowCoalescer {
    private static final int BATCH_BYTES = 128 * 1024;
    private static final byte[] NONE = {};

    private final Consumer<RowBatch> reader;
    private byte[] held = NONE;
    private int length;
    private long passed;

    RowCoalescer(Consumer<RowBatch> reader) {
        this.reader = reader;
    }

    void add(ByteBuf rows, int offset, int size) {
        if (size > held.length - length) {
            flush();
            // Batches grow with the result, so that a small one allocates little.
            held = new byte[Math.max(size, Math.clamp(2 * passed, 0, BATCH_BYTES))];
        }
        rows.getBytes(offset, held, length, size);
        length += size;
        if (length == held.length) {
            flush();
        }
    }

    /** Passes on what it holds. */
    void flush() {
        if (length > 0) {
            RowBatch batch = new RowBatch(held, 0, length);
            passed += length;
            held = NONE;
            length = 0;
            reader.accept(batch);
        }
    }
}

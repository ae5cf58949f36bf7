package dev.neki.server.workflows.stream.merge;

import dev.neki.eval.ByteSink;
import dev.neki.eval.memory.SpillFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Holds one shard's changes between two cuts: in memory while they are few, and otherwise in a temporary file. */
final class Spool implements AutoCloseable {
    private static final int MEMORY_BYTES = 1 << 20;
    private static final int WINDOW_BYTES = 64 << 10;
    private static final int HEADER_BYTES = 1 + 2 * Integer.BYTES;

    private final Path directory;
    private final ByteSink tail = new ByteSink();
    private @Nullable SpillFile file;
    private long spilled;
    private byte[] window = new byte[0];
    private long windowStart;

    /**
     * One change, or one mark.
     *
     * @param table an index into the {@link ShardLog}'s tables, where the kind has one
     * @param next the offset of the entry that follows
     */
    record Entry(byte kind, int table, ByteBuffer body, long next) {}

    Spool(Path directory) {
        this.directory = directory;
    }

    /** Returns the offset of the next entry. */
    long size() {
        return spilled + tail.length();
    }

    /** Adds an entry, whose body is what a buffer has left. */
    void add(byte kind, int table, ByteBuffer body) {
        tail.putByte(kind);
        tail.putInt(table);
        tail.putInt(body.remaining());
        tail.put(body.array(), body.arrayOffset() + body.position(), body.remaining());
        if (tail.length() > MEMORY_BYTES) {
            if (file == null) {
                file = new SpillFile(directory);
            }
            file.append(tail.array(), tail.length());
            spilled += tail.length();
            tail.truncate(0);
        }
    }

    /** Returns the entry at an offset. */
    Entry read(long offset) {
        ByteBuffer header = bytes(offset, HEADER_BYTES);
        byte kind = header.get();
        int table = header.getInt();
        int length = header.getInt();
        return new Entry(kind, table, bytes(offset + HEADER_BYTES, length), offset + HEADER_BYTES + length);
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
    }

    private ByteBuffer bytes(long offset, int length) {
        if (file == null || offset >= spilled) {
            return ByteBuffer.wrap(tail.array(), (int) (offset - spilled), length);
        }
        if (offset < windowStart || offset + length > windowStart + window.length) {
            window = new byte[(int) Math.min(Math.max(length, WINDOW_BYTES), spilled - offset)];
            windowStart = offset;
            file.read(offset, window, window.length);
        }
        return ByteBuffer.wrap(window, (int) (offset - windowStart), length);
    }
}

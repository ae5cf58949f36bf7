package dev.neki.server.engine.copy;

import dev.neki.eval.ByteSink;
import java.nio.file.Path;

/**
 * Turns the line numbers of one shard's COPY into the client's. A shard may blame any row that it still buffers, so all
 * are kept, in about a byte each.
 *
 * <pre>
 * per row: varint (the client's lines since the last row) * 2 + (1 if the next follows) | varint the shard's extra lines
 * </pre>
 */
final class LineMap implements AutoCloseable {
    private static final int READ_BYTES = 4096;

    private final ByteSpool steps;
    private long lastAdded;

    // The reader, which goes on from the last lookup.
    private byte[] block = {};
    private int inBlock;
    private long position;
    private long shardLine;
    private long clientLine;

    LineMap(Path spillDirectory) {
        this.steps = new ByteSpool(spillDirectory);
    }

    boolean isEmpty() {
        return lastAdded == 0;
    }

    /** Adds a row, which the shard counts as one line and so many more. */
    void add(long line, int extraLines) {
        ByteSink out = steps.sink();
        put(out, 2 * (line - lastAdded) + (extraLines > 0 ? 1 : 0));
        if (extraLines > 0) {
            put(out, extraLines);
        }
        lastAdded = line;
    }

    /** Returns the client's number for a shard's line; past the last row, for that row. */
    long toClient(long line) {
        if (line < shardLine) {
            block = new byte[0];
            inBlock = 0;
            position = 0;
            shardLine = 0;
            clientLine = 0;
        }
        while (shardLine < line && clientLine < lastAdded) {
            long step = take();
            clientLine += step / 2;
            shardLine += 1 + (step % 2 == 1 ? take() : 0);
        }
        return clientLine;
    }

    private static void put(ByteSink out, long value) {
        long left = value;
        for (; left >= 0x80; left >>>= 7) {
            out.putByte((int) (left | 0x80));
        }
        out.putByte((int) left);
    }

    private long take() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            if (inBlock == block.length) {
                block = steps.read(position, READ_BYTES);
                position += block.length;
                inBlock = 0;
            }
            byte next = block[inBlock++];
            value |= (long) (next & 0x7F) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    @Override
    public void close() {
        steps.close();
    }
}

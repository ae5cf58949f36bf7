package dev.neki.server.engine.copy;

import dev.neki.eval.ByteSink;
import dev.neki.eval.memory.SpillFile;
import dev.neki.server.coordinator.call.ShardCopy;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that are written once and read back in order. Past a megabyte they go to a temporary file. COPY data is not in
 * the form of rows, so it cannot use the evaluator's row spool.
 */
final class ByteSpool implements AutoCloseable {
    private static final int MEMORY_BYTES = 1 << 20;
    private static final int SEND_BYTES = 64 * 1024;

    private final Path directory;
    private final ByteSink tail = new ByteSink();
    private @Nullable SpillFile file;
    private long spilled;

    ByteSpool(Path directory) {
        this.directory = directory;
    }

    /** Returns where to write next. */
    ByteSink sink() {
        if (tail.length() >= MEMORY_BYTES) {
            file = file == null ? new SpillFile(directory) : file;
            file.append(tail.array(), tail.length());
            spilled += tail.length();
            tail.truncate(0);
        }
        return tail;
    }

    /** Sends all of the bytes to a shard's COPY, unless that fails first. */
    void sendTo(ShardCopy copy) {
        for (long position = 0; copy.error() == null; ) {
            byte[] data = read(position, SEND_BYTES);
            if (data.length == 0) {
                return;
            }
            copy.write(data, data.length);
            position += data.length;
        }
    }

    /** Returns some of the bytes from a position on, and none at the end. */
    byte[] read(long position, int most) {
        if (file != null && position < spilled) {
            byte[] bytes = new byte[(int) Math.min(most, spilled - position)];
            file.read(position, bytes, bytes.length);
            return bytes;
        }
        int start = (int) (position - spilled);
        return Arrays.copyOfRange(tail.array(), start, Math.min(tail.length(), start + most));
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
    }
}

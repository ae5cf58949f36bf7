package dev.neki.eval.memory;

import dev.neki.eval.EvalException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.LongAdder;

/**
 * A temporary file that only its owner can read. On Unix it loses its name as soon as it is open, so the system takes
 * its space back however the query or the process ends.
 */
public final class SpillFile implements AutoCloseable {
    private static final LongAdder WRITTEN = new LongAdder();

    private final FileChannel channel;
    private long size;

    public SpillFile(Path directory) {
        try {
            channel = FileChannel.open(
                    Files.createTempFile(directory, "neki-", ".spill"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException failure) {
            throw failed("create", failure);
        }
    }

    /** Returns how many bytes this process has written to all such files. */
    public static long bytesWritten() {
        return WRITTEN.sum();
    }

    /** Returns the position at which the bytes were written. */
    public long append(byte[] bytes, int length) {
        return append(bytes, 0, length);
    }

    /** Appends a range of an array, and returns the position at which it was written. */
    public long append(byte[] bytes, int offset, int length) {
        long position = size;
        ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
        try {
            while (buffer.hasRemaining()) {
                size += channel.write(buffer, size);
            }
        } catch (IOException failure) {
            throw failed("write to", failure);
        }
        WRITTEN.add(length);
        return position;
    }

    public void read(long position, byte[] bytes, int length) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, length);
        try {
            while (buffer.hasRemaining()) {
                if (channel.read(buffer, position + buffer.position()) < 0) {
                    throw new IOException("the file ends early");
                }
            }
        } catch (IOException failure) {
            throw failed("read from", failure);
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException failure) {
            throw failed("close", failure);
        }
    }

    private static EvalException failed(String action, IOException cause) {
        EvalException error =
                new EvalException("58030", "could not " + action + " a temporary file of the router: " + cause);
        error.initCause(cause);
        return error;
    }
}

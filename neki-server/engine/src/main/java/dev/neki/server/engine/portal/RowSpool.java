package dev.neki.server.engine.portal;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.PostgresException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** Rows in a temporary file, read from any row on. The file has no name, so it cannot outlive the process. */
final class RowSpool {
    private final FileChannel file;
    private final NavigableMap<Long, Extent> byFirstRow = new TreeMap<>();
    private long rows;
    private long length;
    private long loadedOffset = -1;
    private RowBatch loaded = new RowBatch(new byte[0], 0, 0);

    private record Extent(long offset, int length) {}

    RowSpool() {
        try {
            file = FileChannel.open(
                    Files.createTempFile("neki-cursor", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException failure) {
            throw failed(failure);
        }
    }

    void append(RowBatch batch) {
        ByteBuffer bytes = ByteBuffer.wrap(batch.bytes(), batch.start(), batch.length());
        try {
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
        } catch (IOException failure) {
            throw failed(failure);
        }
        byFirstRow.put(rows, new Extent(length, batch.length()));
        rows += batch.count();
        length += batch.length();
    }

    /** Returns at least one row and at most so many, from a row that is there, counted from 0. */
    RowBatch read(long first, long most) {
        Map.Entry<Long, Extent> entry = Objects.requireNonNull(byFirstRow.floorEntry(first));
        Extent extent = entry.getValue();
        if (extent.offset() != loadedOffset) {
            ByteBuffer bytes = ByteBuffer.allocate(extent.length());
            try {
                while (bytes.hasRemaining()) {
                    if (file.read(bytes, extent.offset() + bytes.position()) < 0) {
                        throw new EOFException();
                    }
                }
            } catch (IOException failure) {
                throw failed(failure);
            }
            loaded = new RowBatch(bytes.array(), 0, extent.length());
            loadedOffset = extent.offset();
        }
        RowBatch rest = new RowBatch(loaded.bytes(), loaded.offsetAfter(first - entry.getKey()), loaded.end());
        return new RowBatch(rest.bytes(), rest.start(), rest.offsetAfter(most));
    }

    long bytes() {
        return length;
    }

    void close() {
        try {
            file.close();
        } catch (IOException failure) {
            throw failed(failure);
        }
    }

    private static PostgresException failed(IOException cause) {
        return new PostgresException("58030", "could not use a cursor's temporary file: " + cause.getMessage());
    }
}

package dev.neki.server.engine.portal;

import dev.neki.eval.EvalException;
import dev.neki.eval.memory.SpillFile;
import dev.neki.eval.row.RowBatch;
import dev.neki.server.engine.query.QueryRunner;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A cursor's rows in a temporary file, which can be read from any row on. Unlike a {@code RowStore}, it allows random
 * access, can grow while it is read, and outlives the statement and its memory account.
 */
final class RowSpool {
    private final SpillFile file;
    private final NavigableMap<Long, Extent> byFirstRow = new TreeMap<>();
    private long rows;
    private long length;
    private long loadedOffset = -1;
    private RowBatch loaded = new RowBatch(new byte[0], 0, 0);

    private record Extent(long offset, int length) {}

    RowSpool() {
        try {
            file = new SpillFile(Path.of(System.getProperty("java.io.tmpdir")));
        } catch (EvalException failure) {
            throw QueryRunner.toPostgres(failure);
        }
    }

    void append(RowBatch batch) {
        try {
            file.append(batch.bytes(), batch.start(), batch.length());
        } catch (EvalException failure) {
            throw QueryRunner.toPostgres(failure);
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
            byte[] bytes = new byte[extent.length()];
            try {
                file.read(extent.offset(), bytes, bytes.length);
            } catch (EvalException failure) {
                throw QueryRunner.toPostgres(failure);
            }
            loaded = new RowBatch(bytes, 0, extent.length());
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
        } catch (EvalException failure) {
            throw QueryRunner.toPostgres(failure);
        }
    }
}

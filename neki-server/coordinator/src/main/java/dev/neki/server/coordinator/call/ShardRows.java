package dev.neki.server.coordinator.call;

import dev.neki.eval.row.RowBatch;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of one call. The shard runs a bounded distance ahead of the reader. */
public interface ShardRows extends AutoCloseable {
    ShardId shard();

    /** Blocks until the shard has bound the statement, and so throws the errors that Postgres raises at Bind. */
    void awaitBound();

    /** Lets the shard start on the rows now, while the caller does something else. */
    void prefetch();

    /**
     * Says that the reader will probably stop after so many rows. If those are few, the fetches start small and triple, and none
     * is made ahead of the reader until they have their full size. It has no effect on a fetch that has been sent.
     */
    void expect(long rows);

    /** Whether {@link #next} would have to ask the shard for more rows. */
    boolean needsFetch();

    /**
     * Blocks for the next rows: DataRow messages, or CopyData for {@code COPY TO}. The batch is the caller's to keep.
     *
     * @return null at the end, and on every call after it
     */
    @Nullable
    RowBatch next();

    /** Returns the command tag, once {@link #next} has returned null. Only that of a drained call has a true count. */
    String tag();

    /** Gives up the rows that are left. It does not wait. */
    @Override
    void close();

    /** Reads all that is left into memory. */
    default ShardResult collect() {
        List<RowBatch> batches = new ArrayList<>();
        for (RowBatch batch = next(); batch != null; batch = next()) {
            batches.add(batch);
        }
        return new ShardResult(batches, tag());
    }
}

package dev.neki.server.engine.context;

import dev.neki.eval.row.RowBatch;
import org.jspecify.annotations.Nullable;

/**
 * A statement that has been started, as Bind starts one: a read has its snapshot, and a write has done nothing yet.
 *
 * <p>Other statements may run between two calls, when the client suspends a portal or reads from a cursor.
 */
public interface StatementRun extends AutoCloseable {
    /**
     * Blocks for the next rows, which have exactly the client's columns in the client's formats. A write does all of its
     * work in the first call. The bytes hold until the next call.
     *
     * @return null at the end, and on every call after it
     */
    @Nullable
    RowBatch next();

    /** Returns the command tag, once {@link #next} has returned null. A read puts the given count in it. */
    String tag(long rowsSent);

    /** Releases what it holds, whether or not the end was reached. It may be called again. */
    @Override
    void close();
}

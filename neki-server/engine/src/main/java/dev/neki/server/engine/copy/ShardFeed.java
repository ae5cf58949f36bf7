package dev.neki.server.engine.copy;

import dev.neki.eval.ByteSink;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCopy;
import dev.neki.server.coordinator.call.Shards;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Buffers and sends the rows of one shard's COPY. After {@link #recordResult}, further rows start another COPY. */
final class ShardFeed implements AutoCloseable {
    private static final int SEND_BYTES = 64 * 1024;
    private static final int SLACK_BYTES = 2 * 1024;

    private final Shards shards;
    private final ShardCall call;
    private final boolean binary;
    private final boolean csv;
    private final Path spillDirectory;
    private final @Nullable ByteSpool held;
    private ByteSink buffer = new ByteSink();
    private LineMap lines;
    private boolean begun;
    private @Nullable ShardCopy copy;
    private long stored;

    /** If {@code holds} is set, rows are spooled until the end, which leaves the shard's connection free until then. */
    ShardFeed(Shards shards, ShardCall call, CopyOptions options, boolean holds, Path spillDirectory) {
        this.shards = shards;
        this.call = call;
        this.binary = options.isBinary();
        this.csv = options.isCsv();
        this.spillDirectory = spillDirectory;
        this.held = holds ? new ByteSpool(spillDirectory) : null;
        this.lines = new LineMap(spillDirectory);
    }

    boolean holds() {
        return held != null;
    }

    /** Starts the COPY, and so has the shard check the statement. */
    ShardCopy start() {
        if (copy == null) {
            begin();
            copy = shards.copyIn(call);
        }
        return copy;
    }

    void add(InputRows rows, int row) {
        begin();
        buffer.put(rows.bytes(), rows.start(row), rows.end(row) - rows.start(row));
        if (!binary && !rows.has(row, InputRows.UNTERMINATED)) {
            buffer.putByte('\n');
        }
        lines.add(rows.line(row), csv && rows.has(row, InputRows.BROKEN) ? innerBreaks(rows, row) : 0);
        if (buffer.length() >= SEND_BYTES) {
            flush();
        }
    }

    /** Postgres counts carriage returns in quotes until its first line has ended in a newline. */
    private int innerBreaks(InputRows rows, int row) {
        int counted = lines.isEmpty() ? '\r' : '\n';
        int count = 0;
        for (int at = rows.start(row); at < rows.end(row); at++) {
            count += rows.bytes()[at] == counted ? 1 : 0;
        }
        return count;
    }

    private void begin() {
        if (!begun && binary) {
            BinaryFormat.putHeader(buffer);
        }
        begun = true;
    }

    void flush() {
        if (buffer.length() == 0) {
            return;
        }
        if (held != null && copy == null) {
            held.sink().put(buffer.array(), 0, buffer.length());
            buffer.truncate(0);
        } else {
            start().write(buffer.array(), buffer.length());
            buffer = new ByteSink(Math.min(SEND_BYTES, buffer.length()) + SLACK_BYTES);
        }
    }

    /** Sends the rows that were held, and then passes rows on as they come. */
    void sendHeld() {
        Objects.requireNonNull(held).sendTo(start());
    }

    /**
     * Ends the running COPY, if any. If the data is not {@code complete}, the shard parses what it has and then fails.
     */
    void end(boolean complete) {
        flush();
        if (copy != null) {
            copy.end(complete);
        }
    }

    boolean awaitEnd(Duration timeout) {
        return copy == null || copy.awaitEnd(timeout);
    }

    /** Adds the row count of a COPY that has succeeded, and prepares for the next. */
    void recordResult() {
        if (copy != null) {
            stored += CommandTags.count(copy.tag());
            copy = null;
            begun = false;
            lines.close();
            lines = new LineMap(spillDirectory);
        }
    }

    long stored() {
        return stored;
    }

    LineMap lines() {
        return lines;
    }

    @Nullable
    Diagnostic error() {
        return copy == null ? null : copy.error();
    }

    @Nullable
    Diagnostic nextNotice() {
        return copy == null ? null : copy.nextNotice();
    }

    @Override
    public void close() {
        if (copy != null) {
            copy.end(false);
        }
        lines.close();
        if (held != null) {
            held.close();
        }
    }
}

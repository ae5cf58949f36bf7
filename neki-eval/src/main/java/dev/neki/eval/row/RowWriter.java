package dev.neki.eval.row;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Types;
import org.jspecify.annotations.Nullable;

/** Builds batches of DataRow messages in one buffer that it reuses. */
public final class RowWriter {
    /** Large enough to spread the cost of a call or a write, and small enough to stay in the processor's cache. */
    private static final int BATCH_BYTES = 60 * 1024;

    private final ByteSink sink = new ByteSink(256);
    private int rowStart = -1;

    /** Starts a row. Write exactly so many fields, and then call {@link #endRow}. */
    public void beginRow(int width) {
        rowStart = sink.reserve(Row.HEADER);
        sink.array()[rowStart] = 'D';
        BigEndian.setShort(sink.array(), rowStart + 5, width);
    }

    /** Completes the row that was begun. */
    public void endRow() {
        BigEndian.setInt(sink.array(), rowStart + 1, sink.length() - rowStart - 1);
        rowStart = -1;
    }

    /** Takes back a row that was begun and not ended, if there is one. */
    public void dropOpenRow() {
        if (rowStart >= 0) {
            sink.truncate(rowStart);
            rowStart = -1;
        }
    }

    /** Copies the fields from {@code from} up to but not including {@code to}. */
    public void copyFields(Row row, int from, int to) {
        int start = row.position(from);
        int end = to == row.width() ? row.end() : row.position(to);
        sink.put(row.bytes(), start, end - start);
    }

    public void putNull() {
        sink.putInt(-1);
    }

    /** Writes a field that is already in its format; null is NULL. */
    public void putField(byte @Nullable [] field) {
        if (field == null) {
            putNull();
        } else {
            putField(field, 0, field.length);
        }
    }

    /** Writes a field that is already in its format. */
    public void putField(byte[] bytes, int offset, int length) {
        sink.putInt(length);
        sink.put(bytes, offset, length);
    }

    /** Writes a value, as the Java object of the column's type, in the column's format; null is NULL. */
    public void putValue(@Nullable Object value, Column column, Settings settings) {
        if (value == null) {
            putNull();
            return;
        }
        int mark = sink.beginLength();
        Types.get(column.type()).write(value, column.format(), settings, sink);
        sink.endLength(mark);
    }

    /** Adds a whole message. */
    public void copyRow(Row row) {
        sink.put(row.bytes(), row.start(), row.end() - row.start());
    }

    /** Returns the buffer, for writing a field in place. */
    public ByteSink sink() {
        return sink;
    }

    /** Tells whether the batch is large enough to {@link #take}. More rows may still be written. */
    public boolean isFull() {
        return sink.length() >= BATCH_BYTES;
    }

    public boolean isEmpty() {
        return sink.length() == 0;
    }

    /** Returns the rows written, or null if there are none, and starts over. They hold until the next write. */
    public @Nullable RowBatch take() {
        if (isEmpty()) {
            return null;
        }
        RowBatch batch = new RowBatch(sink.array(), 0, sink.length());
        sink.truncate(0);
        return batch;
    }
}

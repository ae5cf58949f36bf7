package dev.neki.eval.row;

import dev.neki.eval.BigEndian;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whole DataRow messages, back to back in part of an array, as a shard sends them and a client gets them.
 *
 * <pre>
 * 'D' | int32 length, itself included | int16 field count | per field: int32 length or -1, bytes
 * </pre>
 */
public final class RowBatch {
    private final byte[] bytes;
    private final int start;
    private final int end;

    /** Wraps the bytes from {@code start} up to but not including {@code end}, without copying them. */
    public RowBatch(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.start = start;
        this.end = end;
    }

    /** Returns the rows of several batches as one. They are copied unless there is only one. */
    public static RowBatch concat(List<RowBatch> batches) {
        if (batches.size() == 1) {
            return batches.getFirst();
        }
        ByteBuffer all =
                ByteBuffer.allocate(batches.stream().mapToInt(RowBatch::length).sum());
        batches.forEach(batch -> all.put(batch.bytes, batch.start, batch.length()));
        return new RowBatch(all.array(), 0, all.capacity());
    }

    /** Returns the offset just past the message that starts at {@code offset}. */
    public static int endOfRow(byte[] bytes, int offset) {
        return offset + 1 + BigEndian.getInt(bytes, offset + 1);
    }

    public byte[] bytes() {
        return bytes;
    }

    public int start() {
        return start;
    }

    public int end() {
        return end;
    }

    public int length() {
        return end - start;
    }

    /** Counts the rows by walking them. */
    public int count() {
        int count = 0;
        for (int offset = start; offset < end; offset = endOfRow(bytes, offset)) {
            count++;
        }
        return count;
    }

    /** Returns a copy of one field of each row, with null for NULL. */
    public List<byte @Nullable []> column(int index) {
        List<byte @Nullable []> fields = new ArrayList<>();
        Row row = new Row(index + 1);
        for (int offset = start; offset < end; offset = row.end()) {
            row.point(bytes, offset);
            fields.add(
                    row.isNull(index) ? null : Arrays.copyOfRange(bytes, row.offset(index), row.position(index + 1)));
        }
        return fields;
    }

    /** Returns the offset past the first {@code rows} rows, or the end if there are fewer. */
    public int offsetAfter(long rows) {
        int offset = start;
        for (long skipped = 0; skipped < rows && offset < end; skipped++) {
            offset = endOfRow(bytes, offset);
        }
        return offset;
    }
}

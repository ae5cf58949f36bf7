package dev.neki.server.engine.copy;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import dev.neki.eval.row.Row;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * COPY's binary format. A field is taken with its length word.
 *
 * <pre>
 * signature | int32 flags | int32 length, extension | per row: int16 count, per field: int32 length or -1, bytes | -1
 * </pre>
 */
final class BinaryFormat implements RowFormat {
    static final byte[] SIGNATURE = {'P', 'G', 'C', 'O', 'P', 'Y', '\n', (byte) 0xFF, '\r', '\n', 0};
    static final int TRAILER = -1;

    static void putHeader(ByteSink out) {
        out.put(SIGNATURE);
        out.putInt(0);
        out.putInt(0);
    }

    static void putField(ByteSink out, byte @Nullable [] value) {
        out.putInt(value == null ? -1 : value.length);
        if (value != null) {
            out.put(value);
        }
    }

    @Override
    public void split(byte[] bytes, int start, int end, Fields fields) {
        fields.reset(bytes);
        for (int at = start + Short.BYTES; !fields.isFull() && at < end; ) {
            int next = at + Integer.BYTES + Math.max(0, BigEndian.getInt(bytes, at));
            fields.add(at, next);
            at = next;
        }
    }

    @Override
    public byte @Nullable [] value(Fields fields, int field) {
        int start = fields.start(field);
        return BigEndian.getInt(fields.bytes(), start) < 0
                ? null
                : Arrays.copyOfRange(fields.bytes(), start + Integer.BYTES, fields.end(field));
    }

    @Override
    public void putExact(ByteSink out, byte @Nullable [] value) {
        putField(out, value);
    }

    @Override
    public void putRow(ByteSink out, Row row) {
        int count = row.start() + Row.HEADER - Short.BYTES;
        out.put(row.bytes(), count, row.end() - count);
    }
}

package dev.neki.eval.row;

import dev.neki.eval.BigEndian;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A reusable view of one DataRow message. It finds the fields only when one is asked for. */
public final class Row {
    /** The bytes before the first field: the type, the length and the field count. */
    public static final int HEADER = 7;

    private static final byte[] NO_BYTES = {};

    /** Where the length word of each field starts; the first {@code located} are known. */
    private final int[] positions;

    private byte[] bytes = NO_BYTES;
    private int start;
    private int end;
    private int located;

    /** Makes a view for rows of so many fields. Call {@link #point} before reading it. */
    public Row(int width) {
        positions = new int[width + 1];
    }

    /** Points this view at the message that starts at {@code offset}. */
    @SuppressWarnings("ReferenceEquality") // Storing an unchanged reference would only cost a write barrier.
    public void point(byte[] array, int offset) {
        if (bytes != array) {
            bytes = array;
        }
        start = offset;
        end = RowBatch.endOfRow(array, offset);
        positions[0] = offset + HEADER;
        located = 1;
    }

    public int width() {
        return positions.length - 1;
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

    public boolean isNull(int field) {
        return length(field) < 0;
    }

    /** Returns the field's length, or -1 for NULL. */
    public int length(int field) {
        return BigEndian.getInt(bytes, position(field));
    }

    /** Returns where the field's value starts. */
    public int offset(int field) {
        return position(field) + 4;
    }

    /** Returns a copy of the field's value, or null for NULL. */
    public byte @Nullable [] copy(int field) {
        return isNull(field) ? null : Arrays.copyOfRange(bytes, offset(field), offset(field) + length(field));
    }

    /** Returns where the field's length word starts; for the field after the last, the row's end. */
    public int position(int field) {
        while (located <= field) {
            int previous = positions[located - 1];
            positions[located++] = previous + 4 + Math.max(0, BigEndian.getInt(bytes, previous));
        }
        return positions[field];
    }
}

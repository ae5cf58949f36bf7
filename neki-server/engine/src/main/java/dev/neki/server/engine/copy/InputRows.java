package dev.neki.server.engine.copy;

import java.util.Arrays;

/** A batch of the client's rows, as ranges of one array. It is reused from batch to batch. */
final class InputRows {
    /** The row may have line breaks inside quotes. */
    static final int BROKEN = 1;

    /** One of the {@link RelativeTimes} may occur in the row. */
    static final int MENTIONS_NOW = 2;

    /** The data ends with the row, and no line break follows it. */
    static final int UNTERMINATED = 4;

    private static final int MAX_ROWS = 16_384;

    private int[] starts = new int[64];
    private int[] ends = new int[64];
    private long[] lines = new long[64];
    private int[] flags = new int[64];
    private byte[] bytes = {};
    private int count;

    void clear() {
        count = 0;
    }

    void setBytes(byte[] array) {
        bytes = array;
    }

    /** Adds a row, with the number that Postgres would give its line. */
    void add(int start, int end, long line, int traits) {
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, 2 * count);
            ends = Arrays.copyOf(ends, 2 * count);
            lines = Arrays.copyOf(lines, 2 * count);
            flags = Arrays.copyOf(flags, 2 * count);
        }
        starts[count] = start;
        ends[count] = end;
        lines[count] = line;
        flags[count++] = traits;
    }

    boolean isFull() {
        return count == MAX_ROWS;
    }

    byte[] bytes() {
        return bytes;
    }

    int count() {
        return count;
    }

    int start(int row) {
        return starts[row];
    }

    int end(int row) {
        return ends[row];
    }

    long line(int row) {
        return lines[row];
    }

    int flags(int row) {
        return flags[row];
    }

    boolean has(int row, int flag) {
        return (flags[row] & flag) != 0;
    }

    void split(int row, RowFormat format, Fields fields) {
        format.split(bytes, starts[row], ends[row], fields);
    }
}

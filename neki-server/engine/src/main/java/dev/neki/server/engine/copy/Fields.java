package dev.neki.server.engine.copy;

import java.util.Arrays;

/** Where the first fields of one row lie, as they are written. It is reused from row to row. */
final class Fields {
    private final int[] starts;
    private final int[] ends;
    private byte[] bytes = {};
    private int count;

    /** Makes room for as many fields as are wanted. */
    Fields(int wanted) {
        this.starts = new int[wanted];
        this.ends = new int[wanted];
    }

    void reset(byte[] row) {
        bytes = row;
        count = 0;
    }

    void add(int start, int end) {
        starts[count] = start;
        ends[count++] = end;
    }

    boolean isFull() {
        return count == starts.length;
    }

    byte[] bytes() {
        return bytes;
    }

    int count() {
        return count;
    }

    int start(int field) {
        return starts[field];
    }

    int end(int field) {
        return ends[field];
    }

    /** Whether a field is written exactly so. */
    boolean is(int field, byte[] marker) {
        return ends[field] - starts[field] == marker.length
                && Arrays.equals(bytes, starts[field], ends[field], marker, 0, marker.length);
    }
}

package dev.neki.eval;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A growing byte array that is written in network order. Not thread-safe. */
public final class ByteSink {
    private static final int MAX_LENGTH = (1 << 30) - 1;

    private byte[] bytes;
    private int length;

    public ByteSink() {
        this(64);
    }

    public ByteSink(int capacity) {
        bytes = new byte[capacity];
    }

    /** Returns the backing array, which a later write may replace. */
    public byte[] array() {
        return bytes;
    }

    public int length() {
        return length;
    }

    /** Keeps only the first bytes. */
    public void truncate(int newLength) {
        length = newLength;
    }

    /** Returns a copy of what has been written. */
    public byte[] toArray() {
        return Arrays.copyOf(bytes, length);
    }

    /** Adds {@code count} bytes of any content and returns the offset of the first. */
    public int reserve(int count) {
        int offset = length;
        if (count > bytes.length - offset) {
            grow(count);
        }
        length = offset + count;
        return offset;
    }

    public void putByte(int value) {
        int offset = reserve(1);
        bytes[offset] = (byte) value;
    }

    public void putShort(int value) {
        int offset = reserve(2);
        BigEndian.setShort(bytes, offset, value);
    }

    public void putInt(int value) {
        int offset = reserve(4);
        BigEndian.setInt(bytes, offset, value);
    }

    public void putLong(long value) {
        int offset = reserve(8);
        BigEndian.setLong(bytes, offset, value);
    }

    public void put(byte[] source, int from, int count) {
        int offset = reserve(count);
        System.arraycopy(source, from, bytes, offset, count);
    }

    public void put(byte[] source) {
        put(source, 0, source.length);
    }

    public void putUtf8(String text) {
        put(text.getBytes(StandardCharsets.UTF_8));
    }

    /** Leaves room for a length word, to be filled by {@link #endLength}. */
    public int beginLength() {
        return reserve(4);
    }

    /** Fills the word at {@code mark} with the number of bytes written after it. */
    public void endLength(int mark) {
        BigEndian.setInt(bytes, mark, length - mark - 4);
    }

    private void grow(int count) {
        long needed = (long) length + count;
        if (needed > MAX_LENGTH) {
            throw new EvalException("54000", "a row or value is larger than 1 GB");
        }
        bytes = Arrays.copyOf(bytes, (int) Math.min(MAX_LENGTH, Math.max(needed, 2L * bytes.length)));
    }
}

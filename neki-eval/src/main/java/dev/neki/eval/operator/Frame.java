package dev.neki.eval.operator;

/**
 * The rows of its partition that a window function sees, from the first to the last. Each bound is an offset from the current row, or
 * {@link #PARTITION_START} or {@link #PARTITION_END}.
 *
 * @param withPeers whether the current row stands for all rows that tie with it, as under RANGE. An offset must then be 0
 */
public record Frame(long first, long last, boolean withPeers) {
    public static final long PARTITION_START = Long.MIN_VALUE;
    public static final long PARTITION_END = Long.MAX_VALUE;

    /** The frame of a window that names none. */
    public static final Frame DEFAULT = new Frame(PARTITION_START, 0, true);

    /** Returns the frame of the one row that {@code lead} reads, or with a negative offset {@code lag}. */
    public static Frame ofRow(long offset) {
        return new Frame(offset, offset, false);
    }

    /** Returns by how many rows, at most, a bound lies behind the current row. */
    long lookBehind() {
        return Math.max(0, -(first == PARTITION_START ? last : Math.min(first, last)));
    }

    /** Returns the text for EXPLAIN, which is empty for the default frame. */
    String print() {
        return equals(DEFAULT)
                ? ""
                : " %s BETWEEN %s AND %s".formatted(withPeers ? "RANGE" : "ROWS", print(first), print(last));
    }

    private static String print(long bound) {
        String distance =
                bound == PARTITION_START || bound == PARTITION_END ? "UNBOUNDED" : String.valueOf(Math.abs(bound));
        return bound == 0 ? "CURRENT ROW" : distance + (bound < 0 ? " PRECEDING" : " FOLLOWING");
    }
}

package dev.neki.eval.type;

/** The {@code (precision, scale)} of a {@code numeric} column. The scale may be negative. */
public record NumericModifier(int precision, int scale) {
    /** What Postgres adds to the packed numbers: the precision in the upper half, and the scale in the lowest 11 bits. */
    private static final int HEADER = 4;

    private static final int SCALE_BITS = 11;

    /** Unpacks a typmod other than -1. */
    public static NumericModifier of(int typmod) {
        int packed = typmod - HEADER;
        return new NumericModifier(
                packed >> Short.SIZE, packed << (Integer.SIZE - SCALE_BITS) >> (Integer.SIZE - SCALE_BITS));
    }

    /** Returns the typmod. */
    public int pack() {
        return (precision << Short.SIZE | (scale & ((1 << SCALE_BITS) - 1))) + HEADER;
    }
}

package dev.neki.sidecar;

/**
 * The tables that some work may use, as 64 bits that tables share. Two sets that have a table in common always overlap, and
 * others do now and then.
 */
public record TableSet(long bits) {
    public static final TableSet NONE = new TableSet(0);

    /** For work that may use anything, or that changes the schema. It overlaps even {@link #NONE}. */
    public static final TableSet ALL = new TableSet(-1);

    /** Takes a number by which all routers know the table. */
    public static TableSet of(int table) {
        // Tables that are made one after another differ by small steps. A prime keeps those apart.
        return new TableSet(1L << Integer.remainderUnsigned(table, 61));
    }

    public TableSet and(TableSet other) {
        return (bits | other.bits) == bits ? this : new TableSet(bits | other.bits);
    }

    public boolean overlaps(TableSet other) {
        return (bits & other.bits) != 0 || bits == ALL.bits || other.bits == ALL.bits;
    }
}

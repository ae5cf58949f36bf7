package dev.neki.eval.operator;

/**
 * Which rows a join gives. Their fields are the left side's and then the right side's, unless stated otherwise. A
 * join's condition always reads the left side's fields followed by the right side's.
 */
public enum JoinType {
    INNER,
    LEFT,
    RIGHT,
    FULL,

    /** The left rows that have a match; only their fields. */
    SEMI,
    /** The left rows that have no match, not even an unknown one; only their fields. */
    ANTI;

    /** Tells whether the output has the right side's fields. */
    public boolean pairsRows() {
        return this != SEMI && this != ANTI;
    }
}

package dev.neki.eval.operator;

import dev.neki.eval.expression.Expr;

/**
 * An equality between the two sides of a join. Each expression reads its own side's fields, counted from 0, and their
 * types must pass {@link dev.neki.eval.type.Types#sameFamily}.
 */
public record JoinKey(Expr left, Expr right, Nulls nulls) {
    public JoinKey(Expr left, Expr right) {
        this(left, right, Nulls.NEVER_MATCH);
    }

    /** What a NULL on either side means. */
    public enum Nulls {
        /** As under {@code =}. */
        NEVER_MATCH,
        /** As under IS NOT DISTINCT FROM. */
        MATCH,
        /** As under IN and NOT IN, where the outcome is unknown. For one key at most of an ANTI join. */
        UNKNOWN
    }
}

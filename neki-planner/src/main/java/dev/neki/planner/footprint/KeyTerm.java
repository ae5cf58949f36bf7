package dev.neki.planner.footprint;

import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Relation;

/** A value whose shard is known before the code that uses it runs. */
sealed interface KeyTerm {
    /**
     * A column of the shard key of the row that a trigger or a policy is about. The code runs on that row's shard.
     *
     * @param former whether it is the key of OLD
     */
    record OfRow(Relation table, int part, boolean former) implements KeyTerm {}

    /** An immutable expression over constants and the statement's parameters. */
    record Computed(Scalar value) implements KeyTerm {}

    /** Any element of such an expression, which is an array. */
    record ElementOf(Scalar array) implements KeyTerm {}
}

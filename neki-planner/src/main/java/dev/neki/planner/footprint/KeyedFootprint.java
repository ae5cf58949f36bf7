package dev.neki.planner.footprint;

import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Relation;
import java.util.List;

/**
 * What a statement does if one shard has the rows of all the shard keys that it and its code use.
 *
 * @param footprint counts those uses as uses by its own key
 */
public record KeyedFootprint(Footprint footprint, List<Use> uses) {
    /** A table that is used for any combination of these values of its key's columns. */
    public record Use(Relation table, List<Values> key) {}

    /**
     * The values that one column of a shard key may have, as expressions over the statement's parameters.
     *
     * @param arrays any of whose elements it may be
     */
    public record Values(List<Scalar> values, List<Scalar> arrays) {}
}

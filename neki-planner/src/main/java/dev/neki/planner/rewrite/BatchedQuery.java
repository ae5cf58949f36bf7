package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Trees;
import java.util.List;
import java.util.Map;

/**
 * A correlated query, restated for a batch of outer rows. For any one of those, the original gives the rows that have its
 * number.
 *
 * @param rows a query that reads no outer column
 * @param outer the columns of the rows that hold the values of outer columns. It is empty if a grouping has dropped them
 * @param order the order that the original gives its rows in, which {@code rows} does not keep; perhaps none
 * @param total whether each outer row is sure to have a row
 */
record BatchedQuery(Rel rows, Column number, Map<Column, Column> outer, List<SortKey> order, boolean total) {
    /** Returns this with other rows, of which an outer row may have none. */
    BatchedQuery with(Rel newRows) {
        return new BatchedQuery(newRows, number, outer, order, false);
    }

    BatchedQuery orderedBy(List<SortKey> newOrder) {
        return new BatchedQuery(rows, number, outer, newOrder, total);
    }

    /** Returns a node of the original with the columns of these rows in place of outer ones. Its inputs stay as they are. */
    Rel local(Rel node) {
        return node.mapScalars(scalar -> Trees.substitute(scalar, outer));
    }

    /** Returns the rows by their numbers, and those of one number in the given order. */
    Rel sorted(List<SortKey> within) {
        return new Rel.Sort(rows, Lists.concat(List.of(SortKey.ascending(number)), within));
    }
}

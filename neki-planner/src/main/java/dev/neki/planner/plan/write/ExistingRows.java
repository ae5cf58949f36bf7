package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Route;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of a source point to the rows that they change. The first fields of each identify a row on its shard,
 * and the one after them tells its versions apart. That one is null in a row that has matched none.
 *
 * @param width how many fields identify a row
 * @param location the shard that holds the row
 * @param lock locks the rows, and returns those same fields of their present versions. If one differs, a concurrent
 *     transaction has changed the row, and the source is read again. Null if the source itself locks its rows
 * @param unlocked whether the role may not lock the rows, so that a concurrent change shows only in the write's count
 * @param repeats what holds when two rows of the source point to one row
 */
public record ExistingRows(
        int width, Destination location, @Nullable Route lock, boolean unlocked, Repeats repeats) {
    /** What becomes of a second row of the source for the same row. */
    public enum Repeats {
        IMPOSSIBLE,
        IGNORED,
        ERROR
    }
}

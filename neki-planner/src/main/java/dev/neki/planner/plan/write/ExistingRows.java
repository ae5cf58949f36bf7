package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Route;
import org.jspecify.annotations.Nullable;

/**
 * How a row of the source identifies the existing row that it changes. Its first {@code width} fields find the row on
 * its shard. The next field is the row's version, and is null if the source row matched nothing, as in a MERGE.
 *
 * @param width how many fields identify a row
 * @param location the shard that holds the row
 * @param lock locks the rows, and returns the same fields for their current versions. If one differs, a concurrent
 *     transaction has changed the row, and the source is read again. Null if the source itself locks its rows
 * @param unlocked whether the role may not lock the rows, so that a concurrent change shows only in the write's count
 * @param repeats what to do when two rows of the source identify the same row
 */
public record ExistingRows(
        int width, Destination location, @Nullable Route lock, boolean unlocked, Repeats repeats) {
    /** What becomes of a second row of the source for the same row. */
    public enum Repeats {
        IMPOSSIBLE,
        IGNORED,
        ERROR,
        REFUSED
    }
}

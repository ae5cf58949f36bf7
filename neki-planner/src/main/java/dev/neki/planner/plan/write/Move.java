package dev.neki.planner.plan.write;

import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.plan.Route;
import java.util.List;

/**
 * Moves rows unchanged to the shard of their new key. The UPDATE then runs there as any other, with its triggers,
 * checks, cascades and RETURNING.
 *
 * @param guards queries that must find no row on the old shard
 * @param followers the referencing rows to which the update will cascade. Rows come before those that they reference
 * @param rows the statements for the table, and for each of its inheritance children
 * @param silenced whether the move's DELETE and INSERT would fire triggers, which the executor must then suppress
 */
public record Move(List<Guard> guards, List<Follower> followers, List<Transfer> rows, boolean silenced) {
    public Move {
        rows = List.copyOf(rows);
        guards = List.copyOf(guards);
        followers = List.copyOf(followers);
    }

    /**
     * A query that finds a row which refers, by a foreign key, to any of those that are leaving, and gives that key as an error shows it.
     *
     * @param fails whether any such row makes the update fail, whatever else the statement or the transaction does
     */
    public record Guard(Route referrers, ForeignKey key, boolean fails) {}

    /** The rows that refer to leaving ones by a key that cascades. */
    public record Follower(Transfer rows, ForeignKey key) {}

    /**
     * The statements that move one table's rows.
     *
     * @param table the OID of the table, or of the root of its partitions
     * @param take deletes the rows. For each it returns the {@code tableoid} and {@code ctid} of the updated row that it
     *     is or follows, and then its own columns
     * @param put inserts the rows that {@code take} has returned, and returns their new {@code tableoid} and {@code ctid}
     * @param columns how many columns a row has, without generated ones
     */
    public record Transfer(int table, Route take, Route put, int columns) {}
}

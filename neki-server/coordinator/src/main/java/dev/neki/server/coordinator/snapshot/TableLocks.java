package dev.neki.server.coordinator.snapshot;

import java.util.List;

/**
 * The tables that a statement locks before it takes a snapshot that it holds, as Postgres does. A snapshot that is older than a
 * TRUNCATE sees neither the old rows nor the new ones.
 *
 * @param named their names as SQL, with those of their partitions and children. Naming a table takes no privilege on it
 * @param readable those that the role may also name in LOCK TABLE, which alone takes a lock and no snapshot
 * @param areAllReadable whether locking those locks all of the statement's tables
 */
public record TableLocks(List<String> named, List<String> readable, boolean areAllReadable) {
    public static final TableLocks NONE = new TableLocks(List.of(), List.of(), true);
}

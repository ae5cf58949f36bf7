package dev.neki.server.workflows.reshard;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which of one server's transactions have ended, as {@code pg_current_snapshot()} tells.
 *
 * @param next the first transaction that had not begun
 */
record Snapshot(long next, Set<Long> running) {
    static Snapshot parse(String text) {
        String[] parts = text.split(":", -1);
        Set<Long> running = parts[2].isEmpty()
                ? Set.of()
                : Stream.of(parts[2].split(",", -1)).map(Long::valueOf).collect(Collectors.toSet());
        return new Snapshot(Long.parseLong(parts[1]), running);
    }

    /** Returns the full number of a transaction of about this time, of which the log has the low half. */
    long widen(int transaction) {
        return next + (transaction - (int) next);
    }

    boolean shows(long transaction) {
        return transaction < next && !running.contains(transaction);
    }
}

package dev.neki.server.workflows.reshard.replication;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A value of {@code pg_current_snapshot()}: which of one server's transactions had ended.
 *
 * @param next the first transaction ID that had not been assigned
 */
public record XidSnapshot(long next, Set<Long> running) {
    public static XidSnapshot parse(String text) {
        String[] parts = text.split(":", -1);
        Set<Long> running = parts[2].isEmpty()
                ? Set.of()
                : Stream.of(parts[2].split(",", -1)).map(Long::valueOf).collect(Collectors.toSet());
        return new XidSnapshot(Long.parseLong(parts[1]), running);
    }

    /** Extends a 32-bit transaction ID from the WAL to the 64-bit ID that is nearest to this snapshot. */
    public long extend(int transaction) {
        return next + (transaction - (int) next);
    }

    public boolean isVisible(long transaction) {
        return transaction < next && !running.contains(transaction);
    }
}

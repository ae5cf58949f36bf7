package dev.neki.server.coordinator.deadlock;

import java.time.Duration;
import java.util.Set;

/**
 * The tables that DDL was lately locking while it had to wait. Statements on them queue on the authoritative shard first, as the
 * DDL does, so that it meets no new deadlock when it tries again. Any thread may call it.
 */
public final class ContendedTables {
    private static final Duration MEMORY = Duration.ofSeconds(5);

    private volatile Sighting last = new Sighting(Set.of(), 0);

    private record Sighting(Set<Integer> tables, long nanoTime) {}

    void note(Set<Integer> tables) {
        last = new Sighting(Set.copyOf(tables), System.nanoTime());
    }

    /** Returns their OIDs on the authoritative shard, in any of its databases. There are nearly always none. */
    public Set<Integer> current() {
        Sighting sighting = last;
        return sighting.tables().isEmpty() || System.nanoTime() - sighting.nanoTime() > MEMORY.toNanos()
                ? Set.of()
                : sighting.tables();
    }
}

package dev.neki.planner.footprint;

import dev.neki.planner.catalog.Placements;
import dev.neki.topology.Topology;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Remembers bound code and footprints for one catalog snapshot, topology, search path and role. Thread-safe. */
final class Memo {
    private final Map<Object, Object> values = new ConcurrentHashMap<>();

    /** Returns the memo that all sessions with these circumstances share. */
    static Memo of(Placements placements, List<String> searchPath, String role) {
        return placements.catalog().derived(Shared.class, Shared::new).of(placements.topology(), searchPath, role);
    }

    /** Two threads may both compute a value, and computing one may ask for another. */
    <T> T get(Object key, Class<T> type, Supplier<T> compute) {
        Object known = values.get(key);
        if (known == null) {
            known = compute.get();
            values.put(key, known);
        }
        return type.cast(known);
    }

    /** The memos of one snapshot. Topologies are told apart by identity, since comparing them would cost more than it saves. */
    private static final class Shared {
        private static final int MAX_MEMOS = 256;

        private final IdentityHashMap<Topology, Map<List<Object>, Memo>> memos = new IdentityHashMap<>();
        private int count;

        synchronized Memo of(Topology topology, List<String> searchPath, String role) {
            if (count >= MAX_MEMOS) {
                memos.clear();
                count = 0;
            }
            return memos.computeIfAbsent(topology, absent -> new HashMap<>())
                    .computeIfAbsent(List.of(searchPath, role), absent -> {
                        count++;
                        return new Memo();
                    });
        }
    }
}

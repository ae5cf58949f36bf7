package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;

import dev.neki.topology.ShardId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Puts the AFTER ROW events of a batched INSERT back into the order of its rows. Each shard reports its own events in order, so
 * it is enough to know which shard each row went to.
 *
 * <pre>
 * rows      a→shard1  b→shard2  c→shard1
 * events    shard1: a c    shard2: b         =&gt;   a b c
 * </pre>
 *
 * That takes every row to fire the same number of triggers. Where they may not and code could tell the order, the planner has
 * the router write row by row.
 */
final class InsertOrder {
    private final List<ShardId> rows = new ArrayList<>();

    /** Takes the shards of the next rows. */
    void add(List<ShardId> shards) {
        rows.addAll(shards);
    }

    /** Returns the events with those of the new rows last and in order, and forgets the rows. */
    List<TriggerEvent> restore(List<TriggerEvent> events) {
        if (rows.isEmpty()) {
            return events;
        }
        List<TriggerEvent> ordered = new ArrayList<>(events.size());
        Map<ShardId, Deque<TriggerEvent>> byShard = new HashMap<>();
        rows.forEach(shard -> byShard.computeIfAbsent(shard, absent -> new ArrayDeque<>()));
        for (TriggerEvent event : events) {
            boolean ofNewRow = event.call().trigger().forEachRow()
                    && event.call().operation().equals("INSERT")
                    && byShard.containsKey(event.shard());
            (ofNewRow ? requireNonNull(byShard.get(event.shard())) : ordered).add(event);
        }
        int perRow = (events.size() - ordered.size()) / rows.size();
        for (ShardId shard : rows) {
            Deque<TriggerEvent> left = requireNonNull(byShard.get(shard));
            for (int taken = 0; taken < perRow && !left.isEmpty(); taken++) {
                ordered.add(left.remove());
            }
        }
        rows.clear();
        return ordered.size() == events.size() ? ordered : events;
    }
}

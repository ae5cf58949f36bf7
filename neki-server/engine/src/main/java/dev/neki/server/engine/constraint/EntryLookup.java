package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks a global index for the shards of the rows whose keys have some hashes. */
record EntryLookup(KeyCalls calls, GlobalIndex index, Collection<Long> hashes) {
    private static final String FIND = "SELECT * FROM __neki.find_entries($1, $2, $3)";

    /**
     * The result of a lookup.
     *
     * @param shards those of the rows, for each hash that has an entry
     * @param versions the transactions that wrote the entries
     * @param usable false if the index is younger than the snapshot, or gone
     */
    record Found(Map<Long, Set<ShardId>> shards, Set<String> versions, boolean usable) {}

    /** Returns one read for each shard that has some of the entries. */
    List<ShardCall> reads() {
        Map<ShardId, List<Long>> parts = hashes.stream()
                .distinct()
                .collect(Collectors.groupingBy(index.entries()::shardAt, TreeMap::new, Collectors.toList()));
        return parts.entrySet().stream()
                .map(part -> KeyCalls.call(
                        part.getKey(),
                        FIND,
                        List.of(),
                        index.id(),
                        part.getValue().stream().map(String::valueOf).collect(joining(",", "{", "}"))))
                .toList();
    }

    Found run() {
        List<ShardCall> reads = reads();
        calls.shards().connect(reads.stream().map(ShardCall::shard).toList());
        return read(calls.shards()
                .runAll(reads.stream()
                        .map(call -> call.with(ShardCall.Trait.DRAINED))
                        .toList()));
    }

    /** Takes the results of {@link #reads}. */
    Found read(List<ShardResult> results) {
        Set<String> versions = new HashSet<>();
        Map<Long, Set<ShardId>> found = new HashMap<>();
        for (ShardResult result : results) {
            for (List<@Nullable String> row : result.text()) {
                if (row.getFirst() == null) {
                    return new Found(Map.of(), Set.of(), false);
                }
                versions.add(requireNonNull(row.get(2)));
                found.computeIfAbsent(Long.parseLong(requireNonNull(row.get(0))), absent -> new TreeSet<>())
                        .add(index.shardOfRow(Long.parseLong(requireNonNull(row.get(1)))));
            }
        }
        return new Found(found, versions, true);
    }
}

package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.eval.type.Oid;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.Bindings;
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
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks a global index for the shards of the rows whose keys have some hashes. */
record EntryLookup(KeyCalls calls, GlobalIndex index, Collection<Long> hashes) {
    private static final String FIND = "SELECT * FROM __neki.find_entries($1, $2, $3)";
    private static final String FIND_HELD = "SELECT * FROM __neki.find_entries($1, $2, $3::pg_catalog.int8[], true)";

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
        return reads((shard, array) -> KeyCalls.call(shard, FIND, List.of(), index.id(), array));
    }

    private List<ShardCall> reads(BiFunction<ShardId, String, ShardCall> read) {
        Map<ShardId, List<Long>> parts = hashes.stream()
                .distinct()
                .collect(Collectors.groupingBy(index.entries()::shardAt, TreeMap::new, Collectors.toList()));
        return parts.entrySet().stream()
                .map(part -> read.apply(
                        part.getKey(),
                        part.getValue().stream().map(String::valueOf).collect(joining(",", "{", "}"))))
                .toList();
    }

    Found run() {
        return run(reads());
    }

    /** Does the same under the snapshot that the statement holds. */
    Found runInSnapshot() {
        return run(reads((shard, array) -> {
            List<Bindings.Parameter> parameters = List.of(
                    Bindings.Parameter.permit("entries " + index.id() + " " + array),
                    Bindings.Parameter.text(Oid.TEXT, index.id()),
                    Bindings.Parameter.text(Oid.TEXT, array));
            return ShardCall.read(shard, FIND_HELD, new Bindings(parameters, List.of()))
                    .with(ShardCall.Trait.SECRET)
                    .with(ShardCall.Trait.IN_SNAPSHOT);
        }));
    }

    private Found run(List<ShardCall> reads) {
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

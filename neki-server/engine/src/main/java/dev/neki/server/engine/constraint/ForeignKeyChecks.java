package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.CrossShardKey.Side;
import dev.neki.topology.KeyType;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Looks for the rows on either side of a foreign key. As in Postgres, they are locked FOR KEY SHARE: a referenced row
 * then stays until the transaction ends, and a row that another transaction is deleting is waited for.
 */
record ForeignKeyChecks(KeyCalls calls, CrossShardKey key) {
    /**
     * A row that is moving can be missed on both of its shards, so a key that is not found is searched for a second
     * time.
     */
    private static final int SCATTERED_LOOKS = 2;

    /** Throws unless each referring key has its row, or no row refers to it any more. */
    void requireReferenced(List<Change> referred, boolean lock) {
        List<Change> broken = broken(referred, lock);
        if (!broken.isEmpty()) {
            throw Violations.notPresent(calls.context(), key, broken.getFirst());
        }
    }

    /** Returns those of the referring keys that break the constraint. */
    List<Change> broken(List<Change> referred, boolean lock) {
        Map<Boolean, List<Change>> byMixed = referred.stream().collect(Collectors.partitioningBy(Change::hasNull));
        List<Change> mixed = requireNonNull(byMixed.get(true));
        return !mixed.isEmpty() && hasMixedNulls()
                ? mixed
                : inUse(absent(requireNonNull(byMixed.get(false)), key.referrer(), lock), key.referrer());
    }

    /** Passes on all keys that rows refer to, in batches. */
    void scan(Consumer<List<Change>> action) {
        KeyChangeBuffer batch = new KeyChangeBuffer(KeyCalls.BATCH_BYTES, action);
        List<ShardRows> scans = key.referrer().distinctShards().stream()
                .map(shard -> calls.shards().start(calls.scan(shard, key.id() + "_scan")))
                .toList();
        for (ShardRows rows : scans) {
            new RowCursor(rows, Change.SCAN_WIDTH)
                    .forEach(row -> batch.add(Change.scanned(rows.shard(), Change.Kind.REFERRED, row)));
        }
        batch.flush();
    }

    /** Returns those of one side's keys that no referenced row has. */
    List<Change> absent(List<Change> keys, Side source, boolean lock) {
        Side searched = key.referenced();
        String function = (lock ? "_lock_referenced" : "_find_referenced") + ForeignKeyScript.from(key, source);
        if (keys.isEmpty()
                || searched.distinctShards().size() == 1
                || searched.shardOf(keys.getFirst(), source).isPresent()) {
            return filter(keys, function, change -> shardsOf(searched, change, source), false);
        }
        List<Change> left = byGlobalIndex(keys, source, function);
        for (int look = 0; look < SCATTERED_LOOKS; look++) {
            left = filter(left, function, change -> searched.distinctShards(), false);
        }
        return left;
    }

    /** Returns the call that locks the row of one referring key on a shard. It finds nothing if the row is not there. */
    static ShardCall locking(CrossShardKey key, Change referred, ShardId shard) {
        String name = key.id() + "_lock_referenced" + ForeignKeyScript.from(key, key.referrer());
        return KeyCalls.function(shard, name, json(List.of(referred)));
    }

    /** Returns those of one side's keys that some row refers to. */
    List<Change> inUse(List<Change> keys, Side source) {
        return filter(
                keys,
                "_lock_referrers" + ForeignKeyScript.from(key, source),
                change -> shardsOf(key.referrer(), change, source),
                true);
    }

    /** Returns those of the removed keys to which a row refers that this transaction, or a younger one, has written. */
    List<Change> inUseByRecentRows(List<Change> removed) {
        return filter(removed, "_find_recent", change -> shardsOf(key.referrer(), change, key.referenced()), true);
    }

    /** Groups keys by the shards that each must go to, keeping their order. */
    static SortedMap<ShardId, List<Change>> split(List<Change> keys, Function<Change, List<ShardId>> targets) {
        SortedMap<ShardId, List<Change>> parts = new TreeMap<>();
        keys.forEach(change -> targets.apply(change)
                .forEach(shard -> parts.computeIfAbsent(shard, absent -> new ArrayList<>())
                        .add(change)));
        return parts;
    }

    static List<ShardId> shardsOf(Side searched, Change change, Side source) {
        return searched.shardOf(change, source).map(List::of).orElse(searched.distinctShards());
    }

    /** Returns each key's values, followed by its new ones if it has any. */
    static ArrayNode json(List<Change> keys) {
        ArrayNode all = KeyCalls.JSON.createArrayNode();
        for (Change change : keys) {
            ArrayNode values = all.addArray();
            change.key().forEach(values::add);
            change.newKey().forEach(values::add);
        }
        return all;
    }

    /** Tries the shards that the referenced key's own index names, and returns the keys that are not found there. */
    private List<Change> byGlobalIndex(List<Change> keys, Side source, String function) {
        Side searched = key.referenced();
        for (GlobalIndex index : Keys.of(calls.context().schema()).indexes().values()) {
            if (!index.table().equals(searched.table()) || !index.servesLookups() || index.predicateSql() != null) {
                continue;
            }
            List<String> columns = index.hashedParts().stream()
                    .map(part -> Objects.requireNonNullElse(part.key().column(), ""))
                    .toList();
            List<KeyType> types =
                    index.hashedParts().stream().map(GlobalIndex.Part::hashedAs).toList();
            if (searched.valuesOf(keys.getFirst(), source, columns, types).isPresent()) {
                Function<Change, Long> hash = change -> index.hash(
                        searched.valuesOf(change, source, columns, types).orElseThrow());
                Map<Long, Set<ShardId>> found = new EntryLookup(
                                calls, index, keys.stream().map(hash).toList())
                        .run()
                        .shards();
                return filter(
                        keys, function, change -> List.copyOf(found.getOrDefault(hash.apply(change), Set.of())), false);
            }
        }
        return keys;
    }

    private List<Change> filter(
            List<Change> keys, String function, Function<Change, List<ShardId>> targets, boolean keepFound) {
        SortedMap<ShardId, List<Change>> parts = split(keys, targets);
        calls.shards().connect(parts.keySet());
        Iterator<ShardResult> results = calls.shards()
                .runAll(parts.entrySet().stream()
                        .map(part -> KeyCalls.function(part.getKey(), key.id() + function, json(part.getValue())))
                        .toList())
                .iterator();
        Set<JsonNode> found = new HashSet<>();
        parts.values()
                .forEach(part -> KeyCalls.result(results.next())
                        .forEach(position ->
                                found.add(part.get(position.asInt() - 1).key())));
        return keys.stream()
                .filter(change -> found.contains(change.key()) == keepFound)
                .toList();
    }

    private boolean hasMixedNulls() {
        List<ShardCall> probes = key.referrer().distinctShards().stream()
                .map(shard -> KeyCalls.function(shard, key.id() + "_mixed", KeyCalls.JSON.nullNode()))
                .toList();
        return calls.shards().runAll(probes).stream()
                .anyMatch(result -> KeyCalls.result(result).asBoolean());
    }
}

package dev.neki.server.engine.constraint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Adds and removes the entries of one global index, a batch at a time. A shard's own constraint on its entries makes a
 * second writer of a key wait for the first, and then fail.
 */
final class EntryWriter {

    private final KeyCalls calls;
    private final GlobalIndex index;
    private final boolean building;
    private final SortedMap<ShardId, Batch> batches = new TreeMap<>();
    /** The latest change that adds each hash to the batches. */
    private final Map<Long, Change> additions = new HashMap<>();

    private long bytes;

    private record Batch(List<Entry> removed, List<Entry> added) {}

    EntryWriter(KeyCalls calls, GlobalIndex index, boolean building) {
        this.calls = calls;
        this.index = index;
        this.building = building;
    }

    static void clear(KeyCalls calls, GlobalIndex index) {
        JsonNode id = KeyCalls.JSON.createArrayNode().add(index.id());
        calls.shards()
                .runAll(calls.allShards().stream()
                        .map(shard -> KeyCalls.function(shard, "clear", id).with(ShardCall.Trait.WRITES))
                        .toList());
    }

    /**
     * Takes a change. A batch removes before it adds, so a removal that follows an addition of its hash starts another. That order
     * occurs only in a database with a publication, where it is the order of the rows in the change stream.
     */
    void add(Change change) {
        Entry entry = Entry.of(index, change);
        Change earlier = additions.get(entry.hash());
        if (change.weight() > 0) {
            additions.put(entry.hash(), change);
        } else if (earlier != null) {
            if (index.unique()
                    && earlier.key().equals(change.key())
                    && !earlier.shard().equals(change.shard())) {
                throw takenBeforeFreed();
            }
            flush();
        }
        Batch batch = batchOf(entry);
        (change.weight() < 0 ? batch.removed() : batch.added())
                .addAll(Collections.nCopies((int) Math.abs(change.weight()), entry));
        bytes += change.size() * Math.abs(change.weight());
        if (bytes >= KeyCalls.BATCH_BYTES) {
            flush();
        }
    }

    /** Gives a locked row its entry, which it may have already. */
    void replace(Change change) {
        Entry entry = Entry.of(index, change);
        batchOf(entry).removed().add(entry);
        add(change);
    }

    private Batch batchOf(Entry entry) {
        return batches.computeIfAbsent(
                index.entries().shardAt(entry.hash()), unused -> new Batch(new ArrayList<>(), new ArrayList<>()));
    }

    /** Writes in the order of shards and hashes, so that two batches cannot each hold a key that the other waits for. */
    void flush() {
        calls.shards().connect(batches.keySet());
        List<ShardCall> writes = batches.entrySet().stream()
                .map(batch -> writing(index, batch.getKey(), batch.getValue()))
                .toList();
        batches.clear();
        additions.clear();
        bytes = 0;
        try {
            if (building) {
                calls.shards().runAll(writes);
            } else {
                writes.forEach(calls.shards()::run);
            }
        } catch (PostgresException failure) {
            throw Violations.isConflict(failure)
                    ? new EntryConflict(calls.context(), index, building).toViolation(failure.diagnostic())
                    : failure;
        }
    }

    /** Returns the call that adds one entry. */
    static ShardCall adding(GlobalIndex index, Entry entry) {
        return writing(index, index.entries().shardAt(entry.hash()), new Batch(List.of(), List.of(entry)));
    }

    private static ShardCall writing(GlobalIndex index, ShardId shard, Batch batch) {
        ObjectNode argument = KeyCalls.JSON.createObjectNode();
        argument.set("removed", literals(batch.removed()));
        argument.set("added", literals(batch.added()));
        return KeyCalls.function(shard, index.id() + "_change", argument).with(ShardCall.Trait.WRITES);
    }

    private static ArrayNode literals(List<Entry> entries) {
        ArrayNode literals = KeyCalls.JSON.createArrayNode();
        entries.stream()
                .sorted(Comparator.comparingLong(Entry::hash))
                .map(Entry::literal)
                .forEach(literals::add);
        return literals;
    }

    /** A consumer would have two rows with the key for a moment, and fail or lose one of them. */
    private PostgresException takenBeforeFreed() {
        return PostgresException.unsupported(
                "in a database with a publication, a statement cannot pass a value of unique key \"" + index.name()
                        + "\" from a row on one shard to a row on another",
                "Free the values in one statement and take them in the next, or make the constraint DEFERRABLE.");
    }
}

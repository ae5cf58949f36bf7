package dev.neki.server.engine.query;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.RowBatch;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Puts the batches of several shards in the order of those shards, whichever answers first. An aggregate such as {@code array_agg}
 * then gives the same value each time, as it does on one Postgres. No shard waits for another: once the buffer is full, its
 * batches go on out of turn.
 *
 * @param <S> what a shard's batches come from
 */
final class ShardOrderBuffer<S> {
    private final Map<S, Deque<RowBatch>> held = new LinkedHashMap<>();
    private final long capacity;
    private long bytes;

    /** Takes the shards in their order, and the most bytes to hold back. */
    ShardOrderBuffer(List<S> shards, long capacity) {
        this.capacity = capacity;
        shards.forEach(shard -> held.put(shard, new ArrayDeque<>()));
    }

    void add(S shard, RowBatch batch) {
        requireNonNull(held.get(shard)).add(batch);
        bytes += batch.length();
    }

    /** Returns the next batch, or null if that has yet to come from one of the shards that are still running. */
    @Nullable
    RowBatch poll(List<S> running) {
        for (Map.Entry<S, Deque<RowBatch>> shard : held.entrySet()) {
            RowBatch batch = shard.getValue().poll();
            if (batch != null) {
                bytes -= batch.length();
                return batch;
            }
            if (bytes <= capacity && running.contains(shard.getKey())) {
                return null;
            }
        }
        return null;
    }
}

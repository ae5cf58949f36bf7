package dev.neki.server.engine.batch;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.type.Oid;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Streams any number of text values to shards in bounded memory. The values for each {@link Target} are collected into
 * a {@code text[]}, and its statement runs whenever that is full. A shard runs one batch while its next is being
 * filled, so an error may surface in a later call.
 */
public final class ArrayBatchWriter {
    /** With many targets, all are sent once they hold this much together. */
    private static final long MAX_BUFFERED_BYTES = 32L << 20;

    private final Shards shards;
    private final int batchBytes;
    private final Map<Target, BinaryArray> filling = new HashMap<>();
    private final Map<ShardId, ShardRows> running = new HashMap<>();
    private final Set<ShardId> written = new TreeSet<>();
    private long bufferedBytes;

    /**
     * A writing statement on one shard.
     *
     * @param arguments the text of the parameters that precede the array
     */
    public record Target(ShardId shard, String sql, List<String> arguments) {}

    public ArrayBatchWriter(Shards shards, int batchBytes) {
        this.shards = shards;
        this.batchBytes = batchBytes;
    }

    /** Adds a value, in UTF-8, to a target's next batch. */
    public void add(Target target, byte[] text) {
        BinaryArray batch = filling.computeIfAbsent(target, absent -> new BinaryArray(Oid.TEXT));
        batch.add(text);
        bufferedBytes += Integer.BYTES + text.length;
        if (batch.bytes() >= batchBytes) {
            send(target);
        } else if (bufferedBytes >= MAX_BUFFERED_BYTES) {
            sendAll();
        }
    }

    /** Sends the remaining values, and waits until all batches have run. */
    public void finish() {
        sendAll();
        running.values().forEach(ShardRows::collect);
        running.clear();
    }

    /** Returns the shards that have been sent a batch. */
    public Set<ShardId> writtenShards() {
        return Collections.unmodifiableSet(written);
    }

    private void sendAll() {
        List.copyOf(filling.keySet()).forEach(this::send);
    }

    private void send(Target target) {
        BinaryArray batch = requireNonNull(filling.remove(target));
        bufferedBytes -= batch.bytes();
        ShardRows previous = running.remove(target.shard());
        if (previous != null) {
            previous.collect();
        }
        List<Bindings.Parameter> parameters = new ArrayList<>();
        target.arguments().forEach(argument -> parameters.add(Bindings.Parameter.text(0, argument)));
        parameters.add(batch.toParameter(BinaryArray.TEXT_ARRAY));
        ShardCall call = ShardCall.write(target.shard(), target.sql(), new Bindings(parameters, List.of()));
        running.put(target.shard(), shards.start(call));
        written.add(target.shard());
    }
}

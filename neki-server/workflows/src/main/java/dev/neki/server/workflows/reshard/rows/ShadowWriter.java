package dev.neki.server.workflows.reshard.rows;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.TextArray;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Streams rows to shadow tables, as one {@code text[]} of record literals for each batch. Each shard processes one
 * batch while its next is being filled.
 */
public final class ShadowWriter {
    private static final int BATCH_BYTES = 1 << 20;
    private static final long MAX_BYTES = 32L << 20;

    private final AdminTransaction transaction;
    private final String sql;
    private final Map<Destination, TextArray> filling = new HashMap<>();
    private final Map<ShardId, ShardRows> running = new HashMap<>();
    private final Set<ShardId> used = new TreeSet<>();
    private long bytes;

    private record Destination(ShardId shard, String shadow, boolean adds) {}

    /** Takes a statement whose parameters are the shadow's name, whether the rows are added, and their literals. */
    public ShadowWriter(AdminTransaction transaction, String sql) {
        this.transaction = transaction;
        this.sql = sql;
    }

    public RowPipe.Sink sink(Transfer transfer) {
        Set<ShardId> receivers = Set.copyOf(transfer.receivers());
        return (shard, added, literal) -> {
            if (receivers.contains(shard)) {
                add(new Destination(shard, transfer.name(), added), literal);
            } else if (!transfer.sources().contains(shard) || !transfer.inPlace()) {
                throw new PostgresException("XX001", "table " + transfer.source() + " has a row on the wrong shard");
            }
        };
    }

    private void add(Destination destination, byte[] literal) {
        TextArray batch = filling.computeIfAbsent(destination, absent -> new TextArray());
        batch.add(literal);
        bytes += Integer.BYTES + literal.length;
        if (batch.bytes() >= BATCH_BYTES) {
            send(destination);
        } else if (bytes >= MAX_BYTES) {
            List.copyOf(filling.keySet()).forEach(this::send);
        }
    }

    /** Sends the remaining rows, waits for the shards, and returns those that have received any. */
    public Set<ShardId> finish() {
        List.copyOf(filling.keySet()).forEach(this::send);
        running.values().forEach(ShardRows::collect);
        running.clear();
        return used;
    }

    private void send(Destination destination) {
        TextArray batch = requireNonNull(filling.remove(destination));
        bytes -= batch.bytes();
        ShardRows earlier = running.remove(destination.shard());
        if (earlier != null) {
            earlier.collect();
        }
        Bindings bindings = AdminTransaction.bind(destination.shadow(), destination.adds(), batch);
        running.put(
                destination.shard(), transaction.shards().start(ShardCall.write(destination.shard(), sql, bindings)));
        used.add(destination.shard());
    }
}

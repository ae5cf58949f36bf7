package dev.neki.server.workflows.reshard.rows;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.engine.batch.ArrayBatchWriter;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;

/** Streams rows to shadow tables, and checks that each goes to a shard that its transfer expects. */
public final class ShadowWriter {
    private static final int BATCH_BYTES = 1 << 20;

    private final ArrayBatchWriter batches;
    private final String sql;

    /** Takes a statement whose parameters are the shadow's name, whether the rows are added, and their record literals. */
    public ShadowWriter(AdminTransaction transaction, String sql) {
        this.batches = new ArrayBatchWriter(transaction.shards(), BATCH_BYTES);
        this.sql = sql;
    }

    public RowPipe.Sink sink(Transfer transfer) {
        Set<ShardId> receivers = Set.copyOf(transfer.receivers());
        List<String> adding = List.of(transfer.name(), "true");
        List<String> removing = List.of(transfer.name(), "false");
        return (shard, added, literal) -> {
            if (receivers.contains(shard)) {
                batches.add(new ArrayBatchWriter.Target(shard, sql, added ? adding : removing), literal);
            } else {
                throw new PostgresException("XX001", "table " + transfer.source() + " has a row on the wrong shard");
            }
        };
    }

    /** Sends the remaining rows, waits for the shards, and returns those that have received any. */
    public Set<ShardId> finish() {
        batches.finish();
        return batches.writtenShards();
    }
}

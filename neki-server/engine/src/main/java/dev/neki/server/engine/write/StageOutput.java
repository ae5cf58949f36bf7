package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.query.EmbeddedOids;
import dev.neki.server.engine.query.RowStore;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;

/**
 * Where a stage puts its rows, in the formats that their reader wants.
 *
 * @param stored the rows that the whole statement has inserted or updated, where its plan returns their addresses
 */
record StageOutput(List<Column> columns, RowStore store, Set<StoredRow> stored, ExecutionContext context) {
    /** A row's shard, and its address there. */
    record StoredRow(ShardId shard, String address) {}

    List<Format> formats() {
        return columns.stream().map(Column::format).toList();
    }

    /** Gives a shard's rows the type OIDs that clients know, in place. */
    void translate(ShardId shard, RowBatch batch) {
        EmbeddedOids.fromShard(shard, columns, context).translate(batch);
    }
}

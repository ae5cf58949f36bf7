package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.query.EmbeddedOids;
import dev.neki.server.engine.query.RowStore;
import dev.neki.topology.ShardId;
import java.util.List;

/** Where a stage puts its rows, in the formats that their reader wants. */
record StageOutput(List<Column> columns, RowStore store, ExecutionContext context) {
    List<Format> formats() {
        return columns.stream().map(Column::format).toList();
    }

    /** Gives a shard's rows the type OIDs that clients know, in place. */
    void translate(ShardId shard, RowBatch batch) {
        EmbeddedOids.fromShard(shard, columns, context).translate(batch);
    }
}

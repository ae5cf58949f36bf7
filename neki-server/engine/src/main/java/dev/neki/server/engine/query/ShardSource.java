package dev.neki.server.engine.query;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One shard's rows, with the OIDs inside binary values turned into those that clients know. */
final class ShardSource implements RowSource {
    private final ShardRows stream;
    private final List<ShardRows> siblings;
    private final List<Column> columns;
    private final EmbeddedOids oids;
    private final OperatorStatistics statistics;

    /** Takes the streams of all of the route's shards too, which fetch together so that their round trips overlap. */
    ShardSource(
            ShardRows stream,
            List<ShardRows> siblings,
            List<Column> columns,
            ExecutionContext context,
            OperatorStatistics statistics) {
        this.stream = stream;
        this.siblings = siblings;
        this.columns = columns;
        this.oids = EmbeddedOids.fromShard(stream.shard(), columns, context);
        this.statistics = statistics;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        if (stream.needsFetch()) {
            siblings.stream().filter(ShardRows::needsFetch).forEach(ShardRows::prefetch);
        }
        RowBatch batch = stream.next();
        if (batch != null) {
            statistics.received(batch);
            oids.translate(batch);
        }
        return batch;
    }

    @Override
    public void close() {
        stream.close();
    }
}

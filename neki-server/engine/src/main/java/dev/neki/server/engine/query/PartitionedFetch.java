package dev.neki.server.engine.query;

import dev.neki.eval.operator.KeyedPieces;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.topology.ShardId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a route once for each piece of its inputs, where a piece has all rows of some keys. Each of the given shards works on one piece at
 * a time, and their rows are passed on in turns.
 */
final class PartitionedFetch implements RowSource {
    private final KeyedPieces pieces;
    private final List<Column> columns;
    private final Function<List<RowSource>, FetchSource> route;
    private final Deque<ShardId> idle;
    private final Deque<Running> running = new ArrayDeque<>();

    private record Running(ShardId shard, FetchSource rows) {}

    PartitionedFetch(
            KeyedPieces pieces,
            List<ShardId> shards,
            List<Column> columns,
            Function<List<RowSource>, FetchSource> route) {
        this.pieces = pieces;
        this.idle = new ArrayDeque<>(shards);
        this.columns = columns;
        this.route = route;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        for (startPieces(); !running.isEmpty(); startPieces()) {
            RowBatch batch = running.getFirst().rows().next();
            Running piece = running.removeFirst();
            if (batch != null) {
                piece.rows().prefetch();
                running.addLast(piece);
                return batch;
            }
            piece.rows().close();
            idle.addLast(piece.shard());
        }
        return null;
    }

    private void startPieces() {
        while (!idle.isEmpty()) {
            List<RowSource> inputs = pieces.next();
            if (inputs == null) {
                return;
            }
            Running piece = new Running(idle.removeFirst(), route.apply(inputs));
            running.addLast(piece);
            piece.rows().startOn(piece.shard());
        }
    }

    @Override
    public void close() {
        running.forEach(piece -> piece.rows().close());
        running.clear();
        pieces.close();
    }
}

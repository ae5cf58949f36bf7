package dev.neki.server.engine.query;

import dev.neki.eval.operator.KeyedPieces;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a route once for each piece of its input, where a piece has all rows of some keys. */
final class PartitionedFetch implements RowSource {
    private final KeyedPieces pieces;
    private final List<Column> columns;
    private final Function<RowSource, RowSource> route;
    private @Nullable RowSource current;

    PartitionedFetch(KeyedPieces pieces, List<Column> columns, Function<RowSource, RowSource> route) {
        this.pieces = pieces;
        this.columns = columns;
        this.route = route;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        while (true) {
            if (current == null) {
                RowSource piece = pieces.next();
                if (piece == null) {
                    return null;
                }
                current = route.apply(piece);
            }
            RowBatch batch = current.next();
            if (batch != null) {
                return batch;
            }
            current.close();
            current = null;
        }
    }

    @Override
    public void close() {
        if (current != null) {
            current.close();
        }
        pieces.close();
    }
}

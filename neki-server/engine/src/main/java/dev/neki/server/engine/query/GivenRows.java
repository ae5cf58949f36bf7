package dev.neki.server.engine.query;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives batches that are already in memory. */
final class GivenRows implements RowSource {
    private final List<Column> columns;
    private final Iterator<RowBatch> batches;

    GivenRows(List<Column> columns, List<RowBatch> batches) {
        this.columns = columns;
        this.batches = batches.iterator();
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        return batches.hasNext() ? batches.next() : null;
    }

    @Override
    public void close() {}
}

package dev.neki.server.engine.constraint;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Steps through a call's rows. */
final class RowCursor {
    private final ShardRows rows;
    private final Row row;
    private @Nullable RowBatch batch;
    private int offset;

    RowCursor(ShardRows rows, int width) {
        this.rows = rows;
        this.row = new Row(width);
    }

    ShardId shard() {
        return rows.shard();
    }

    /** Returns a view of the next row, which holds until the next call, or null at the end. */
    @Nullable
    Row next() {
        while (batch == null || offset >= batch.end()) {
            batch = rows.next();
            if (batch == null) {
                return null;
            }
            offset = batch.start();
        }
        row.point(batch.bytes(), offset);
        offset = row.end();
        return row;
    }

    void forEach(Consumer<Row> action) {
        for (Row next = next(); next != null; next = next()) {
            action.accept(next);
        }
    }
}

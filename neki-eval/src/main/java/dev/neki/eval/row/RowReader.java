package dev.neki.eval.row;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Steps through a source one row at a time. It does not close the source. */
public final class RowReader {
    private RowSource source;
    private final Row row;
    private byte[] bytes = {};
    private int offset;
    private int end;

    public RowReader(RowSource source) {
        this.source = source;
        this.row = new Row(source.columns().size());
    }

    /** Returns the view of the current row, which is the same object throughout. */
    public Row row() {
        return row;
    }

    /** Goes on with another source of the same columns. */
    public void restart(RowSource other) {
        source = other;
        offset = end;
    }

    /** Moves to the next row, and tells whether there is one. */
    public boolean advance() {
        if (offset == end) {
            RowBatch batch = source.next();
            if (batch == null) {
                return false;
            }
            bytes = batch.bytes();
            offset = batch.start();
            end = batch.end();
        }
        row.point(bytes, offset);
        offset = row.end();
        return true;
    }

    /** Returns the rows after the current one. Closing them leaves the source open. */
    public RowSource rest() {
        return new RowSource() {
            @Override
            public List<Column> columns() {
                return source.columns();
            }

            @Override
            public @Nullable RowBatch next() {
                if (!hasBuffered()) {
                    return source.next();
                }
                RowBatch buffered = new RowBatch(bytes, offset, end);
                offset = end;
                return buffered;
            }

            @Override
            public void close() {}
        };
    }

    /** Returns where the batch of the current row ends. */
    public int batchEnd() {
        return end;
    }

    /** Tells whether {@link #advance} has a row at hand, and so will not block. */
    public boolean hasBuffered() {
        return offset < end;
    }
}

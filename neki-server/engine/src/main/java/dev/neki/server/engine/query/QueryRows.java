package dev.neki.server.engine.query;

import dev.neki.eval.EvalException;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.server.engine.context.StatementRun;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of a tree as they leave this package. At their end, on an error or when closed, the tree is freed. */
final class QueryRows implements RowSource, StatementRun {
    private final RowSource root;
    private final Runnable release;
    private boolean closed;

    QueryRows(RowSource root, Runnable release) {
        this.root = root;
        this.release = release;
    }

    @Override
    public List<Column> columns() {
        return root.columns();
    }

    @Override
    public @Nullable RowBatch next() {
        RowBatch batch = null;
        try {
            batch = closed ? null : root.next();
            return batch;
        } catch (EvalException error) {
            throw QueryRunner.toPostgres(error);
        } finally {
            if (batch == null) {
                close();
            }
        }
    }

    @Override
    public String tag(long rowsSent) {
        return "SELECT " + rowsSent;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            try {
                root.close();
            } finally {
                release.run();
            }
        }
    }
}

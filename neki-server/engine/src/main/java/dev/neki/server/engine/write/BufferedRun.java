package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RowStore;
import java.nio.ByteBuffer;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/**
 * Runs a statement to its end before returning any row, so that the client gets no rows from a statement that then fails or
 * runs again.
 */
final class BufferedRun implements StatementRun {
    private final StatementRun run;
    private final Runnable atEnd;
    private final QueryRunner queries;
    private final ExecutionContext context;
    private @Nullable RowStore store;
    private @Nullable RowSource rows;
    private boolean ended;

    /** Takes the work that follows the statement's last row, and may still fail it. */
    BufferedRun(StatementRun run, Runnable atEnd, QueryRunner queries, ExecutionContext context) {
        this.run = run;
        this.atEnd = atEnd;
        this.queries = queries;
        this.context = context;
    }

    @Override
    public @Nullable RowBatch next() {
        if (!ended) {
            for (RowBatch batch = run.next(); batch != null; batch = run.next()) {
                keep(batch);
            }
            ended = true;
            atEnd.run();
            rows = store == null ? null : store.open();
        }
        return rows == null ? null : rows.next();
    }

    private void keep(RowBatch batch) {
        if (store == null) {
            int width = ByteBuffer.wrap(batch.bytes()).getShort(batch.start() + Row.HEADER - Short.BYTES);
            store = queries.store(Collections.nCopies(width, new Column(0, Format.TEXT)), context);
        }
        store.add(batch);
    }

    @Override
    public String tag(long rowsSent) {
        return run.tag(rowsSent);
    }

    @Override
    public void close() {
        run.close();
        if (store != null) {
            store.close();
            store = null;
            rows = null;
        }
    }
}

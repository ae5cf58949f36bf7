package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.server.engine.constraint.PendingKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RowStore;
import java.nio.ByteBuffer;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/**
 * Runs a statement to its end and checks its cross-shard constraints before returning any row, so that the client gets
 * no rows from a statement that then fails.
 */
final class ConstraintCheckingRun implements StatementRun {
    private final StatementRun run;
    private final ConstraintMaintenance maintenance;
    private final QueryRunner queries;
    private final ExecutionContext context;
    private @Nullable RowStore store;
    private @Nullable RowSource rows;
    private boolean checked;

    ConstraintCheckingRun(
            StatementRun run, ConstraintMaintenance maintenance, QueryRunner queries, ExecutionContext context) {
        this.run = run;
        this.maintenance = maintenance;
        this.queries = queries;
        this.context = context;
    }

    @Override
    public @Nullable RowBatch next() {
        if (!checked) {
            for (RowBatch batch = run.next(); batch != null; batch = run.next()) {
                keep(batch);
            }
            checked = true;
            if (maintenance != ConstraintMaintenance.NONE) {
                PendingKeys.check(context, maintenance);
            }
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

package dev.neki.server.engine.query;

import dev.neki.eval.EvalException;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.memory.Usage;
import dev.neki.eval.memory.Workspace;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.util.List;

/**
 * A statement's intermediate rows, which are added once and then read in order any number of times. Past a megabyte
 * they go to a temporary file. It is the evaluator's {@link Spool} with a workspace of its own, for use outside an
 * operator tree.
 */
public final class RowStore implements AutoCloseable {
    private static final int MEMORY_BYTES = 1024 * 1024;

    private final Workspace workspace;
    private final Spool spool;
    private final Row row;

    RowStore(List<Column> columns, Workspace workspace) {
        this.workspace = workspace;
        this.spool = new Spool(columns, workspace.account(new Usage()), MEMORY_BYTES);
        this.row = new Row(columns.size());
    }

    public void add(RowBatch batch) {
        for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
            row.point(batch.bytes(), offset);
            add(row);
        }
    }

    public void add(Row one) {
        try {
            spool.add(one);
        } catch (EvalException error) {
            throw QueryRunner.toPostgres(error);
        }
    }

    public long rows() {
        return spool.rows();
    }

    /** Returns the rows, in order. Nothing may be added while they are read. */
    public RowSource open() {
        return new QueryRows(spool.read(), () -> {});
    }

    @Override
    public void close() {
        workspace.close();
    }
}

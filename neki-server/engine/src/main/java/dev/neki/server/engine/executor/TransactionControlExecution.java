package dev.neki.server.engine.executor;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.sidecar.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs BEGIN, COMMIT and their kin. They need no schema and no frame, so the event loop can run those that do not block,
 * and a transaction can end while the catalog cannot be read.
 */
final class TransactionControlExecution implements Execution {
    private final TransactionBlock block;
    private final TransactionStatement statement;
    private @Nullable String tag;

    TransactionControlExecution(TransactionBlock block, TransactionStatement statement) {
        this.block = block;
        this.statement = statement;
    }

    @Override
    public @Nullable List<ColumnDescription> columns() {
        return null;
    }

    @Override
    public void open() {}

    @Override
    public @Nullable RowBatch next() {
        if (tag == null) {
            tag = block.run(statement);
        }
        return null;
    }

    @Override
    public String tag(long rowsSent) {
        return requireNonNull(tag);
    }

    @Override
    public boolean isOpen() {
        return false;
    }

    @Override
    public long rows() {
        return 0;
    }

    @Override
    public long epoch() {
        return Request.ANY_EPOCH;
    }

    @Override
    public void close() {}
}

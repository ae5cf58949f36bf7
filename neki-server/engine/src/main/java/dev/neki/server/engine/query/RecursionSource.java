package dev.neki.server.engine.query;

import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.operator.SetOperation;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The rows of a recursive query. A level is computed only when the rows of the one before have all been taken. */
final class RecursionSource implements RowSource {
    private final List<Column> columns;
    private final UnaryOperator<RowSource> step;
    private final Supplier<Account> accounts;
    private final QueryRun run;
    private final Account account;
    private final Row row;

    /** All rows so far, if repeats are dropped. */
    private final @Nullable Spool seen;

    private RowSource level;
    private Spool found;

    /** Takes what gives a level's rows from those of the level before, in the anchor's formats. */
    RecursionSource(
            RowSource anchor,
            UnaryOperator<RowSource> step,
            boolean distinct,
            Supplier<Account> accounts,
            QueryRun run) {
        this.columns = anchor.columns();
        this.step = step;
        this.accounts = accounts;
        this.run = run;
        this.account = accounts.get();
        this.row = new Row(columns.size());
        this.seen = distinct ? new Spool(columns, account) : null;
        this.found = new Spool(columns, account);
        this.level = withoutRepeats(anchor);
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        RowBatch batch = level.next();
        while (batch == null && found.rows() > 0) {
            run.context().checkCanceled();
            level.close();
            for (RowReader reader = new RowReader(found.read()); seen != null && reader.advance(); ) {
                seen.add(reader.row());
            }
            level = withoutRepeats(step.apply(found.read()));
            found = new Spool(columns, account);
            batch = level.next();
        }
        for (int offset = batch == null ? 0 : batch.start();
                batch != null && offset < batch.end();
                offset = row.end()) {
            row.point(batch.bytes(), offset);
            found.add(row);
        }
        return batch;
    }

    private RowSource withoutRepeats(RowSource rows) {
        return seen == null
                ? rows
                : new SetOperation(false, false, rows, seen.read(), run.evaluation(), accounts.get());
    }

    @Override
    public void close() {
        level.close();
        account.close();
    }
}

package dev.neki.server.engine.query;

import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that are computed when they are first read, and then read any number of times. */
final class KeptRows implements AutoCloseable {
    private final RowSource source;
    private final Account account;
    private @Nullable Spool rows;

    KeptRows(RowSource source, Account account) {
        this.source = source;
        this.account = account;
    }

    /** Returns the rows from their start. Closing the result leaves them here. */
    RowSource read() {
        return new LazySource(source.columns(), List.of(), () -> filled().read());
    }

    /** Returns a source that frees the rows when it is closed, and gives those of another that reads them. */
    RowSource owning(RowSource reader) {
        return new QueryRows(reader, this::close);
    }

    private Spool filled() {
        if (rows == null) {
            rows = new Spool(source.columns(), account);
            for (RowReader reader = new RowReader(source); reader.advance(); ) {
                rows.add(reader.row());
            }
        }
        return rows;
    }

    @Override
    public void close() {
        source.close();
        account.close();
    }
}

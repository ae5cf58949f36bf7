package dev.neki.server.engine.query;

import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that are read any number of times, and computed only as far as some reader has come. */
final class KeptRows implements AutoCloseable {
    /** The batches after so many go to a file. */
    private static final int IN_MEMORY = 64;

    private final RowSource source;
    private final RowReader reader;
    private final Account account;
    private final List<Spool> pieces = new ArrayList<>();

    KeptRows(RowSource source, Account account) {
        this.source = source;
        this.reader = new RowReader(source);
        this.account = account;
    }

    /** Returns the rows from their start. Closing the result leaves them here. */
    RowSource read() {
        return new RowSource() {
            private @Nullable RowSource piece;
            private int next;

            @Override
            public List<Column> columns() {
                return source.columns();
            }

            @Override
            public @Nullable RowBatch next() {
                RowBatch batch = piece == null ? null : piece.next();
                if (batch == null && (next < pieces.size() || fetch())) {
                    piece = pieces.get(next++).read();
                    batch = piece.next();
                }
                return batch;
            }

            @Override
            public void close() {}
        };
    }

    /** Computes all rows now. */
    KeptRows complete() {
        while (fetch()) {}
        return this;
    }

    /** Returns a source that frees the rows when it is closed, and gives those of another that reads them. */
    RowSource owning(RowSource user) {
        return new QueryRows(user, this::close);
    }

    /** Keeps the source's next batch, and tells whether there is one. */
    private boolean fetch() {
        if (!reader.advance()) {
            return false;
        }
        Spool piece = new Spool(source.columns(), account);
        do {
            piece.add(reader.row());
        } while (reader.hasBuffered() && reader.advance());
        pieces.add(pieces.size() < IN_MEMORY ? piece : piece.park());
        return true;
    }

    @Override
    public void close() {
        source.close();
        account.close();
    }
}

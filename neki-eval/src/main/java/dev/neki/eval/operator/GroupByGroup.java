package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs a query on the leading groups of its input, then on the next ones, and so on, and gives the results in turn. A group is a
 * run of rows with equal keys. The pieces grow, so a reader that stops early has cost little.
 */
public final class GroupByGroup implements RowSource {
    private static final int FIRST_GROUPS = 1024;
    private static final int GROWTH = 4;

    /** A piece ends with the group that passes this size. */
    private static final int PIECE_BYTES = 2 * 1024 * 1024;

    private final RowSource input;
    private final RowReader reader;
    private final KeyWriter keys;
    private final List<Column> columns;
    private final UnaryOperator<RowSource> query;
    private final Account account;
    private final Spool piece;
    private final ByteSink previous = new ByteSink();
    private int groups = FIRST_GROUPS;
    private @Nullable RowSource current;

    /** Whether the reader's row has been read, and starts the next piece. */
    private boolean ahead;

    private boolean ended;

    /**
     * Makes the operator, which closes its input and the account.
     *
     * @param query opens the result for the rows of a piece, which has {@code columns}
     */
    public GroupByGroup(
            RowSource input,
            List<Expr> keys,
            List<Column> columns,
            UnaryOperator<RowSource> query,
            EvalContext context,
            Account account) {
        this.input = input;
        this.reader = new RowReader(input);
        this.keys = KeyWriter.of(keys, input.columns(), context);
        this.columns = columns;
        this.query = query;
        this.account = account;
        this.piece = new Spool(input.columns(), account, PIECE_BYTES);
    }

    /** Says that the reader will probably stop after so many rows, for which as many groups may do. */
    public GroupByGroup expecting(long rows) {
        groups = Math.clamp(rows, 1, FIRST_GROUPS);
        return this;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        while (true) {
            if (current == null) {
                if (ended || !(ahead || reader.advance())) {
                    return null;
                }
                readPiece();
                current = query.apply(piece.read());
            }
            RowBatch batch = current.next();
            if (batch != null) {
                return batch;
            }
            current.close();
            current = null;
        }
    }

    private void readPiece() {
        piece.clear();
        for (int group = 0; group < groups && piece.bytes() < PIECE_BYTES && !ended; group++) {
            KeyWriter.copy(keys.write(reader.row()), previous);
            do {
                piece.add(reader.row());
                ended = !reader.advance();
            } while (!ended && KeyWriter.compare(keys.write(reader.row()), previous) == 0);
        }
        ahead = !ended;
        groups = Math.min(GROWTH * groups, PIECE_BYTES);
    }

    @Override
    public void close() {
        if (current != null) {
            current.close();
        }
        account.close();
        input.close();
    }
}

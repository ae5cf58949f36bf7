package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Partitions;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts rows into pieces of bounded size, so that all rows with equal keys are in one piece, in the order in which they came. An input
 * that is small enough is one piece, even if it is empty. Any other goes to partitions on disk, again if need be.
 */
public final class KeyedPieces implements AutoCloseable {
    private static final int MEMORY_BYTES = 1024 * 1024;

    /** A partition that keeps more than this share of the rows is mostly one key, which no hashing can split. */
    private static final double INDIVISIBLE = 0.9;

    private final RowSource input;
    private final KeyWriter keys;
    private final long pieceBytes;
    private final Account account;
    private final Deque<Spool> pending = new ArrayDeque<>();
    private boolean started;

    /** Takes keys whose NULLs are equal. It closes its input and the account. */
    public KeyedPieces(RowSource input, List<Expr> keys, long pieceBytes, EvalContext context, Account account) {
        this.input = input;
        this.keys = KeyWriter.of(keys, input.columns(), context);
        this.pieceBytes = pieceBytes;
        this.account = account;
    }

    /** Returns the next piece, or null after the last. The first call reads the whole input. */
    public @Nullable RowSource next() {
        if (!started) {
            started = true;
            Spool all = new Spool(input.columns(), account, MEMORY_BYTES);
            for (RowReader reader = new RowReader(input); reader.advance(); ) {
                all.add(reader.row());
            }
            add(all);
        }
        return pending.isEmpty() ? null : pending.pop().read();
    }

    private void add(Spool rows) {
        if (rows.bytes() <= pieceBytes) {
            pending.add(rows);
            return;
        }
        Partitions partitions = new Partitions(input.columns(), account);
        for (RowReader reader = new RowReader(rows.read()); reader.advance(); ) {
            ByteSink key = keys.write(reader.row());
            partitions.add(key, key.length(), reader.row());
        }
        for (Spool part : partitions.finish()) {
            if (part.rows() > INDIVISIBLE * rows.rows()) {
                pending.add(part);
            } else if (part.rows() > 0) {
                add(part);
            }
        }
    }

    @Override
    public void close() {
        pending.clear();
        account.close();
        input.close();
    }
}

package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Arena;
import dev.neki.eval.memory.KeyTable;
import dev.neki.eval.memory.Partitions;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the first row for each key, and gives it at once. When the keys seen fill the budget, rows with other keys go
 * to partitions on disk, each of which is then treated in the same way.
 */
public final class HashDistinct extends WritingOperator {
    private final RowSource input;
    private final KeyWriter keys;
    private final Account account;
    private final Deque<Spool> pending = new ArrayDeque<>();
    private RowReader reader;
    private Arena arena = new Arena();
    private KeyTable seen = new KeyTable(arena);
    private @Nullable Partitions overflow;

    /** Takes keys whose NULLs are equal. It closes its input and the account. */
    public HashDistinct(RowSource input, List<Expr> keys, EvalContext context, Account account) {
        super(input.columns());
        this.input = input;
        this.keys = KeyWriter.of(keys, input.columns(), context);
        this.account = account;
        this.reader = new RowReader(input);
    }

    @Override
    boolean produce() {
        do {
            if (!reader.advance()) {
                return nextPartition();
            }
            ByteSink key = keys.write(reader.row());
            if (seen.find(key) != Arena.NONE) {
                continue;
            }
            if (overflow != null) {
                overflow.add(key, key.length(), reader.row());
                continue;
            }
            seen.add(key, 0);
            out.copyRow(reader.row());
            if (!account.fits(arena.bytes() + seen.bytes())) {
                overflow = new Partitions(columns(), account);
            }
        } while (reader.hasBuffered());
        return true;
    }

    private boolean nextPartition() {
        if (overflow != null) {
            overflow.finish().stream().filter(spool -> spool.rows() > 0).forEach(pending::push);
        }
        forget();
        if (pending.isEmpty()) {
            return false;
        }
        reader = new RowReader(pending.pop().read());
        return true;
    }

    private void forget() {
        overflow = null;
        arena = new Arena();
        seen = new KeyTable(arena);
        account.release();
    }

    @Override
    public void close() {
        forget();
        account.close();
        input.close();
    }
}

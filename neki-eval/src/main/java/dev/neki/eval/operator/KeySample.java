package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.Operand;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Arena;
import dev.neki.eval.memory.KeyTable;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes on the rows of one side of a join, and can read ahead to tell whether they are few. The other side then needs only the
 * rows with their keys.
 */
public final class KeySample implements RowSource {
    private static final int MAX_BYTES = 2 * 1024 * 1024;

    private final RowSource input;
    private final Operand key;
    private final boolean withNull;
    private final int few;
    private final Account account;
    private final Spool ahead;
    private @Nullable RowSource replay;
    private @Nullable List<@Nullable Object> keys;
    private boolean ended;

    /** Takes whether NULL counts as a key, and the most rows that count as few. It closes the input and the account. */
    public KeySample(RowSource input, Expr key, boolean withNull, int few, EvalContext context, Account account) {
        this.input = input;
        this.key = new Operand(key, input.columns(), context);
        this.withNull = withNull;
        this.few = few;
        this.account = account;
        this.ahead = new Spool(input.columns(), account, MAX_BYTES);
    }

    /** Returns the distinct keys, or null if the rows are not few. */
    public @Nullable List<@Nullable Object> keys() {
        readAhead();
        return keys;
    }

    private RowSource readAhead() {
        if (replay != null) {
            return replay;
        }
        List<@Nullable Object> found = new ArrayList<>();
        KeyTable seen = new KeyTable(new Arena());
        ByteSink bytes = new ByteSink();
        RowReader reader = new RowReader(input);
        long keyBytes = 0;
        boolean many = false;
        boolean sawNull = false;
        // It stops only between batches, so that the rest can be passed on as it comes.
        while (!ended && (!many || reader.hasBuffered())) {
            ended = !reader.advance();
            if (!ended) {
                ahead.add(reader.row());
                many |= ahead.rows() > few || keyBytes > MAX_BYTES;
            }
            if (ended || many) {
                continue;
            }
            if (!key.load(reader.row())) {
                sawNull = true;
                continue;
            }
            bytes.truncate(0);
            key.writeKey(bytes);
            if (seen.find(bytes) == Arena.NONE) {
                seen.add(bytes, 0);
                found.add(key.value());
                keyBytes += bytes.length();
            }
        }
        if (sawNull && withNull) {
            found.add(null);
        }
        keys = many ? null : found;
        replay = ahead.read();
        return replay;
    }

    @Override
    public List<Column> columns() {
        return input.columns();
    }

    @Override
    public @Nullable RowBatch next() {
        RowBatch batch = readAhead().next();
        return batch != null || ended ? batch : input.next();
    }

    @Override
    public void close() {
        account.close();
        input.close();
    }
}

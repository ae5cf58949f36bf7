package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Operand;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Arena;
import dev.neki.eval.memory.KeyTable;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.ArrayValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A nested loop that asks for many keys at a time. For each batch of left rows it looks up the distinct values of the
 * first key, and joins the batch with the rows that come back. The type is neither RIGHT nor FULL.
 */
public final class BatchedJoin implements RowSource {
    /** The first batch is small so that a LIMIT is met soon, and later ones grow so that requests stay few. */
    private static final int FIRST_BATCH_ROWS = 1024;

    private static final int MAX_BATCH_ROWS = 32 * 1024;
    private static final int MAX_BATCH_BYTES = 2 * 1024 * 1024;

    /** The keys of a batch are in memory, and go to the shards as one value. */
    private static final int MAX_KEYS = 100_000;

    /** About what a key takes as an object and as text, beside its own bytes. */
    private static final int KEY_OVERHEAD = 64;

    private final JoinSpec spec;
    private final RowSource left;
    private final RowReader reader;
    private final List<Column> rightColumns;
    private final Function<ArrayValue, RowSource> lookup;
    private final EvalContext context;
    private final Account account;
    private final Operand key;
    private final Spool batch;
    private int batchRows = FIRST_BATCH_ROWS;
    private @Nullable RowSource whole;
    private @Nullable RowSource joined;
    private long keysLeft = Long.MAX_VALUE;
    private @Nullable Supplier<RowSource> allRight;

    /**
     * Prepares the join.
     *
     * @param lookup opens the right rows for an array of keys, none of them NULL; they have {@code rightColumns}
     */
    public BatchedJoin(
            JoinSpec spec,
            RowSource left,
            List<Column> rightColumns,
            Function<ArrayValue, RowSource> lookup,
            EvalContext context,
            Account account) {
        this.spec = spec;
        this.left = left;
        this.reader = new RowReader(left);
        this.rightColumns = rightColumns;
        this.lookup = lookup;
        this.context = context;
        this.account = account;
        this.key = new Operand(spec.keys().getFirst().left(), left.columns(), context);
        this.batch = new Spool(left.columns(), account, MAX_BATCH_BYTES);
    }

    /**
     * Makes one batch of all left rows, for a right side that can be opened only once.
     *
     * @param rows the right rows of all keys, which are read in place of a lookup if the keys are too many
     */
    public BatchedJoin inOneBatch(RowSource rows) {
        whole = rows;
        return this;
    }

    /** Bounds the cost of a left side that proves large: past so many keys, its remaining rows are hash joined with all right rows. */
    public void givingUpAfter(long keys, Supplier<RowSource> rows) {
        keysLeft = keys;
        allRight = rows;
    }

    /** Says how many rows the reader will probably take, so that the first batch is no larger than it needs, and no smaller. */
    public BatchedJoin expecting(long rows) {
        batchRows = Math.clamp(2 * Math.min(rows, MAX_BATCH_ROWS), 1, MAX_BATCH_ROWS);
        return this;
    }

    @Override
    public List<Column> columns() {
        return spec.columns(left.columns(), rightColumns);
    }

    @Override
    public @Nullable RowBatch next() {
        while (true) {
            if (joined != null) {
                RowBatch rows = joined.next();
                if (rows != null) {
                    return rows;
                }
                joined.close();
                joined = null;
            }
            if (keysLeft < 0) {
                return null;
            }
            List<@Nullable Object> keys = readBatch();
            if (batch.rows() == 0) {
                return null;
            }
            account.release();
            keysLeft -= keys == null ? 0 : keys.size();
            if (keysLeft < 0 && allRight != null) {
                RowSource rest = new Concat(List.of(batch.read(), reader.rest()));
                joined = new HashJoin(spec, rest, allRight.get(), false, context, account.child());
                continue;
            }
            RowSource right = keys == null
                    ? Objects.requireNonNull(whole)
                    : keys.isEmpty() ? Values.none(rightColumns) : lookup.apply(ArrayValue.of(keys));
            joined = new HashJoin(spec, batch.read(), right, true, context, account.child());
        }
    }

    /** Fills the batch, and returns its distinct keys, or null if they are too many for the one batch. */
    private @Nullable List<@Nullable Object> readBatch() {
        List<@Nullable Object> keys = new ArrayList<>();
        Arena arena = new Arena();
        KeyTable seen = new KeyTable(arena);
        ByteSink bytes = new ByteSink();
        Row row = reader.row();
        boolean tooMany = false;
        batch.clear();
        for (long size = 0;
                (whole != null || (size < MAX_BATCH_BYTES && batch.rows() < batchRows)) && reader.advance();
                size += row.end() - row.start()) {
            batch.add(row);
            if (!tooMany && key.load(row)) {
                bytes.truncate(0);
                key.writeKey(bytes);
                if (seen.find(bytes) == Arena.NONE) {
                    seen.add(bytes, 0);
                    keys.add(key.value());
                    tooMany = whole != null
                            && (keys.size() > MAX_KEYS
                                    || !account.fits(2 * arena.bytes() + (long) KEY_OVERHEAD * keys.size()));
                }
            }
        }
        batchRows = Math.min(4 * batchRows, MAX_BATCH_ROWS);
        return tooMany ? null : keys;
    }

    @Override
    public void close() {
        if (joined != null) {
            joined.close();
        }
        account.close();
        left.close();
        if (whole != null) {
            whole.close();
        }
    }
}

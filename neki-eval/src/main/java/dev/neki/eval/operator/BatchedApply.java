package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a correlated query once for each batch of left rows, and gives each left row followed by the query's rows for it. It
 * keeps the left's order, and the query's order within one left row.
 *
 * <p>The distinct arguments of a batch are numbered from 0, in the order in which they first occur. The query gets a row
 * for each, with the number and then the arguments. It gives rows that start with that number, sorted by it. So its rows
 * stream, and only those of arguments that occur again in the batch are kept.
 */
public final class BatchedApply extends WritingOperator {
    /** The first field of a batch's rows, and of the query's. */
    public static final Column NUMBER = NumberedFields.NUMBER;

    private static final int FIRST_BATCH_ROWS = 1024;
    private static final int GROWTH = 4;
    private static final int MAX_BATCH_ROWS = 32 * 1024;
    private static final int MAX_BATCH_BYTES = 2 * 1024 * 1024;

    /** The number of a left row for which the query does not run. */
    private static final int SKIPPED = -1;

    private final Spec spec;
    private final RowSource left;
    private final RowReader leftRows;
    private final List<Column> rightColumns;
    private final UnaryOperator<RowSource> query;
    private final @Nullable Evaluator condition;
    private final Account account;
    private final Spool batch;
    private final Spool arguments;
    private int batchRows = FIRST_BATCH_ROWS;
    private @Nullable Pass pass;

    /** What becomes of a left row. */
    public enum Kind {
        /** It is given once for each of its right rows. */
        INNER,
        /** Likewise, but without any it is padded with NULLs. */
        LEFT,
        /** As {@code LEFT}, and a second right row is an error, as in a scalar subquery. */
        SINGLE
    }

    /**
     * What is computed.
     *
     * @param arguments the fields of the left that the query reads
     * @param condition what a left row must pass for the query to run, or null if it always does
     */
    public record Spec(
            Kind kind, List<Integer> arguments, @Nullable Expr condition) {
        /** Returns the columns of a batch. */
        public List<Column> batchColumns(List<Column> left) {
            return new NumberedFields(arguments).columns(left);
        }
    }

    /**
     * Prepares the operator, which closes the left and the account.
     *
     * @param rightColumns those of the query's rows, {@link #NUMBER} first. That one is not passed on
     * @param query opens the right rows for the rows of a batch
     */
    public BatchedApply(
            Spec spec,
            RowSource left,
            List<Column> rightColumns,
            UnaryOperator<RowSource> query,
            EvalContext context,
            Account account) {
        super(Stream.concat(left.columns().stream(), rightColumns.stream().skip(1))
                .toList());
        this.spec = spec;
        this.left = left;
        this.leftRows = new RowReader(left);
        this.rightColumns = rightColumns;
        this.query = query;
        this.condition = spec.condition() == null ? null : Evaluator.compile(spec.condition(), left.columns(), context);
        this.account = account;
        this.batch = new Spool(left.columns(), account, MAX_BATCH_BYTES);
        this.arguments = new Spool(spec.batchColumns(left.columns()), account, MAX_BATCH_BYTES);
    }

    /** Says that the reader will probably stop after so many rows, so that the first batch is no larger than it needs. */
    public BatchedApply expecting(long rows) {
        batchRows = Math.clamp(rows, 1, FIRST_BATCH_ROWS);
        return this;
    }

    @Override
    boolean produce() {
        account.checkCancelled();
        if (pass == null) {
            pass = readBatch();
            return pass != null;
        }
        if (!pass.run()) {
            pass.right.close();
            pass = null;
        }
        return true;
    }

    private @Nullable Pass readBatch() {
        batch.clear();
        arguments.clear();
        account.release();
        List<Integer> numbers = new ArrayList<>();
        Map<ByteBuffer, Integer> seen = new HashMap<>();
        NumberedFields numbered = new NumberedFields(spec.arguments());
        Row row = leftRows.row();
        for (long size = 0;
                size < MAX_BATCH_BYTES && wantsMore() && leftRows.advance();
                size += row.end() - row.start()) {
            batch.add(row);
            if (condition != null && !condition.test(row)) {
                numbers.add(SKIPPED);
                continue;
            }
            Row written = numbered.of(seen.size(), row);
            // Equal values with other bytes, such as 1.0 and 1.00, may give other results.
            ByteBuffer key = ByteBuffer.wrap(Arrays.copyOfRange(written.bytes(), written.position(1), written.end()));
            Integer known = seen.putIfAbsent(key, seen.size());
            if (known == null) {
                arguments.add(written);
            }
            numbers.add(known == null ? seen.size() - 1 : known);
        }
        batchRows = Math.min(GROWTH * batchRows, MAX_BATCH_ROWS);
        if (numbers.isEmpty()) {
            return null;
        }
        return new Pass(
                numbers, seen.size(), seen.isEmpty() ? Values.none(rightColumns) : query.apply(arguments.read()));
    }

    /** Rows that are at hand may double a batch. Some will find no match, and another request costs more than they do. */
    private boolean wantsMore() {
        return batch.rows() < batchRows
                || (leftRows.hasBuffered() && batch.rows() < Math.min(2 * batchRows, MAX_BATCH_ROWS));
    }

    @Override
    public void close() {
        if (pass != null) {
            pass.right.close();
            pass = null;
        }
        account.close();
        left.close();
    }

    /** Joins one batch with the query's rows. It can pause after any row. */
    private final class Pass {
        private final Iterator<Integer> numbers;
        private final RowReader rows = new RowReader(batch.read());
        private final RowSource right;
        private final RowReader rightRows;

        /** How many left rows have yet to use each number. */
        private final int[] uses;

        private final Map<Integer, Spool> kept = new HashMap<>();
        private long keptBytes;

        /** Whether the right's current row has been read, and not used yet. */
        private boolean rightAhead;

        private boolean rightEnded;
        private int number;
        private boolean inRow;
        private boolean matched;
        private @Nullable Spool keeping;
        private @Nullable RowReader replay;

        Pass(List<Integer> numbers, int distinct, RowSource right) {
            this.numbers = numbers.iterator();
            this.right = right;
            this.rightRows = new RowReader(right);
            this.uses = new int[distinct];
            numbers.stream().filter(each -> each != SKIPPED).forEach(each -> uses[each]++);
        }

        /** Works until the output is full, and tells whether there is more to do. */
        boolean run() {
            while (!out.isFull()) {
                if (!inRow && !startRow()) {
                    return false;
                }
                Row match = nextMatch();
                if (match != null) {
                    write(match);
                    matched = true;
                    if (spec.kind() == Kind.SINGLE) {
                        requireNoOtherMatch();
                    }
                    out.endRow();
                } else {
                    endRow();
                }
            }
            return true;
        }

        private void requireNoOtherMatch() {
            if (nextMatch() != null) {
                throw new EvalException("21000", "more than one row returned by a subquery used as an expression");
            }
        }

        private boolean startRow() {
            if (!rows.advance()) {
                return false;
            }
            number = numbers.next();
            inRow = true;
            matched = false;
            boolean comesAgain = number != SKIPPED && --uses[number] > 0;
            Spool earlier = comesAgain ? kept.get(number) : kept.remove(number);
            replay = earlier == null ? null : new RowReader(earlier.read());
            keeping = earlier == null && comesAgain ? new Spool(rightColumns, account) : null;
            return true;
        }

        private @Nullable Row nextMatch() {
            if (replay != null) {
                return replay.advance() ? replay.row() : null;
            }
            if (number == SKIPPED) {
                return null;
            }
            if (!rightAhead && !rightEnded) {
                rightAhead = rightRows.advance();
                rightEnded = !rightAhead;
            }
            Row row = rightRows.row();
            if (!rightAhead || NumberedFields.numberOf(row) != number) {
                return null;
            }
            rightAhead = false;
            if (keeping != null) {
                keeping.add(row);
                keptBytes += row.end() - row.start();
            }
            return row;
        }

        private void endRow() {
            inRow = false;
            if (keeping != null) {
                kept.put(number, account.fits(keptBytes) ? keeping : keeping.park());
            }
            if (!matched && spec.kind() != Kind.INNER) {
                write(null);
                out.endRow();
            }
        }

        /** Writes the fields of a row, and leaves it open. */
        private void write(@Nullable Row match) {
            out.beginRow(columns().size());
            out.copyFields(rows.row(), 0, rows.row().width());
            if (match != null) {
                out.copyFields(match, 1, match.width());
                return;
            }
            for (int field = 1; field < rightColumns.size(); field++) {
                out.putNull();
            }
        }
    }
}

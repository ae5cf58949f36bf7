package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;

/** Applies LIMIT and OFFSET to each run of rows with equal keys. */
public final class GroupLimit extends WritingOperator {
    private final RowSource input;
    private final RowReader reader;
    private final KeyWriter keys;

    private final long count;
    private final long offset;
    private final ByteSink previous = new ByteSink();
    private boolean started;
    private long rowInGroup;

    /** Makes a limit of {@code count}, which is {@code Long.MAX_VALUE} for all. NULL keys are equal. */
    public GroupLimit(RowSource input, List<Expr> keys, long count, long offset, EvalContext context) {
        super(input.columns());
        this.input = input;
        this.reader = new RowReader(input);
        this.keys = KeyWriter.of(keys, input.columns(), context);

        this.count = count;
        this.offset = offset;
    }

    @Override
    boolean produce() {
        do {
            if (count == 0 || !reader.advance()) {
                return false;
            }
            rowInGroup++;
            if (KeyWriter.compare(keys.write(reader.row()), previous) != 0 || !started) {
                KeyWriter.copy(keys.key(), previous);
                started = true;
                rowInGroup = 0;
            }
            long place = rowInGroup - offset;
            if (place >= 0 && place < count) {
                out.copyRow(reader.row());
            }
        } while (reader.hasBuffered());
        return true;
    }

    @Override
    public void close() {
        input.close();
    }
}

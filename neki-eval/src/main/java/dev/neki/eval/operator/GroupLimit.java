package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;

/** LIMIT and OFFSET over an input whose rows with equal keys are adjacent. Each run of such rows is a group. */
public final class GroupLimit extends WritingOperator {
    private final RowSource input;
    private final RowReader reader;
    private final KeyWriter keys;
    private final Unit unit;
    private final long count;
    private final long offset;
    private final ByteSink previous = new ByteSink();
    private long group = -1;
    private long rowInGroup;

    /** What the bounds count. */
    public enum Unit {
        /** The rows of each group by itself. */
        ROWS_OF_EACH_GROUP,
        /** Whole groups. Nothing is read past the first row after the last of them. */
        GROUPS
    }

    /** Makes a limit of {@code count}, which is {@code Long.MAX_VALUE} for all. NULL keys are equal. */
    public GroupLimit(RowSource input, List<Expr> keys, Unit unit, long count, long offset, EvalContext context) {
        super(input.columns());
        this.input = input;
        this.reader = new RowReader(input);
        this.keys = KeyWriter.of(keys, input.columns(), context);
        this.unit = unit;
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
            if (KeyWriter.compare(keys.write(reader.row()), previous) != 0 || group < 0) {
                KeyWriter.copy(keys.key(), previous);
                group++;
                rowInGroup = 0;
            }
            long place = (unit == Unit.GROUPS ? group : rowInGroup) - offset;
            if (place >= count && unit == Unit.GROUPS) {
                return false;
            }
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

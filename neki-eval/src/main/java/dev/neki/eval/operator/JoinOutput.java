package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What all join algorithms share: testing a pair, and writing the rows that the join's type calls for. */
final class JoinOutput {
    /** How well a row has matched so far. A row only moves up this scale. */
    static final int UNMATCHED = 0;

    static final int UNKNOWN = 1;
    static final int MATCHED = 2;

    private final JoinType type;
    private final RowWriter out;
    private final int leftWidth;
    private final int width;

    /** The output as ranges of adjacent fields of one side: a start, an end, and so on. */
    private final int[] ranges;

    private final @Nullable Evaluator condition;
    private final RowWriter scratch = new RowWriter();
    private final Row pair;

    JoinOutput(JoinSpec spec, List<Column> left, List<Column> right, EvalContext context, RowWriter out) {
        this.type = spec.type();
        this.out = out;
        this.leftWidth = left.size();
        this.width = spec.output().size();
        List<Column> both = Stream.concat(left.stream(), right.stream()).toList();
        this.condition = spec.condition() == null ? null : Evaluator.compile(spec.condition(), both, context);
        this.pair = new Row(both.size());
        List<Integer> bounds = new ArrayList<>();
        for (int field : spec.output()) {
            if (bounds.isEmpty() || bounds.getLast() != field || field == leftWidth) {
                bounds.add(field);
            } else {
                bounds.removeLast();
            }
            bounds.add(field + 1);
        }
        this.ranges = bounds.stream().mapToInt(Integer::intValue).toArray();
    }

    boolean hasCondition() {
        return condition != null;
    }

    boolean passes(Row left, Row right) {
        if (condition == null) {
            return true;
        }
        scratch.sink().truncate(0);
        scratch.beginRow(pair.width());
        scratch.copyFields(left, 0, left.width());
        scratch.copyFields(right, 0, right.width());
        scratch.endRow();
        pair.point(scratch.sink().array(), 0);
        return condition.test(pair);
    }

    /** Writes a pair that matches. */
    void pair(Row left, Row right) {
        write(left, right);
    }

    /** Tells whether {@link #finish} may write anything for a side. */
    boolean finishes(boolean left) {
        return left
                ? type != JoinType.INNER && type != JoinType.RIGHT
                : type == JoinType.RIGHT || type == JoinType.FULL;
    }

    /** Writes what is due for a row that has met all of the other side. */
    void finish(boolean left, Row row, int state) {
        if (finishes(left) && state == (type == JoinType.SEMI ? MATCHED : UNMATCHED)) {
            write(left ? row : null, left ? null : row);
        }
    }

    private void write(@Nullable Row left, @Nullable Row right) {
        out.beginRow(width);
        for (int index = 0; index < ranges.length; index += 2) {
            int from = ranges[index];
            int to = ranges[index + 1];
            if (from < leftWidth && left != null) {
                out.copyFields(left, from, to);
            } else if (from >= leftWidth && right != null) {
                out.copyFields(right, from - leftWidth, to - leftWidth);

            } else {
                for (int field = from; field < to; field++) {
                    out.putNull();
                }
            }
        }
        out.endRow();
    }
}

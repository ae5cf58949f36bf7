package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import java.util.Iterator;
import java.util.List;

/** Gives rows of expressions that read no field. */
public final class Values extends WritingOperator {
    private final Iterator<List<Expr>> rows;
    private final EvalContext context;

    public Values(List<Column> columns, List<List<Expr>> rows, EvalContext context) {
        super(columns);
        this.rows = rows.iterator();
        this.context = context;
    }

    /** Returns a source of these columns without rows. */
    public static RowSource none(List<Column> columns) {
        return new Values(columns, List.of(), EvalContext.CONSTANT);
    }

    @Override
    boolean produce() {
        while (rows.hasNext() && !out.isFull()) {
            List<Expr> row = rows.next();
            out.beginRow(row.size());
            for (int index = 0; index < row.size(); index++) {
                out.putValue(
                        Evaluator.valueOf(row.get(index), context), columns().get(index), context.settings());
            }
            out.endRow();
        }
        return rows.hasNext();
    }

    @Override
    public void close() {
        // It holds nothing.
    }
}

package dev.neki.server.engine.query;

import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import dev.neki.eval.type.Oid;
import dev.neki.planner.plan.Step;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins each row of the left with the rows that the right gives for it. It starts the right for a row only when all earlier rows
 * have been taken, so a function is never called for a row that nobody asks for.
 */
final class ApplySource implements RowSource {
    private final Step.Apply apply;
    private final RowSource left;
    private final RowReader leftRows;
    private final Supplier<RowSource> rights;
    private final List<Column> columns;
    private final @Nullable Evaluator condition;
    private final QueryRun run;
    private final RowWriter out = new RowWriter();
    private final Row rightRow;
    private @Nullable RowSource right;
    private boolean matched;

    /** Takes what starts the right, once the parameters are set. Each time its rows have {@code rightColumns}. */
    ApplySource(Step.Apply apply, RowSource left, List<Column> rightColumns, Supplier<RowSource> rights, QueryRun run) {
        this.apply = apply;
        this.left = left;
        this.leftRows = new RowReader(left);
        this.rights = rights;
        this.columns =
                Stream.concat(left.columns().stream(), rightColumns.stream()).toList();
        this.condition = apply.condition() == null
                ? null
                : Evaluator.compile(new Expr.Field(apply.condition(), Oid.BOOL), left.columns(), run.evaluation());
        this.run = run;
        this.rightRow = new Row(rightColumns.size());
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        while (out.isEmpty()) {
            if (right != null) {
                join(right);
            } else if (leftRows.advance()) {
                start(leftRows.row());
            } else {
                return null;
            }
        }
        return out.take();
    }

    private void start(Row row) {
        run.context().checkCanceled();
        matched = false;
        if (condition != null && !condition.test(row)) {
            padIfUnmatched();
            return;
        }
        for (Step.Apply.Argument argument : apply.arguments()) {
            run.parameters().set(argument.parameter(), columns.get(argument.field()), row.copy(argument.field()));
        }
        right = rights.get();
    }

    private void join(RowSource rows) {
        RowBatch batch = rows.next();
        if (batch == null) {
            rows.close();
            right = null;
            padIfUnmatched();
            return;
        }
        matched = true;
        for (int offset = batch.start(); offset < batch.end(); offset = rightRow.end()) {
            rightRow.point(batch.bytes(), offset);
            beginRow();
            out.copyFields(rightRow, 0, rightRow.width());
            out.endRow();
        }
    }

    private void padIfUnmatched() {
        if (apply.outer() && !matched) {
            beginRow();
            for (int index = 0; index < rightRow.width(); index++) {
                out.putNull();
            }
            out.endRow();
        }
    }

    private void beginRow() {
        out.beginRow(columns.size());
        out.copyFields(leftRows.row(), 0, leftRows.row().width());
    }

    @Override
    public void close() {
        if (right != null) {
            right.close();
            right = null;
        }
        left.close();
    }
}

package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.BatchedApply;
import dev.neki.eval.operator.Project;
import dev.neki.eval.operator.Values;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.Oid;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/** Builds the evaluator's operator for one batched apply. */
record BatchedApplySources(SourceBuilder builder, QueryRun run, Operator operator, Step.BatchedApply apply) {
    RowSource build(List<Need> needs, boolean drained) {
        int width = apply.left().fields().size();
        Expr condition = apply.condition() == null ? null : new Expr.Field(apply.condition(), Oid.BOOL);
        BatchedApply.Spec spec = new BatchedApply.Spec(
                apply.kind(),
                apply.arguments().stream().map(Step.SentField::field).toList(),
                condition);
        LongSupplier wanted = builder.wanted();
        RowSource left = builder.build(
                apply.left(),
                new Needs(needs.subList(0, width), run.parameters())
                        .sends(apply.arguments(), apply.left().fields())
                        .evaluates(condition)
                        .list(),
                false);

        List<Need> rightNeeds = new ArrayList<>(needs.subList(width, needs.size()));
        rightNeeds.addFirst(Need.VALUE);
        UnaryOperator<RowSource> query = batch -> builder.withRows(
                apply.readers(), batch, operator, right -> numbered(right.build(apply.right(), rightNeeds, drained)));
        List<Column> rightColumns;
        try (RowSource sample = query.apply(Values.none(spec.batchColumns(left.columns())))) {
            rightColumns = sample.columns();
        }
        BatchedApply source =
                new BatchedApply(spec, left, rightColumns, query, run.evaluation(), run.account(operator));
        return new LazySource(source.columns(), List.of(source), () -> source.expecting(wanted.getAsLong()));
    }

    /** The number is in another format if it is also among the results. */
    private RowSource numbered(RowSource rows) {
        List<Format> formats =
                new ArrayList<>(rows.columns().stream().map(Column::format).toList());
        formats.set(0, BatchedApply.NUMBER.format());
        return Project.reformat(rows, formats, run.evaluation());
    }
}

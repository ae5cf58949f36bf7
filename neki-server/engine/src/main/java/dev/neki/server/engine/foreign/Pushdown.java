package dev.neki.server.engine.foreign;

import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.Limit;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Step;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.ScanPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A scan as its connector has agreed to read it.
 *
 * @param request has only what the connector applies, and all of the step's columns
 * @param pushed the filters that the connector applies
 * @param keys the batch of a join's keys, if the connector applies it
 * @param rest the filters that are left to the router
 */
public record Pushdown(
        Scan request,
        List<String> splits,
        List<Expr> pushed,
        @Nullable Expr keys,
        List<Expr> rest) {
    /** Offers a step's filters and limit to the table's connector. */
    public static Pushdown negotiate(
            Step.ForeignScan step,
            ForeignTable table,
            Connectors connectors,
            EvalContext evaluation,
            ExecutionContext context) {
        Relation relation = context.schema().catalog().relation(step.read().table());
        List<ForeignColumn> columns = step.read().columns().stream()
                .map(name -> table.columns()
                        .get(relation.columns().indexOf(relation.column(name).orElseThrow())))
                .toList();
        FilterTranslator translator = new FilterTranslator(columns, evaluation);
        List<Expr> offered = new ArrayList<>();
        List<Condition> filters = new ArrayList<>();
        List<Expr> rest = new ArrayList<>();
        Expr batch = step.keys();
        Optional<Condition.In> keys = Optional.ofNullable(batch)
                .flatMap(translator::translate)
                .filter(Condition.In.class::isInstance)
                .map(Condition.In.class::cast);
        for (Expr filter : step.filters()) {
            Condition condition = translator.translate(filter).orElse(null);
            if (condition == null) {
                rest.add(filter);
            } else {
                offered.add(filter);
                filters.add(condition);
            }
        }
        Scan scan = new Scan(
                table, columns, filters, keys, rest.isEmpty() ? limit(step, evaluation) : OptionalLong.empty());
        ScanPlan plan;
        try {
            plan = connectors.call(
                    table.source(), context, (connector, cancellation) -> connector.listSplits(scan, cancellation));
        } catch (PostgresException failure) {
            throw about(table, "", failure);
        }
        List<Expr> pushed = new ArrayList<>();
        List<Condition> applied = new ArrayList<>();
        for (int index = 0; index < offered.size(); index++) {
            if (plan.filters().contains(index)) {
                pushed.add(offered.get(index));
                applied.add(filters.get(index));
            } else {
                rest.add(offered.get(index));
            }
        }
        OptionalLong limit = plan.limit() && rest.isEmpty() ? scan.limit() : OptionalLong.empty();
        return new Pushdown(
                new Scan(table, columns, applied, plan.keys() ? keys : Optional.empty(), limit),
                plan.splits(),
                pushed,
                plan.keys() ? batch : null,
                rest);
    }

    /** Returns a failure with the table, and a place in it, as its context. */
    public static PostgresException about(ForeignTable table, String place, PostgresException failure) {
        return failure.diagnostic().field(Diagnostic.Field.WHERE) != null
                ? failure
                : failure.diagnostic()
                        .with(Diagnostic.Field.WHERE, "foreign table \"" + table.name() + "\"" + place)
                        .toException();
    }

    private static OptionalLong limit(Step.ForeignScan step, EvalContext evaluation) {
        long count = Limit.count(step.count(), evaluation);
        long rows = count + Limit.offset(step.offset(), evaluation);
        return count == Long.MAX_VALUE || rows < 0 ? OptionalLong.empty() : OptionalLong.of(rows);
    }
}

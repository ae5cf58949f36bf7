package dev.neki.server.engine.foreign;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.operator.Filter;
import dev.neki.eval.operator.Project;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.ForeignRead;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.foreign.value.BatchDecoder;
import dev.neki.server.engine.foreign.value.DomainChecks;
import dev.neki.server.engine.foreign.value.PostgresCasts;
import dev.neki.server.engine.foreign.value.Target;
import dev.neki.sidecar.connector.Scan;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Puts together the operators that give a foreign scan's rows. */
public final class ForeignRows {
    private ForeignRows() {}

    /**
     * Starts reading.
     *
     * @param layout the type and format of each of the step's columns
     * @param width how many of them the step gives
     */
    public static RowSource open(
            ForeignRead read,
            Pushdown pushdown,
            List<Column> layout,
            int width,
            Connectors connectors,
            EvalContext evaluation,
            ExecutionContext context) {
        Scan offer = pushdown.request();
        Set<Integer> needed = IntStream.range(0, width).boxed().collect(Collectors.toCollection(TreeSet::new));
        pushdown.rest()
                .forEach(filter -> ExprTrees.walk(filter, node -> {
                    if (node instanceof Expr.Field field) {
                        needed.add(field.index());
                    }
                }));
        Catalog catalog = context.schema().catalog();
        Relation relation = catalog.relation(read.table());
        List<Target> targets = needed.stream()
                .map(index -> Target.of(
                        index,
                        relation.column(read.columns().get(index)).orElseThrow(),
                        offer.columns().get(index).type(),
                        catalog))
                .toList();
        Scan scan = new Scan(
                offer.table(),
                needed.stream().map(offer.columns()::get).toList(),
                offer.filters(),
                offer.keys(),
                offer.limit());

        List<Target> cast = targets.stream().filter(Target::isReadByPostgres).toList();
        List<Column> arriving = new ArrayList<>(layout);
        cast.forEach(target -> arriving.set(target.field(), new Column(Oid.TEXT, Format.TEXT)));
        RowSource rows = new SplitReader(
                scan,
                pushdown.splits(),
                arriving,
                () -> new BatchDecoder(relation.name(), targets, arriving, evaluation.settings()),
                connectors,
                context);
        if (!cast.isEmpty()) {
            rows = PostgresCasts.over(rows, relation.name(), cast, layout, context);
        }
        rows = DomainChecks.over(rows, relation, targets, context);
        if (!pushdown.rest().isEmpty()) {
            rows = new Filter(rows, new Expr.And(pushdown.rest()), evaluation);
        }
        List<Column> outputs = layout.subList(0, width);
        return width == layout.size()
                ? rows
                : new Project(
                        rows,
                        Project.fieldsOf(outputs),
                        outputs.stream().map(Column::format).toList(),
                        evaluation);
    }
}

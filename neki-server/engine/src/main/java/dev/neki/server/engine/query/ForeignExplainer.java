package dev.neki.server.engine.query;

import static java.util.stream.Collectors.joining;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Settings;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprPrinter;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.ForeignRead;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.Step;
import dev.neki.planner.plan.write.RewrittenWrite;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.Definitions;
import dev.neki.server.engine.foreign.Pushdown;
import dev.neki.sidecar.connector.ForeignTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows in a plan's explanation what each connector says that it applies. */
public final class ForeignExplainer {
    private static final List<String> OFFERED = List.of("Filter", "Keys", "Count", "Offset");

    private final Connectors connectors;
    private final ExecutionContext context;
    private final List<Step.ForeignScan> scans = new ArrayList<>();

    ForeignExplainer(Plan plan, Connectors connectors, ExecutionContext context) {
        this.connectors = connectors;
        this.context = context;
        collect(plan);
    }

    /** Whether the plan reads a foreign table. */
    public boolean hasScans() {
        return !scans.isEmpty();
    }

    /** Returns the plan's explanation with the connectors' answers. It checks the client's right to their tables. */
    public Explanation addTo(Explanation node) {
        List<Explanation> children = node.children().stream().map(this::addTo).toList();
        Map<String, Object> properties = scans.stream()
                .filter(scan -> describes(node, scan))
                .findFirst()
                .map(scan -> answered(scan, node.properties()))
                .orElse(node.properties());
        return new Explanation(node.name(), properties, children);
    }

    private static boolean describes(Explanation node, Step.ForeignScan scan) {
        Explanation own = scan.explanation();
        return node.name().equals(own.name())
                && Stream.concat(Stream.of("Table", "Columns"), OFFERED.stream())
                        .allMatch(label -> Objects.equals(
                                node.properties().get(label), own.properties().get(label)));
    }

    private Map<String, Object> answered(Step.ForeignScan scan, Map<String, Object> known) {
        ForeignRead read = scan.read();
        ForeignTable table = Definitions.table(read.table(), read.role(), read.named(), context);
        ParameterValues bound = new ParameterValues(context);
        EvalContext evaluation = context.evaluation()
                .withParameters((number, type) -> number <= bound.count() ? bound.value(number, type) : sample(type));
        Pushdown pushdown = Pushdown.negotiate(scan, table, connectors, evaluation, context);

        Map<String, Object> properties = new LinkedHashMap<>();
        properties.put("Table", read.name());
        String address = table.source().options().get(Connectors.ADDRESSES);
        properties.put("Connector", table.source().connector() + (address == null ? "" : " at " + address));
        BiConsumer<String, List<Expr>> show = (label, filters) -> {
            if (!filters.isEmpty()) {
                properties.put(
                        label,
                        filters.stream()
                                .map(filter -> ExprPrinter.print(filter, read.columns()::get))
                                .collect(joining(" AND ")));
            }
        };
        Optional.ofNullable(known.get("Columns")).ifPresent(columns -> properties.put("Columns", columns));
        show.accept("Pushed Filter", pushdown.pushed());
        show.accept("Pushed Keys", Stream.ofNullable(pushdown.keys()).toList());
        pushdown.request().limit().ifPresent(limit -> properties.put("Pushed Limit", limit));
        show.accept("Router Filter", pushdown.rest());
        properties.put("Splits", pushdown.splits().size());
        known.forEach(properties::putIfAbsent);
        OFFERED.forEach(properties::remove);
        return properties;
    }

    /** Stands for a value that is known only once the statement runs. */
    private @Nullable Object sample(int type) {
        int element = context.schema().catalog().type(type).element();
        if (element != 0) {
            return ArrayValue.of(Stream.ofNullable(sample(element)).toList());
        }
        String text = switch (type) {
            case Oid.DATE, Oid.TIMESTAMP, Oid.TIMESTAMPTZ -> "2000-01-01";
            case Oid.UUID -> new UUID(0, 0).toString();
            default -> "0";
        };
        return Types.get(type).parse(text, Settings.DEFAULT).orElse(null);
    }

    private void collect(@Nullable Plan plan) {
        switch (plan) {
            case OperatorPlan operators -> collect(operators.root());
            case RoutePlan route -> collect(route.fallback());
            case StagedWrite write -> write.stages().forEach(this::collect);
            case RewrittenWrite rewritten -> rewritten.parts().forEach(part -> collect(part.plan()));
            case TriggeredWrite triggered -> collect(triggered.write());
            case null, default -> {}
        }
    }

    private void collect(Stage stage) {
        switch (stage) {
            case Stage.Read read -> collect(read.source());
            case Stage.CheckView check -> collect(check.source());
            case Stage.Keyed keyed -> collect(keyed.source());
            case Stage.RowByRow rows -> collect(rows.write());
            default -> {}
        }
    }

    private void collect(Operator operator) {
        operator.steps(Step.ForeignScan.class).forEach(scans::add);
    }
}

package dev.neki.planner.translate;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.WindowFunction;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.WindowSpec;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Translates the calls of a window that the router computes itself: rankings, {@code lag}, and its aggregates over the default frame. */
public record WindowCalls(Translator translator, Aggregates aggregates) {
    /** Whether the router can compute all calls of a node, which must then share one partition and one order. */
    public boolean canEvaluate(Rel.Window window) {
        WindowSpec first = spec(window);
        return translator.canOrder(sortKeys(window))
                && window.calls().stream()
                        .allMatch(each -> each.value() instanceof Scalar.WindowCall call
                                && call.window().equals(first)
                                && first.frame() == null
                                && !Scalars.isVolatile(call)
                                && (ranking(call).isPresent()
                                        || lagged(call).isPresent()
                                        || aggregates.canEvaluate(asAggregate(each))));
    }

    /** Returns the window of a node's first call. */
    public static WindowSpec spec(Rel.Window window) {
        return ((Scalar.WindowCall) window.calls().getFirst().value()).window();
    }

    /** Returns the order in which the router needs the node's input. */
    public static List<SortKey> sortKeys(Rel.Window window) {
        return Lists.concat(
                Lists.of(spec(window).partition(), SortKey::ascending),
                spec(window).order());
    }

    /** Translates a call of a node that passes {@link #canEvaluate}. */
    public WindowFunction translate(Assignment each, List<Column> layout) {
        Scalar.WindowCall call = (Scalar.WindowCall) each.value();
        return ranking(call)
                .or(() -> lagged(call)
                        .map(column -> new WindowFunction.Lag((Expr.Field) translator.translate(column, layout))))
                .orElseGet(() -> new WindowFunction.Aggregate(aggregates.translate(asAggregate(each), layout)));
    }

    private static Optional<WindowFunction> ranking(Scalar.WindowCall call) {
        return Stream.of(WindowFunction.Ranking.values())
                .filter(ranking -> call.function().is(ranking.name().toLowerCase(Locale.ROOT)))
                .map(WindowFunction.class::cast)
                .findFirst();
    }

    private static Optional<Column> lagged(Scalar.WindowCall call) {
        return call.function().is("lag")
                        && call.arguments().size() == 1
                        && call.arguments().getFirst() instanceof Column column
                        && column.type().oid() == call.type().oid()
                ? Optional.of(column)
                : Optional.empty();
    }

    private static Assignment asAggregate(Assignment each) {
        Scalar.WindowCall call = (Scalar.WindowCall) each.value();
        return new Assignment(
                each.column(),
                new Scalar.AggregateCall(call.function(), call.arguments(), call.type()).withFilter(call.filter()));
    }
}

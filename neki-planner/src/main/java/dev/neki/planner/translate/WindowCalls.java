package dev.neki.planner.translate;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.Frame;
import dev.neki.eval.operator.WindowFunction;
import dev.neki.parser.ast.Window;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.WindowFrame;
import dev.neki.planner.bound.WindowSpec;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Translates the calls of a window that the router computes itself. Their offsets and counts must be literals. */
public record WindowCalls(Translator translator, Aggregates aggregates) {
    /** The router adds up a sliding frame anew for each row, where Postgres can often take the leaving row away. */
    private static final int MAX_SLIDING_ROWS = 128;

    /** Whether the router can compute all calls of a node. */
    public boolean canEvaluate(Rel.Window window) {
        List<Column> layout = window.input().outputs();
        return window.calls().stream()
                .allMatch(each -> translator.canOrder(sortKeys(over(each)))
                        && !Scalars.isVolatile(each.value())
                        && translate(each, layout).isPresent());
    }

    /** Returns a node for each partition and order among the calls, one above the other. As in Postgres, one with neither comes last. */
    public static Rel.Window stacked(Rel.Window window) {
        List<List<Assignment>> layers = window.calls().stream()
                .sorted(Comparator.comparing(each -> sortKeys(over(each)).isEmpty()))
                .collect(Collectors.groupingBy(
                        each -> List.of(over(each).partition(), over(each).order()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .stream()
                .toList();
        Rel.Window top = layers.size() == 1 ? window : new Rel.Window(window.input(), layers.getFirst());
        for (List<Assignment> calls : layers.subList(1, layers.size())) {
            top = new Rel.Window(top, calls);
        }
        return top;
    }

    /** Returns the window of a call. */
    public static WindowSpec over(Assignment call) {
        return ((Scalar.WindowCall) call.value()).window();
    }

    /** Returns the order in which the router needs the rows of a window. */
    public static List<SortKey> sortKeys(WindowSpec window) {
        return Lists.concat(Lists.of(window.partition(), SortKey::ascending), window.order());
    }

    /** Returns the rows that a call reads other than to rank them, or nothing if the router has no such frame. */
    public static Optional<Frame> frame(Scalar.WindowCall call) {
        if (call.function().is("lag") || call.function().is("lead")) {
            return (call.arguments().size() == 1
                            ? Optional.of(1L)
                            : integer(call.arguments().get(1)))
                    .map(offset -> Frame.ofRow(call.function().is("lag") ? -offset : offset));
        }
        WindowFrame frame = call.window().frame();
        if (frame == null) {
            return Optional.of(Frame.DEFAULT);
        }
        boolean withPeers = frame.unit() != Window.Unit.ROWS;
        List<Long> offsets = frame.offsets().stream()
                .flatMap(offset -> integer(offset).filter(rows -> rows >= 0 && !withPeers).stream())
                .toList();
        return frame.excludes() || offsets.size() < frame.offsets().size()
                ? Optional.empty()
                : Optional.of(
                        new Frame(bound(frame.start(), offsets), bound(frame.end(), offsets.reversed()), withPeers));
    }

    private static long bound(Window.BoundKind kind, List<Long> offsets) {
        return switch (kind) {
            case UNBOUNDED_PRECEDING -> Frame.PARTITION_START;
            case PRECEDING -> -offsets.getFirst();
            case CURRENT_ROW -> 0;
            case FOLLOWING -> offsets.getFirst();
            case UNBOUNDED_FOLLOWING -> Frame.PARTITION_END;
        };
    }

    private static Optional<Long> integer(Scalar value) {
        return Optional.ofNullable(Literals.integer(value)).filter(number -> number == number.intValue());
    }

    /** Returns the router's form of a call, if it has one. */
    public Optional<WindowFunction> translate(Assignment each, List<Column> layout) {
        Scalar.WindowCall call = (Scalar.WindowCall) each.value();
        // Postgres checks the frame's offsets even for a function that does not use them.
        Optional<Frame> frame = frame(call).filter(found -> hasValidOffsets(call.window()));
        if (frame.isEmpty() || !call.function().isBuiltIn()) {
            return Optional.empty();
        }
        List<Scalar> arguments = call.arguments();
        return switch (call.function().name()) {
            case "ntile" -> positive(arguments.getFirst()).map(WindowFunction.Ntile::new);
            case "lag", "lead", "first_value" -> nthValue(call, 1, frame.get(), layout);
            case "last_value" -> nthValue(call, WindowFunction.NthValue.LAST, frame.get(), layout);
            case "nth_value" ->
                positive(arguments.getLast()).flatMap(place -> nthValue(call, place, frame.get(), layout));
            default -> ranking(call).or(() -> aggregate(each.column(), call, frame.get(), layout));
        };
    }

    private static boolean hasValidOffsets(WindowSpec window) {
        return window.frame() == null
                || window.frame().offsets().stream()
                        .allMatch(offset -> integer(offset).orElse(-1L) >= 0);
    }

    private static Optional<Long> positive(Scalar value) {
        return integer(value).filter(number -> number > 0);
    }

    private static Optional<WindowFunction> ranking(Scalar.WindowCall call) {
        return Stream.of(WindowFunction.Ranking.values())
                .filter(ranking -> call.function().is(ranking.name().toLowerCase(Locale.ROOT)))
                .map(WindowFunction.class::cast)
                .findFirst();
    }

    private Optional<WindowFunction> nthValue(Scalar.WindowCall call, long place, Frame frame, List<Column> layout) {
        Scalar value = call.arguments().getFirst();
        Scalar otherwise = call.arguments().size() == 3 ? call.arguments().getLast() : null;
        boolean computable = Stream.concat(Stream.of(value), Stream.ofNullable(otherwise))
                .allMatch(each -> translator.canEvaluate(each)
                        && each.type().oid() == call.type().oid());
        if (!computable || (otherwise != null && !translator.types().isKnown(call.type()))) {
            return Optional.empty();
        }
        Expr missing = otherwise == null ? null : translator.translate(otherwise, layout);
        return Optional.of(new WindowFunction.NthValue(translator.translate(value, layout), place, frame, missing));
    }

    private Optional<WindowFunction> aggregate(
            Column result, Scalar.WindowCall call, Frame frame, List<Column> layout) {
        Assignment aggregate = new Assignment(
                result,
                new Scalar.AggregateCall(call.function(), call.arguments(), call.type()).withFilter(call.filter()));
        boolean cheap = frame.first() == Frame.PARTITION_START
                || (frame.last() != Frame.PARTITION_END && frame.last() - frame.first() < MAX_SLIDING_ROWS);
        return cheap && aggregates.canEvaluate(aggregate)
                ? Optional.of(new WindowFunction.Aggregate(aggregates.translate(aggregate, layout), frame))
                : Optional.empty();
    }
}

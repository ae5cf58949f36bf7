package dev.neki.planner.rewrite;

import dev.neki.eval.operator.Frame;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.translate.WindowCalls;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Knows which rows the calls of a window need. */
final class Windows {
    private static final Set<String> RANKINGS = Set.of("row_number", "rank", "dense_rank");

    private static final Set<String> VALUES = Set.of("lag", "lead", "first_value", "last_value", "nth_value");

    private Windows() {}

    /** Returns the window that all calls share, if they only rank its rows. */
    static Optional<WindowSpec> ranking(Rel.Window window) {
        return shared(window, Windows::ranks);
    }

    /**
     * How far the calls of a window without partitions look.
     *
     * @param rows how many rows past its own a call may read
     * @param ties whether one may read the rows that tie with its own
     */
    record Lookahead(List<SortKey> order, long rows, boolean ties) {}

    /** Returns that, unless the window has partitions or no order, or a call may read to its end. */
    static Optional<Lookahead> lookahead(Rel.Window window, Catalog catalog) {
        List<Frame> frames = window.scalars().stream()
                .flatMap(call -> frameRead((Scalar.WindowCall) call, catalog).stream())
                .filter(frame -> frame.last() != Frame.PARTITION_END)
                .toList();
        return shared(window, call -> frames.size() == window.calls().size())
                .filter(over -> over.partition().isEmpty() && !over.order().isEmpty())
                .map(over -> new Lookahead(
                        over.order(),
                        frames.stream().mapToLong(Frame::last).reduce(0, Math::max),
                        frames.stream().anyMatch(Frame::withPeers)));
    }

    /** Whether each call is {@code count(*) OVER ()}. */
    static boolean countsAllRows(Rel.Window window) {
        return shared(
                        window,
                        call -> call.function().is("count")
                                && call.children().isEmpty()
                                && call.window().frame() == null)
                .isPresent();
    }

    private static Optional<WindowSpec> shared(Rel.Window window, Predicate<Scalar.WindowCall> test) {
        WindowSpec first = ((Scalar.WindowCall) window.calls().getFirst().value()).window();
        return window.scalars().stream()
                        .allMatch(value -> value instanceof Scalar.WindowCall call
                                && call.window().partition().equals(first.partition())
                                && call.window().order().equals(first.order())
                                && !Scalars.hasSubquery(call)
                                && test.test(call))
                ? Optional.of(first)
                : Optional.empty();
    }

    private static boolean ranks(Scalar.WindowCall call) {
        return RANKINGS.stream().anyMatch(call.function()::is);
    }

    private static Optional<Frame> frameRead(Scalar.WindowCall call, Catalog catalog) {
        if (ranks(call)) {
            return Optional.of(Frame.ofRow(0));
        }
        FunctionRef function = call.function();
        boolean staysInFrame = VALUES.stream().anyMatch(function::is)
                || (function.oid() != 0 && catalog.function(function.oid()).kind() == PgFunction.Kind.AGGREGATE);
        return staysInFrame ? WindowCalls.frame(call) : Optional.empty();
    }
}

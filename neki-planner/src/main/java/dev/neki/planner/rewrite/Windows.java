package dev.neki.planner.rewrite;

import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Knows which rows the calls of a window need. */
final class Windows {
    private static final Set<String> RANKINGS = Set.of("row_number", "rank", "dense_rank");

    private Windows() {}

    /** Returns the window that all calls share, if they only rank its rows. */
    static Optional<WindowSpec> ranking(Rel.Window window) {
        return shared(window, Windows::ranks);
    }

    /** Returns the order of a window without partitions, if no call looks past its own row and the rows that tie with that. */
    static Optional<List<SortKey>> orderLookingBack(Rel.Window window, Catalog catalog) {
        return shared(window, call -> ranks(call) || looksBack(call, catalog))
                .filter(over -> over.partition().isEmpty() && !over.order().isEmpty())
                .map(WindowSpec::order);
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

    private static boolean looksBack(Scalar.WindowCall call, Catalog catalog) {
        FunctionRef function = call.function();
        if (function.is("lag")) {
            return call.arguments().size() == 1;
        }
        return call.window().frame() == null
                && function.oid() != 0
                && catalog.function(function.oid()).kind() == PgFunction.Kind.AGGREGATE;
    }
}

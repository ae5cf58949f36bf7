package dev.neki.planner.bind;

import dev.neki.parser.ast.NamedWindow;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SortKey;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Window;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds what Postgres computes for a window that nothing uses. It adds the keys of every window to the select list, as hidden
 * columns, and simplifies the offsets of every frame.
 */
final class UnusedWindows {
    private UnusedWindows() {}

    /** Returns those hidden columns, without the ones that compute nothing. */
    static List<Scalar> values(Select select, ExpressionBinder expressions) {
        if (select.windows().isEmpty()) {
            return List.of();
        }
        Set<String> used = new HashSet<>();
        Trees.walk(select, node -> {
            if (node instanceof Window window && window.base() != null) {
                used.add(window.base());
            }
            return !(node instanceof Query) || node.equals(select);
        });
        List<Scalar> values = new ArrayList<>();
        for (NamedWindow named : select.windows()) {
            if (used.contains(named.name())) {
                continue;
            }
            Window window = WindowBinder.resolve(expressions.scope().level(), named.window());
            Stream.concat(
                            window.partitionBy().stream(),
                            window.orderBy().stream().map(SortKey::expression))
                    .map(expressions::bind)
                    .filter(UnusedWindows::computes)
                    .forEach(values::add);
            Stream.ofNullable(window.frame())
                    .flatMap(frame -> Stream.concat(Stream.of(frame.start()), Stream.ofNullable(frame.end())))
                    .flatMap(bound -> Stream.ofNullable(bound.offset()))
                    .map(expressions::bind)
                    .filter(UnusedWindows::computes)
                    .map(UnusedWindows::neverReached)
                    .forEach(values::add);
        }
        return values;
    }

    private static boolean computes(Scalar value) {
        return !(value instanceof Column || value instanceof Scalar.Constant || value instanceof Scalar.Parameter);
    }

    /** Lets the analysis of code see a value that no row computes. */
    private static Scalar neverReached(Scalar value) {
        return new Scalar.Case(
                List.of(new Scalar.Case.When(Scalar.FALSE, value)),
                Scalar.Constant.of(null, value.type()),
                value.type());
    }
}

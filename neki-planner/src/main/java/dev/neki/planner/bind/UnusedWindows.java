package dev.neki.planner.bind;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.NamedWindow;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Window;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.plan.BindException;
import java.util.HashSet;
import java.util.Set;

/**
 * Refuses a window that nothing uses, unless it has only columns and literals. Postgres computes its expressions all the same,
 * and the bound tree has no place for them, so a shard would run code that no analysis has seen.
 */
final class UnusedWindows {
    private UnusedWindows() {}

    static void check(Select select, ExpressionBinder expressions) {
        if (select.windows().isEmpty()) {
            return;
        }
        Set<String> used = new HashSet<>();
        Trees.walk(select, node -> {
            if (node instanceof Window window && window.base() != null) {
                used.add(window.base());
            }
            return !(node instanceof Query) || node.equals(select);
        });
        for (NamedWindow named : select.windows()) {
            Window window = WindowBinder.resolve(expressions.scope().level(), named.window());
            if (!used.contains(named.name())
                    && !Trees.findAll(window, Expression.class).stream().allMatch(part -> isPlain(part, expressions))) {
                throw BindException.refusal(
                        "window \"" + named.name() + "\" computes values and is not used", "Leave it out.");
            }
        }
    }

    /** What looks like a column may be a function of the row. */
    private static boolean isPlain(Expression part, ExpressionBinder expressions) {
        return part instanceof Literal
                || (part instanceof ColumnRef && !Scalars.any(expressions.bind(part), Scalar.Call.class::isInstance));
    }
}

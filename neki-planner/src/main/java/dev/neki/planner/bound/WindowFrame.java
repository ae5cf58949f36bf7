package dev.neki.planner.bound;

import dev.neki.parser.ast.Window;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The frame clause of a window.
 *
 * @param excludes whether it has an EXCLUDE that leaves out any rows
 * @param clause its text, over the offsets of those bounds that have one
 */
public record WindowFrame(
        Window.Unit unit, Window.BoundKind start, Window.BoundKind end, boolean excludes, Template clause) {
    public List<Scalar> offsets() {
        return clause.operands();
    }

    public WindowFrame map(UnaryOperator<Scalar> rewrite) {
        return new WindowFrame(unit, start, end, excludes, clause.map(rewrite));
    }
}

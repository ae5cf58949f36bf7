package dev.neki.planner.bind;

import dev.neki.parser.ast.Window;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowFrame;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Binds what follows OVER. */
record WindowBinder(ExpressionBinder expressions) {
    WindowSpec bind(Window syntax) {
        Window window = resolve(expressions.scope().level(), syntax);
        List<Scalar> partition = expressions.bindAll(window.partitionBy()).stream()
                .map(expressions.conversions()::settle)
                .toList();
        if (window.frame() != null) {
            requireOrder(window.frame(), window.orderBy().size());
        }
        return new WindowSpec(
                partition,
                new OrderBinder(expressions).expressions(window.orderBy(), true),
                window.frame() == null ? null : frame(window.frame()));
    }

    /** Returns the window with what it inherits from a named one filled in. */
    static Window resolve(Level level, Window window) {
        if (window.base() == null) {
            return window;
        }
        Window base = level.namedWindows().get(window.base());
        if (base == null) {
            throw new BindException(BindException.UNDEFINED_OBJECT, "window \"" + window.base() + "\" does not exist");
        }
        if (window.reference()) {
            return base;
        }
        boolean overrides = !window.partitionBy().isEmpty()
                || (!window.orderBy().isEmpty() && !base.orderBy().isEmpty())
                || base.frame() != null;
        if (overrides) {
            throw new BindException(
                    BindException.WINDOWING_ERROR, "cannot override the clauses of window \"" + window.base() + "\"");
        }
        return new Window(
                null,
                false,
                base.partitionBy(),
                window.orderBy().isEmpty() ? base.orderBy() : window.orderBy(),
                window.frame());
    }

    private static void requireOrder(Window.Frame frame, int keys) {
        boolean hasOffset = frame.start().offset() != null
                || (frame.end() != null && frame.end().offset() != null);
        if (frame.unit() == Window.Unit.RANGE && hasOffset && keys != 1) {
            throw new BindException(
                    BindException.WINDOWING_ERROR,
                    "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
        }
        if (frame.unit() == Window.Unit.GROUPS && keys == 0) {
            throw new BindException(BindException.WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause");
        }
    }

    private WindowFrame frame(Window.Frame frame) {
        Template template = new DocumentBinder(expressions).template(frame);
        if (expressions.binding().isAnalysis()
                && template.operands().stream()
                        .flatMap(offset -> Trees.freeColumns(offset).stream())
                        .anyMatch(expressions.scope().level().inputs()::contains)) {
            throw new BindException(
                    BindException.INVALID_COLUMN_REFERENCE,
                    "argument of " + frame.unit() + " must not contain variables");
        }
        Template clause = frame.unit() == Window.Unit.RANGE
                ? template
                : template.map(offset -> expressions.conversions().assign(offset, SqlType.BIGINT, "a frame's offset"));
        Window.BoundKind end =
                frame.end() == null ? Window.BoundKind.CURRENT_ROW : frame.end().kind();
        return new WindowFrame(frame.unit(), frame.start().kind(), end, frame.exclusion() != null, clause);
    }
}

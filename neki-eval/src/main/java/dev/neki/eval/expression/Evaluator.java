package dev.neki.eval.expression;

import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression made ready for one execution. It keeps scratch space, so it serves one thread. */
@FunctionalInterface
public interface Evaluator {
    /** Returns the value for a row, or throws {@link EvalException} where Postgres raises an error. */
    @Nullable
    Object evaluate(Row row);

    /** Tells whether a condition is true, and so neither false nor NULL. */
    default boolean test(Row row) {
        return evaluate(row) instanceof Boolean truth && truth;
    }

    /** Prepares an expression for rows of these columns. It throws nothing until a row needs a value. */
    static Evaluator compile(Expr expr, List<Column> input, EvalContext context) {
        return new ExprCompiler(input, context).compile(expr);
    }

    /** Returns the value of an expression that reads no field. */
    static @Nullable Object valueOf(Expr expr, EvalContext context) {
        return switch (expr) {
            case Expr.Constant constant -> constant.value();
            case Expr.Parameter parameter -> context.parameters().value(parameter.number(), parameter.type());
            default -> compile(expr, List.of(), context).evaluate(new Row(0));
        };
    }
}

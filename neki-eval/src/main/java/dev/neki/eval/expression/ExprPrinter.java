package dev.neki.eval.expression;

import dev.neki.eval.Settings;
import dev.neki.eval.type.Numeric;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Prints expressions for EXPLAIN. The text is for people, and is never sent to a server. */
public final class ExprPrinter {
    private final IntFunction<String> fieldNames;

    private ExprPrinter(IntFunction<String> fieldNames) {
        this.fieldNames = fieldNames;
    }

    /** Prints an expression, with the name that the function gives for each field's index. */
    public static String print(Expr expr, IntFunction<String> fieldNames) {
        return new ExprPrinter(fieldNames).text(expr);
    }

    private String text(Expr expr) {
        return switch (expr) {
            case Expr.Field field -> fieldNames.apply(field.index());
            case Expr.Constant constant -> constant(constant);
            case Expr.Parameter parameter -> "$" + parameter.number();
            case Expr.Call call -> call(call);
            case Expr.And and -> "(" + join(and.operands(), " AND ") + ")";
            case Expr.Or or -> "(" + join(or.operands(), " OR ") + ")";
            case Expr.Not not -> "(NOT " + text(not.operand()) + ")";
            case Expr.IsNull test -> "(" + text(test.operand()) + " IS NULL)";
            case Expr.Is test -> "(" + text(test.operand()) + (test.truth() ? " IS TRUE)" : " IS FALSE)");
            case Expr.IsDistinct test -> "(" + text(test.left()) + " IS DISTINCT FROM " + text(test.right()) + ")";
            case Expr.Quantified test ->
                "(" + text(test.left()) + " " + test.operator().symbol() + (test.all() ? " ALL (" : " ANY (")
                        + text(test.array()) + "))";
            case Expr.ArrayOf array -> "ARRAY[" + join(array.elements(), ", ") + "]";
            case Expr.Case choice ->
                choice.branches().stream()
                        .map(when -> "WHEN " + text(when.condition()) + " THEN " + text(when.result()))
                        .collect(Collectors.joining(" ", "CASE ", " ELSE " + text(choice.otherwise()) + " END"));
            case Expr.Coalesce coalesce -> "COALESCE(" + join(coalesce.operands(), ", ") + ")";
            case Expr.NullIf nullIf -> "NULLIF(" + text(nullIf.left()) + ", " + text(nullIf.right()) + ")";
            case Expr.Extreme extreme ->
                (extreme.greatest() ? "GREATEST(" : "LEAST(") + join(extreme.operands(), ", ") + ")";
        };
    }

    private String call(Expr.Call call) {
        String symbol = call.function().symbol();
        List<Expr> arguments = call.arguments();
        if (symbol.isEmpty()) {
            return call.function().name() + "(" + join(arguments, ", ") + ")";
        }
        if (symbol.equals("::")) {
            return text(arguments.getFirst()) + "::" + Types.get(call.type()).name();
        }
        return "(" + (arguments.size() == 1 ? symbol : "") + join(arguments, " " + symbol + " ") + ")";
    }

    private static String constant(Expr.Constant constant) {
        Object value = constant.value();
        if (value == null) {
            return "NULL";
        }
        int type = constant.type();
        if (value instanceof Boolean
                || (value instanceof Numeric numeric && numeric.isFinite())
                || type == Oid.INT2
                || type == Oid.INT4
                || type == Oid.INT8) {
            return value.toString();
        }
        return "'" + Types.get(type).print(value, Settings.DEFAULT).replace("'", "''") + "'";
    }

    private String join(List<Expr> operands, String separator) {
        return operands.stream().map(this::text).collect(Collectors.joining(separator));
    }
}

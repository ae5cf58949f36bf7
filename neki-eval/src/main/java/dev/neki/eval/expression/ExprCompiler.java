package dev.neki.eval.expression;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.function.ScalarFunction;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns an expression into a tree of closures. */
final class ExprCompiler {
    /** A longer IN list is hashed. */
    private static final int MAX_SEARCHED = 8;

    private final List<Column> input;
    private final EvalContext context;
    private int fieldsRead;

    ExprCompiler(List<Column> input, EvalContext context) {
        this.input = input;
        this.context = context;
    }

    Evaluator compile(Expr expr) {
        int before = fieldsRead;
        Evaluator evaluator = node(expr);
        return fieldsRead > before || expr instanceof Expr.Constant ? evaluator : new Once(evaluator);
    }

    private Evaluator node(Expr expr) {
        return switch (expr) {
            case Expr.Field field -> field(field);
            case Expr.Constant constant -> row -> constant.value();
            case Expr.Parameter parameter -> row -> context.parameters().value(parameter.number(), parameter.type());
            case Expr.Call call -> call(call.function(), all(call.arguments()));
            case Expr.And and -> junction(all(and.operands()), false);
            case Expr.Or or -> junction(all(or.operands()), true);
            case Expr.Not not -> {
                Evaluator operand = compile(not.operand());
                yield row -> operand.evaluate(row) instanceof Boolean truth ? !truth : null;
            }
            case Expr.IsNull test -> isNull(test.operand());
            case Expr.Is test -> {
                Evaluator operand = compile(test.operand());
                yield row -> operand.evaluate(row) instanceof Boolean truth && truth == test.truth();
            }
            case Expr.IsDistinct test -> isDistinct(test);
            case Expr.Quantified test -> quantified(test);
            case Expr.ArrayOf array -> arrayOf(all(array.elements()));
            case Expr.Case choice -> choice(choice);
            case Expr.Coalesce coalesce -> coalesce(all(coalesce.operands()));
            case Expr.NullIf nullIf -> nullIf(nullIf);
            case Expr.Extreme extreme -> extreme(extreme);
        };
    }

    private Evaluator[] all(List<Expr> operands) {
        return operands.stream().map(this::compile).toArray(Evaluator[]::new);
    }

    private Evaluator field(Expr.Field field) {
        fieldsRead++;
        int index = field.index();
        ValueType type = Types.get(field.type());
        Format format = input.get(index).format();
        Settings settings = context.settings();
        return row -> row.isNull(index)
                ? null
                : type.read(row.bytes(), row.offset(index), row.length(index), format, settings);
    }

    private Evaluator isNull(Expr operand) {
        if (operand instanceof Expr.Field field) {
            fieldsRead++;
            return row -> row.isNull(field.index());
        }
        Evaluator value = compile(operand);
        return row -> value.evaluate(row) == null;
    }

    private Evaluator call(ScalarFunction function, Evaluator[] arguments) {
        Object[] values = new Object[arguments.length];
        ScalarFunction.Body body = function.body();
        return row -> {
            // Postgres evaluates every argument, with its errors, before it looks for a NULL.
            boolean anyNull = false;
            for (int index = 0; index < arguments.length; index++) {
                Object value = arguments[index].evaluate(row);
                if (value == null) {
                    anyNull = true;
                } else {
                    values[index] = value;
                }
            }
            return anyNull ? null : body.apply(values, context);
        };
    }

    private static Evaluator junction(Evaluator[] operands, boolean decisive) {
        return row -> {
            boolean unknown = false;
            for (Evaluator operand : operands) {
                if (!(operand.evaluate(row) instanceof Boolean truth)) {
                    unknown = true;
                } else if (truth == decisive) {
                    return decisive;
                }
            }
            return unknown ? null : !decisive;
        };
    }

    private boolean holds(ScalarFunction operator, Object left, Object right) {
        return operator.body().apply(new Object[] {left, right}, context) instanceof Boolean truth && truth;
    }

    private Evaluator isDistinct(Expr.IsDistinct test) {
        Evaluator left = compile(test.left());
        Evaluator right = compile(test.right());
        return row -> {
            Object first = left.evaluate(row);
            Object second = right.evaluate(row);
            if (first == null || second == null) {
                return first != null || second != null;
            }
            return !holds(test.equality(), first, second);
        };
    }

    private Evaluator nullIf(Expr.NullIf nullIf) {
        Evaluator left = compile(nullIf.left());
        Evaluator right = compile(nullIf.right());
        return row -> {
            Object first = left.evaluate(row);
            Object second = right.evaluate(row);
            return first != null && second != null && holds(nullIf.equality(), first, second) ? null : first;
        };
    }

    private Evaluator quantified(Expr.Quantified test) {
        Evaluator left = compile(test.left());
        Evaluator right = compile(test.array());
        List<Integer> types = test.operator().argumentTypes();
        boolean hashes = test.operator().symbol().equals(test.all() ? "<>" : "=")
                && Types.sameFamily(types.getFirst(), types.getLast())
                && ExprTrees.readsNoField(test.array());
        Evaluator set = new Once(row -> right.evaluate(row) instanceof ArrayValue array
                        && array.elements().size() > MAX_SEARCHED
                ? new ValueSet(array, Types.get(types.getLast()), Types.get(types.getFirst()))
                : null);
        return row -> {
            Object value = left.evaluate(row);
            if (hashes && set.evaluate(row) instanceof ValueSet values) {
                Boolean found = values.contains(value);
                return found == null ? null : found != test.all();
            }
            if (!(right.evaluate(row) instanceof ArrayValue array)) {
                return null;
            }
            boolean unknown = false;
            for (Object element : array.elements()) {
                if (value == null || element == null) {
                    unknown = true;
                } else if (holds(test.operator(), value, element) != test.all()) {
                    return !test.all();
                }
            }
            return unknown ? null : test.all();
        };
    }

    private static Evaluator arrayOf(Evaluator[] elements) {
        return row -> {
            List<@Nullable Object> values = new ArrayList<>(elements.length);
            for (Evaluator element : elements) {
                values.add(element.evaluate(row));
            }
            return ArrayValue.of(values);
        };
    }

    private Evaluator choice(Expr.Case choice) {
        Evaluator[] conditions =
                all(choice.branches().stream().map(Expr.When::condition).toList());
        Evaluator[] results =
                all(choice.branches().stream().map(Expr.When::result).toList());
        Evaluator otherwise = compile(choice.otherwise());
        return row -> {
            for (int index = 0; index < conditions.length; index++) {
                if (conditions[index].test(row)) {
                    return results[index].evaluate(row);
                }
            }
            return otherwise.evaluate(row);
        };
    }

    private static Evaluator coalesce(Evaluator[] operands) {
        return row -> {
            for (Evaluator operand : operands) {
                Object value = operand.evaluate(row);
                if (value != null) {
                    return value;
                }
            }
            return null;
        };
    }

    private Evaluator extreme(Expr.Extreme extreme) {
        Evaluator[] operands = all(extreme.operands());
        ValueType type = Types.get(extreme.type());
        int sign = extreme.greatest() ? 1 : -1;
        return row -> {
            Object best = null;
            for (Evaluator operand : operands) {
                Object value = operand.evaluate(row);
                if (value != null && (best == null || Integer.signum(type.compare(value, best)) == sign)) {
                    best = value;
                }
            }
            return best;
        };
    }

    /** A value that no row changes. It is computed on first use, so a branch that is never taken raises no error. */
    private static final class Once implements Evaluator {
        private final Evaluator source;
        private boolean known;
        private @Nullable Object value;

        Once(Evaluator source) {
            this.source = source;
        }

        @Override
        public @Nullable Object evaluate(Row row) {
            if (!known) {
                value = source.evaluate(row);
                known = true;
            }
            return value;
        }
    }
}

package dev.neki.planner.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprPrinter;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.IntegerType;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.KeySource;
import dev.neki.planner.translate.Literals;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Key values that an immutable expression over parameters gives: one value, or an array of them.
 *
 * @param type the type of the value, or of the array's elements
 * @param nullMatches whether NULL is a key to look for, as under IS NOT DISTINCT FROM
 * @param settings the names of the settings that the parameters from -1 downwards stand for
 */
record KeyExpression(Expr expression, KeyType type, boolean nullMatches, List<String> settings) implements KeySource {
    /** The commonest keys are read without a look-up of their type. */
    private static final IntegerType BIGINT = (IntegerType) Types.get(Oid.INT8);

    private static final IntegerType INTEGER = (IntegerType) Types.get(Oid.INT4);

    KeyExpression(Expr expression, KeyType type, boolean nullMatches) {
        this(expression, type, nullMatches, List.of());
    }

    @Override
    public @Nullable List<KeyValue> values(Arguments arguments) {
        Object value;
        try {
            value = expression instanceof Expr.Parameter parameter
                    ? read(arguments, parameter.number(), parameter.type())
                    : Evaluator.valueOf(
                            expression,
                            EvalContext.CONSTANT.withParameters((number, oid) -> read(arguments, number, oid)));
        } catch (EvalException leftToPostgres) {
            return null;
        }
        if (value == null) {
            return nullMatches ? List.of(KeyValue.NULL) : List.of();
        }
        if (!(value instanceof ArrayValue array)) {
            return List.of(key(type, value));
        }
        List<KeyValue> keys = new ArrayList<>(array.elements().size());
        for (Object element : array.elements()) {
            if (element != null) {
                keys.add(key(type, element));
            }
        }
        return keys;
    }

    @Override
    public String describe() {
        String text = ExprPrinter.print(expression, String::valueOf);
        for (int number = settings.size(); number > 0; number--) {
            text = text.replace("$-" + number, "current_setting('" + settings.get(number - 1) + "')");
        }
        return isList() ? "ANY (" + text + ")" : text;
    }

    @Override
    public boolean isList() {
        return expression.type() != type.oid();
    }

    private static String setting(Arguments arguments, String name) {
        String value = arguments.setting(name);
        if (value == null) {
            throw new EvalException("42704", "only Postgres knows the setting " + name);
        }
        return value;
    }

    static KeyValue key(KeyType type, Object value) {
        return type.isInteger() && value instanceof Long whole
                ? KeyValue.ofLong(whole)
                : type.fromBinary(Types.get(type.oid()).encode(value));
    }

    private @Nullable Object read(Arguments arguments, int number, int oid) {
        if (number < 0) {
            return setting(arguments, settings.get(-number - 1));
        }
        if (number > arguments.count()) {
            throw new EvalException("42P02", "there is no parameter $" + number);
        }
        byte[] bytes = arguments.value(number - 1);
        if (bytes == null) {
            return null;
        }
        if (arguments.isBinary(number - 1)) {
            return Types.get(oid).decode(bytes, 0, bytes.length);
        }
        IntegerType integer = oid == Oid.INT8 ? BIGINT : oid == Oid.INT4 ? INTEGER : null;
        long plain = integer == null ? IntegerType.NOT_PLAIN : integer.parsePlain(bytes);
        if (plain != IntegerType.NOT_PLAIN) {
            return plain;
        }
        return Literals.parse(oid, new String(bytes, UTF_8))
                .orElseThrow(() -> new EvalException("22P02", "only Postgres can read parameter $" + number));
    }
}

package dev.neki.server.engine.foreign.value;

import dev.neki.eval.type.Numeric;
import dev.neki.eval.type.NumericModifier;
import dev.neki.eval.type.Oid;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Converts to the numeric types. Only a float takes the nearest value, and only of a decimal. */
final class NumberFitting {
    private static final Set<Integer> SOURCES = Set.of(Oid.INT8, Oid.NUMERIC, Oid.FLOAT4, Oid.FLOAT8, Oid.TEXT);
    private static final Pattern WHOLE_WITH_POINT = Pattern.compile("\\s*[-+]?\\d+\\.0*\\s*");

    private NumberFitting() {}

    static UnaryOperator<Object> of(int source, Target target) {
        if (!SOURCES.contains(source)) {
            return Fitting.impossible(source);
        }
        int type = target.type();
        return switch (type) {
            case Oid.NUMERIC -> value -> scaled(numeric(source, value), target.modifier());
            case Oid.FLOAT4, Oid.FLOAT8 -> value -> floating(source, value, type);
            default -> value -> integer(source, value, type);
        };
    }

    private static Object integer(int source, Object value, int type) {
        if (value instanceof Long whole
                && (type == Oid.INT8 || whole == (type == Oid.INT4 ? whole.intValue() : whole.shortValue()))) {
            return value;
        }
        String text = value instanceof Double number && Double.isFinite(number) && number == Math.rint(number)
                ? new BigDecimal(number).toPlainString()
                : Fitting.text(source, value);
        int point = text.indexOf('.');
        return Fitting.parse(
                point >= 0 && WHOLE_WITH_POINT.matcher(text).matches() ? text.substring(0, point) : text, type);
    }

    private static Numeric numeric(int source, Object value) {
        return switch (value) {
            case Numeric number -> number;
            case Long whole -> Numeric.of(whole);
            default -> (Numeric) Fitting.parse(Fitting.text(source, value), Oid.NUMERIC);
        };
    }

    private static Numeric scaled(Numeric number, int modifier) {
        if (modifier < 0 || number.isNaN()) {
            return number;
        }
        NumericModifier limits = NumericModifier.of(modifier);
        BigDecimal rounded = number.decimal().setScale(limits.scale(), RoundingMode.DOWN);
        if (number.isInfinite() || rounded.precision() > limits.precision()) {
            throw Fitting.misfit("22003", number.toString(), "is out of range");
        }
        if (rounded.compareTo(number.decimal()) != 0) {
            throw Fitting.misfit("22003", number.toString(), "would be rounded");
        }
        return Numeric.of(rounded);
    }

    private static Object floating(int source, Object value, int type) {
        if (value instanceof Double number && (source == type || type == Oid.FLOAT8 || number.floatValue() == number)) {
            return value;
        }
        String text = Fitting.text(source, value);
        Double nearest = (Double) Fitting.parse(text, type);
        boolean changed = switch (value) {
            case Long whole -> new BigDecimal(nearest).compareTo(BigDecimal.valueOf(whole)) != 0;
            case Double number -> numeric(type, nearest).compareTo(numeric(source, number)) != 0;
            default -> false;
        };
        if (changed) {
            throw Fitting.misfit("22003", text, "would be rounded");
        }
        return nearest;
    }
}

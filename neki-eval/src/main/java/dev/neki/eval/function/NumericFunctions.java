package dev.neki.eval.function;

import dev.neki.eval.EvalException;
import dev.neki.eval.type.Numeric;
import dev.neki.eval.type.NumericModifier;
import dev.neki.eval.type.Oid;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** The operators and functions of {@code numeric}, and the casts to it. */
final class NumericFunctions {
    private static final int TYPE = Oid.NUMERIC;

    private NumericFunctions() {}

    static void register(Registry registry) {
        binary(registry, "numeric_add", "+", NumericMath::add);
        binary(registry, "numeric_sub", "-", (left, right) -> NumericMath.add(left, NumericMath.negate(right)));
        binary(registry, "numeric_mul", "*", NumericMath::multiply);
        binary(registry, "numeric_div", "/", NumericMath::divide);
        binary(registry, "numeric_mod", "%", NumericMath::modulo);
        binary(registry, "mod", "", NumericMath::modulo);
        UnaryOperator<Numeric> absolute = value -> value.signum() < 0 ? NumericMath.negate(value) : value;
        unary(registry, "numeric_uminus", "-", NumericMath::negate);
        unary(registry, "numeric_uplus", "+", value -> value);
        unary(registry, "numeric_abs", "@", absolute);
        unary(registry, "abs", "", absolute);
        unary(registry, "sign", "", value -> value.isNaN() ? value : Numeric.of(value.signum()));
        Map.of(
                        "round",
                        RoundingMode.HALF_UP,
                        "trunc",
                        RoundingMode.DOWN,
                        "ceil",
                        RoundingMode.CEILING,
                        "ceiling",
                        RoundingMode.CEILING,
                        "floor",
                        RoundingMode.FLOOR)
                .forEach((name, mode) -> unary(registry, name, "", value -> NumericMath.round(value, 0, mode)));
        Map.of("round", RoundingMode.HALF_UP, "trunc", RoundingMode.DOWN)
                .forEach((name, mode) -> registry.binary(
                        name,
                        "",
                        TYPE,
                        Oid.INT4,
                        TYPE,
                        (Numeric value, Long scale) -> NumericMath.round(value, scale, mode)));
        for (int source : List.of(Oid.INT2, Oid.INT4, Oid.INT8)) {
            registry.unary("numeric", "::", source, TYPE, (Long value) -> Numeric.of(value));
        }
        registry.unary("numeric", "::", Oid.FLOAT4, TYPE, (Double value) -> fromFloat(value, 6));
        registry.unary("numeric", "::", Oid.FLOAT8, TYPE, (Double value) -> fromFloat(value, 15));
        registry.binary(
                "numeric", "", TYPE, Oid.INT4, TYPE, (Numeric value, Long modifier) -> fit(value, modifier.intValue()));
    }

    private static void unary(Registry registry, String name, String symbol, UnaryOperator<Numeric> body) {
        registry.unary(name, symbol, TYPE, TYPE, (Numeric value) -> body.apply(value));
    }

    private static void binary(Registry registry, String name, String symbol, BinaryOperator<Numeric> body) {
        registry.binary(name, symbol, TYPE, TYPE, TYPE, (Numeric left, Numeric right) -> body.apply(left, right));
    }

    private static Numeric fromFloat(double value, int digits) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? Numeric.NAN : value > 0 ? Numeric.INFINITY : Numeric.NEGATIVE_INFINITY;
        }
        return Numeric.of(new BigDecimal(value)
                .round(new MathContext(digits, RoundingMode.HALF_EVEN))
                .stripTrailingZeros());
    }

    /** Applies a type modifier. */
    private static Numeric fit(Numeric value, int modifier) {
        if (modifier < 4 || value.isNaN()) {
            return value;
        }
        int precision = NumericModifier.of(modifier).precision();
        int scale = NumericModifier.of(modifier).scale();
        if (value.isInfinite()) {
            throw fieldOverflow(precision, scale, "cannot hold an infinite value");
        }
        BigDecimal rounded = value.decimal().setScale(scale, RoundingMode.HALF_UP);
        if (rounded.signum() != 0 && rounded.precision() > precision) {
            String limit = precision == scale ? "1" : "10^" + (precision - scale);
            throw fieldOverflow(precision, scale, "must round to an absolute value less than " + limit);
        }
        return Numeric.of(rounded);
    }

    private static EvalException fieldOverflow(int precision, int scale, String rule) {
        return new EvalException(
                "22003",
                "numeric field overflow",
                "A field with precision " + precision + ", scale " + scale + " " + rule + ".",
                null);
    }
}

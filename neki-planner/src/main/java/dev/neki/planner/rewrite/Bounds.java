package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.translate.Literals;
import dev.neki.planner.typing.Expressions;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads and makes the bigint values of LIMIT and OFFSET. */
final class Bounds {
    private static final Scalar MAX_COUNT = Scalar.Constant.of(String.valueOf(Long.MAX_VALUE), SqlType.NUMERIC);

    private Bounds() {}

    static Scalar of(long value) {
        return Scalar.Constant.of(String.valueOf(value), SqlType.BIGINT);
    }

    /** Returns the value of an integer literal, and otherwise null. */
    static @Nullable Long constant(@Nullable Scalar bound) {
        Scalar value =
                bound instanceof Scalar.Cast cast && cast.value().type().equals(SqlType.INTEGER) ? cast.value() : bound;
        return value instanceof Scalar.Constant constant && constant.text() != null
                ? (Long) Literals.parse(SqlType.BIGINT.oid(), constant.text()).orElse(null)
                : null;
    }

    /** Whether a bound has one value, however often and wherever it is computed. */
    static boolean isRepeatable(Scalar scalar) {
        return !Scalars.isVolatile(scalar) && !Scalars.hasSubquery(scalar);
    }

    /** Returns {@code count + offset} without overflow. The router raises the error for a negative offset. */
    static Scalar total(Expressions build, Scalar count, @Nullable Scalar offset) {
        if (offset == null) {
            return count;
        }
        Long rows = constant(count);
        Long first = constant(offset);
        if (rows != null && first != null && rows >= 0) {
            long sum = rows + Math.max(0, first);
            return of(sum < 0 ? Long.MAX_VALUE : sum);
        }

        Scalar skipped = new Scalar.Choice(Scalar.Choice.Kind.GREATEST, List.of(offset, of(0)), SqlType.BIGINT);
        Scalar sum = build.operator("+", build.cast(count, SqlType.NUMERIC), build.cast(skipped, SqlType.NUMERIC));
        return build.cast(
                new Scalar.Choice(Scalar.Choice.Kind.LEAST, List.of(sum, MAX_COUNT), SqlType.NUMERIC), SqlType.BIGINT);
    }

    static boolean isOne(@Nullable Scalar bound) {
        return Objects.equals(constant(bound), 1L);
    }
}

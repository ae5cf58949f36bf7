package dev.neki.planner.rewrite;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.translate.Literals;
import dev.neki.planner.typing.Expressions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and makes the bigint values of LIMIT and OFFSET. */
final class Bounds {
    private static final Scalar MAX_COUNT = Scalar.Constant.of(String.valueOf(Long.MAX_VALUE), SqlType.NUMERIC);

    private Bounds() {}

    static Scalar of(long value) {
        return Scalar.Constant.of(String.valueOf(value), SqlType.BIGINT);
    }

    /** Whether a bound has one value, however often and wherever it is computed. */
    static boolean isRepeatable(Scalar scalar) {
        return !Scalars.isVolatile(scalar) && !Scalars.hasSubquery(scalar);
    }

    /** Whether both bounds of a limit are repeatable, and the router can compute them before it has any row. */
    static boolean areKnownToRouter(Rel.Limit limit, Workspace workspace) {
        return Stream.of(limit.count(), limit.offset())
                .filter(Objects::nonNull)
                .allMatch(bound -> isRepeatable(bound)
                        && Trees.freeColumns(bound).isEmpty()
                        && workspace.translator().canEvaluate(bound));
    }

    /** Returns {@code count + offset} without overflow. The router raises the error for a negative offset. */
    static Scalar total(Expressions build, Scalar count, @Nullable Scalar offset) {
        if (offset == null) {
            return count;
        }
        Long rows = Literals.integer(count);
        Long first = Literals.integer(offset);
        if (rows != null && first != null && rows >= 0) {
            long sum = rows + Math.max(0, first);
            return of(sum < 0 ? Long.MAX_VALUE : sum);
        }

        Scalar skipped = new Scalar.Choice(Scalar.Choice.Kind.GREATEST, List.of(offset, of(0)), SqlType.BIGINT);
        Scalar sum = build.operator("+", build.cast(count, SqlType.NUMERIC), build.cast(skipped, SqlType.NUMERIC));
        return build.cast(
                new Scalar.Choice(Scalar.Choice.Kind.LEAST, List.of(sum, MAX_COUNT), SqlType.NUMERIC), SqlType.BIGINT);
    }

    /** Returns a count that is no less than the greatest value which a condition allows for an integer column. */
    static Optional<Scalar> upper(Scalar condition, Column column, Workspace workspace) {
        for (Scalar conjunct : Scalars.conjuncts(condition)) {
            if (!(conjunct instanceof Scalar.Operation test) || test.operands().size() != 2) {
                continue;
            }
            boolean first = test.operands().getFirst().equals(column);
            List<Scalar> operands = first ? test.operands() : test.operands().reversed();
            Scalar bound = operands.getLast();
            if (operands.getFirst().equals(column)
                    && (first ? Stream.of("<", "<=", "=") : Stream.of(">", ">=", "=")).anyMatch(test.operator()::is)
                    && Set.of(Oid.INT2, Oid.INT4, Oid.INT8)
                            .contains(bound.type().oid())
                    && Trees.freeColumns(bound).isEmpty()
                    && isRepeatable(bound)) {
                Scalar count = workspace.expressions().cast(bound, SqlType.BIGINT);
                Long known = Literals.integer(count);
                return Optional.of(
                        known != null
                                ? of(Math.max(0, known))
                                : new Scalar.Choice(
                                        Scalar.Choice.Kind.GREATEST, List.of(count, of(0)), SqlType.BIGINT));
            }
        }
        return Optional.empty();
    }

    static boolean isOne(@Nullable Scalar bound) {
        return Objects.equals(Literals.integer(bound), 1L);
    }
}

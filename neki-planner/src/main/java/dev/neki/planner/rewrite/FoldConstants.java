package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Volatility;
import java.util.ArrayList;
import java.util.List;

/**
 * Spares the calls that Postgres drops from an expression when it plans it, because a constant settles the result.
 *
 * <pre>
 * log_it(id) OR 1 = 1     =&gt;    1 = 1 OR log_it(id)
 * log_it(id) + NULL       =&gt;    NULL
 * </pre>
 */
record FoldConstants(Catalog catalog) {

    Scalar apply(Scalar scalar) {
        Scalar folded = scalar.map(this::apply);
        return switch (folded) {
            case Scalar.And and -> new Scalar.And(constantsFirst(and.terms()));
            case Scalar.Or or -> new Scalar.Or(constantsFirst(or.terms()));
            case Scalar.Operation operation
            when isNullFor(operation.operator().function(), operation) -> Scalar.Constant.of(null, folded.type());
            case Scalar.Call call when isNullFor(call.function(), call) -> Scalar.Constant.of(null, folded.type());
            default -> folded;
        };
    }

    private static List<Scalar> constantsFirst(List<Scalar> terms) {
        List<Scalar> rest = new ArrayList<>(terms);
        return Lists.concat(Conditions.take(rest, FoldConstants::isConstant), rest);
    }

    private static boolean isConstant(Scalar scalar) {
        return Scalars.volatility(scalar) == Volatility.IMMUTABLE
                && !Scalars.any(
                        scalar,
                        node -> node instanceof Column
                                || node instanceof Scalar.Parameter
                                || node instanceof Subquery
                                || node instanceof Scalar.AggregateCall
                                || node instanceof Scalar.WindowCall);
    }

    /** A variadic function is strict in its array, and not in each value. */
    private boolean isNullFor(FunctionRef function, Scalar call) {
        return function.strict()
                && function.oid() != 0
                && catalog.function(function.oid()).variadic() == 0
                && call.type().isInferred()
                && !Scalars.returnsSet(call)
                && call.children().stream().anyMatch(FoldConstants::isNull);
    }

    private static boolean isNull(Scalar scalar) {
        return scalar instanceof Scalar.Constant constant && constant.text() == null;
    }
}

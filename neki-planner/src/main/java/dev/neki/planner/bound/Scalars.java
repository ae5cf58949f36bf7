package dev.neki.planner.bound;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.clock.NowLiteral;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Builds and inspects expressions. Nothing here but {@link #volatility} looks inside the body of a subquery. */
public final class Scalars {

    private static final Set<Integer> NUMBERS =
            Set.of(Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC, Oid.FLOAT4, Oid.FLOAT8);

    private Scalars() {}

    /** Splits a condition at its ANDs. TRUE has no conjuncts. */
    public static List<Scalar> conjuncts(Scalar condition) {
        List<Scalar> conjuncts = new ArrayList<>(4);
        addConjuncts(condition, conjuncts);
        return conjuncts;
    }

    private static void addConjuncts(Scalar condition, List<Scalar> conjuncts) {
        if (condition instanceof Scalar.And and) {
            and.terms().forEach(term -> addConjuncts(term, conjuncts));
        } else if (!Scalar.TRUE.equals(condition)) {
            conjuncts.add(condition);
        }
    }

    /** Returns the flat conjunction of the terms, which is TRUE for none. */
    public static Scalar and(List<Scalar> terms) {
        List<Scalar> flat = conjuncts(new Scalar.And(terms));
        return switch (flat.size()) {
            case 0 -> Scalar.TRUE;
            case 1 -> flat.getFirst();
            default -> new Scalar.And(List.copyOf(flat));
        };
    }

    /** Returns the disjunction of the terms, which is FALSE for none. */
    public static Scalar or(List<Scalar> terms) {
        return switch (terms.size()) {
            case 0 -> Scalar.FALSE;
            case 1 -> terms.getFirst();
            default -> new Scalar.Or(List.copyOf(terms));
        };
    }

    /** Tells whether the expression or any part of it passes the test. */
    public static boolean any(Scalar scalar, Predicate<Scalar> test) {
        if (test.test(scalar)) {
            return true;
        }
        List<Scalar> children = scalar.children();
        for (int index = 0; index < children.size(); index++) {
            if (any(children.get(index), test)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Whether this is a constant or a parameter, at most cast in a way that depends on nothing else. It reads nothing and
     * does nothing, wherever it is evaluated.
     */
    static boolean isInert(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Parameter parameter -> true;
            case Scalar.Constant constant -> constant.text() == null || !NowLiteral.matches(constant.text());
            case Scalar.Cast cast -> isArithmetic(cast) && isInert(cast.value());
            default -> false;
        };
    }

    /** Whether the cast only applies a modifier, or turns one kind of number into another. */
    private static boolean isArithmetic(Scalar.Cast cast) {
        return cast.method() == Scalar.Cast.Method.MODIFIER
                || (NUMBERS.contains(cast.type().oid())
                        && NUMBERS.contains(cast.value().type().oid()));
    }

    public static boolean hasSubquery(Scalar scalar) {
        return any(scalar, Subquery.class::isInstance);
    }

    public static boolean returnsSet(Scalar scalar) {
        return any(scalar, part -> {
            for (FunctionRef function : functions(part)) {
                if (function.returnsSet()) {
                    return true;
                }
            }
            return false;
        });
    }

    /** Returns the functions that this node itself calls, apart from those that its children do. */
    public static List<FunctionRef> functions(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Call call -> List.of(call.function());
            case Scalar.AggregateCall call -> List.of(call.function());
            case Scalar.WindowCall call -> List.of(call.function());
            case Scalar.Operation operation -> List.of(operation.operator().function());
            case Scalar.DistinctFrom test -> List.of(test.equality().function());
            case Scalar.NullIf nullIf -> List.of(nullIf.equality().function());
            case Scalar.ArrayComparison comparison ->
                List.of(comparison.operator().function());
            case Scalar.Cast cast -> cast.function() == null ? List.of() : List.of(cast.function());
            case Subquery.Quantified subquery ->
                subquery.operators().stream().map(OperatorRef::function).toList();
            default -> List.of();
        };
    }

    /** Returns the worst volatility in the expression, subqueries included. A subquery is at best stable. */
    public static Volatility volatility(Scalar scalar) {
        if (scalar instanceof Column || scalar instanceof Scalar.Constant) {
            return Volatility.IMMUTABLE;
        }
        Volatility worst = switch (scalar) {
            case Scalar.Opaque opaque -> opaque.volatility();
            case Subquery subquery -> worse(Volatility.STABLE, Trees.volatility(subquery.query()));
            case Scalar.Cast cast when dependsOnSettings(cast) -> Volatility.STABLE;
            default -> Volatility.IMMUTABLE;
        };
        for (FunctionRef function : functions(scalar)) {
            worst = worse(worst, function.volatility());
        }
        for (Scalar child : scalar.children()) {
            worst = worse(worst, volatility(child));
        }
        return worst;
    }

    public static boolean isVolatile(Scalar scalar) {
        return volatility(scalar) == Volatility.VOLATILE;
    }

    /** Returns the more volatile of the two. */
    public static Volatility worse(Volatility first, Volatility second) {
        return first == Volatility.IMMUTABLE || second == Volatility.VOLATILE ? second : first;
    }

    /**
     * Returns the collation under which an operator or function compares these operands: an explicit one, else the one
     * that is not the default. It is 0 if they have none, or conflict.
     */
    public static int collation(List<Scalar> operands) {
        int[] found = operands.stream()
                .mapToInt(operand -> operand.type().collation())
                .filter(collation -> collation != 0)
                .distinct()
                .toArray();
        if (found.length <= 1) {
            return found.length == 0 ? 0 : found[0];
        }
        for (Scalar operand : operands) {
            if (hasExplicitCollation(operand)) {
                return operand.type().collation();
            }
        }
        if (found.length == 2 && (found[0] == SqlType.DEFAULT_COLLATION || found[1] == SqlType.DEFAULT_COLLATION)) {
            return found[0] == SqlType.DEFAULT_COLLATION ? found[1] : found[0];
        }
        return 0;
    }

    /** Tells whether the value's collation comes from a COLLATE, and so overrides that of other operands. */
    public static boolean hasExplicitCollation(Scalar scalar) {
        return scalar.type().collation() != 0
                && (scalar instanceof Scalar.Collate
                        || scalar.children().stream().anyMatch(Scalars::hasExplicitCollation));
    }

    private static boolean dependsOnSettings(Scalar.Cast cast) {
        return switch (cast.method()) {
            case THROUGH_TEXT, OTHER, ELEMENTS -> true;
            case RELABEL, MODIFIER, FUNCTION, DOMAIN -> false;
        };
    }
}

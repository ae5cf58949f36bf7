package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** The logic of conditions: what they read, what they imply, and which rows they reject. */
public final class Conditions {
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=", "~~", "!~~");

    private Conditions() {}

    /** Returns the input under the conjuncts, or as it is if there are none. */
    public static Rel filter(Rel input, List<Scalar> conjuncts) {
        return conjuncts.isEmpty() ? input : new Rel.Filter(input, Scalars.and(conjuncts));
    }

    /** Whether the expression reads any of the columns. */
    public static boolean reads(Scalar scalar, Collection<Column> columns) {
        for (Column column : Trees.freeColumns(scalar)) {
            if (columns.contains(column)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the expression reads no column but these. */
    public static boolean readsOnly(Scalar scalar, Collection<Column> columns) {
        return columns.containsAll(Trees.freeColumns(scalar));
    }

    /** Removes and returns the conjuncts that can filter a closed input once for all outer rows. */
    static List<Scalar> takeUncorrelated(List<Scalar> conjuncts, Rel input) {
        return take(
                conjuncts,
                conjunct -> !Scalars.isVolatile(conjunct) && Trees.isClosed(new Rel.Filter(input, conjunct)));
    }

    /** Removes the items that pass the test from the list, and returns them. */
    public static <T> List<T> take(List<T> items, Predicate<T> test) {
        List<T> taken = new ArrayList<>();
        items.removeIf(item -> test.test(item) && taken.add(item));
        return taken;
    }

    /** Applies a rewrite to the body of each subquery of an expression, but not to those nested in the bodies. */
    public static Scalar mapSubqueries(Scalar scalar, UnaryOperator<Rel> rewrite) {
        if (!Scalars.hasSubquery(scalar)) {
            return scalar;
        }
        Scalar mapped = scalar.map(child -> mapSubqueries(child, rewrite));
        return mapped instanceof Subquery subquery ? subquery.withQuery(rewrite.apply(subquery.query())) : mapped;
    }

    /** Splits a condition at its ANDs, and lifts out of each OR what all of its terms require. */
    static List<Scalar> factored(Scalar condition) {
        List<Scalar> result = new ArrayList<>();
        for (Scalar conjunct : Scalars.conjuncts(condition)) {
            if (!(conjunct instanceof Scalar.Or or) || or.terms().isEmpty() || Scalars.isVolatile(or)) {
                result.add(conjunct);
                continue;
            }
            Set<Scalar> common =
                    new LinkedHashSet<>(Scalars.conjuncts(or.terms().getFirst()));
            or.terms().forEach(term -> common.retainAll(Scalars.conjuncts(term)));
            result.addAll(common);
            result.add(Scalars.or(or.terms().stream()
                    .map(term -> Scalars.and(Scalars.conjuncts(term).stream()
                            .filter(part -> !common.contains(part))
                            .toList()))
                    .toList()));
        }
        return result;
    }

    /** Returns what {@code (a1 AND b1) OR (a2 AND b2)} implies for the columns of the a's alone; TRUE if nothing. */
    static Scalar restriction(Scalar.Or or, Collection<Column> columns) {
        List<Scalar> terms = new ArrayList<>();
        for (Scalar term : or.terms()) {
            List<Scalar> own = Scalars.conjuncts(term).stream()
                    .filter(part -> reads(part, columns) && readsOnly(part, columns) && isPlainComparison(part))
                    .toList();
            if (own.isEmpty()) {
                return Scalar.TRUE;
            }
            terms.add(Scalars.and(own));
        }
        return Scalars.or(terms);
    }

    /** Whether the condition cannot be true when all of the columns are NULL. */
    static boolean rejectsNulls(Scalar condition, Collection<Column> columns) {
        return switch (condition) {
            case Scalar.And and -> and.terms().stream().anyMatch(term -> rejectsNulls(term, columns));
            case Scalar.Or or -> or.terms().stream().allMatch(term -> rejectsNulls(term, columns));
            case Scalar.Is test -> test.test() == Scalar.Is.Test.NOT_NULL && isNullWith(test.value(), columns);
            case Scalar.ArrayComparison test ->
                !test.all() && test.operator().function().strict() && isNullWith(test.value(), columns);
            default -> isNullWith(condition, columns);
        };
    }

    /** Whether the value is NULL when all of the columns are. */
    static boolean isNullWith(Scalar value, Collection<Column> columns) {
        boolean strict = switch (value) {
            case Scalar.Operation operation -> operation.operator().function().strict();
            // Not any strict function will do: a variadic one is strict in its array, and not in each value.
            case Scalar.Call call -> call.function().strict() && Harmless.isHarmless(call.function());
            case Scalar.Cast cast -> cast.function() == null || cast.function().strict();
            default -> value instanceof Scalar.Collate || value instanceof Scalar.Not;
        };
        return value instanceof Column column
                ? columns.contains(column)
                : strict && value.children().stream().anyMatch(child -> isNullWith(child, columns));
    }

    /** Whether this compares values that can be computed for any row, with one of Postgres's own operators. */
    static boolean isPlainComparison(Scalar scalar) {
        boolean comparison = switch (scalar) {
            case Scalar.Operation test -> COMPARISONS.stream().anyMatch(test.operator()::is);
            case Scalar.ArrayComparison test -> COMPARISONS.stream().anyMatch(test.operator()::is);
            default -> false;
        };
        return comparison
                && !Scalars.isVolatile(scalar)
                && !Scalars.hasSubquery(scalar)
                && scalar.children().stream()
                        .allMatch(operand -> Trees.freeColumns(operand).isEmpty() || Harmless.isHarmless(operand));
    }
}

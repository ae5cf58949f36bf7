package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** Knows which parts of an expression Postgres skips: those of CASE, COALESCE, AND and OR, once the result is settled. */
public final class Guards {
    private Guards() {}

    /**
     * Applies a rewrite to each child in turn, with the conditions under which Postgres evaluates it. Those are the
     * node's own, and then tests of the children that have been rewritten before.
     */
    public static Scalar map(Scalar scalar, List<Scalar> guards, BiFunction<Scalar, List<Scalar>, Scalar> rewrite) {
        List<Scalar> reached = new ArrayList<>(guards);
        return switch (scalar) {
            case Scalar.Case choice -> branches(choice, reached, rewrite);
            case Scalar.Choice choice
            when choice.kind() == Scalar.Choice.Kind.COALESCE -> inTurn(choice, reached, Scalar.Is.Test.NULL, rewrite);
            case Scalar.And and -> inTurn(and, reached, Scalar.Is.Test.NOT_FALSE, rewrite);
            case Scalar.Or or -> inTurn(or, reached, Scalar.Is.Test.NOT_TRUE, rewrite);
            case Scalar.AggregateCall call
            when call.filter() != null && !call.withinGroup() -> {
                Scalar filter = rewrite.apply(call.filter(), guards);
                reached.add(filter);
                yield ((Scalar.AggregateCall) call.withFilter(null).map(child -> rewrite.apply(child, reached)))
                        .withFilter(filter);
            }
            default -> scalar.map(child -> rewrite.apply(child, guards));
        };
    }

    /** Whether a child's value may decide that later ones are skipped. */
    static boolean decides(Scalar parent, Scalar child) {
        return switch (parent) {
            case Scalar.Case choice ->
                choice.branches().stream().anyMatch(when -> when.condition().equals(child));
            case Scalar.Choice choice -> choice.kind() == Scalar.Choice.Kind.COALESCE;
            default -> parent instanceof Scalar.And || parent instanceof Scalar.Or;
        };
    }

    /** Returns a value that is computed only where all guards are true, and is NULL elsewhere. */
    static Scalar nested(Scalar value, List<Scalar> guards) {
        Scalar guarded = value;
        for (Scalar guard : guards.reversed()) {
            List<Scalar.Case.When> branch = List.of(new Scalar.Case.When(guard, guarded));
            guarded = new Scalar.Case(branch, Scalar.Constant.of(null, value.type()), value.type());
        }
        return guarded;
    }

    /** Returns the test that all guards pass. Each may rely on those before it, and the terms of an AND run in any order. */
    static Scalar inOrder(List<Scalar> guards) {
        return guards.reversed().stream()
                .reduce((inner, guard) ->
                        new Scalar.Case(List.of(new Scalar.Case.When(guard, inner)), Scalar.FALSE, SqlType.BOOLEAN))
                .orElse(Scalar.TRUE);
    }

    /** Returns an aggregate's call for only the rows that pass a guard, which comes before the call's own FILTER. */
    static Scalar filtered(Scalar.AggregateCall call, Scalar guard) {
        return call.withFilter(call.filter() == null ? guard : inOrder(List.of(guard, call.filter())));
    }

    private static Scalar branches(
            Scalar.Case choice, List<Scalar> reached, BiFunction<Scalar, List<Scalar>, Scalar> rewrite) {
        List<Scalar.Case.When> branches = new ArrayList<>();
        for (Scalar.Case.When when : choice.branches()) {
            Scalar condition = rewrite.apply(when.condition(), List.copyOf(reached));
            reached.add(condition);
            branches.add(new Scalar.Case.When(condition, rewrite.apply(when.result(), List.copyOf(reached))));
            reached.set(reached.size() - 1, new Scalar.Is(condition, Scalar.Is.Test.NOT_TRUE));
        }
        return new Scalar.Case(branches, rewrite.apply(choice.otherwise(), reached), choice.type());
    }

    private static Scalar inTurn(
            Scalar scalar,
            List<Scalar> reached,
            Scalar.Is.Test goesOn,
            BiFunction<Scalar, List<Scalar>, Scalar> rewrite) {
        return scalar.map(child -> {
            Scalar value = rewrite.apply(child, List.copyOf(reached));
            reached.add(new Scalar.Is(value, goesOn));
            return value;
        });
    }
}

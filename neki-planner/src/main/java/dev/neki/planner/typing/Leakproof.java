package dev.neki.planner.typing;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;

/** Tells whether an expression can reveal nothing of a row but its own result, not even by failing. */
public record Leakproof(Catalog catalog) {
    public boolean test(Scalar scalar) {
        if (scalar instanceof Column || Trees.freeColumns(scalar).isEmpty()) {
            return !Scalars.hasSubquery(scalar);
        }
        boolean plain = switch (scalar) {
            case Scalar.Cast cast ->
                cast.method() == Scalar.Cast.Method.RELABEL
                        || (cast.method() == Scalar.Cast.Method.FUNCTION
                                && cast.type().modifier() < 0);
            default ->
                scalar instanceof Scalar.Operation
                        || scalar instanceof Scalar.ArrayComparison
                        || scalar instanceof Scalar.And
                        || scalar instanceof Scalar.Or
                        || scalar instanceof Scalar.Not
                        || scalar instanceof Scalar.Is;
        };
        return plain
                && Scalars.functions(scalar).stream()
                        .allMatch(function -> function.oid() != 0
                                && catalog.function(function.oid()).leakproof())
                && scalar.children().stream().allMatch(this::test);
    }
}

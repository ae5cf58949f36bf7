package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import java.util.List;

/**
 * Puts a condition that calls a user's volatile function where Postgres tests it: on the one side of a join that it reads. The
 * function then runs once for each row of that side, and not for each joined row.
 *
 * <pre>
 * Filter(take(a.id))          Join
 *   Join                =&gt;      Filter(take(a.id)), a
 *     a, b                      b
 * </pre>
 *
 * Not valid for the side that an outer join pads, or for a condition that reads no column.
 */
final class VolatileConditions {
    private VolatileConditions() {}

    /** Whether these rows come from a join, below which the condition belongs. */
    static boolean belongsBelow(Rel rows, Scalar condition) {
        return switch (rows) {
            case Rel.Filter filter -> belongsBelow(filter.input(), condition);
            case Rel.Join join ->
                callsUsersFunction(condition) && (fitsLeft(join, condition) || fitsRight(join, condition));
            default -> false;
        };
    }

    /** Returns the rows that pass the condition, which comes after those that their table already has. */
    static Rel onItsTable(Rel rows, Scalar condition) {
        if (!belongsBelow(rows, condition)) {
            return new Rel.Filter(rows, condition);
        }
        if (rows instanceof Rel.Join join && !fitsLeft(join, condition)) {
            return join.withInputs(List.of(join.left(), onItsTable(join.right(), condition)));
        }
        Rel first = onItsTable(rows.inputs().getFirst(), condition);
        return rows.withInputs(rows instanceof Rel.Join join ? List.of(first, join.right()) : List.of(first));
    }

    private static boolean fitsLeft(Rel.Join join, Scalar condition) {
        return join.kind() != Rel.Join.Kind.FULL
                && join.kind() != Rel.Join.Kind.RIGHT
                && readsOnly(condition, join.left());
    }

    private static boolean fitsRight(Rel.Join join, Scalar condition) {
        return join.kind() == Rel.Join.Kind.INNER && readsOnly(condition, join.right());
    }

    private static boolean readsOnly(Scalar condition, Rel side) {
        return !Trees.freeColumns(condition).isEmpty() && side.outputs().containsAll(Trees.freeColumns(condition));
    }

    private static boolean callsUsersFunction(Scalar condition) {
        return Scalars.any(
                condition,
                node -> Scalars.functions(node).stream()
                        .anyMatch(function -> !function.isBuiltIn() && function.volatility() == Volatility.VOLATILE));
    }
}

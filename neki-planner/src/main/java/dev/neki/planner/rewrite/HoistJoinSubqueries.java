package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.List;

/**
 * Computes a subquery that gives a join its key before the join, so that the other side can be hashed or looked up by it.
 *
 * <pre>
 * Join(r.id = (SELECT max(id) FROM replies WHERE post = p.id))          Join(r.id = last)
 *   posts, replies                                                =&gt;      Project(last = the subquery, posts), replies
 * </pre>
 *
 * It then runs for rows that nothing might be joined with, so it must be {@link Harmless}. An inner join that has another equality is left
 * as it is, since that may leave far fewer rows to run it for.
 */
record HoistJoinSubqueries(Workspace workspace) {
    /** Rewrites a query whose filters are pushed down, which has those of an inner join that have subqueries just above it. */
    Rel apply(Rel rel) {
        if (!Trees.any(rel, Subquery.Single.class::isInstance)
                || !Trees.isClosed(rel)
                || workspace.localities().isRoutable(rel)) {
            return rel;
        }
        return switch (rel.mapInputs(this::apply)) {
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.LEFT && !join.isLateral() -> {
                List<Rel> sides = new ArrayList<>(join.inputs());
                List<Scalar> on = Scalars.conjuncts(join.condition());
                on.replaceAll(conjunct -> hoisted(conjunct, sides, 0));
                yield sides.equals(join.inputs())
                        ? join
                        : new Rel.Join(join.kind(), sides.getFirst(), sides.getLast(), Scalars.and(on));
            }
            case Rel.Filter(Rel.Join join, Scalar condition)
            when join.kind() == Rel.Join.Kind.INNER
                    && !join.isLateral()
                    && join.condition().equals(Scalar.TRUE) -> {
                List<Rel> sides = new ArrayList<>(join.inputs());
                List<Scalar> rest = Scalars.conjuncts(condition);
                rest.replaceAll(conjunct -> hoisted(hoisted(conjunct, sides, 0), sides, 1));
                List<Scalar> on = Conditions.take(
                        rest, conjunct -> !Scalars.conjuncts(condition).contains(conjunct));
                yield Conditions.filter(
                        on.isEmpty()
                                ? join
                                : new Rel.Join(join.kind(), sides.getFirst(), sides.getLast(), Scalars.and(on)),
                        rest);
            }
            case Rel other -> other;
        };
    }

    /** Returns an equality with a column in place of such a subquery over one side, and gives that side the column. */
    private Scalar hoisted(Scalar conjunct, List<Rel> sides, int side) {
        if (!(conjunct instanceof Scalar.Operation test && test.operator().is("="))
                || !Conditions.reads(test, sides.get(1 - side).outputs())) {
            return conjunct;
        }
        return test.map(operand -> {
            if (!Scalars.hasSubquery(operand)
                    || Trees.freeColumns(operand).isEmpty()
                    || !Conditions.readsOnly(operand, sides.get(side).outputs())
                    || !Harmless.isHarmless(operand)
                    || Scalars.hasExplicitCollation(operand)
                    || !workspace.translator().types().canEquate(operand.type())) {
                return operand;
            }
            Assignment key = workspace.ids().assign("key", operand);
            sides.set(side, Rel.Project.adding(sides.get(side), List.of(key)));
            return key.column();
        });
    }
}

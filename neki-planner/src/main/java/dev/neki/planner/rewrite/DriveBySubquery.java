package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.cost.IndexProbes;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Starts a correlated query from its subquery, where only that ties its rows to the outer row. {@link PushBatch} would otherwise
 * pair each outer row with the whole table.
 *
 * <pre>
 * Filter(r.post IN (SELECT id FROM posts WHERE author = a.id))          Join(r.post = id)
 *   replies                                                      =&gt;       Distinct(id), posts WHERE author = a.id
 *                                                                         replies
 * </pre>
 *
 * The same goes for EXISTS, and for equality with a subquery of at most one row. Valid if the subquery meets the filtered rows only in
 * equalities between columns, since each of those rows then matches at most one of its distinct keys.
 *
 * @param outer the columns of the outer row
 */
record DriveBySubquery(Workspace workspace, List<Column> outer) {
    /** Returns the filter as a join, which has some more columns. */
    Optional<Rel> apply(Rel.Filter filter) {
        Rel input = filter.input();
        List<Scalar> plain = Scalars.conjuncts(filter.condition());
        List<Scalar> nested = Conditions.take(plain, Scalars::hasSubquery);
        if (!Collections.disjoint(Trees.freeColumns(input), outer)
                || Orders.isOrdered(input)
                || new IndexProbes(workspace.catalog(), workspace.estimates()).serve(Conditions.filter(input, plain))) {
            return Optional.empty();
        }
        for (Scalar conjunct : nested) {
            List<Scalar> rest = Scalars.conjuncts(filter.condition());
            rest.remove(conjunct);
            Optional<Rel> joined = asSemiJoin(input, conjunct).flatMap(semi -> driven(semi, rest));
            if (joined.isPresent()) {
                return joined;
            }
        }
        return Optional.empty();
    }

    private Optional<Rel.Join> asSemiJoin(Rel input, Scalar conjunct) {
        if (!(conjunct instanceof Scalar.Operation test && test.operator().is("="))) {
            return new Decorrelate(workspace)
                    .asLateral(input, conjunct)
                    .filter(join -> join.kind() == Rel.Join.Kind.SEMI);
        }
        // To search an index, Postgres too computes the value before it has seen a row.
        workspace.estimates().rows(input);
        boolean indexed = test.operands().stream().anyMatch(workspace.estimates()::isIndexed);
        for (Scalar operand : test.operands()) {
            if (operand instanceof Subquery.Single single
                    && new Uniqueness(workspace.catalog()).hasOneRowAtMost(single.query())
                    && (indexed || Harmless.isHarmless(single.query()))) {
                Scalar match = test.map(each -> each.equals(single) ? single.column() : each);
                return Optional.of(new Rel.Join(Rel.Join.Kind.SEMI, input, single.query(), match));
            }
        }
        return Optional.empty();
    }

    private Optional<Rel> driven(Rel.Join semi, List<Scalar> rest) {
        List<Column> filtered = semi.left().outputs();
        Lifted lifted = LiftCorrelations.lift(workspace, semi.right(), Set.copyOf(filtered))
                .orElse(null);
        if (lifted == null || Collections.disjoint(Trees.freeColumns(lifted.query()), outer)) {
            return Optional.empty();
        }
        List<Scalar> on = Lists.concat(lifted.conditions(), Scalars.conjuncts(semi.condition()));
        return LiftCorrelations.keys(workspace, new Lifted(lifted.query(), on, List.of()))
                .filter(keys -> on.stream().noneMatch(each -> Conditions.reads(each, outer)))
                .map(keys -> new Rel.Join(
                        Rel.Join.Kind.INNER,
                        new Rel.SetOperation.Branch(lifted.query(), keys).distinctRows(),
                        Conditions.filter(semi.left(), rest),
                        Scalars.and(on)));
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;

/**
 * Restates an uncorrelated IN beneath an OR as EXISTS, which the router can answer by a join or by lookups. Otherwise all rows that it
 * tests would have to go to one shard.
 *
 * <pre>
 * Filter(a OR x IN (SELECT y FROM t))    =&gt;    Filter(a OR EXISTS (SELECT FROM t WHERE y = x))
 * </pre>
 *
 * Valid only beneath AND and OR at the top of a condition, where NULL counts as false, and if neither side can fail.
 */
record InAsExists(Workspace workspace) {
    Scalar apply(Scalar conjunct) {
        return conjunct instanceof Scalar.Or ? conjunct.map(this::term) : conjunct;
    }

    private Scalar term(Scalar term) {
        return switch (term) {
            case Scalar.And and -> and.map(this::term);
            case Scalar.Or or -> or.map(this::term);
            case Subquery.Quantified in
            when accepts(in) -> {
                Rel matches = Conditions.filter(in.query(), in.comparisons());
                yield new Subquery.Exists(new PushFilters(workspace).apply(matches));
            }
            default -> term;
        };
    }

    private boolean accepts(Subquery.Quantified in) {
        return !in.all()
                && Trees.isClosed(in.query())
                && Harmless.isHarmless(in.query())
                && in.operators().stream().allMatch(operator -> operator.is("="))
                && in.values().stream()
                        .noneMatch(value -> Trees.freeColumns(value).isEmpty())
                && in.comparisons().stream()
                        .allMatch(test -> Harmless.isHarmless(test)
                                && workspace.translator().canEvaluate(test));
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * Lets each shard drop its repeated rows wherever the query asks only whether there is such a row: on the right of a semi or anti join,
 * and below the joins of a DISTINCT.
 *
 * <pre>
 * SemiJoin(c.id = o.customer_id)          SemiJoin(c.id = o.customer_id)
 *   c, o                            =&gt;      c, each shard: Aggregate(o.customer_id)
 * </pre>
 *
 * Not valid below anything that counts or numbers rows, or that is volatile.
 */
record DropRepeats(Workspace workspace) {
    Rel apply(Rel rel) {
        return workspace.rewriteAboveRoutes(rel, this::rewrite);
    }

    private Rel rewrite(Rel rel) {
        if (!rel.scalars().stream().allMatch(Bounds::isRepeatable)) {
            return rel;
        }
        return switch (rel) {
            case Rel.Join join
            when (join.kind() == Rel.Join.Kind.SEMI || join.kind() == Rel.Join.Kind.ANTI) && !join.isLateral() ->
                join.withInputs(List.of(join.left(), thinned(join.right(), Trees.freeColumns(join.condition()))));
            case Rel.Distinct distinct
            when !workspace.localities().isRoutable(distinct.input()) ->
                distinct.mapInputs(input -> thinned(input, input.outputs()));
            default -> rel;
        };
    }

    /** Returns a subtree that has the same set of values in these columns. */
    private Rel thinned(Rel rel, Collection<Column> needed) {
        if (workspace.localities().isRoutable(rel)) {
            PartialAggregates none = new PartialAggregates(workspace, rel);
            List<Column> keys = rel.outputs().stream().filter(needed::contains).toList();
            boolean valid = workspace.localities().of(rel).isScattered()
                    && !Trees.any(rel, Scalars::isVolatile)
                    && Trees.nodes(rel).stream().noneMatch(Rel.Lock.class::isInstance);
            return valid && none.saving(keys) > 0 ? none.groupedBy(Lists.of(keys, Assignment::identity)) : rel;
        }
        boolean passesRepeats = rel instanceof Rel.Filter
                || rel instanceof Rel.Project
                || (rel instanceof Rel.Join join && !join.isLateral())
                || (rel instanceof Rel.SetOperation operation && operation.isUnionAll());
        if (!passesRepeats || !rel.scalars().stream().allMatch(Bounds::isRepeatable)) {
            return rel;
        }
        Set<Column> below = PruneColumns.neededBelow(rel, needed);
        return rel.mapInputs(input -> thinned(input, below));
    }
}

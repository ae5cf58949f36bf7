package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.cost.Costs;
import java.util.List;

/**
 * Keeps a subquery that runs ahead of its outer query from reading rows that Postgres would never have read.
 *
 * <pre>
 * CASE WHEN a THEN (SELECT max(1 / x) FROM t) END, over rows
 *   =&gt;   $1 = the count of (rows WHERE a LIMIT 1), and then (SELECT max(1 / x) FROM t WHERE $1 &gt; 0)
 * </pre>
 *
 * That costs a round of requests, so it is only for a subquery that may fail, or is costly. The outer rows are read twice, so both reads
 * must be sure to find the same; otherwise only the conditions that read no row count.
 *
 * @param owner the node that has the subquery. Its inputs are distributed
 */
record GateSubqueries(Workspace workspace, Rel owner) {
    /** The cost past which a subquery is worth a round of requests that may show it to be needless. */
    private static final double WORTH_SKIPPING = 10_000;

    /** Returns a query that reads no rows unless some row of the owner passes the guards. */
    Rel apply(Rel query, List<Scalar> guards) {
        // Postgres may run a condition's subquery before it has seen a row, but never a select list's.
        boolean skippable = !guards.isEmpty() || owner instanceof Rel.Project;
        boolean costly = !guards.isEmpty()
                && new Costs(workspace.estimates(), workspace.localities()).fetch(query) > WORTH_SKIPPING;
        if (!skippable
                || !(costly || mayFailOnRows(query))
                || !workspace.sideQueries().passesValues()) {
            return query;
        }
        Rel outer = owner.inputs().size() == 1 ? owner.inputs().getFirst() : Rel.Values.ONE_ROW;
        boolean worthReading = !guards.isEmpty() || workspace.localities().isRoutable(outer);
        return apply(query, guards, worthReading && canReadTwice(outer) ? outer : Rel.Values.ONE_ROW);
    }

    private Rel apply(Rel query, List<Scalar> guards, Rel outer) {
        List<Scalar> usable = guards.stream()
                .takeWhile(guard -> !Scalars.hasSubquery(guard)
                        && !Scalars.isVolatile(guard)
                        && Conditions.readsOnly(guard, outer.outputs()))
                .toList();
        if (usable.isEmpty() && outer.equals(Rel.Values.ONE_ROW)) {
            return query;
        }
        Rel reaching = new Rel.Limit(
                Conditions.filter(outer, Scalars.conjuncts(Guards.inOrder(usable))), Bounds.of(1), null, List.of());
        Assignment count =
                workspace.ids().assign("count", workspace.expressions().call("count"));
        Rel counted = new Rel.Aggregate(reaching, List.of(), List.of(), List.of(count));
        Scalar reached = workspace
                .expressions()
                .operator(">", workspace.sideQueries().compute(counted, count.column()), Bounds.of(0));
        return new PushFilters(workspace).apply(gated(query, reached));
    }

    private static boolean canReadTwice(Rel rows) {
        return Trees.isClosed(rows)
                && Trees.volatility(rows) != Volatility.VOLATILE
                && NarrowCorrelated.isDetermined(rows);
    }

    /** A select list over the one row of an aggregate is not computed for any row of a table. */
    private static boolean mayFailOnRows(Rel query) {
        Rel rows = query instanceof Rel.Project project && Uniqueness.hasOneRowByShape(project.input())
                ? project.input()
                : query;
        return Trees.nodes(rows).stream()
                .flatMap(node -> node.scalars().stream())
                .anyMatch(scalar -> !Scalars.hasSubquery(scalar)
                        && !Harmless.isHarmless(scalar)
                        && !Harmless.isHarmlessAggregate(scalar));
    }

    private static Rel gated(Rel rel, Scalar reached) {
        if (rel instanceof Rel.Scan || rel instanceof Rel.ViewScan) {
            return new Rel.Filter(rel, reached);
        }
        return rel.map(
                input -> gated(input, reached),
                scalar -> Conditions.mapSubqueries(scalar, query -> gated(query, reached)));
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.route.ShardOids;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Runs a correlated recursive query by itself for each of a few outer rows, such as the one that finds the ancestors of each row of a page.
 * It then reads no outer column, and {@link MaterializedCommonTables} can look up its levels.
 *
 * <pre>
 * Project((WITH RECURSIVE up AS (… WHERE id = a.id …) …))          Project(value)
 *   authors LIMIT 10                                        =&gt;       Apply($1 = a.id)
 *                                                                      authors LIMIT 10, the subquery with $1
 * </pre>
 *
 * Each outer row costs a round trip for each level, so many rows or small tables are left to level 3.
 */
record RecurseForEachRow(Workspace workspace, Applies applies) {
    private static final double FEW_OUTER_ROWS = 100;

    /** Rewrites one node, if it is a select list or a lateral join with such a query. */
    Rel apply(Rel rel) {
        if (!workspace.sideQueries().isPlainRead() || !Trees.isClosed(rel)) {
            return rel;
        }
        return switch (rel) {
            case Rel.Project project -> {
                List<Rel> input = new ArrayList<>(project.inputs());
                yield project.mapScalars(value -> replaced(value, input)).withInputs(input);
            }
            case Rel.Join(Rel.Join.Kind kind, Rel left, Rel right, Scalar condition)
            when (kind == Rel.Join.Kind.INNER || (kind == Rel.Join.Kind.LEFT && condition.equals(Scalar.TRUE)))
                    && pays(left, right) ->
                Conditions.filter(
                        applies.subplan(left, right, kind == Rel.Join.Kind.LEFT), Scalars.conjuncts(condition));
            default -> rel;
        };
    }

    /** Replaces the subqueries that Postgres computes for every row, and adds their values to the only element of {@code input}. */
    private Scalar replaced(Scalar scalar, List<Rel> input) {
        if ((scalar instanceof Subquery.Single
                        || scalar instanceof Subquery.Collect
                        || scalar instanceof Subquery.Exists)
                && workspace.translator().types().canSend(scalar.type())
                && pays(input.getFirst(), ((Subquery) scalar).query())) {
            Column value = workspace.ids().column("value", scalar.type());
            input.set(0, applies.subquery(input.getFirst(), (Subquery) scalar, null, value));
            return value;
        }
        return Scalars.hasSubquery(scalar)
                ? Guards.map(scalar, List.of(), (child, guards) -> guards.isEmpty() ? replaced(child, input) : child)
                : scalar;
    }

    private boolean pays(Rel outer, Rel query) {
        Set<Column> arguments = Trees.freeColumns(query);
        return Trees.nodes(query).stream()
                        .anyMatch(node -> node instanceof Rel.With with
                                && !Trees.isClosed(with)
                                && with.ctes().stream()
                                        .anyMatch(cte -> cte.recursive()
                                                && MaterializedCommonTables.isWorthKeeping(cte, workspace)))
                && !arguments.isEmpty()
                && arguments.stream().noneMatch(ShardOids::isTableOid)
                && Trees.volatility(query) != Volatility.VOLATILE
                && BatchCorrelated.canTravel(outer, workspace)
                && BatchCorrelated.canTravel(query, workspace)
                && workspace.estimates().rows(outer) <= FEW_OUTER_ROWS;
    }
}

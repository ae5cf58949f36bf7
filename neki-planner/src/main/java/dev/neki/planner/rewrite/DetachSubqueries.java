package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Removes the subqueries that the shards cannot run beside their outer rows. One that reads no outer column runs first,
 * and comes back as a parameter or as rows that go along with the route. Others go to {@link Decorrelate}.
 *
 * <pre>
 * Filter(total &gt; (SELECT avg(total) FROM orders))          Let $1 = SELECT avg(total) FROM orders
 *   orders                                            =&gt;     Route(orders WHERE total &gt; $1)
 * </pre>
 *
 * Valid because Postgres too computes an uncorrelated subquery once. It does so only on demand, though, so {@link
 * GateSubqueries} guards one that may fail.
 */
final class DetachSubqueries {
    private final Workspace workspace;
    private final UnaryOperator<Rel> distribute;
    private final Decorrelate decorrelate;

    DetachSubqueries(Workspace workspace, UnaryOperator<Rel> distribute) {
        this.workspace = workspace;
        this.distribute = distribute;
        this.decorrelate = new Decorrelate(workspace);
    }

    /** Applies a conjunct that has subqueries to an input that is already distributed. */
    Rel filter(Rel input, Scalar conjunct) {
        Rel kept = new Rel.Filter(input, conjunct);
        if (workspace.localities().isRoutable(kept)) {
            return kept;
        }
        if (makesJoins(kept)) {
            Optional<Decorrelate.Joined> join = decorrelate.filter(conjunct);
            if (join.isPresent()) {
                return join(input, join.get());
            }
        }
        return apply(kept);
    }

    /** Detaches the subqueries of one node, whose inputs are already distributed. */
    Rel apply(Rel rel) {
        if (rel.scalars().stream().noneMatch(Scalars::hasSubquery)
                || workspace.localities().isRoutable(rel)) {
            return rel;
        }
        Rel detached = rel.mapScalars(scalar -> uncorrelated(scalar, rel, List.of()));
        if (workspace.localities().isRoutable(detached)) {
            return detached;
        }
        List<Decorrelate.Joined> joins = new ArrayList<>();
        boolean perRow = rel instanceof Rel.Filter
                || rel instanceof Rel.Project
                || (rel instanceof Rel.Aggregate aggregate
                        && aggregate.groupingSets().isEmpty());
        boolean joinable = perRow && makesJoins(rel);
        Rel outer = rel.inputs().size() == 1 ? rel.inputs().getFirst() : Rel.Values.ONE_ROW;
        Rel rest = detached.mapScalars(scalar -> correlated(scalar, outer, joinable, joins));
        if (joins.isEmpty()) {
            return rest;
        }
        Rel input = rel.inputs().getFirst();
        Assignment place = isList(input)
                ? workspace.ids().assign("place", workspace.expressions().rowNumber(List.of(), List.of()))
                : null;
        input = place == null ? input : new Rel.Window(input, List.of(place));
        for (Decorrelate.Joined join : joins) {
            input = join(input, join);
        }
        return rest.withInputs(
                List.of(place == null ? input : new Rel.Sort(input, List.of(SortKey.ascending(place.column())))));
    }

    /** Whether the rows are those of a function or of VALUES, whose order Postgres keeps and so the joins must restore. */
    private static boolean isList(Rel rel) {
        return switch (rel) {
            case Rel.FunctionScan scan -> true;
            case Rel.Values values -> values.rows().size() > 1;
            case Rel.Project project ->
                project.returnsSet() ? project.input().equals(Rel.Values.ONE_ROW) : isList(project.input());
            case Rel.Filter filter -> isList(filter.input());
            default -> false;
        };
    }

    /** A join loses its input's order. */
    private boolean makesJoins(Rel rel) {
        Rel below = rel.inputs().getFirst();
        while (below instanceof Rel.Project
                || below instanceof Rel.Filter
                || below instanceof Rel.Limit
                || below instanceof Rel.Lock) {
            below = below.inputs().getFirst();
        }
        return !workspace.options().forceFinish()
                && !(below instanceof Rel.Sort || below instanceof Rel.With)
                && Trees.isClosed(rel);
    }

    private Rel join(Rel input, Decorrelate.Joined join) {
        Rel whole = new Rel.Join(join.kind(), input, join.right(), join.condition());
        return workspace.localities().isRoutable(whole)
                ? whole
                : new Rel.Join(join.kind(), input, distribute.apply(join.right()), join.condition());
    }

    private Scalar correlated(Scalar scalar, Rel outer, boolean joinable, List<Decorrelate.Joined> joins) {
        Scalar mapped = scalar.map(child -> correlated(child, outer, joinable, joins));
        if (!(mapped instanceof Subquery subquery) || Trees.isClosed(subquery.query())) {
            return mapped;
        }
        Optional<Decorrelate.Lookup> lookup = joinable ? decorrelate.value(subquery) : Optional.empty();
        if (lookup.isEmpty()) {
            return subquery.withQuery(new NarrowCorrelated(workspace)
                    .apply(outer, distribute.apply(subquery.query()), PruneColumns.neededBy(subquery)));
        }
        joins.add(lookup.get().join());
        return lookup.get().values().getFirst();
    }

    /** {@code guards} are the conditions under which Postgres evaluates this part of the owner's expression. */
    private Scalar uncorrelated(Scalar scalar, Rel owner, List<Scalar> guards) {
        if (!Scalars.hasSubquery(scalar)) {
            return scalar;
        }
        // The terms of a condition are evaluated in any order, so none guards another.
        Scalar mapped = scalar instanceof Scalar.And && !(owner instanceof Rel.Project)
                ? scalar.map(term -> uncorrelated(term, owner, guards))
                : Guards.map(scalar, guards, (child, reached) -> uncorrelated(child, owner, reached));
        if (!(mapped instanceof Subquery subquery) || !Trees.isClosed(subquery.query())) {
            return mapped;
        }
        Rel query = new GateSubqueries(workspace, owner).apply(subquery.query(), guards);
        List<Column> columns = PruneColumns.neededBy(subquery);
        if (subquery instanceof Subquery.Exists) {
            Assignment count =
                    workspace.ids().assign("count", workspace.expressions().call("count"));
            Rel counted = new Rel.Aggregate(first(query, 1), List.of(), List.of(), List.of(count));
            Scalar rows = value(counted, count.column());
            return workspace.expressions().operator(">", rows, Bounds.of(0));
        }
        boolean gated = !query.equals(subquery.query());
        if ((gated || !guards.isEmpty()) && query instanceof Rel.Project project && mayFail(project)) {
            // The select list stays behind the guard, as in CASE WHEN ... THEN (SELECT 1 / count(*) ...) END.
            List<Column> operands = List.copyOf(Trees.freeColumns(new Scalar.And(project.scalars())));
            return subquery.withQuery(project.withInputs(List.of(detach(project.input(), operands))));
        }
        if (subquery instanceof Subquery.Single single) {
            boolean oneRow = new Uniqueness(workspace.catalog()).hasOneRowAtMost(query);
            if (oneRow && isPlain(single.type())) {
                return value(query, single.column());
            }
            // Postgres raises the error for a second row, and only if it needs the value.
            query = oneRow ? query : first(query, 2);
        } else if (subquery instanceof Subquery.Quantified
                && columns.stream()
                        .allMatch(column -> workspace.translator().types().isIdenticalIfEqual(column.type()))) {
            Rel values = Rel.Project.keeping(query, columns);
            query = new Rel.Distinct(values, List.copyOf(values.outputs()), List.of());
        }
        return subquery.withQuery(detach(query, columns));
    }

    private Scalar value(Rel oneRow, Column column) {
        return workspace.sideQueries().passesValues()
                ? workspace.sideQueries().compute(distribute.apply(oneRow), column)
                : new Subquery.Single(detach(oneRow, List.of(column)), column);
    }

    private static boolean mayFail(Rel.Project project) {
        return project.scalars().stream().noneMatch(value -> Scalars.isVolatile(value) || Scalars.hasSubquery(value))
                && !project.scalars().stream().allMatch(Harmless::isHarmless);
    }

    private Rel detach(Rel query, List<Column> columns) {
        Rel distributed = distribute.apply(query);
        boolean sendable = columns.stream()
                .allMatch(column -> workspace.translator().types().canSend(column.type()));
        return sendable ? workspace.sideQueries().ship(distributed, columns) : distributed;
    }

    /** Whether a parameter can have exactly this type. */
    private boolean isPlain(SqlType type) {
        return workspace.translator().types().isKnown(type)
                && !workspace.catalog().type(type.oid()).isArray()
                && workspace.translator().types().base(type) == type.oid()
                && (type.collation() == 0 || type.collation() == SqlType.DEFAULT_COLLATION);
    }

    private static Rel first(Rel query, int count) {
        return new Rel.Limit(query, Bounds.of(count), null, List.of());
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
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
 * and comes back as a parameter or as rows that go along with the route. Others go to {@link Decorrelate} or
 * {@link BatchCorrelated}.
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
    private static final double MANY_ROWS = 1000;
    private final Workspace workspace;
    private final UnaryOperator<Rel> distribute;
    private final Decorrelate decorrelate;
    private final BatchCorrelated batches;

    DetachSubqueries(Workspace workspace, UnaryOperator<Rel> distribute) {
        this.workspace = workspace;
        this.distribute = distribute;
        this.decorrelate = new Decorrelate(workspace);
        this.batches = new BatchCorrelated(workspace, distribute);
    }

    /** Applies a conjunct that has subqueries to an input that is already distributed. */
    Rel filter(Rel input, Scalar conjunct) {
        Rel kept = new Rel.Filter(input, conjunct);
        if (workspace.localities().isRoutable(kept)) {
            return kept;
        }
        Optional<Decorrelate.Joined> join = makesJoins(kept) ? decorrelate.filter(input, conjunct) : Optional.empty();
        Optional<Rel.Join> correlated = decorrelate
                .asLateral(input, conjunct)
                .filter(lateral ->
                        lateral.isLateral() && (join.isEmpty() || batches.beatsJoin(input, lateral.right())));
        return correlated
                .flatMap(batches::join)
                .map(attach -> attach.apply(input))
                .or(() -> join.map(found -> join(input, found)))
                .orElseGet(() -> apply(
                        makesJoins(kept) && !workspace.localities().isRoutable(input)
                                ? new Rel.Filter(input, new InAsExists(workspace).apply(conjunct))
                                : kept));
    }

    /** Detaches the subqueries of one node, whose inputs are already distributed. */
    Rel apply(Rel rel) {
        if (rel.scalars().stream().noneMatch(Scalars::hasSubquery)
                || workspace.localities().isRoutable(rel)) {
            return rel;
        }
        Rel detached = rel.mapScalars(scalar -> uncorrelated(scalar, rel, List.of()));
        if (isWorthHoldingSnapshot(detached)) {
            workspace.sideQueries().runBatches();
        }
        if (workspace.localities().isRoutable(detached)) {
            return detached;
        }
        boolean perRow = rel instanceof Rel.Filter
                || rel instanceof Rel.Project
                || (rel instanceof Rel.Aggregate aggregate
                        && aggregate.groupingSets().isEmpty());
        Rel outer = rel.inputs().size() == 1 ? rel.inputs().getFirst() : Rel.Values.ONE_ROW;
        Correlations found = new Correlations(outer, perRow && makesJoins(rel), perRow && Trees.isClosed(rel));
        Rel rest = detached.mapScalars(scalar -> found.replaceIn(scalar, List.of()));
        if (found.lookups.isEmpty()) {
            return rest;
        }
        Assignment place = found.hasJoin && isList(outer)
                ? workspace.ids().assign("place", workspace.expressions().rowNumber(List.of(), List.of()))
                : null;
        Rel input = place == null ? outer : new Rel.Window(outer, List.of(place));
        for (UnaryOperator<Rel> lookup : found.lookups) {
            input = lookup.apply(input);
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
            case RouterRel.BatchedApply apply -> isList(apply.left());
            default -> false;
        };
    }

    /** A route that is bound early cannot wait for a subquery's rows, so without a held snapshot its own rows would go to level 3. */
    private boolean isWorthHoldingSnapshot(Rel rel) {
        return workspace.sideQueries().bindsEarly()
                && workspace.sideQueries().allowsBatches()
                && Trees.nodes(rel).stream().anyMatch(Rel.Input.class::isInstance)
                && rel.inputs().stream()
                        .anyMatch(input -> workspace.localities().isRoutable(input)
                                && workspace.estimates().rows(input) > MANY_ROWS);
    }

    /** A join loses its input's order. */
    private boolean makesJoins(Rel rel) {
        Rel below = Orders.source(rel.inputs().getFirst());
        return !workspace.options().forceFinish()
                && !(below instanceof Rel.Sort || below instanceof Rel.With)
                && Trees.isClosed(rel);
    }

    private Rel join(Rel input, Decorrelate.Joined join) {
        Rel whole = new Rel.Join(join.kind(), input, join.right(), join.condition());
        return workspace.localities().isRoutable(whole)
                ? whole
                : batches.unlessHashable(
                        new Rel.Join(join.kind(), input, distribute.apply(join.right()), join.condition()));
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
        Rel query = GateEffects.mayBeIn(workspace, subquery.query(), guards)
                ? new GateEffects(workspace, owner).apply(subquery.query(), guards)
                : new GateSubqueries(workspace, owner).apply(subquery.query(), guards);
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
            boolean oneRow =
                    new Uniqueness(workspace.catalog()).hasOneRowAtMost(query, workspace.sideQueries()::isOneRow);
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

    /** Replaces the correlated subqueries of one node by columns, and collects what adds those to the node's input. */
    private final class Correlations {
        private final Rel outer;
        private final boolean joinable;
        private final boolean batchable;
        private final List<UnaryOperator<Rel>> lookups = new ArrayList<>();
        private boolean hasJoin;

        Correlations(Rel outer, boolean joinable, boolean batchable) {
            this.outer = outer;
            this.joinable = joinable;
            this.batchable = batchable;
        }

        Scalar replaceIn(Scalar scalar, List<Scalar> guards) {
            if (!Scalars.hasSubquery(scalar)) {
                return scalar;
            }
            Scalar mapped = Guards.map(scalar, guards, this::replaceIn);
            if (!(mapped instanceof Subquery subquery) || Trees.isClosed(subquery.query())) {
                return mapped;
            }
            Optional<Decorrelate.Lookup> join = joinable ? decorrelate.value(subquery) : Optional.empty();
            Optional<BatchCorrelated.Lookup> batched =
                    batchable && (join.isEmpty() || batches.beatsJoin(outer, subquery.query()))
                            ? batches.value(outer, subquery, guards)
                            : Optional.empty();
            if (batched.isPresent()) {
                lookups.add(batched.get().attach());
                return batched.get().value();
            }
            if (join.isEmpty()) {
                return subquery.withQuery(new NarrowCorrelated(workspace)
                        .apply(outer, distribute.apply(subquery.query()), PruneColumns.neededBy(subquery)));
            }
            hasJoin = true;
            lookups.add(input -> join(input, join.get().join()));
            return join.get().values().getFirst();
        }
    }
}

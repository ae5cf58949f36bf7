package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.PlanOptions.JoinAlgorithm;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Turns INTERSECT and EXCEPT into semi and anti joins, so that a small branch can look up a large one, and a limit can stop both.
 *
 * <pre>
 * Except                    Distinct
 *   a, b            =&gt;        AntiJoin(a.x IS NOT DISTINCT FROM b.x)
 *                               a, b
 * </pre>
 *
 * The condition is a plain equality if either column is never NULL. Not valid with ALL, which counts the copies of each row.
 * If the query has an expression that may fail, the join stands behind a barrier, which keeps that from the rows that it removes.
 */
record JoinSetOperations(Workspace workspace) {
    /** Smaller branches are as well read whole. */
    private static final double LARGE = 1000;

    /** Rewrites a query whose filters are pushed down. */
    Rel apply(Rel query) {
        return Trees.nodes(query).stream().anyMatch(JoinSetOperations::comparesBranches)
                ? new PushFilters(workspace).apply(rewrite(query, mayFail(query)))
                : query;
    }

    private static boolean comparesBranches(Rel rel) {
        return rel instanceof Rel.SetOperation operation
                && operation.kind() != Rel.SetOperation.Kind.UNION
                && !operation.all();
    }

    private static boolean mayFail(Rel query) {
        return Trees.nodes(query).stream()
                .flatMap(node -> node.scalars().stream())
                .anyMatch(scalar -> !Harmless.isHarmless(scalar) && !Harmless.isHarmlessAggregate(scalar));
    }

    private Rel rewrite(Rel rel, boolean needsBarrier) {
        if (!Trees.isClosed(rel) || workspace.localities().isRoutable(rel)) {
            return rel;
        }
        UnaryOperator<Rel> below = input -> rewrite(input, needsBarrier);
        Rel mapped = rel.remap(below, scalar -> Conditions.mapSubqueries(scalar, below));
        if (mapped instanceof Rel.SetOperation operation
                && comparesBranches(operation)
                && canJoin(operation)
                && pays(operation)) {
            Rel rows = joined(operation);
            return needsBarrier ? Rel.Limit.barrier(rows) : rows;
        }
        return mapped;
    }

    /** A join need not read a side to its end, which a volatile call would show. */
    private boolean canJoin(Rel.SetOperation operation) {
        List<Column> outputs = operation.outputs();
        return !outputs.isEmpty()
                && Trees.nodes(operation).stream().noneMatch(Rel.Lock.class::isInstance)
                && !Trees.any(operation, Scalars::isVolatile)
                && IntStream.range(0, outputs.size()).allMatch(index -> {
                    SqlType type = outputs.get(index).type();
                    return workspace.translator().types().canEquate(type)
                            && operation.branches().stream()
                                    .map(branch -> branch.columns().get(index).type())
                                    .allMatch(own -> own.oid() == type.oid() && own.collation() == type.collation());
                });
    }

    private boolean pays(Rel.SetOperation operation) {
        JoinAlgorithm forced = workspace.options().forcedJoin();
        return forced == null
                ? operation.inputs().stream()
                        .anyMatch(input -> workspace.estimates().rows(input) > LARGE)
                : forced != JoinAlgorithm.HASH;
    }

    private Rel joined(Rel.SetOperation operation) {
        Rel.Join.Kind kind =
                operation.kind() == Rel.SetOperation.Kind.INTERSECT ? Rel.Join.Kind.SEMI : Rel.Join.Kind.ANTI;
        Rel.SetOperation.Branch first = operation.branches().getFirst();
        Rel rows = first.input();
        for (Rel.SetOperation.Branch other :
                operation.branches().subList(1, operation.branches().size())) {
            rows = new Rel.Join(kind, rows, other.input(), sameRow(first, other));
        }
        return Applies.renamed(
                new Rel.SetOperation.Branch(rows, first.columns()).distinctRows(),
                first.columns(),
                operation.outputs());
    }

    private Scalar sameRow(Rel.SetOperation.Branch left, Rel.SetOperation.Branch right) {
        NotNull notNull = new NotNull(workspace.catalog());
        List<Scalar> terms = new ArrayList<>();
        for (int index = 0; index < left.columns().size(); index++) {
            Column first = left.columns().get(index);
            Column second = right.columns().get(index);
            terms.add(
                    notNull.holds(first, left.input()) || notNull.holds(second, right.input())
                            ? workspace.expressions().operator("=", first, second)
                            : workspace.expressions().notDistinct(first, second));
        }
        return Scalars.and(terms);
    }
}

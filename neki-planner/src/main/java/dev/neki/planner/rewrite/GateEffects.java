package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.RefusalException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a subquery that runs ahead of its outer query from doing what Postgres would never have got to.
 *
 * <pre>
 * coalesce(v, (SELECT nextval('s'))), over rows
 *   =&gt;   $1 = the count of (rows WHERE v IS NULL LIMIT 1), and then (SELECT nextval('s') WHERE $1 &gt; 0)
 * </pre>
 *
 * Unlike {@link GateSubqueries} it must be exact, so it refuses a guard over such effects that it cannot test beforehand.
 *
 * @param owner the node that has the subquery. Its inputs are distributed
 */
record GateEffects(Workspace workspace, Rel owner) {
    /** Whether a query has such effects, or calls a function that may raise something where it is guarded or volatile. */
    static boolean mayBeIn(Workspace workspace, Rel query, List<Scalar> guards) {
        return areIn(workspace, query)
                || Trees.any(
                        query,
                        node -> Scalars.functions(node).stream()
                                .anyMatch(function ->
                                        (!function.isBuiltIn() && function.volatility() == Volatility.VOLATILE)
                                                || (!guards.isEmpty()
                                                        && (!function.isBuiltIn()
                                                                || function.is("currval")
                                                                || function.is("lastval")))));
    }

    /** Whether a query may write, call a sequence, take an advisory lock or change the session. */
    static boolean areIn(Workspace workspace, Rel query) {
        return Trees.any(
                query,
                node -> Scalars.functions(node).stream()
                        .filter(function -> function.volatility() == Volatility.VOLATILE
                                && !function.is("currval")
                                && !function.is("lastval"))
                        .flatMap(function -> function.oid() == 0
                                ? workspace.catalog().functions(function.name()).stream()
                                : Stream.of(workspace.catalog().function(function.oid())))
                        .map(workspace.footprints()::of)
                        .anyMatch(code -> code.mayWrite()
                                || code.mayChangeSession()
                                || code.has(Footprint.Trait.ADVISORY_LOCKS)));
    }

    /** Returns a query that calls nothing unless some row of the owner passes the guards. */
    Rel apply(Rel query, List<Scalar> guards) {
        Rel outer = owner.inputs().size() == 1 ? repeatable(owner.inputs().getFirst()) : Rel.Values.ONE_ROW;
        // Postgres may run a condition's subquery before it has seen a row, unless other conditions come first.
        boolean perRow = owner instanceof Rel.Project
                || owner instanceof Rel.Aggregate
                || (owner instanceof Rel.Filter filter
                        && !Trees.freeColumns(filter.condition()).isEmpty()
                        && Trees.nodes(filter.input()).stream().anyMatch(Rel.Filter.class::isInstance));
        if (guards.isEmpty()
                && (!perRow
                        || outer == null
                        || outer.equals(Rel.Values.ONE_ROW)
                        || !workspace.sideQueries().passesValues())) {
            return query;
        }
        if (outer == null
                || !workspace.sideQueries().passesValues()
                || guards.stream()
                        .anyMatch(guard -> Scalars.hasSubquery(guard)
                                || Scalars.isVolatile(guard)
                                || !Conditions.readsOnly(guard, outer.outputs()))) {
            if (!areIn(workspace, query)) {
                return new GateSubqueries(workspace, owner).apply(query, guards);
            }
            throw refusal();
        }
        Rel passing = guards.isEmpty() ? outer : new Rel.Filter(outer, Guards.nested(Scalar.TRUE, guards));
        Assignment count =
                workspace.ids().assign("count", workspace.expressions().call("count"));
        Rel counted = new Rel.Aggregate(
                new Rel.Limit(passing, Bounds.of(1), null, List.of()), List.of(), List.of(), List.of(count));
        return gated(
                query,
                workspace
                        .expressions()
                        .operator(">", workspace.sideQueries().compute(counted, count.column()), Bounds.of(0)));
    }

    static RefusalException refusal() {
        return new RefusalException(
                "the router cannot tell beforehand whether this statement reaches a subquery that has side effects",
                "Call the function without a subquery, or in a statement of its own.");
    }

    /** Returns a query for the same rows that takes no locks, or null if a second read may find others. */
    private static @Nullable Rel repeatable(Rel rows) {
        Rel plain = unlocked(rows);
        boolean same = Trees.isClosed(plain)
                && givesSameRows(plain)
                && Trees.nodes(plain).stream().noneMatch(Rel.CteScan.class::isInstance);
        return same ? plain : null;
    }

    static boolean givesSameRows(Rel rows) {
        return Trees.volatility(rows) != Volatility.VOLATILE
                && Trees.nodes(rows).stream()
                        .noneMatch(node -> node instanceof Rel.Limit limit
                                && !limit.scalars().isEmpty()
                                && !limit.equals(Rel.Limit.barrier(limit.input())));
    }

    static Rel unlocked(Rel rel) {
        return rel instanceof Rel.Lock lock
                ? unlocked(lock.input())
                : rel.map(GateEffects::unlocked, UnaryOperator.identity());
    }

    /** Rows start at the leaves, and at an aggregate of no rows. */
    private static Rel gated(Rel rel, Scalar reached) {
        Rel mapped = rel.map(
                input -> gated(input, reached),
                scalar -> Conditions.mapSubqueries(scalar, query -> gated(query, reached)));
        return rel.inputs().isEmpty() || rel instanceof Rel.Aggregate ? new Rel.Filter(mapped, reached) : mapped;
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.translate.Literals;
import java.util.List;

/**
 * Keeps side effects from happening below a node that Postgres knows to be empty before it reads a row: a LIMIT of 0, or a
 * condition that names no column and is not true. The router's own LIMIT reads nothing then, but subqueries run ahead of it.
 *
 * <pre>
 * SELECT (SELECT nextval('s')) FROM t LIMIT $1   =&gt;   SELECT (SELECT nextval('s') LIMIT CASE WHEN $1 = 0 THEN 0 END) FROM t LIMIT $1
 * </pre>
 *
 * Not valid for a volatile count or condition, which cannot be computed twice.
 */
public record GateEmptyResults(Workspace workspace) {
    /** Takes a query whose filters are not pushed down yet, and also {@link GateCommonTables gates its common tables}. */
    public Rel apply(Rel query) {
        return Trees.volatility(query) == Volatility.VOLATILE
                ? gate(new GateCommonTables(workspace).apply(query))
                : query;
    }

    /** Returns a query that is not started unless the condition is true. */
    static Rel onlyIf(Rel query, Scalar condition) {
        Scalar.Case.When all = new Scalar.Case.When(condition, Scalar.Constant.of(null, SqlType.BIGINT));
        return new Rel.Limit(query, new Scalar.Case(List.of(all), Bounds.of(0), SqlType.BIGINT), null, List.of());
    }

    /** Returns a condition that is true whenever a node reads its input, and that can be tested before the statement. */
    static Scalar readsInput(Rel rel, Workspace workspace) {
        if (rel instanceof Rel.Filter filter) {
            return knownBeforehand(filter.condition());
        }
        Scalar count = rel instanceof Rel.Limit limit ? limit.count() : null;
        Long rows = Literals.integer(count);
        if (count == null || !isKnownBeforehand(count) || (rows != null && rows != 0)) {
            return Scalar.TRUE;
        }
        return new Scalar.Is(workspace.expressions().operator("=", count, Bounds.of(0)), Scalar.Is.Test.NOT_TRUE);
    }

    private static Scalar knownBeforehand(Scalar condition) {
        return Scalars.and(Scalars.conjuncts(condition).stream()
                .filter(GateEmptyResults::isKnownBeforehand)
                .toList());
    }

    /** A common table may itself be volatile. */
    private static boolean isKnownBeforehand(Scalar value) {
        return Trees.freeColumns(value).isEmpty()
                && !Scalars.isVolatile(value)
                && !Scalars.any(
                        value,
                        node -> node instanceof Subquery subquery
                                && Trees.nodes(subquery.query()).stream().anyMatch(Rel.CteScan.class::isInstance));
    }

    private Rel gate(Rel rel) {
        Rel mapped = rel.remap(this::gate, scalar -> Conditions.mapSubqueries(scalar, this::gate));
        Scalar reads = readsInput(mapped, workspace);
        if (reads.equals(Scalar.TRUE)
                || !GateEffects.areIn(workspace, mapped.inputs().getFirst())) {
            return mapped;
        }
        Rel gated = mapped.mapInputs(input -> withSubqueriesOnlyIf(input, reads));
        return gated instanceof Rel.Filter ? onlyIf(gated, reads) : gated;
    }

    private Rel withSubqueriesOnlyIf(Rel rel, Scalar condition) {
        return rel.remap(
                input -> withSubqueriesOnlyIf(input, condition),
                scalar -> Conditions.mapSubqueries(scalar, query -> {
                    Rel inner = withSubqueriesOnlyIf(query, condition);
                    return Trees.isClosed(query) && GateEffects.areIn(workspace, query)
                            ? onlyIf(inner, condition)
                            : inner;
                }));
    }
}

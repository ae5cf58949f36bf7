package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Finds {@code min} and {@code max} over a join as its first row in an order, so that {@link StreamJoins} can stop there.
 *
 * <pre>
 * Aggregate(max(p.at))          Aggregate(max(p.at))
 *   Join                  =&gt;      Limit(1), Sort(p.at DESC)
 *     posts, authors                Join(posts WHERE at IS NOT NULL, authors)
 * </pre>
 *
 * Each call gets a stream of its own. Not valid with GROUP BY, or beside any other aggregate, which needs all rows.
 */
record StreamExtremes(Workspace workspace, UnaryOperator<Rel> distribute) {
    /** Returns the distributed aggregate, or nothing unless each of its calls can stream. */
    Optional<Rel> apply(Rel.Aggregate aggregate) {
        if (!aggregate.keys().isEmpty()
                || !aggregate.groupingSets().isEmpty()
                || !aggregate.scalars().stream().allMatch(this::isExtreme)
                || workspace.localities().isRoutable(aggregate.input())
                || !NarrowCorrelated.isDetermined(aggregate.input())) {
            return Optional.empty();
        }
        Rel result = null;
        for (Assignment call : aggregate.aggregates()) {
            Optional<Rel> first = new StreamJoins(workspace, distribute).apply(firstRow(aggregate.input(), call));
            if (first.isEmpty()) {
                return Optional.empty();
            }
            Rel value = new Rel.Aggregate(first.get(), List.of(), List.of(), List.of(call));
            result = result == null ? value : new Rel.Join(Rel.Join.Kind.INNER, result, value, Scalar.TRUE);
        }
        return Optional.ofNullable(result);
    }

    private boolean isExtreme(Scalar value) {
        return value instanceof Scalar.AggregateCall call
                && (call.function().is("min") || call.function().is("max"))
                && call.filter() == null
                && call.order().isEmpty()
                && call.arguments().getFirst() instanceof Column column
                && workspace.translator().types().isKnown(column.type());
    }

    /** The place of NULLs is that of a plain index, read in either direction. */
    private Rel.Limit firstRow(Rel rows, Assignment extreme) {
        Scalar.AggregateCall call = (Scalar.AggregateCall) extreme.value();
        Scalar value = call.arguments().getFirst();
        boolean descending = call.function().is("max");
        Rel known =
                new PushFilters(workspace).apply(new Rel.Filter(rows, new Scalar.Is(value, Scalar.Is.Test.NOT_NULL)));
        Rel sorted = new Rel.Sort(known, List.of(new SortKey(value, descending, descending, null)));
        return new Rel.Limit(sorted, Bounds.of(1), null, List.of());
    }
}

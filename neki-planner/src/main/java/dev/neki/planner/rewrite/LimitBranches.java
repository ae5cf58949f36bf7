package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import java.util.List;
import java.util.function.Supplier;

/**
 * Has a limit take the rows of a UNION ALL branch by branch, as Postgres does. Queries rely on that to say "these rows,
 * or else those", and one route would mix the branches.
 *
 * <pre>
 * Limit(n, offset k)          Limit(n, offset k)
 *   UnionAll(a, b)      =&gt;      UnionAll(Limit(n + k) a, Limit(n + k) b)
 * </pre>
 *
 * Valid if no sort lies between the two, and if the bounds have the same value however often they are computed.
 */
record LimitBranches(Workspace workspace) {
    Rel apply(Rel.Limit limit) {
        Scalar count = limit.count();
        if (count == null
                || !limit.scalars().stream().allMatch(Bounds::isRepeatable)
                || !workspace.localities().of(limit.input()).isScattered()) {
            return limit;
        }
        return limit.mapInputs(
                input -> limited(input, () -> Bounds.total(workspace.expressions(), count, limit.offset())));
    }

    private static Rel limited(Rel rel, Supplier<Scalar> count) {
        return switch (rel) {
            case Rel.Project project when !project.returnsSet() -> project.mapInputs(input -> limited(input, count));
            case Rel.SetOperation union
            when union.isUnionAll() -> union.mapInputs(branch -> new Rel.Limit(branch, count.get(), null, List.of()));
            default -> rel;
        };
    }
}

package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.Localities;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets each shard drop the rows that cannot be in the result, before the router does the same for all.
 *
 * <pre>
 * Limit(n, offset k)          Limit(n, offset k)                      Distinct         Distinct
 *   Sort                =&gt;      Sort                                    rows      =&gt;     each shard: Distinct
 *     rows                        each shard: Limit(n + k), Sort                           rows
 * </pre>
 *
 * Valid if the shards give final rows, and not partial aggregates, and if the bounds have the same value wherever they
 * are computed.
 */
record TrimOnShards(Workspace workspace) {

    Rel apply(Rel rel) {
        Localities localities = workspace.localities();
        if (localities.isRoutable(rel) && Trees.isClosed(rel)) {
            return rel;
        }
        if (Trees.isClosed(rel) && rel.scalars().stream().allMatch(Bounds::isRepeatable)) {
            Rel trimmed = switch (rel) {
                case Rel.Limit limit -> limit(limit);
                case Rel.Lock lock -> ordered(lock, lock);
                case Rel.Distinct distinct
                when isScattered(distinct.input()) ->
                    distinct.withInputs(List.of(localities.markPerShard(
                            new Rel.Distinct(distinct.input(), distinct.keys(), distinct.order()), distinct.input())));
                default -> null;
            };
            if (trimmed != null) {
                return trimmed;
            }
        }
        return rel.remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
    }

    private @Nullable Rel limit(Rel.Limit limit) {
        Scalar count = limit.count();
        if (count == null) {
            return null;
        }
        Rel.Limit each = new Rel.Limit(
                limit.input(), Bounds.total(workspace.expressions(), count, limit.offset()), null, limit.ties());
        Rel input = isScattered(limit.input())
                ? workspace.localities().markPerShard(each, limit.input())
                : ordered(each, limit.input());
        return input == null ? null : limit.withInputs(List.of(input));
    }

    /** Returns the merge of each shard's {@code top}, if {@code rel} is a sort of scattered rows, locked or not. */
    private @Nullable Rel ordered(Rel top, Rel rel) {
        Rel below = rel instanceof Rel.Lock lock ? lock.input() : rel;
        if (!(below instanceof Rel.Sort sort)) {
            return null;
        }
        Rel rows = rel instanceof Rel.Lock ? rel.withInputs(sort.inputs()) : sort.input();
        return isScattered(rows) ? new Rel.Sort(workspace.localities().markPerShard(top, rows), sort.keys()) : null;
    }

    private boolean isScattered(Rel rel) {
        return workspace.localities().of(rel).isScattered();
    }
}

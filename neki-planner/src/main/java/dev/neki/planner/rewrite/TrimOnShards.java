package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.Localities;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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
 * It does the same for the first groups by their keys, and for the best ranks of each partition of a window.
 *
 * <p>Valid if the order does not depend on partial aggregates, and if the bounds have the same value wherever they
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
                when isScattered(distinct.input()) -> distinct.withInputs(List.of(onEachShard(distinct)));
                case Rel.Filter(Rel.Window window, Scalar condition)
                when isScattered(window.input()) && !localities.isRoutable(window) ->
                    bestRanked(window, condition)
                            .map(rows -> rel.withInputs(List.of(window.withInputs(List.of(rows)))))
                            .orElse(null);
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
        if (input == null && limit.input() instanceof Rel.Sort sort && each.count() != null) {
            input = firstGroups(sort.input(), sort.keys(), each.count())
                    .map(rows -> sort.withInputs(List.of(rows)))
                    .orElse(null);
        }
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

    private Rel onEachShard(Rel.Distinct distinct) {
        return workspace
                .localities()
                .markPerShard(new Rel.Distinct(distinct.input(), distinct.keys(), distinct.order()), distinct.input());
    }

    /**
     * A group that is among the first of all, by its keys, is among the first on each shard that has a part of it. Later groups may
     * then lack parts, so what is computed from them must not be able to fail.
     */
    private Optional<Rel> firstGroups(Rel rel, List<SortKey> order, Scalar count) {
        Optional<Rel> input = switch (rel) {
            case Rel.Project project
            when project.scalars().stream().allMatch(Harmless::isHarmless) ->
                firstGroups(project.input(), Orders.substituted(order, project.values()), count);
            case Rel.Aggregate aggregate
            when aggregate.groupingSets().isEmpty()
                    && aggregate.input() instanceof Rel.Aggregate partial
                    && isScattered(partial)
                    && Set.copyOf(Lists.of(aggregate.keys(), Assignment::value))
                            .equals(Set.copyOf(Assignment.columns(partial.keys()))) ->
                firstOnEachShard(
                        partial,
                        Assignment.columns(partial.keys()),
                        Orders.substituted(order, Assignment.byColumn(aggregate.keys())),
                        count);
            case Rel.Distinct distinct
            when isScattered(distinct.input()) && distinct.scalars().stream().allMatch(Bounds::isRepeatable) ->
                firstOnEachShard(onEachShard(distinct), distinct.keys(), order, count);
            default -> Optional.empty();
        };
        return input.map(rows -> rel.withInputs(List.of(rows)));
    }

    private Optional<Rel> firstOnEachShard(Rel groups, List<? extends Scalar> keys, List<SortKey> order, Scalar count) {
        List<SortKey> first = order.stream()
                .takeWhile(key -> key.using() == null && key.value() instanceof Column && keys.contains(key.value()))
                .toList();
        if (first.isEmpty()) {
            return Optional.empty();
        }
        List<SortKey> ties = Lists.of(first, SortKey::value).containsAll(keys) ? List.of() : first;
        return Optional.of(workspace
                .localities()
                .markPerShard(new Rel.Limit(new Rel.Sort(groups, first), count, null, ties), groups));
    }

    /** A row ranks no worse among its shard's rows than among all, and the rows before a wanted one are wanted too. */
    private Optional<Rel> bestRanked(Rel.Window window, Scalar condition) {
        if (Windows.ranking(window).isEmpty() || !window.scalars().stream().allMatch(Bounds::isRepeatable)) {
            return Optional.empty();
        }
        return window.calls().stream()
                .flatMap(call -> Bounds.upper(condition, call.column(), workspace)
                        .map(most -> {
                            Assignment own =
                                    workspace.ids().assign(call.column().name(), call.value());
                            Rel ranked = workspace
                                    .localities()
                                    .markPerShard(new Rel.Window(window.input(), List.of(own)), window.input());
                            return (Rel) new Rel.Filter(
                                    ranked, workspace.expressions().operator("<=", own.column(), most));
                        })
                        .stream())
                .filter(workspace.localities()::isRoutable)
                .findFirst();
    }

    private boolean isScattered(Rel rel) {
        return workspace.localities().of(rel).isScattered();
    }
}

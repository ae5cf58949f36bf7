package dev.neki.planner.read;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.rewrite.Conditions;
import dev.neki.planner.rewrite.RowWise;
import dev.neki.planner.rewrite.Workspace;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds keys by which the input of a part that Postgres finishes can be cut into pieces, so that its size has no limit.
 *
 * <pre>
 * Window(rank() OVER (PARTITION BY a, b))          the same, once for each piece
 *   input                                   =&gt;       some of the input's values of (a, b)
 * </pre>
 *
 * Valid if each operator is row-wise, or groups or partitions by all of those keys.
 */
record PieceKeys(Workspace workspace) {
    /**
     * Returns the keys, as expressions over the leaf that the subtree stands on.
     *
     * @param worthwhile tests that leaf
     */
    Optional<List<Scalar>> of(Rel rel, Predicate<Rel> isLeaf, Predicate<Rel> worthwhile) {
        List<Scalar> keys = null;
        Rel node = rel;
        for (; !isLeaf.test(node); node = node.inputs().getFirst()) {
            if (node.inputs().size() != 1 || !RowWise.isSelfContained(node, workspace)) {
                return Optional.empty();
            }
            keys = switch (node) {
                case Rel.Filter filter -> keys;
                case Rel.Project project -> below(keys, project.values());
                case Rel.Distinct distinct -> shared(keys, distinct.keys());
                case Rel.Aggregate aggregate
                when aggregate.groupingSets().isEmpty() ->
                    shared(
                            below(keys, Assignment.byColumn(aggregate.keys())),
                            Lists.of(aggregate.keys(), Assignment::value));
                case Rel.Window window -> partitions(keys, window);
                default -> List.of();
            };
        }
        List<Column> columns = node.outputs();
        return Optional.ofNullable(worthwhile.test(node) ? keys : null)
                .map(found ->
                        found.stream().filter(key -> canCutBy(key, columns)).toList())
                .filter(found -> !found.isEmpty());
    }

    /** The router computes a key for every row, also for those that a filter in between drops. */
    private boolean canCutBy(Scalar key, List<Column> columns) {
        return Conditions.readsOnly(key, columns)
                && RowWise.cannotFail(key)
                && workspace.translator().canEquate(key);
    }

    private static @Nullable List<Scalar> partitions(@Nullable List<Scalar> keys, Rel.Window window) {
        List<Scalar> common = keys;
        for (Scalar call : window.scalars()) {
            common = shared(common, ((Scalar.WindowCall) call).window().partition());
        }
        return common;
    }

    /** Null stands for no demand so far. */
    private static List<Scalar> shared(@Nullable List<Scalar> keys, List<Scalar> own) {
        return keys == null ? own : keys.stream().filter(own::contains).toList();
    }

    private static @Nullable List<Scalar> below(@Nullable List<Scalar> keys, Map<Column, Scalar> values) {
        return keys == null ? null : Lists.of(keys, key -> Trees.substitute(key, values));
    }
}

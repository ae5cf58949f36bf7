package dev.neki.planner.read;

import dev.neki.eval.operator.JoinKey;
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
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds keys by which the inputs of a part that Postgres finishes can be cut into pieces, so that their size has no limit.
 *
 * <pre>
 * Window(rank() OVER (PARTITION BY a.k))          the same, once for each piece
 *   Join(a.k = b.k)                         =&gt;      the rows of a with some values of k
 *     a, b                                          the rows of b with those values
 * </pre>
 *
 * Valid if each operator is row-wise, or groups, partitions or joins by all of those keys.
 *
 * @param isLeaf tells the inputs from the operators above them
 */
record PieceKeys(Workspace workspace, Predicate<Rel> isLeaf) {
    /** An input, and keys as expressions over it. Rows of different inputs meet only if their keys are equal. */
    record Cut(Rel leaf, List<Scalar> keys) {
        Cut and(Cut other) {
            return new Cut(leaf, Lists.concat(keys, other.keys()));
        }
    }

    /** Returns the cut of each input, or nothing if the subtree has no key. */
    Optional<List<Cut>> of(Rel rel) {
        if (isLeaf.test(rel) || !RowWise.isSelfContained(rel, workspace)) {
            return Optional.empty();
        }
        if (rel instanceof Rel.Filter || rel instanceof Rel.Project) {
            return of(rel.inputs().getFirst());
        }
        Stream<Optional<List<Cut>>> ways = rel instanceof Rel.Join join
                ? joinKeys(join).map(key -> sides(join, key))
                : ownKeys(rel).stream().map(key -> byOwnKey(rel, key));
        return ways.flatMap(Optional::stream)
                .reduce((first, second) -> IntStream.range(0, first.size())
                        .mapToObj(index -> first.get(index).and(second.get(index)))
                        .toList());
    }

    /** Returns the values, over its input, on which the rows that a grouping or a window takes together all agree. */
    private static List<Scalar> ownKeys(Rel rel) {
        return switch (rel) {
            case Rel.Distinct distinct -> distinct.keys();
            case Rel.Aggregate aggregate ->
                aggregate.keys().stream()
                        .filter(key -> isInAllSets(key.column(), aggregate))
                        .map(Assignment::value)
                        .toList();
            case Rel.Window window -> {
                List<List<Scalar>> partitions = Lists.of(
                        window.scalars(),
                        call -> ((Scalar.WindowCall) call).window().partition());
                yield partitions.getFirst().stream()
                        .filter(key -> partitions.stream().allMatch(each -> each.contains(key)))
                        .toList();
            }
            default -> List.of();
        };
    }

    private static boolean isInAllSets(Column key, Rel.Aggregate aggregate) {
        return aggregate.groupingSets().stream().allMatch(set -> set.contains(key));
    }

    private Optional<List<Cut>> byOwnKey(Rel rel, Scalar key) {
        return ownKeys(rel).contains(key) ? by(rel.inputs().getFirst(), key) : Optional.empty();
    }

    /** Returns the cuts that bring together all of a subtree's rows that agree on a value. */
    private Optional<List<Cut>> by(Rel rel, Scalar key) {
        if (isLeaf.test(rel)) {
            return canCutBy(key, rel) ? Optional.of(List.of(new Cut(rel, List.of(key)))) : Optional.empty();
        }
        if (!RowWise.isSelfContained(rel, workspace)) {
            return Optional.empty();
        }
        return switch (rel) {
            case Rel.Filter filter -> by(filter.input(), key);
            case Rel.Project project -> by(project.input(), Trees.substitute(key, project.values()));
            case Rel.Aggregate aggregate
            when key instanceof Column column && isInAllSets(column, aggregate) ->
                byOwnKey(rel, Trees.substitute(key, Assignment.byColumn(aggregate.keys())));
            // The NULLs that pad a side are in every piece.
            case Rel.Join join
            when join.kind() != Rel.Join.Kind.FULL && join.kind() != Rel.Join.Kind.RIGHT ->
                joinKeys(join)
                        .filter(each -> each.left().equals(key)
                                || (each.right().equals(key) && join.kind() == Rel.Join.Kind.INNER))
                        .flatMap(each -> sides(join, each).stream())
                        .findFirst();
            default -> rel instanceof Rel.Aggregate ? Optional.empty() : byOwnKey(rel, key);
        };
    }

    /** Under NOT IN, a NULL meets every row of the other side. */
    private Stream<EquiJoin.Key> joinKeys(Rel.Join join) {
        return EquiJoin.of(join, workspace.translator()).keys().stream()
                .filter(key -> key.nulls() != JoinKey.Nulls.UNKNOWN && !join.isLateral());
    }

    private Optional<List<Cut>> sides(Rel.Join join, EquiJoin.Key key) {
        return by(join.left(), key.left())
                .flatMap(left -> by(join.right(), key.right()).map(right -> Lists.concat(left, right)));
    }

    /** The router computes a key for every row, also for those that a filter in between drops. */
    private boolean canCutBy(Scalar key, Rel leaf) {
        return Conditions.readsOnly(key, leaf.outputs())
                && RowWise.cannotFail(key)
                && workspace.translator().canEquate(key);
    }
}

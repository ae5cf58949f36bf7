package dev.neki.planner.route;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.typing.KeyEqualities;
import dev.neki.planner.typing.KeyEqualities.Pair;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Says when an operator over all rows equals the same operator over each shard's rows, put together. The rules and a
 * counterexample for each are in {@code docs/planner.md}.
 */
final class SpreadRules {
    private final KeyEqualities equalities;
    private final ShardPruning pruning;
    private final GlobalPruning globalPruning;
    private final Function<Rel, Locality> localities;
    private final Set<Column> partialResults;

    /** Rows that are divided among the selected shards. */
    private record Spread(Partitioning rows, ShardSelector shards) {
        Spread with(Partitioning newRows) {
            return new Spread(newRows, shards);
        }
    }

    SpreadRules(
            Placements placements,
            ShardPruning pruning,
            Function<Rel, Locality> localities,
            Set<Column> partialResults) {
        Catalog catalog = placements.catalog();
        this.globalPruning = new GlobalPruning(placements);
        this.equalities = KeyEqualities.forShards(catalog);
        this.pruning = pruning;
        this.localities = localities;
        this.partialResults = partialResults;
    }

    /** Returns the subqueries of an expression, without those nested in their bodies. */
    static List<Subquery> subqueries(Scalar scalar) {
        List<Subquery> found = new ArrayList<>();
        if (scalar instanceof Subquery subquery) {
            found.add(subquery);
        }
        scalar.children().forEach(child -> found.addAll(subqueries(child)));
        return found;
    }

    /** Adds to a node's locality that its rows are spread, if they are. */
    Locality apply(Rel rel, Locality gathered) {
        Spread spread = switch (rel) {
            case Rel.Join join -> join(join);
            case Rel.SetOperation operation -> setOperation(operation);
            default -> rel.inputs().size() == 1 ? unary(rel) : null;
        };
        if (spread != null) {
            return gathered.spreadAs(spread.rows(), spread.shards());
        }
        return rel instanceof Rel.Filter filter ? pruned(filter, gathered) : gathered;
    }

    /**
     * A filter whose subqueries need other rows than its own still keeps only rows of the keys that it names. So one shard
     * gives all of {@code tenant = $1 AND id = (SELECT max(id) FROM t WHERE tenant = $2)} if it has both tenants.
     */
    private Locality pruned(Rel.Filter filter, Locality gathered) {
        Spread input = spread(filter.input());
        if (input == null) {
            return gathered;
        }
        List<ShardSelector> reaches = new ArrayList<>();
        reaches.add(narrowed(input, filter.condition(), filter.outputs()).shards());
        subqueries(filter.condition()).stream()
                .map(subquery -> localities.apply(subquery.query()).reach())
                .filter(Objects::nonNull)
                .forEach(reaches::add);
        return new Locality(gathered.hosts(), Selectors.union(reaches), null, gathered.pin(), gathered.repeatable());
    }

    private @Nullable Spread spread(Rel rel) {
        Locality locality = localities.apply(rel);
        return locality.spread() == null || locality.reach() == null
                ? null
                : new Spread(locality.spread(), locality.reach());
    }

    private @Nullable Spread unary(Rel rel) {
        Spread input = spread(rel.inputs().getFirst());
        if (input == null) {
            return null;
        }
        if (rel instanceof Rel.Filter filter) {
            Spread output = filtered(input, filter.condition(), filter.outputs());
            return output != null
                            && output.shards().equals(input.shards())
                            && Selectors.isStatic(input.shards())
                            && filter.input() instanceof Rel.Scan scan
                    ? new Spread(
                            output.rows(),
                            globalPruning.prune(scan, filter.condition()).orElse(output.shards()))
                    : output;
        }
        if (!rel.scalars().stream().allMatch(scalar -> isLocal(scalar, input, false))) {
            return null;
        }
        return switch (rel) {
            case Rel.Project project -> renamed(input, project.assignments());
            case Rel.Lock lock -> input;
            case Rel.Limit limit when limit.isBarrier() -> input;
            case Rel.Aggregate aggregate -> aggregate(aggregate, input);
            case Rel.Distinct distinct -> isDeterminedBy(input, distinct.keys()) ? input : null;
            case Rel.Window window ->
                window.calls().stream()
                                .allMatch(call -> partialResults.contains(call.column())
                                        || (call.value() instanceof Scalar.WindowCall over
                                                && isDeterminedBy(
                                                        input, over.window().partition())))
                        ? input
                        : null;
            default -> null;
        };
    }

    private @Nullable Spread aggregate(Rel.Aggregate aggregate, Spread input) {
        Spread output = renamed(input, aggregate.keys());
        if (aggregate.aggregates().stream().anyMatch(call -> partialResults.contains(call.column()))) {
            return aggregate.keys().isEmpty() ? input.with(input.rows().withoutKey()) : output;
        }
        if (aggregate.groupingSets().isEmpty()) {
            return output.rows().isDeterminedBy(aggregate.outputs()) ? output : null;
        }
        return aggregate.groupingSets().stream().allMatch(output.rows()::isDeterminedBy)
                ? input.with(input.rows().withoutKey())
                : null;
    }

    private boolean isDeterminedBy(Spread input, List<Scalar> values) {
        return input.rows()
                .isDeterminedBy(values.stream()
                        .map(equalities::column)
                        .filter(Objects::nonNull)
                        .toList());
    }

    private Spread renamed(Spread input, List<Assignment> assignments) {
        Map<Column, Column> sources = new HashMap<>();
        for (Assignment assignment : assignments) {
            Column source = equalities.column(assignment.value());
            if (source != null) {
                sources.put(assignment.column(), source);
            }
        }
        return input.with(input.rows().map(part -> part.renamed(sources)));
    }

    private @Nullable Spread filtered(Spread input, Scalar condition, List<Column> local) {
        Spread output = narrowed(input, condition, local);
        return isLocal(condition, output, true) ? output : null;
    }

    /** Returns how the rows that meet a condition are spread. */
    private Spread narrowed(Spread input, Scalar condition, List<Column> local) {
        List<Pair> pairs = equalities.pairs(condition);
        Partitioning rows = input.rows().map(part -> equated(part, pairs, local));
        return new Spread(rows, Selectors.intersection(input.shards(), pruning.prune(rows, condition)));
    }

    /** Adds the columns that the pairs make equal to the key, and so not NULL. */
    private static KeyPart equated(KeyPart part, List<Pair> pairs, List<Column> local) {
        Set<Column> exact = new HashSet<>(part.exact());
        Set<Column> outer = new HashSet<>(part.outer());
        outer.removeAll(local);
        boolean grew = true;
        while (grew) {
            grew = false;
            for (Pair pair : pairs) {
                if (exact.contains(pair.first())
                        || outer.contains(pair.first())
                        || part.padded().contains(pair.first())) {
                    grew |= (local.contains(pair.second()) ? exact : outer).add(pair.second());
                }
            }
        }
        return new KeyPart(part.type(), exact, part.padded(), outer, part.neverNull());
    }

    private @Nullable Spread join(Rel.Join join) {
        if (join.kind() == Rel.Join.Kind.RIGHT) {
            return join(new Rel.Join(
                    Rel.Join.Kind.LEFT, /* left= */ join.right(), /* right= */ join.left(), join.condition()));
        }
        Spread left = spread(join.left());
        Spread right = spread(join.right());
        List<Pair> pairs = equalities.pairs(join.condition());
        Spread both;
        if (left != null
                && right != null
                && left.rows().linesUp(right.rows(), (first, second) -> meet(first, second, pairs))) {
            both = colocated(join.kind(), left, right);
        } else if (left != null && join.kind() != Rel.Join.Kind.FULL && isAtHand(join.right(), left)) {
            both = left;
        } else if (right != null && join.kind() == Rel.Join.Kind.INNER && isAtHand(join.left(), right)) {
            both = right;
        } else {
            return null;
        }
        if (join.kind() == Rel.Join.Kind.INNER) {
            return filtered(both, join.condition(), join.outputs());
        }
        // The condition of an outer join removes no row of the preserved side, so it prunes nothing.
        return isLocal(join.condition(), both, true) ? both : null;
    }

    /** Whether the join pairs only rows that agree on this part of the key. */
    private static boolean meet(KeyPart left, KeyPart right, List<Pair> pairs) {
        return right.outer().stream().anyMatch(left::holds)
                || pairs.stream().anyMatch(pair -> left.holds(pair.first()) && right.holds(pair.second()));
    }

    private static Spread colocated(Rel.Join.Kind kind, Spread left, Spread right) {
        return switch (kind) {
            case INNER ->
                new Spread(
                        left.rows().zip(right.rows(), KeyPart::and),
                        Selectors.intersection(left.shards(), right.shards()));
            case LEFT, RIGHT -> left.with(left.rows().zip(right.rows(), (kept, other) -> kept.and(other.nullable())));
            case SEMI, ANTI -> left;
            case FULL ->
                new Spread(
                        left.rows()
                                .zip(
                                        right.rows(),
                                        (first, second) -> first.nullable().and(second.nullable())),
                        Selectors.union(List.of(left.shards(), right.shards())));
        };
    }

    /** Whether the shard of each of the rows can compute all of the query for that row. */
    private boolean isAtHand(Rel query, Spread rows) {
        Locality locality = localities.apply(query);
        Partitioning pin = locality.pin();
        if (pin != null
                && rows.rows()
                        .linesUp(pin, (own, pinned) -> pinned.outer().stream().anyMatch(own::holds))) {
            return true;
        }
        List<ShardId> shards = rows.shards().candidates();
        return locality.isWholeOnEach(shards)
                && (locality.repeatable() || shards.size() == 1 || isEvaluatedPerRow(query));
    }

    /** A correlated query runs anew for each row, except for those of its own subqueries that are not correlated. */
    private boolean isEvaluatedPerRow(Rel query) {
        List<Rel> once = new ArrayList<>();
        Trees.walk(
                query,
                rel -> {
                    if (rel instanceof Rel.CteScan) {
                        once.add(rel);
                    }
                },
                scalar -> {
                    if (scalar instanceof Subquery inner
                            && Trees.freeColumns(inner.query()).isEmpty()) {
                        once.add(inner.query());
                    }
                });
        return !Trees.freeColumns(query).isEmpty()
                && once.stream().allMatch(rel -> localities.apply(rel).repeatable());
    }

    /** {@code nullIsFalse} holds in a condition and beneath its ANDs and ORs. */
    private boolean isLocal(Scalar scalar, Spread rows, boolean nullIsFalse) {
        if (scalar instanceof Subquery subquery
                && !isAtHand(subquery.query(), rows)
                && !(subquery instanceof Subquery.Quantified test && isColocated(test, rows, nullIsFalse))) {
            return false;
        }
        boolean inherits = nullIsFalse && (scalar instanceof Scalar.And || scalar instanceof Scalar.Or);
        for (Scalar child : scalar.children()) {
            if (!isLocal(child, rows, inherits)) {
                return false;
            }
        }
        return true;
    }

    /** {@code key IN (SELECT key ...)} finds any match on its own shard, but not a NULL that makes it unknown. */
    private boolean isColocated(Subquery.Quantified test, Spread rows, boolean nullIsFalse) {
        Spread inner = spread(test.query());
        if (test.all()
                || inner == null
                || (!nullIsFalse && test.values().size() != rows.rows().key().size())) {
            return false;
        }
        List<Pair> pairs = equalities.pairs(new Scalar.And(test.comparisons()));
        if (pairs.isEmpty() || !test.operators().stream().allMatch(operator -> operator.is("="))) {
            return false;
        }
        return rows.rows()
                .linesUp(
                        inner.rows(),
                        (own, other) -> pairs.stream()
                                .anyMatch(pair -> nullIsFalse
                                        ? own.holds(pair.first()) && other.holds(pair.second())
                                        : own.neverNull()
                                                && other.neverNull()
                                                && own.exact().contains(pair.first())
                                                && other.exact().contains(pair.second())));
    }

    private @Nullable Spread setOperation(Rel.SetOperation operation) {
        Partitioning rows = null;
        List<ShardSelector> shards = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : operation.branches()) {
            Spread input = spread(branch.input());
            if (input == null) {
                return null;
            }
            Map<Column, Column> sources = new HashMap<>();
            for (int index = 0; index < branch.columns().size(); index++) {
                sources.put(operation.outputs().get(index), branch.columns().get(index));
            }
            Partitioning next = input.rows().map(part -> part.renamed(sources));
            if (rows == null) {
                rows = next;
            } else if (!rows.placement().shards().equals(next.placement().shards())) {
                return null;
            } else {
                rows = rows.linesUp(next, (first, second) -> true)
                        ? rows.zip(next, SpreadRules::common)
                        : rows.withoutKey();
            }
            shards.add(input.shards());
        }

        return rows != null && (operation.isUnionAll() || rows.isDeterminedBy(operation.outputs()))
                ? new Spread(rows, Selectors.union(shards))
                : null;
    }

    private static KeyPart common(KeyPart first, KeyPart second) {
        return new KeyPart(
                first.type(),
                first.exact().stream().filter(second.exact()::contains).collect(Collectors.toSet()),
                Set.of(),
                first.outer().stream().filter(second.outer()::contains).collect(Collectors.toSet()),
                first.neverNull() && second.neverNull());
    }
}

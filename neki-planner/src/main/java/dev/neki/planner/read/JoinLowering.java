package dev.neki.planner.read;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.JoinKey;
import dev.neki.eval.operator.JoinType;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.cost.Costs;
import dev.neki.planner.cost.Estimates;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.PlanOptions.JoinAlgorithm;
import dev.neki.planner.plan.Step;
import dev.neki.planner.rewrite.PushFilters;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.translate.Translator;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Picks the cheapest of the router's algorithms for one join, and builds it. A hash or merge join needs an equality. So
 * does a batched join, which reads only the right rows that the left's keys ask for:
 *
 * <pre>
 * Join(c.id = o.customer_id)          BatchedJoin($1 = a batch of c.id)
 *   c, o                        =&gt;      c, Route(o WHERE customer_id = ANY ($1))
 * </pre>
 *
 * That is not valid for a full join, which needs the other right rows too, or if the right side may give other rows
 * each time it runs.
 */
final class JoinLowering {
    private final Workspace workspace;
    private final Lowering lowering;
    private final Translator translator;
    private final Estimates estimates;
    private final Costs costs;

    private record Option(JoinAlgorithm algorithm, double cost, Supplier<Lowered> build) {}

    /** The lowered sides, with the keys and the condition over their fields. */
    private record Sides(
            JoinType type,
            Operator left,
            Operator right,
            List<Column> rightLayout,
            List<JoinKey> keys,
            @Nullable Expr condition) {}

    JoinLowering(Workspace workspace, Lowering lowering) {
        this.workspace = workspace;
        this.lowering = lowering;
        this.translator = workspace.translator();
        this.estimates = workspace.estimates();
        this.costs = new Costs(estimates, workspace.localities());
    }

    Lowered lower(Rel.Join join, Set<Column> needed) {
        double left = estimates.rows(join.left());
        double right = estimates.rows(join.right());
        double inputs = costs.fetch(join.left()) + costs.fetch(join.right());
        EquiJoin equi = EquiJoin.of(join, translator);
        List<Option> options = new ArrayList<>();
        if (!equi.keys().isEmpty()) {
            options.add(new Option(
                    JoinAlgorithm.HASH,
                    inputs + costs.hashJoin(left, right),
                    () -> adaptive(
                            join,
                            equi,
                            needed,
                            (side, isLeft) -> side,
                            sides -> new Step.HashJoin(
                                    sides.type(),
                                    sides.left(),
                                    sides.right(),
                                    sides.keys(),
                                    sides.condition(),
                                    left < right))));
            merge(join, equi, needed, inputs).ifPresent(options::add);
            batched(join, needed, options);
            if (join.kind() == Rel.Join.Kind.INNER) {
                batched(
                        new Rel.Join(join.kind(), /* left= */ join.right(), /* right= */ join.left(), join.condition()),
                        needed,
                        options);
            }
            drivenByRight(join, equi).ifPresent(swapped -> batched(swapped, needed, options));
        }
        EquiJoin none = new EquiJoin(List.of(), Scalars.conjuncts(join.condition()));
        // An estimate that is too low costs a loop far more than a hash table, so a loop over keys must be forced.
        double loop = equi.keys().isEmpty() ? inputs + costs.nestedLoopJoin(left, right) : Double.POSITIVE_INFINITY;
        options.add(new Option(
                JoinAlgorithm.NESTED_LOOP,
                loop,
                () -> build(
                        join,
                        none,
                        lowerBoth(join.left(), join.right(), needed),
                        sides -> new Step.NestedLoopJoin(
                                sides.type(), sides.left(), sides.right(), sides.condition(), left < right))));
        JoinAlgorithm forced = workspace.options().forcedJoin();
        return options.stream()
                .min(Comparator.comparing((Option option) -> forced == JoinAlgorithm.ADAPTIVE
                                ? option.algorithm() == JoinAlgorithm.BATCHED
                                : option.algorithm() != forced)
                        .thenComparingDouble(Option::cost))
                .orElseThrow()
                .build()
                .get();
    }

    private Optional<Option> merge(Rel.Join join, EquiJoin equi, Set<Column> needed, double inputs) {
        List<Scalar> leftKeys = equi.keys().stream().map(EquiJoin.Key::left).toList();
        List<Scalar> rightKeys = equi.keys().stream().map(EquiJoin.Key::right).toList();
        Rel.Sort left = new Rel.Sort(
                join.left(), leftKeys.stream().map(SortKey::ascending).toList());
        Rel.Sort right = new Rel.Sort(
                join.right(), rightKeys.stream().map(SortKey::ascending).toList());
        if (!equi.keys().stream().allMatch(key -> key.nulls() == JoinKey.Nulls.NEVER_MATCH)
                || !translator.canOrder(left.keys())
                || !translator.canOrder(right.keys())) {
            return Optional.empty();
        }
        double cost = inputs + costs.mergeInput(join.left(), leftKeys) + costs.mergeInput(join.right(), rightKeys);
        return Optional.of(new Option(
                JoinAlgorithm.MERGE,
                cost,
                () -> adaptive(
                        join,
                        equi,
                        needed,
                        (side, isLeft) -> new Rel.Sort(side, (isLeft ? left : right).keys()),
                        sides -> new Step.MergeJoin(
                                sides.type(), sides.left(), sides.right(), sides.keys(), sides.condition()))));
    }

    /**
     * Builds a hash or merge join, with a lookup for one side if that may pay.
     *
     * @param arranged puts the left side, or the right, in the order that the algorithm needs
     */
    private Lowered adaptive(
            Rel.Join join,
            EquiJoin equi,
            Set<Column> needed,
            BiFunction<Rel, Boolean, Rel> arranged,
            Function<Sides, Step.Join> step) {
        List<Lowered> inputs = new ArrayList<>(
                lowerBoth(arranged.apply(join.left(), true), arranged.apply(join.right(), false), needed));
        JoinAlgorithm forced = workspace.options().forcedJoin();
        AdaptiveLookups.Lookup lookup = lowering.adapts() && (forced == null || forced == JoinAlgorithm.ADAPTIVE)
                ? new AdaptiveLookups(workspace).find(join, equi).orElse(null)
                : null;
        if (lookup == null) {
            return build(join, equi, inputs, step::apply);
        }
        int other = lookup.samplesLeft() ? 1 : 0;
        List<Column> columns =
                inputs.get(other).layout().stream().filter(needed::contains).toList();
        inputs.set(other, lowering.narrowed(join.inputs().get(other), inputs.get(other), columns));
        Rel rows = arranged.apply(lookup.query(), other == 0);
        Operator found = lowering.withoutAdapting().exactly(rows, columns);
        Expr key = translator.translate(
                lookup.samplesLeft() ? lookup.key().left() : lookup.key().right(),
                inputs.get(1 - other).layout());
        return build(
                join,
                equi,
                inputs,
                sides -> new Step.AdaptiveJoin(
                        step.apply(sides),
                        lookup.samplesLeft(),
                        key,
                        lookup.key().nulls() == JoinKey.Nulls.MATCH,
                        lookup.few(),
                        lookup.keys().number(),
                        lookup.keys().type().oid(),
                        found));
    }

    /** A semi join on equalities alone is an inner join with the right's distinct keys, which can look up the left. */
    private static Optional<Rel.Join> drivenByRight(Rel.Join join, EquiJoin equi) {
        if (join.kind() != Rel.Join.Kind.SEMI || !equi.rest().isEmpty()) {
            return Optional.empty();
        }
        Rel keys = new Rel.Distinct(
                join.right(), equi.keys().stream().map(EquiJoin.Key::right).toList(), List.of());
        return Optional.of(new Rel.Join(Rel.Join.Kind.INNER, keys, join.left(), join.condition()));
    }

    /** Adds an option for each key by which the right side can be looked up. */
    private void batched(Rel.Join join, Set<Column> needed, List<Option> options) {
        if (join.kind() == Rel.Join.Kind.FULL
                || join.kind() == Rel.Join.Kind.RIGHT
                || !lowering.looksUp()
                || !workspace.sideQueries().passesValues()
                || !canRunAgain(join.right())) {
            return;
        }
        EquiJoin equi = EquiJoin.of(join, translator);
        for (EquiJoin.Key key : equi.keys()) {
            ValueType array =
                    Types.arrayOf(translator.types().base(key.left().type())).orElse(null);
            if (array == null
                    || key.nulls() != JoinKey.Nulls.NEVER_MATCH
                    || !new ForeignLowering(workspace).allowsLookups(join.right(), key.right())) {
                continue;
            }
            double rows = estimates.rows(join.left());
            double batches = Math.ceil(rows / Costs.BATCH_KEYS);
            boolean once = workspace.sideQueries().bindsEarly() && !Trees.readsForeignTable(join.right());
            if (once && batches > 1) {
                return;
            }
            if (!once && !estimates.isIndexed(key.right()) && isLeftToAdaptiveJoin(join, equi)) {
                continue;
            }
            Scalar.Parameter keys = workspace.sideQueries().parameter(SqlType.of(array.oid()));
            double length = Math.min(estimates.values(join.left(), key.left()), Costs.BATCH_KEYS);
            estimates.expectLength(keys, length);
            Rel lookup = PushFilters.lookup(
                    workspace, join.right(), workspace.expressions().equalsAny(key.right(), keys));
            double cost = costs.fetch(join.left())
                    + batches * (costs.lookup(lookup, length) + costs.hashJoin(rows / batches, estimates.rows(lookup)));
            Long mostKeys = once ? null : mostKeys(join, key);
            boolean hasWhole = once || mostKeys != null;
            options.add(new Option(
                    JoinAlgorithm.BATCHED,
                    cost,
                    () -> build(
                            join,
                            equi.startingWith(key),
                            hasWhole ? lowerForFallback(join, lookup, needed) : lowerBoth(join.left(), lookup, needed),
                            sides -> new Step.BatchedJoin(
                                    sides.type(),
                                    sides.left(),
                                    ForeignLowering.lookedUp(sides.right(), keys.number()),
                                    sides.keys(),
                                    sides.condition(),
                                    keys.number(),
                                    array.oid(),
                                    hasWhole
                                            ? lowering.withoutLookups().exactly(join.right(), sides.rightLayout())
                                            : null,
                                    mostKeys))));
        }
    }

    /** Returns after how many keys a batched join should read its right side whole, or null if the left cannot prove that large. */
    private @Nullable Long mostKeys(Rel.Join join, EquiJoin.Key key) {
        if (!workspace.localities().isRoutable(join.right())
                || Trees.nodes(join.right()).stream().anyMatch(Rel.Lock.class::isInstance)) {
            return null;
        }
        if (workspace.options().forceSpill()) {
            // Tests have few rows, and must see both outcomes.
            return 3L;
        }
        long most = costs.keysWorthWhole(join.right(), key.right());
        return AdaptiveLookups.isGuessed(join.left()) && mayExceed(join.left(), most) ? most : null;
    }

    /** A limit bounds its rows, and a filter that is thought to keep one row is taken for a lookup by key. */
    private boolean mayExceed(Rel rel, long rows) {
        return switch (rel) {
            case Rel.Scan scan -> estimates.rows(scan) > rows;
            case Rel.Values values -> values.rows().size() > rows;
            case Rel.Limit limit when limit.count() != null -> false;
            case Rel.Filter filter when estimates.rows(filter) < 2 -> false;
            default -> rel.inputs().isEmpty() || rel.inputs().stream().anyMatch(input -> mayExceed(input, rows));
        };
    }

    /** Without an index each batch reads the right side again, so a left side that proves large must be able to end that. */
    private boolean isLeftToAdaptiveJoin(Rel.Join join, EquiJoin equi) {
        return lowering.adapts()
                && workspace.options().forcedJoin() == null
                && new AdaptiveLookups(workspace)
                        .find(join, equi)
                        .filter(AdaptiveLookups.Lookup::samplesLeft)
                        .isPresent();
    }

    /** Whether the subtree can be looked up and gives the same rows each time, which DISTINCT ON over a sort with ties does not. */
    private static boolean canRunAgain(Rel rel) {
        return canBeLookedUp(rel) && !hasSort(rel);
    }

    private static boolean hasSort(Rel rel) {
        return rel instanceof Rel.Sort || rel.inputs().stream().anyMatch(JoinLowering::hasSort);
    }

    /** Whether a filter can lower the cost of the subtree, and it need not run to its end. */
    static boolean canBeLookedUp(Rel rel) {
        return Trees.volatility(rel) != Volatility.VOLATILE
                && PlanContext.inputs(rel).isEmpty()
                && !hasLimit(rel);
    }

    private static boolean hasLimit(Rel rel) {
        return (rel instanceof Rel.Limit limit && !limit.isBarrier())
                || rel instanceof RouterRel
                || rel.inputs().stream().anyMatch(JoinLowering::hasLimit);
    }

    private List<Lowered> lowerBoth(Rel left, Rel right, Set<Column> needed) {
        return List.of(lowering.lower(left, needed), lowering.lower(right, needed));
    }

    /** Gives the lookup no field but those needed, so that its fallback, a read of the whole side, can have the same. */
    private List<Lowered> lowerForFallback(Rel.Join join, Rel right, Set<Column> needed) {
        Lowered left = lowering.lower(join.left(), needed);
        List<Column> columns = right.outputs().stream().filter(needed::contains).toList();
        return List.of(left, new Lowered(lowering.exactly(right, columns), columns));
    }

    private Lowered build(Rel.Join join, EquiJoin equi, List<Lowered> inputs, Function<Sides, Step> step) {
        Lowered left = inputs.getFirst();
        Lowered right = inputs.getLast();
        List<Column> both = new ArrayList<>(left.layout());
        both.addAll(right.layout());
        List<JoinKey> keys = equi.keys().stream()
                .map(key -> new JoinKey(
                        translator.translate(key.left(), left.layout()),
                        translator.translate(key.right(), right.layout()),
                        key.nulls()))
                .toList();
        Expr condition = equi.rest().isEmpty() ? null : translator.translate(Scalars.and(equi.rest()), both);
        JoinType type = JoinType.valueOf(join.kind().name());
        return lowering.node(
                join,
                step.apply(new Sides(type, left.operator(), right.operator(), right.layout(), keys, condition)),
                type.pairsRows() ? both : left.layout());
    }
}

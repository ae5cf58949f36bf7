package dev.neki.planner.cost;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.Localities;
import java.util.Arrays;
import java.util.List;

/** Weighs requests, rows moved, rows processed and memory. The unit is moving one row from a shard to the router. */
public record Costs(Estimates estimates, Localities localities) {
    /** The most keys that a batched join looks up in one request. */
    public static final double BATCH_KEYS = 10_000;

    private static final double REQUEST = 300;
    private static final double EXTRA_ROUND = 600;
    private static final double SENT_KEY = 0.5;
    private static final double LOCKED_ROW = 1000;
    private static final double SCANNED_ROW = 0.15;
    private static final double INDEX_LOOKUP = 3;
    private static final double SORTED_ROW = 1.5;
    private static final double INDEX_ORDERED_ROW = 0.5;
    private static final double MERGED_ROW = 0.15;
    private static final double BUILT_ROW = 0.5;
    private static final double PROBED_ROW = 0.2;
    private static final double TESTED_PAIR = 0.15;
    private static final double SPILLED_ROW = 1;
    private static final double ROWS_IN_MEMORY = 1_000_000;

    /** Returns the cost of bringing a subtree's rows to the router. */
    public double fetch(Rel rel) {
        if (localities.isRoutable(rel) || isForeignScan(rel)) {
            return estimates.shardCount(rel) * REQUEST + onShards(rel) + estimates.rows(rel);
        }
        double[] inputs = rel.inputs().stream()
                .mapToDouble(input -> fetch(input) + estimates.rows(input) * PROBED_ROW)
                .toArray();
        double whole = Arrays.stream(inputs).sum();
        if (!(rel instanceof Rel.Join join) || join.kind() == Rel.Join.Kind.FULL) {
            return whole;
        }
        double fromLeft = Math.min(whole, inputs[0] + lookupsIn(join.right(), join.left(), join));
        return join.kind() == Rel.Join.Kind.INNER
                ? Math.min(fromLeft, inputs[1] + lookupsIn(join.left(), join.right(), join))
                : fromLeft;
    }

    /** Returns the cost of finding a join's matches in one side through an index, for the rows of the other. */
    private double lookupsIn(Rel side, Rel driver, Rel.Join join) {
        double matches = estimates.rows(join);
        boolean indexed = localities.isRoutable(side)
                && Scalars.conjuncts(join.condition()).stream()
                        .anyMatch(conjunct -> conjunct instanceof Scalar.Operation test
                                && test.operator().is("=")
                                && test.operands().stream()
                                        .anyMatch(key -> estimates.isIndexed(key)
                                                && side.outputs().contains(key)));
        return indexed
                ? EXTRA_ROUND
                        + estimates.shardCount(side) * (REQUEST + estimates.rows(driver) * SENT_KEY)
                        + matches * (INDEX_LOOKUP + 1)
                : Double.POSITIVE_INFINITY;
    }

    /** Returns after how many keys the lookups in one side of a join have cost as much as reading all of it. */
    public long keysWorthWhole(Rel side, Scalar key) {
        double keys = fetch(side) / (estimates.shardCount(side) * SENT_KEY + INDEX_LOOKUP + 1);
        // Without an index, each batch scans the side.
        return Math.round(
                Math.max(BATCH_KEYS, estimates.isIndexed(key) ? keys : Math.min(keys, BATCH_KEYS / SCANNED_ROW)));
    }

    /** Returns the router's cost of a hash join that builds on the smaller side. */
    public double hashJoin(double left, double right) {
        double build = Math.min(left, right);
        double spill = build > ROWS_IN_MEMORY ? (left + right) * SPILLED_ROW : 0;
        return build * BUILT_ROW + Math.max(left, right) * PROBED_ROW + spill;
    }

    /** Returns the cost of looking up one batch of keys, which waits for the rows that give them. */
    public double lookup(Rel query, double keys) {
        return EXTRA_ROUND + keys * estimates.shardCount(query) * SENT_KEY + fetch(query);
    }

    /** Returns the router's cost of testing every pair. */
    public double nestedLoopJoin(double left, double right) {
        return left * right * TESTED_PAIR;
    }

    /** Returns the cost of having the shards sort one side of a merge join by the keys, and of merging it. */
    public double mergeInput(Rel side, List<Scalar> keys) {
        double rows = estimates.rows(side);
        return rows * (MERGED_ROW + (estimates.isIndexed(keys.getFirst()) ? INDEX_ORDERED_ROW : SORTED_ROW));
    }

    private static boolean isForeignScan(Rel rel) {
        return rel instanceof Rel.Filter filter
                ? isForeignScan(filter.input())
                : rel instanceof Rel.Scan scan && scan.isForeign();
    }

    private double onShards(Rel rel) {
        double rows = estimates.rows(rel);
        return switch (rel) {
            case Rel.Filter(Rel.Scan scan, Scalar condition) -> {
                double stored = estimates.rows(scan);
                yield Scalars.conjuncts(condition).stream()
                        .filter(this::usesIndex)
                        .mapToDouble(lookup -> stored * estimates.selectivity(lookup) * INDEX_LOOKUP)
                        .reduce(stored * SCANNED_ROW, Math::min);
            }
            // A needless lock costs others their waits, so nearly any plan that takes fewer is better.
            case Rel.Lock lock -> rows * LOCKED_ROW + onShards(lock.input());
            case Rel.Join join -> {
                double left = onShards(join.left());
                double right = onShards(join.right());
                yield rows * SCANNED_ROW + Math.min(left + right, Math.min(left, right) + rows * INDEX_LOOKUP);
            }
            default ->
                rows * SCANNED_ROW
                        + rel.inputs().stream().mapToDouble(this::onShards).sum();
        };
    }

    private boolean usesIndex(Scalar conjunct) {
        boolean equality =
                (conjunct instanceof Scalar.Operation test && test.operator().is("="))
                        || (conjunct instanceof Scalar.ArrayComparison any
                                && !any.all()
                                && any.operator().is("="));
        return equality
                && Trees.freeColumns(conjunct).size() == 1
                && conjunct.children().stream().anyMatch(estimates::isIndexed);
    }
}

package dev.neki.planner.read;

import dev.neki.eval.operator.JoinKey;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.cost.Costs;
import dev.neki.planner.cost.Estimates;
import dev.neki.planner.plan.PlanOptions.JoinAlgorithm;
import dev.neki.planner.rewrite.PushFilters;
import dev.neki.planner.rewrite.Workspace;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Bounds what a wrong estimate costs a hash or merge join. The size of a filtered side is a guess, so the join is given a second
 * way to read its other side, and chooses when it has seen whether the filtered one is small.
 *
 * <pre>
 * HashJoin(a.id = p.author)          HashJoin(a.id = p.author), $1 = the keys of p if they are few
 *   posts WHERE id &gt; 9990     =&gt;       posts WHERE id &gt; 9990
 *   authors                            authors, or else authors WHERE id = ANY ($1)
 * </pre>
 *
 * Not valid for a side whose rows stay when they have no match.
 */
record AdaptiveLookups(Workspace workspace) {
    /** A side that costs less than this to read whole is not worth a second plan. */
    private static final double COSTLY = 10_000;

    /** The lookup must cost at most this share of the whole side, for a typical few keys. */
    private static final double WORTHWHILE_SHARE = 0.5;

    private static final double TYPICAL_KEYS = 100;
    private static final int MIN_FEW = 1000;
    private static final int MAX_FEW = 30_000;

    /** Looking up keys stays cheaper than reading the side until they are about this share of its rows. */
    private static final double FEW_SHARE = 0.02;

    /**
     * The second way to read one side.
     *
     * @param key the equality whose values on the sampled side the lookup gets
     * @param query the other side, with the test for those values
     */
    record Lookup(boolean samplesLeft, EquiJoin.Key key, Scalar.Parameter keys, Rel query, int few, double saving) {}

    /** Returns the lookup that could save most, if one is worth planning. */
    Optional<Lookup> find(Rel.Join join, EquiJoin equi) {
        if (join.kind() == Rel.Join.Kind.FULL
                || join.kind() == Rel.Join.Kind.RIGHT
                || !workspace.sideQueries().passesValues()
                || Trees.readsForeignTable(join)
                || Trees.nodes(join).stream().anyMatch(Rel.Lock.class::isInstance)) {
            return Optional.empty();
        }
        boolean dropsLeft = join.kind() == Rel.Join.Kind.INNER || join.kind() == Rel.Join.Kind.SEMI;
        return equi.keys().stream()
                .filter(key -> key.nulls() != JoinKey.Nulls.UNKNOWN)
                .flatMap(key -> Stream.concat(
                        lookup(join, key, true).stream(),
                        dropsLeft ? lookup(join, key, false).stream() : Stream.empty()))
                .max(Comparator.comparingDouble(Lookup::saving));
    }

    private Optional<Lookup> lookup(Rel.Join join, EquiJoin.Key key, boolean samplesLeft) {
        Estimates estimates = workspace.estimates();
        Costs costs = new Costs(estimates, workspace.localities());
        Rel sampled = samplesLeft ? join.left() : join.right();
        Rel other = samplesLeft ? join.right() : join.left();
        Scalar value = samplesLeft ? key.left() : key.right();
        ValueType array =
                Types.arrayOf(workspace.translator().types().base(value.type())).orElse(null);
        boolean forced = workspace.options().forcedJoin() == JoinAlgorithm.ADAPTIVE;
        if (array == null
                || !JoinLowering.canBeLookedUp(other)
                || !(forced || (isGuessed(sampled) && costs.fetch(other) > COSTLY))) {
            return Optional.empty();
        }
        Scalar.Parameter keys = workspace.sideQueries().parameter(SqlType.of(array.oid()));
        estimates.expectLength(keys, TYPICAL_KEYS);
        Rel query = PushFilters.lookup(
                workspace, other, isAmong(samplesLeft ? key.right() : key.left(), keys, key.nulls()));
        double cost = costs.lookup(query, TYPICAL_KEYS);
        if (!forced && cost > WORTHWHILE_SHARE * costs.fetch(other)) {
            return Optional.empty();
        }
        // Tests have few rows, and must see both outcomes.
        int few = forced ? 3 : few(estimates.rows(sampled), estimates.rows(other));
        return Optional.of(
                new Lookup(samplesLeft, key, keys, query, few, (costs.fetch(other) - cost) / estimates.rows(sampled)));
    }

    private Scalar isAmong(Scalar value, Scalar.Parameter keys, JoinKey.Nulls nulls) {
        Scalar equal = workspace.expressions().equalsAny(value, keys);
        if (nulls == JoinKey.Nulls.NEVER_MATCH) {
            return equal;
        }
        Scalar position =
                workspace.expressions().call("array_position", keys, Scalar.Constant.of(null, SqlType.LITERAL));
        Scalar bothNull = Scalars.and(
                List.of(new Scalar.Is(value, Scalar.Is.Test.NULL), new Scalar.Is(position, Scalar.Is.Test.NOT_NULL)));
        return Scalars.or(List.of(equal, bothNull));
    }

    /** A side that is expected to be small counts as that even if it is some times larger. */
    private static int few(double sampled, double other) {
        double expected = sampled <= Costs.BATCH_KEYS ? Math.min(3 * sampled, WORTHWHILE_SHARE * other) : 0;
        return (int) Math.clamp(Math.max(expected, FEW_SHARE * other), MIN_FEW, MAX_FEW);
    }

    /** Only the size of whole tables is known. */
    static boolean isGuessed(Rel rel) {
        return Trees.nodes(rel).stream()
                .anyMatch(node -> node instanceof Rel.Filter
                        || node instanceof Rel.Limit
                        || (node.inputs().isEmpty() && !(node instanceof Rel.Scan)));
    }
}

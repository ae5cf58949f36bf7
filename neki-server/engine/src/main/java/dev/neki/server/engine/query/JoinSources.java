package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.BatchedJoin;
import dev.neki.eval.operator.HashJoin;
import dev.neki.eval.operator.JoinKey;
import dev.neki.eval.operator.JoinSpec;
import dev.neki.eval.operator.KeySample;
import dev.neki.eval.operator.MergeJoin;
import dev.neki.eval.operator.Values;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.ArrayValue;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds the evaluator's operator for one join. */
record JoinSources(SourceBuilder builder, QueryRun run, Operator operator, Step.Join join) {
    /** What the join computes, and what it wants of each side's fields. */
    private record Sides(JoinSpec spec, List<Need> left, List<Need> right) {}

    /** Builds a join that gives the fields at {@code output}, of which {@code needs} speaks. */
    RowSource build(List<Integer> output, List<Need> needs, boolean drained) {
        return switch (join instanceof Step.AdaptiveJoin adaptive ? adaptive.join() : join) {
            case Step.AdaptiveJoin nested ->
                throw new IllegalArgumentException("an adaptive join is a hash or merge join");
            case Step.HashJoin hash -> hashed(sides(hash.keys(), output, needs), hash.buildLeft(), drained);
            case Step.NestedLoopJoin loop -> hashed(sides(List.of(), output, needs), loop.buildLeft(), drained);
            case Step.MergeJoin merge -> merged(sides(merge.keys(), output, needs));
            case Step.BatchedJoin batched -> {
                Sides sides = sides(batched.keys(), output, needs);
                Operator whole = batched.whole();
                yield whole == null || batched.mostKeys() != null
                        ? inBatches(batched, sides, drained)
                        : inOneBatch(batched, whole, sides, drained);
            }
        };
    }

    private Sides sides(List<JoinKey> keys, List<Integer> output, List<Need> needs) {
        int leftWidth = join.left().fields().size();
        int width = leftWidth + join.right().fields().size();
        Needs wanted = Needs.none(width, run.parameters()).evaluates(join.condition());
        keys.forEach(key -> wanted.evaluates(key.left()).evaluatesAt(leftWidth, key.right()));
        for (int index = 0; index < output.size(); index++) {
            wanted.passes(new Expr.Field(output.get(index), 0), needs.get(index));
        }
        return new Sides(
                new JoinSpec(join.type(), keys, join.condition(), output),
                wanted.list().subList(0, leftWidth),
                wanted.list().subList(leftWidth, width));
    }

    private RowSource hashed(Sides sides, boolean buildLeft, boolean drained) {
        // The other side is read while a probe side that has been sampled waits.
        boolean probeWaits = join instanceof Step.AdaptiveJoin adaptive && adaptive.samplesLeft() != buildLeft;
        boolean probeDrained = drained && !probeWaits;
        List<RowSource> inputs = inputs(sides, buildLeft || probeDrained, !buildLeft || probeDrained);
        return new HashJoin(
                sides.spec(), inputs.getFirst(), inputs.getLast(), buildLeft, run.evaluation(), run.account(operator));
    }

    private RowSource merged(Sides sides) {
        List<RowSource> inputs = inputs(sides, false, false);
        return new MergeJoin(
                sides.spec(), inputs.getFirst(), inputs.getLast(), run.evaluation(), run.account(operator));
    }

    /** Builds the left side and the right. */
    private List<RowSource> inputs(Sides sides, boolean leftDrained, boolean rightDrained) {
        RowSource left = builder.build(join.left(), sides.left(), leftDrained);
        RowSource right = builder.build(join.right(), sides.right(), rightDrained);
        if (!(join instanceof Step.AdaptiveJoin adaptive)) {
            return List.of(left, right);
        }
        boolean ofLeft = adaptive.samplesLeft();
        KeySample sample = new KeySample(
                ofLeft ? left : right,
                adaptive.key(),
                adaptive.withNull(),
                adaptive.few(),
                run.evaluation(),
                run.account(operator));
        RowSource whole = ofLeft ? right : left;
        RowSource lookup = new OutputFormats(run)
                .conform(
                        builder.build(
                                adaptive.lookup(),
                                ofLeft ? sides.right() : sides.left(),
                                ofLeft ? rightDrained : leftDrained),
                        whole.columns().stream().map(Column::format).toList());
        RowSource other = new LazySource(whole.columns(), List.of(whole, lookup), () -> {
            List<@Nullable Object> keys = sample.keys();
            if (keys == null) {
                return whole;
            }
            run.parameters().set(adaptive.parameter(), adaptive.arrayType(), ArrayValue.of(keys));
            return keys.isEmpty() ? Values.none(whole.columns()) : lookup;
        });
        return ofLeft ? List.of(sample, other) : List.of(other, sample);
    }

    private RowSource inBatches(Step.BatchedJoin batched, Sides sides, boolean drained) {
        SourceBuilder lookups = builder.forEachBatch();
        LongSupplier wanted = builder.wanted();
        try (RowSource sample = lookups.build(join.right(), sides.right(), drained)) {
            BatchedJoin source = batched(
                    batched,
                    sides,
                    builder.build(join.left(), sides.left(), false),
                    sample.columns(),
                    () -> lookups.build(join.right(), sides.right(), drained));
            Operator whole = batched.whole();
            if (whole != null && batched.mostKeys() != null) {
                List<Format> formats =
                        sample.columns().stream().map(Column::format).toList();
                source.givingUpAfter(
                        batched.mostKeys(),
                        () -> new OutputFormats(run).conform(lookups.build(whole, sides.right(), false), formats));
            }
            return new LazySource(source.columns(), List.of(source), () -> source.expecting(wanted.getAsLong()));
        }
    }

    private RowSource inOneBatch(Step.BatchedJoin batched, Operator whole, Sides sides, boolean drained) {
        RowSource left = builder.build(join.left(), sides.left(), true);
        RowSource found = builder.build(join.right(), sides.right(), drained);
        RowSource spare = new OutputFormats(run)
                .conform(
                        builder.build(whole, sides.right(), drained),
                        found.columns().stream().map(Column::format).toList());
        BatchedJoin once =
                batched(batched, sides, left, found.columns(), () -> found).inOneBatch(spare);
        return new LazySource(once.columns(), List.of(once, found), () -> once);
    }

    private BatchedJoin batched(
            Step.BatchedJoin step, Sides sides, RowSource left, List<Column> rightColumns, Supplier<RowSource> right) {
        Function<ArrayValue, RowSource> lookup = keys -> {
            run.parameters().set(step.parameter(), step.arrayType(), keys);
            return right.get();
        };
        return new BatchedJoin(sides.spec(), left, rightColumns, lookup, run.evaluation(), run.account(operator));
    }
}

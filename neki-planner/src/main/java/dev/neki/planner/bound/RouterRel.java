package dev.neki.planner.bound;

import dev.neki.eval.operator.BatchedApply.Kind;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Operator;
import java.util.List;
import java.util.SortedMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An operator that SQL has no way to say, so that only the router can run it. Rewrites make these, and the binder never does. */
public sealed interface RouterRel extends Rel {
    /**
     * Runs operators that have been planned already for each row, and adds the fields of their rows.
     *
     * @param arguments the column of the input that gives each parameter of {@code right} its value, by the parameter's number
     * @param condition the Boolean column that must be true for {@code right} to run, or null if it always does
     * @param outer whether a row for which {@code right} gives nothing is kept, and padded with NULLs
     * @param once whether {@code right} runs for the first row only, and its rows serve all others too
     */
    record Apply(
            Rel input,
            SortedMap<Integer, Column> arguments,
            @Nullable Column condition,
            Operator right,
            List<Column> results,
            boolean outer,
            boolean once,
            Volatility volatility)
            implements RouterRel, Unary {
        @Override
        public List<Column> outputs() {
            return Lists.concat(input.outputs(), results);
        }

        @Override
        public List<Scalar> scalars() {
            return Stream.<Scalar>concat(arguments.values().stream(), Stream.ofNullable(condition))
                    .toList();
        }

        /** Its expressions are columns of its input, and stay that. */
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Apply(inputs.apply(input), arguments, condition, right, results, outer, once, volatility);
        }
    }

    /**
     * Joins each left row with the rows of a correlated query, which runs once for a whole batch of left rows. It keeps the
     * left's order.
     *
     * @param right the query restated for a batch, so that it reads no outer column. It is sorted by {@code number}
     * @param arguments the columns of the left that the query reads
     * @param readers the ids of the {@link Input}s in the right that give the batch: a number, and then the arguments
     * @param number the column of the right that tells for which row of the batch a row is
     * @param condition the Boolean column of the left that must be true for the query to run, or null if it always does
     */
    record BatchedApply(
            Kind kind,
            Rel left,
            Rel right,
            List<Column> arguments,
            List<Integer> readers,
            Column number,
            @Nullable Column condition)
            implements RouterRel {
        @Override
        public List<Column> outputs() {
            return Lists.concat(left.outputs(), right.outputs());
        }

        @Override
        public List<Rel> inputs() {
            return List.of(left, right);
        }

        @Override
        public List<Scalar> scalars() {
            return Stream.<Scalar>concat(
                            arguments.stream(), Stream.concat(Stream.of(number), Stream.ofNullable(condition)))
                    .toList();
        }

        /** Its expressions are columns of its inputs, and stay that. */
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new BatchedApply(
                    kind, inputs.apply(left), inputs.apply(right), arguments, readers, number, condition);
        }
    }

    /**
     * Runs a query on a few groups of its input at a time, and gives the results in turn. A group is a run of rows with equal keys.
     *
     * @param piece the leaf of the query that stands for those rows. Its columns are the input's, and the keys read no others
     */
    record GroupByGroup(Rel input, List<Scalar> keys, Input piece, Rel query) implements RouterRel {
        @Override
        public List<Column> outputs() {
            return query.outputs();
        }

        @Override
        public List<Rel> inputs() {
            return List.of(input, query);
        }

        @Override
        public List<Scalar> scalars() {
            return List.copyOf(piece.outputs());
        }

        /** Its expressions are columns of its input, and stay that. */
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new GroupByGroup(inputs.apply(input), keys, piece, inputs.apply(query));
        }
    }

    /** Applies LIMIT and OFFSET to each run of rows with equal keys. */
    record GroupLimit(
            Rel input,
            List<Scalar> keys,
            @Nullable Scalar count,
            @Nullable Scalar offset) implements RouterRel, Unary {
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new GroupLimit(
                    inputs.apply(input),
                    Lists.map(keys, scalars),
                    Lists.optional(count, scalars),
                    Lists.optional(offset, scalars));
        }
    }
}

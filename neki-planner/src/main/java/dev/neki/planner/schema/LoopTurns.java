package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Iteration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Works out the turns of a FOR or a FOREACH for {@link CodeReader}. */
record LoopTurns(
        CodeVariables variables,
        Function<Embedded.Value, Value> values,
        Function<Embedded.Rows, QueryEvaluator.Result> queries) {
    private static final int LONGEST_RANGE = 10_000;

    /** Returns what sets the loop's variables for each of its turns, if those are known. A range is only counted through for DDL. */
    Optional<List<Runnable>> of(@Nullable Iteration iteration, boolean mayDefine) {
        if (iteration instanceof Iteration.OverRows over) {
            return Optional.of(queries.apply(over.rows()))
                    .filter(QueryEvaluator.Result::isKnown)
                    .map(result -> result.rows().stream()
                            .<Runnable>map(row -> () -> variables.set(over.targets(), result.names(), row))
                            .toList());
        }
        if (iteration instanceof Iteration.OverArray over
                && over.slice() == 0
                && over.targets().size() == 1
                && values.apply(over.array()) instanceof Value.Array array) {
            return Optional.of(array.elements().stream()
                    .<Runnable>map(element -> () -> variables.set(over.targets().getFirst(), element))
                    .toList());
        }
        if (iteration instanceof Iteration.OverCursor over) {
            variables.declare(over.variable(), UnaryOperator.identity(), UNKNOWN);
        }
        if (iteration instanceof Iteration.Range range) {
            Value first = values.apply(range.from());
            Value last = values.apply(range.to());
            variables.declare(range.variable(), UnaryOperator.identity(), UNKNOWN);
            if (mayDefine
                    && !range.reverse()
                    && range.step() == null
                    && first instanceof Value.Int(long from)
                    && last instanceof Value.Int(long to)
                    && to - from < LONGEST_RANGE) {
                return Optional.of(LongStream.rangeClosed(from, to)
                        .<Runnable>mapToObj(number ->
                                () -> variables.declare(range.variable(), UnaryOperator.identity(), Value.of(number)))
                        .toList());
            }
        }
        return Optional.empty();
    }
}

package dev.neki.planner.plan;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node of an operator tree.
 *
 * @param step what it does, and to which inputs
 * @param fields the fields of the rows that it gives
 * @param rows an estimate of how many there are
 * @param notPushed why the shards cannot do this step, if they do all that is below it
 */
public record Operator(
        Step step,
        List<Field> fields,
        double rows,
        @Nullable String notPushed) {
    public Operator {
        fields = List.copyOf(fields);
    }

    /** Returns the steps of one kind in this tree, parents first. */
    public <T extends Step> Stream<T> steps(Class<T> kind) {
        return Stream.concat(
                Stream.of(step).filter(kind::isInstance).map(kind::cast),
                step.inputs().stream().flatMap(input -> input.steps(kind)));
    }

    /** Makes an operator that needs no reason. */
    public Operator(Step step, List<Field> fields, double rows) {
        this(step, fields, rows, null);
    }
}

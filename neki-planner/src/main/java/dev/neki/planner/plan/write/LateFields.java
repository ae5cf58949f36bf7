package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Operator;
import java.util.List;

/**
 * The fields of a source's row that are computed only when the row's turn has come. The source leaves them null.
 *
 * @param values reads the source's one row as the {@link dev.neki.planner.plan.Step.Supplied} with the id {@code input}, and gives a value for each of
 *     the fields, or no row if the row is not to be written
 */
public record LateFields(int input, Operator values, List<Integer> fields) {
    public LateFields {
        fields = List.copyOf(fields);
    }
}

package dev.neki.planner.bind;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.plan.Routine;
import java.util.List;

/**
 * A call of a function that the router runs.
 *
 * @param arguments one for each input of the function in order: defaults are filled in, and variadic values are one array
 * @param outputs if it returns a {@code record} of its OUT parameters, a new column for each
 */
public record BoundRoutine(Routine routine, List<Scalar> arguments, List<Column> outputs) {}

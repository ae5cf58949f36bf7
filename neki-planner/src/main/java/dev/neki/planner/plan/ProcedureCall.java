package dev.neki.planner.plan;

import java.util.List;

/**
 * The procedure that a CALL means.
 *
 * @param parameterOfArgument for each argument of the CALL, the index of its parameter in {@link Routine#parameters}
 * @param spreads whether the last arguments are the elements of a VARIADIC array
 */
public record ProcedureCall(Routine routine, List<Integer> parameterOfArgument, boolean spreads) {
    public ProcedureCall {
        parameterOfArgument = List.copyOf(parameterOfArgument);
    }
}

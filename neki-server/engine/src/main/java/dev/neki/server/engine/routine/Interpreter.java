package dev.neki.server.engine.routine;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Do;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.EventTriggerCall;
import dev.neki.server.engine.context.TriggerCall;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs PL/pgSQL and the bodies of SQL functions in the router. All sessions share one, and call it on their own threads. Values
 * are the text of their types' output functions.
 */
public interface Interpreter {
    /** Runs a DO block to its end. */
    void run(Do block, RoutineHost host);

    /** Evaluates the arguments of a CALL, runs its procedure to the end, and returns the output parameters. */
    List<@Nullable String> call(Call call, ProcedureCall resolved, RoutineHost host);

    /** Runs a function to its end with a value for each input, and returns its one value, or any number if it returns a set. */
    List<@Nullable String> call(Routine function, List<@Nullable String> arguments, RoutineHost host);

    /** Runs a trigger's function to its end, and returns the row that it has returned, if the trigger precedes its row. */
    @Nullable
    String fire(TriggerCall call, RoutineHost host);

    /** Runs an event trigger's function to its end. */
    void fire(EventTriggerCall call, RoutineHost host);
}

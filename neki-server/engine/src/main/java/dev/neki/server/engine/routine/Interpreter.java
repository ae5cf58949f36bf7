package dev.neki.server.engine.routine;

import dev.neki.parser.ast.Do;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs PL/pgSQL in the router. All sessions share one, and call it on their own threads. */
public interface Interpreter {
    /** Runs a DO block to its end. */
    void run(Do block, RoutineHost host);

    /** Evaluates a call's arguments, runs the routine to its end, and returns the statement's rows as text. */
    List<List<@Nullable String>> call(RoutineCall call, RoutineHost host);
}

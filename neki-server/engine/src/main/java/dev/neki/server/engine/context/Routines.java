package dev.neki.server.engine.context;

import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the functions that a statement calls and that no shard can run. Values are the text of their types' output functions. */
public interface Routines {
    /** Throws 42501 unless the statement's role may call the function. Postgres checks that even if no row needs it. */
    void requireExecute(PgFunction function);

    /**
     * Runs a function to its end, and returns its one value, or any number if it returns a set.
     *
     * @param arguments one for each input
     * @param repeatable whether the values of an earlier call with the same arguments will do
     */
    List<@Nullable String> call(Routine routine, List<@Nullable String> arguments, boolean repeatable);

    /** Runs a trigger's function, and returns the row that it has returned, if the trigger is one that precedes its row. */
    @Nullable
    String fire(TriggerCall call);

    /** Runs an event trigger's function. */
    void fire(EventTriggerCall call);
}

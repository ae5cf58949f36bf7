package dev.neki.server.engine.plancache;

import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.settings.SettingValues;
import org.jspecify.annotations.Nullable;

/** What a statement's description or plan may depend on in its session, such as the cursor of a FETCH. */
public interface SessionObjects {
    /** Returns a cursor's query, or null if the router knows no such cursor. */
    @Nullable
    Prepared queryOfCursor(String name);

    /** Returns a prepared statement as it is now, or throws. */
    Prepared statement(String name);

    /** Returns what a statement's plan needs to know of the session. */
    PlanningContext.SessionFacts facts(Prepared statement, SettingValues settings);
}

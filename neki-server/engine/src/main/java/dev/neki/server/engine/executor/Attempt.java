package dev.neki.server.engine.executor;

import dev.neki.planner.plan.Effects;
import dev.neki.server.engine.context.StatementRun;
import org.jspecify.annotations.Nullable;

/** One try at one statement, with one plan. */
interface Attempt {
    StatementContext context();

    /** Returns what it may do, if it could miss a row that moves to another shard meanwhile, and otherwise null. */
    @Nullable
    Effects effectsIfRowsMayMove();

    /** Applies the effects that come first, and starts the statement's own work. */
    StatementRun start();

    /** Does what follows a statement that has run to its end. */
    void finish();

    /** Says that the statement, finished or not, will do nothing more. */
    void end();
}

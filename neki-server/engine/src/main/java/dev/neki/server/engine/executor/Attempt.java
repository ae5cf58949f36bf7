package dev.neki.server.engine.executor;

import dev.neki.server.engine.context.StatementRun;

/** One try at one statement, with one plan. */
interface Attempt {
    StatementContext context();

    /** Applies the effects that come first, and starts the statement's own work. */
    StatementRun start();

    /** Does what follows a statement that has run to its end. */
    void finish();

    /** Says that the statement, finished or not, will do nothing more. */
    void end();
}

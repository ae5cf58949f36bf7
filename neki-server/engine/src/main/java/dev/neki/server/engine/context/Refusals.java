package dev.neki.server.engine.context;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.RefusalException;

/** Gives the planner's refusals the form in which clients get them. */
public final class Refusals {
    private Refusals() {}

    public static PostgresException toPostgres(RefusalException refusal) {
        return PostgresException.unsupported(String.valueOf(refusal.getMessage()), refusal.hint());
    }
}

package dev.neki.server.engine.constraint;

/** Surrounds the action of a foreign key that the router runs as a nested statement. */
public interface NestedActions {
    /** Leaves the statement to run its own triggers and check its own keys. */
    NestedActions ALONE = Runnable::run;

    void around(Runnable statement);
}

package dev.neki.server.workflows.reshard.phase;

import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;

/**
 * One step of a workflow: it copies rows in one database and ends with a cutover. {@link PhaseRunner} runs every kind of
 * phase, and calls these methods for what differs between the kinds.
 */
public interface MigrationPhase {
    /** Returns where the rows come from. */
    AdminDatabase origin();

    /** Returns what must be copied under this schema. It is called again before each round, since DDL continues. */
    MovePlan plan(Schema schema);

    /**
     * Whether the phase only adds shards. Its cutover then needs no operator's approval, and the workflow can still be
     * cancelled afterwards.
     */
    default boolean joins() {
        return false;
    }

    /** Prepares the shards. It is called when the phase starts from the beginning, and not when it resumes. */
    default void prepare() {}

    /** Throws if this kind of phase cannot cut over to the shadow tables as they have been filled. */
    default void checkCopies(MovePlan plan) {}

    /** Returns the part of a plan that the next cutover carries out. It has the same transfers, and may have another target. */
    default MovePlan nextSwitch(MovePlan plan) {
        return plan;
    }

    /** Stops the writes that the cutover's locks cannot stop, such as those on an import's source. */
    default void fence(MovePlan plan) {}

    /** Runs in the cutover's transaction, when all tables are locked and the shadows have caught up. */
    default void beforeSwap(MovePlan plan, AdminTransaction transaction) {}
}

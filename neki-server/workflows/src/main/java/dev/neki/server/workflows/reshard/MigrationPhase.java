package dev.neki.server.workflows.reshard;

import dev.neki.server.engine.execution.Schema;

/** What sets one kind of move apart from the others. */
interface MigrationPhase {
    /** Returns where the rows come from. */
    Site origin();

    MovePlan plan(Schema schema);

    /** Whether it only adds shards, which needs nobody's consent and does not stop the workflow being cancelled. */
    default boolean joins() {
        return false;
    }

    /** Readies the shards of a move that starts afresh. */
    default void prepare() {}

    /** Throws if the filled shadows cannot be switched to in this way. */
    default void checkCopies(MovePlan plan) {}

    /** Stops the writes that the switch's own locks do not. */
    default void fence(MovePlan plan) {}

    /** Does its part of the switch, when all tables are locked and the shadows are current. */
    default void beforeSwap(MovePlan plan, Work work) {}
}

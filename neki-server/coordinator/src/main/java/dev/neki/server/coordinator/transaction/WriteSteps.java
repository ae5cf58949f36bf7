package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.PreludeStatement;
import org.jspecify.annotations.Nullable;

/**
 * Logs the order of a transaction's writes on different shards, for the change stream. Each turn to another shard starts a
 * numbered step there, in the same request. A transaction that keeps to one shard logs nothing.
 */
final class WriteSteps {
    private long steps;
    private @Nullable Participant writer;

    void beforeWrite(Participant participant) {
        if (!participant.equals(writer)) {
            if (steps > 0) {
                participant.defer(new PreludeStatement.Opaque("SELECT __neki.mark_step(" + steps + ")"));
            }
            steps++;
            writer = participant;
        }
    }

    /** The rollback may have undone the start of the last step, which matters if there has been another. */
    void afterRollbackToSavepoint() {
        writer = steps > 1 ? null : writer;
    }

    void reset() {
        steps = 0;
        writer = null;
    }
}

package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A workflow as the log has it.
 *
 * @param name names its replication slots and publications
 * @param leg the move that may have left something to clean up
 * @param maxPauseMs 0 unless an operator has set it
 * @param switches counts the switches, so that routers know when to look at the epochs
 * @param committed whether rows have been switched, after which it only goes forward
 * @param holdMs how much longer routers are asked to hold new transactions back
 */
record Workflow(
        long id,
        String name,
        String description,
        Stage stage,
        @Nullable CurrentLeg leg,
        boolean maySwitch,
        long maxPauseMs,
        boolean cancelled,
        int switches,
        boolean committed,
        int tablesCopied,
        int tables,
        long rowsCopied,
        long rowsExpected,
        long changesApplied,
        long lagMs,
        long pauseMs,
        @Nullable String waitingFor,
        @Nullable Failure failure,
        long holdMs,
        String startedAt,
        @Nullable String finishedAt) {

    /** The stages, of which each leg passes those from copying to cleaning. */
    enum Stage {
        STARTING,
        JOINING,
        COPYING,
        FOLLOWING,
        VERIFYING,
        READY,
        SWITCHING,
        CLEANING,
        DONE,
        CANCELLED,
        FAILED;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * A leg that has begun.
     *
     * @param members the database's shards at its start
     */
    record CurrentLeg(String database, boolean joins, List<String> members) {}

    /** The error that has ended a workflow. */
    record Failure(
            String sqlState,
            String message,
            @Nullable String detail,
            @Nullable String hint) {
        PostgresException toException() {
            return Diagnostic.error(sqlState, message)
                    .withDetail(detail)
                    .withHint(hint)
                    .toException();
        }
    }

    boolean hasEnded() {
        return finishedAt != null;
    }
}

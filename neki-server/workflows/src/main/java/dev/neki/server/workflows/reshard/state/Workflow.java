package dev.neki.server.workflows.reshard.state;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A workflow's state, as the {@link WorkflowLog} stores it in JSON. The field names are part of the stored format.
 *
 * @param name names its replication slots and publications
 * @param phase the phase that has begun and has not been cleaned up
 * @param maxPauseMs 0 unless an operator has set it
 * @param switches counts the switches, so that routers know when to look at the epochs
 * @param committed whether rows have been switched, after which it only goes forward
 * @param holdMs how much longer routers are asked to hold new transactions back
 */
public record Workflow(
        long id,
        String name,
        String description,
        Stage stage,
        @JsonProperty(Workflow.PHASE_FIELD) @Nullable CurrentPhase phase,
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
    /** The stored name of {@link #phase}. */
    public static final String PHASE_FIELD = "leg";

    /** The stages of a workflow. Each migration phase passes those from copying to cleaning. */
    public enum Stage {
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

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * A migration phase that has begun.
     *
     * @param members the database's shards at its start
     */
    public record CurrentPhase(String database, boolean joins, List<String> members) {}

    /** The error that has ended a workflow. */
    public record Failure(
            String sqlState,
            String message,
            @Nullable String detail,
            @Nullable String hint) {
        public PostgresException toException() {
            return Diagnostic.error(sqlState, message)
                    .withDetail(detail)
                    .withHint(hint)
                    .toException();
        }
    }

    public boolean hasEnded() {
        return finishedAt != null;
    }
}

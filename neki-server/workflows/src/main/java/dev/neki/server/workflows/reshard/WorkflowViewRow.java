package dev.neki.server.workflows.reshard;

import dev.neki.server.workflows.reshard.state.Workflow;
import org.jspecify.annotations.Nullable;

/** A row of {@code __neki.workflows}. */
record WorkflowViewRow(
        long id,
        String description,
        String stage,
        @Nullable String database,
        int tablesCopied,
        int tables,
        long rowsCopied,
        long rowsExpected,
        long changesApplied,
        long lagMs,
        long pauseMs,
        @Nullable String waitingFor,
        @Nullable String error,
        String startedAt,
        @Nullable String finishedAt) {

    /** An error may quote any table's rows, or whatever a user's code has read as a table's owner. So only operators see one. */
    static WorkflowViewRow of(Workflow workflow, boolean forOperator) {
        return new WorkflowViewRow(
                workflow.id(),
                workflow.description(),
                workflow.stage().word(),
                workflow.phase() == null ? null : workflow.phase().database(),
                workflow.tablesCopied(),
                workflow.tables(),
                workflow.rowsCopied(),
                Math.max(workflow.rowsExpected(), workflow.rowsCopied()),
                workflow.changesApplied(),
                workflow.lagMs(),
                workflow.pauseMs(),
                shown(workflow.waitingFor(), forOperator),
                shown(workflow.failure() == null ? null : workflow.failure().message(), forOperator),
                workflow.startedAt(),
                workflow.finishedAt());
    }

    private static @Nullable String shown(@Nullable String message, boolean forOperator) {
        return message == null || message.isEmpty() || forOperator ? message : "<insufficient privilege>";
    }
}

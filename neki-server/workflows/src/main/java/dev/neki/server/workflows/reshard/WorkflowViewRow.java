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

    static WorkflowViewRow of(Workflow workflow) {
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
                workflow.waitingFor(),
                workflow.failure() == null ? null : workflow.failure().message(),
                workflow.startedAt(),
                workflow.finishedAt());
    }
}

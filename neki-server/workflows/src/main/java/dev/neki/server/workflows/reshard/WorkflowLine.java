package dev.neki.server.workflows.reshard;

import org.jspecify.annotations.Nullable;

/** A row of {@code __neki.workflows}. */
record WorkflowLine(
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

    static WorkflowLine of(Workflow workflow) {
        return new WorkflowLine(
                workflow.id(),
                workflow.description(),
                workflow.stage().word(),
                workflow.leg() == null ? null : workflow.leg().database(),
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

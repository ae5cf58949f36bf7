package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.phase.Cutover;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.reshard.state.WorkflowLog;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** Starts, releases and cancels workflows for a client's statement, and lets it wait for them. */
record WorkflowControl(Cluster cluster, WorkflowLog log, Runnable wake) {
    private static final Duration POLL = Duration.ofMillis(30);

    /** Starts a workflow. If the client's statement is cancelled while it waits, the workflow is cancelled too. */
    void start(Goal goal, String description, boolean autoSwitch, boolean wait, ExecutionContext context) {
        try (PhasePlanner phases = new PhasePlanner(cluster, goal, "neki_move_unstarted")) {
            phases.check();
        }
        long id = log.add(goal, description, autoSwitch);
        wake.run();
        if (!wait) {
            return;
        }
        try {
            requireSuccess(
                    await(id, context, workflow -> workflow.stage() == Workflow.Stage.READY && !workflow.maySwitch()));
        } catch (PostgresException failure) {
            if (failure.sqlState().equals(SqlState.QUERY_CANCELED)) {
                log.update(id, Map.of("cancelled", true));
            }
            throw failure;
        }
    }

    /** Approves the cutover. {@code maxPauseMs} limits the pause, and 0 lets the workflow choose. */
    void letSwitch(long maxPauseMs, boolean wait, ExecutionContext context) {
        if (maxPauseMs != 0
                && (maxPauseMs < Cutover.FIRST_BUDGET.toMillis()
                        || maxPauseMs > Duration.ofHours(1).toMillis())) {
            throw new PostgresException(SqlState.INVALID_PARAMETER_VALUE, "max_pause must be from a second to an hour");
        }
        long id = running();
        log.update(id, Map.of("may_switch", true, "max_pause_ms", maxPauseMs));
        if (wait) {
            requireSuccess(await(id, context, workflow -> false));
        }
    }

    void cancel(boolean wait, ExecutionContext context) {
        long id = running();
        log.update(id, Map.of("cancelled", true));
        wake.run();
        if (wait && await(id, context, Workflow::committed).committed()) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "the workflow has switched, and can no longer be cancelled");
        }
    }

    private long running() {
        return log.latest()
                .filter(workflow -> !workflow.hasEnded())
                .orElseThrow(() ->
                        new PostgresException(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "no workflow is running"))
                .id();
    }

    private Workflow await(long id, ExecutionContext context, Predicate<Workflow> enough) {
        // This ends the statement's own transaction, whose locks and snapshot the workflow might wait for.
        context.shards().run(ShardCall.script(cluster.authoritative(), "SELECT").with(Trait.STANDALONE));
        Workflow workflow = log.get(id);
        while (!workflow.hasEnded() && !enough.test(workflow)) {
            context.checkCanceled();
            LockSupport.parkNanos(POLL.toNanos());
            workflow = log.get(id);
        }
        cluster.refresh(cluster.schemas().of(context.schema().database()));
        return workflow;
    }

    private static void requireSuccess(Workflow workflow) {
        if (workflow.failure() != null) {
            throw workflow.failure().toException();
        }
        if (workflow.stage() == Workflow.Stage.CANCELLED) {
            throw new PostgresException(SqlState.QUERY_CANCELED, "the workflow has been cancelled");
        }
    }
}

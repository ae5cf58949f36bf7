package dev.neki.server.workflows.reshard;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.access.WorkflowClient;
import dev.neki.server.workflows.reshard.phase.PhaseRunner;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.reshard.state.WorkflowLog;
import dev.neki.server.workflows.reshard.state.WorkflowProgress;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One router's attempt to take a workflow to its end. It holds an advisory lock, which another router gets as soon as
 * this one's connection is gone. Every step can be repeated, so that router just does the same.
 */
final class WorkflowRun implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(WorkflowRun.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(300);
    /**
     * The SQLSTATEs that are always retried: connection failures, conflicts, cancellation and shutdown, an object in
     * use, a lock timeout, too many connections, and a demoted primary.
     */
    private static final Pattern TRANSIENT = Pattern.compile("(08|40|57).*|55006|55P03|53300|25006");

    private static final int SOURCE_CLEANUP_ATTEMPTS = 20;
    private static final String BLOCKS_DDL = """
            SELECT FROM pg_locks l JOIN pg_stat_activity waiter USING (pid), pg_stat_activity own
            WHERE NOT granted AND locktype = 'relation' AND mode = 'AccessExclusiveLock' AND waiter.application_name <> $1 AND own.usename = SESSION_USER
            AND own.application_name = $1 AND own.pid = ANY (pg_blocking_pids(l.pid))""";

    private final Cluster cluster;
    private final WorkflowLog log;
    private final long id;
    private final Runnable announce;
    private final Interruptions runInterruptions = new Interruptions();
    private volatile Interruptions phaseInterruptions = new Interruptions();
    private List<Object> lastError = List.of();
    private int sourceCleanups;

    WorkflowRun(Cluster cluster, WorkflowLog log, long id, Runnable announce) {
        this.cluster = cluster;
        this.log = log;
        this.id = id;
        this.announce = announce;
    }

    @Override
    public void run() {
        try (AdminTransaction lock = AdminDatabase.of(
                        cluster, cluster.schemas().maintenanceDatabase(), runInterruptions)
                .begin()) {
            WorkflowProgress progress = new WorkflowProgress(log, id, announce);
            String name = progress.known().name();
            if (!holds(lock, name) || progress.read().hasEnded()) {
                return;
            }
            Goal goal = log.goal(id);
            try (PhasePlanner phases = new PhasePlanner(cluster, goal, name)) {
                while (holds(lock, name) && !progress.read().hasEnded() && goal.equals(log.goal(id))) {
                    try {
                        step(phases, progress);
                    } catch (RuntimeException failure) {
                        runInterruptions.check();
                        recover(failure, goal, progress);
                    }
                }
            }
        } catch (PostgresException lost) {
            LOG.debug("gave up workflow {} for now: {}", id, lost.getMessage());
        }
    }

    /** Interrupts the running phase, so that the loop notices the cancellation. */
    void cancel() {
        phaseInterruptions.end(Diagnostic.error(SqlState.QUERY_CANCELED, "the workflow has been cancelled"));
    }

    /** Stops at once, and leaves the workflow to another router. */
    void abandon() {
        Diagnostic reason = Diagnostic.error(SqlState.ADMIN_SHUTDOWN, "the router is stopping");
        runInterruptions.end(reason);
        phaseInterruptions.end(reason);
    }

    /**
     * Interrupts the phase if one of its long reads blocks DDL, since all clients of the table queue behind that DDL.
     * The read is retried later.
     */
    void giveWayToDdl(Workflow.CurrentPhase phase) {
        for (String shard : phase.members()) {
            Bindings application = AdminTransaction.bind(WorkflowClient.APPLICATION);
            if (cluster.sql()
                            .query(new ShardId(shard), phase.database(), BLOCKS_DDL, application)
                            .count()
                    > 0) {
                phaseInterruptions.interrupt(
                        Diagnostic.error(SqlState.QUERY_CANCELED, "DDL on " + shard + " needs a table"));
            }
        }
    }

    /**
     * Takes or confirms the advisory lock. It uses the simple protocol, which leaves no snapshot that would hold back
     * vacuum.
     */
    private boolean holds(AdminTransaction lock, String name) {
        String sql = "SELECT pg_try_advisory_xact_lock(hashtextextended(" + Quoting.string(name) + ", 0))";
        return lock.shards()
                .run(ShardCall.script(cluster.authoritative(), sql))
                .value()
                .equals("t");
    }

    private void step(PhasePlanner phases, WorkflowProgress progress) {
        phaseInterruptions = new Interruptions();
        runInterruptions.check();
        Workflow workflow = progress.known();
        if (workflow.failure() != null || (workflow.cancelled() && !workflow.committed())) {
            cleanUp(phases, progress);
            if (workflow.failure() != null || !progress.known().committed()) {
                progress.finish(workflow.failure() != null ? Workflow.Stage.FAILED : Workflow.Stage.CANCELLED);
            }
            return;
        }
        PhasePlanner.Next next = phases.next(phaseInterruptions);
        if (next == null) {
            cleanUp(phases, progress);
            progress.finish(Workflow.Stage.DONE);
            return;
        }
        Workflow.CurrentPhase phase = new Workflow.CurrentPhase(
                next.schema().database(),
                next.phase().joins(),
                next.schema().topology().shards().stream().map(ShardId::name).toList());
        if (!phase.equals(workflow.phase())
                || phase.joins()
                || !runner(next, progress).resume()) {
            if (workflow.phase() != null) {
                // The cutover may have committed despite an error, so the next phase is determined again after cleaning
                // up.
                cleanUp(phases, progress);
                return;
            }
            progress.write(Map.of(Workflow.PHASE_FIELD, phase, "tables_copied", 0, "rows_copied", 0));
            if (phase.joins()) {
                progress.enter(Workflow.Stage.JOINING);
            }
            next.phase().prepare();
        }
        PhaseRunner runner = runner(next, progress);
        if (runner.resume()) {
            runner.run();
        } else {
            cleanUp(phases, progress);
        }
    }

    private PhaseRunner runner(PhasePlanner.Next next, WorkflowProgress progress) {
        return new PhaseRunner(cluster, next.admin(), next.phase(), progress);
    }

    private void cleanUp(PhasePlanner phases, WorkflowProgress progress) {
        Workflow.CurrentPhase phase = progress.known().phase();
        if (phase == null) {
            return;
        }
        progress.enter(Workflow.Stage.CLEANING);
        boolean switched = phases.cleanUp(phase, runInterruptions);
        try {
            phases.cleanUpSource(switched, runInterruptions);
        } catch (PostgresException unreachable) {
            if (++sourceCleanups < SOURCE_CLEANUP_ATTEMPTS) {
                throw unreachable;
            }
            LOG.warn(
                    "drop the slot and the publication {} on the imported server: {}",
                    progress.known().name(),
                    unreachable.getMessage());
        }
        progress.write(Map.of(
                Workflow.PHASE_FIELD,
                "",
                "committed",
                switched || progress.known().committed()));
    }

    /**
     * Decides between retrying and failing. DDL or a failover can cause almost any error, so the workflow fails only if
     * the same error occurs twice with neither in between.
     */
    private void recover(RuntimeException failure, Goal goal, WorkflowProgress progress) {
        Diagnostic cause = failure instanceof PostgresException known
                ? known.diagnostic()
                : Diagnostic.error(SqlState.INTERNAL_ERROR, String.valueOf(failure.getMessage()));
        Workflow workflow = progress.read();
        if (!TRANSIENT.matcher(cause.sqlState()).matches() && workflow.failure() == null) {
            List<Object> error = List.of(cause.sqlState(), epoch(workflow.phase()), cluster.promotions());
            if (error.equals(lastError) && goal instanceof Goal.InPlace inPlace) {
                LOG.info("workflow {} rewrites its tables, after: {}", id, cause.message());
                log.replaceGoal(id, inPlace.byRewriting());
                return;
            }
            if (error.equals(lastError)) {
                LOG.error(
                        "workflow {} has failed: {}",
                        id,
                        cause.message(),
                        failure instanceof PostgresException ? null : failure);
                progress.write(Map.of(
                        "failure",
                        new Workflow.Failure(cause.sqlState(), cause.message(), cause.detail(), cause.hint())));
                return;
            }
            lastError = error;
        }
        progress.waitingFor("another try, after: " + cause.message());
        LockSupport.parkNanos(RETRY_PAUSE.toNanos());
    }

    private long epoch(Workflow.@Nullable CurrentPhase phase) {
        return phase == null || !cluster.databases(false).contains(phase.database())
                ? 0
                : cluster.current(phase.database()).epoch();
    }
}

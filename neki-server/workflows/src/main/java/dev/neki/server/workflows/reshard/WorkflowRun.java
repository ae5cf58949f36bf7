package dev.neki.server.workflows.reshard;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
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
    /** A lost server, a conflict, a lock that was not had, a shutdown, a full pool, and a deposed primary. */
    private static final Pattern PASSING = Pattern.compile("(08|40|57).*|55006|55P03|53300|25006");

    private static final int SOURCE_CLEANUP_ATTEMPTS = 20;
    private static final String BLOCKS_DDL = """
            SELECT FROM pg_locks l JOIN pg_stat_activity waiter USING (pid), pg_stat_activity own
            WHERE NOT granted AND locktype = 'relation' AND mode = 'AccessExclusiveLock' AND waiter.application_name <> $1
            AND own.application_name = $1 AND own.pid = ANY (pg_blocking_pids(l.pid))""";

    private final Cluster cluster;
    private final WorkflowLog log;
    private final long id;
    private final Runnable announce;
    private final Interruptions lasting = new Interruptions();
    private volatile Interruptions moving = new Interruptions();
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
        try (Work lock = Site.of(cluster, cluster.schemas().maintenanceDatabase(), lasting)
                .begin()) {
            Status status = new Status(log, id, announce);
            String name = status.known().name();
            if (!holds(lock, name) || status.read().hasEnded()) {
                return;
            }
            Goal goal = log.goal(id);
            try (MigrationPhases legs = new MigrationPhases(cluster, goal, name)) {
                while (holds(lock, name) && !status.read().hasEnded() && goal.equals(log.goal(id))) {
                    try {
                        step(legs, status);
                    } catch (RuntimeException failure) {
                        lasting.check();
                        recover(failure, goal, status);
                    }
                }
            }
        } catch (PostgresException lost) {
            LOG.debug("gave up workflow {} for now: {}", id, lost.getMessage());
        }
    }

    /** Stops the move that runs, so that the cancellation is noticed. */
    void cancel() {
        moving.end(Diagnostic.error(SqlState.QUERY_CANCELED, "the workflow has been cancelled"));
    }

    /** Stops at once, and leaves the workflow to another router. */
    void abandon() {
        Diagnostic reason = Diagnostic.error(SqlState.ADMIN_SHUTDOWN, "the router is stopping");
        lasting.end(reason);
        moving.end(reason);
    }

    /** All of a table's clients queue behind DDL that waits for it, so a long read is given up and done again. */
    void giveWayToDdl(Workflow.CurrentLeg leg) {
        for (String shard : leg.members()) {
            Bindings application = Work.bind(WorkflowClient.APPLICATION);
            if (cluster.sql()
                            .query(new ShardId(shard), leg.database(), BLOCKS_DDL, application)
                            .count()
                    > 0) {
                moving.interrupt(Diagnostic.error(SqlState.QUERY_CANCELED, "DDL on " + shard + " needs a table"));
            }
        }
    }

    /** A simple query leaves no snapshot behind to hold back vacuum. */
    private boolean holds(Work lock, String name) {
        String sql = "SELECT pg_try_advisory_xact_lock(hashtextextended(" + Quoting.string(name) + ", 0))";
        return lock.shards()
                .run(ShardCall.script(cluster.authoritative(), sql))
                .value()
                .equals("t");
    }

    private void step(MigrationPhases legs, Status status) {
        moving = new Interruptions();
        lasting.check();
        Workflow workflow = status.known();
        if (workflow.failure() != null || (workflow.cancelled() && !workflow.committed())) {
            cleanUp(legs, status);
            if (workflow.failure() != null || !status.known().committed()) {
                status.finish(workflow.failure() != null ? Workflow.Stage.FAILED : Workflow.Stage.CANCELLED);
            }
            return;
        }
        MigrationPhases.Next next = legs.next(moving);
        if (next == null) {
            cleanUp(legs, status);
            status.finish(Workflow.Stage.DONE);
            return;
        }
        Workflow.CurrentLeg leg = new Workflow.CurrentLeg(
                next.schema().database(),
                next.leg().joins(),
                next.schema().topology().shards().stream().map(ShardId::name).toList());
        if (!leg.equals(workflow.leg()) || leg.joins() || !move(next, status).resume()) {
            if (workflow.leg() != null) {
                // The switch may have committed after all, so the next leg is worked out again.
                cleanUp(legs, status);
                return;
            }
            status.write(Map.of("leg", leg, "tables_copied", 0, "rows_copied", 0));
            if (leg.joins()) {
                status.enter(Workflow.Stage.JOINING);
            }
            next.leg().prepare();
        }
        Move move = move(next, status);
        if (move.resume()) {
            move.run();
        } else {
            cleanUp(legs, status);
        }
    }

    private Move move(MigrationPhases.Next next, Status status) {
        return new Move(cluster, next.site(), next.leg(), status);
    }

    private void cleanUp(MigrationPhases legs, Status status) {
        Workflow.CurrentLeg leg = status.known().leg();
        if (leg == null) {
            return;
        }
        status.enter(Workflow.Stage.CLEANING);
        boolean switched = legs.cleanUp(leg, lasting);
        try {
            legs.cleanUpSource(switched, lasting);
        } catch (PostgresException unreachable) {
            if (++sourceCleanups < SOURCE_CLEANUP_ATTEMPTS) {
                throw unreachable;
            }
            LOG.warn(
                    "drop the slot and the publication {} on the imported server: {}",
                    status.known().name(),
                    unreachable.getMessage());
        }
        status.write(Map.of("leg", "", "committed", switched || status.known().committed()));
    }

    /** DDL or a failover can cause any error, so one counts only when it comes again with neither in between. */
    private void recover(RuntimeException failure, Goal goal, Status status) {
        Diagnostic cause = failure instanceof PostgresException known
                ? known.diagnostic()
                : Diagnostic.error(SqlState.INTERNAL_ERROR, String.valueOf(failure.getMessage()));
        Workflow workflow = status.read();
        if (!PASSING.matcher(cause.sqlState()).matches() && workflow.failure() == null) {
            List<Object> error = List.of(cause.sqlState(), epoch(workflow.leg()), cluster.promotions());
            if (error.equals(lastError) && goal instanceof Goal.Tenant tenant) {
                LOG.info("workflow {} rewrites its tables, after: {}", id, cause.message());
                log.replaceGoal(id, tenant.byRewriting());
                return;
            }
            if (error.equals(lastError)) {
                LOG.error(
                        "workflow {} has failed: {}",
                        id,
                        cause.message(),
                        failure instanceof PostgresException ? null : failure);
                status.write(Map.of(
                        "failure",
                        new Workflow.Failure(cause.sqlState(), cause.message(), cause.detail(), cause.hint())));
                return;
            }
            lastError = error;
        }
        status.waitingFor("another try, after: " + cause.message());
        LockSupport.parkNanos(RETRY_PAUSE.toNanos());
    }

    private long epoch(Workflow.@Nullable CurrentLeg leg) {
        return leg == null || !cluster.databases(false).contains(leg.database())
                ? 0
                : cluster.current(leg.database()).epoch();
    }
}

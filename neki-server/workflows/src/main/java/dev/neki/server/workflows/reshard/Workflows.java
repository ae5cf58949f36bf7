package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.admin.Action;
import dev.neki.server.engine.admin.Report;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.reshard.state.WorkflowLog;
import dev.neki.topology.store.TopologyStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A router's part in the cluster's workflow. It polls the {@link WorkflowLog}, holds new transactions during a cutover,
 * and runs the workflow if no other router does.
 */
public final class Workflows implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Workflows.class);

    private final Cluster cluster;
    private final WorkflowLog log;
    private final Thread watcher = Thread.ofVirtual().name("neki-workflows").unstarted(this::watch);
    private volatile boolean closed;
    private volatile @Nullable Running running;
    private List<Long> lastSwitch = List.of();
    private long lastSupervision;
    private @Nullable DatabaseSchema held;

    private record Running(long id, WorkflowRun run, Thread thread) {}

    private Workflows(Cluster cluster) {
        this.cluster = cluster;
        this.log = new WorkflowLog(cluster);
        this.lastSupervision = System.nanoTime() - WorkflowLog.IDLE_POLL.toNanos();
    }

    /** Starts to watch. */
    public static Workflows start(Cluster cluster) {
        Workflows workflows = new Workflows(cluster);
        workflows.watcher.start();
        return workflows;
    }

    /** Returns what carries out the SQL functions, by the kind of their request. */
    public Map<String, Action> actions(TopologyStore store, StatementStatistics statistics) {
        return new WorkflowRequests(
                        cluster,
                        store,
                        new WorkflowControl(cluster, log, this::wake),
                        new OnlinePlacement(cluster, statistics))
                .actions();
    }

    /** Returns the view {@code __neki.workflows}. */
    public Report report() {
        return context -> {
            boolean forOperator = Operators.include(context);
            return log.all().stream()
                    .map(workflow -> WorkflowViewRow.of(workflow, forOperator))
                    .toList();
        };
    }

    @Override
    public void close() {
        closed = true;
        wake();
        Running last = running;
        if (last != null) {
            last.run().abandon();
        }
    }

    private void wake() {
        LockSupport.unpark(watcher);
    }

    private void watch() {
        while (!closed) {
            boolean busy = false;
            try {
                busy = log.latest().map(this::follow).orElse(false);
            } catch (PostgresException unreachable) {
                LOG.debug("cannot watch the workflows: {}", unreachable.getMessage());
            } catch (RuntimeException failure) {
                if (!closed) {
                    LOG.error("cannot watch the workflows", failure);
                }
            }
            LockSupport.parkNanos((busy ? WorkflowLog.BUSY_POLL : WorkflowLog.IDLE_POLL).toNanos());
        }
        close();
    }

    /** Returns whether the workflow is running. */
    private boolean follow(Workflow workflow) {
        Workflow.CurrentPhase phase = workflow.phase();
        List<Long> latestSwitch = List.of(workflow.id(), (long) workflow.switches());
        if (!latestSwitch.equals(lastSwitch)) {
            lastSwitch = latestSwitch;
            cluster.schemas().inUse().forEach(cluster::refresh);
        }
        if (phase != null && workflow.holdMs() > 0) {
            held = cluster.schemas().of(phase.database());
            held.hold(Duration.ofMillis(workflow.holdMs()));
        } else if (held != null) {
            held.hold(Duration.ZERO);
            held = null;
        }
        if (workflow.hasEnded()) {
            return false;
        }
        Running current = running;
        boolean runs = current != null
                && current.id() == workflow.id()
                && current.thread().isAlive();
        if (current != null && runs && workflow.cancelled() && !workflow.committed()) {
            current.run().cancel();
        }
        if (System.nanoTime() - lastSupervision >= WorkflowLog.IDLE_POLL.toNanos()
                || current == null
                || current.id() != workflow.id()) {
            lastSupervision = System.nanoTime();
            if (current == null || !runs) {
                WorkflowRun run = new WorkflowRun(cluster, log, workflow.id(), this::wake);
                running = new Running(
                        workflow.id(),
                        run,
                        Thread.ofVirtual().name("neki-workflow").start(run));
            } else if (phase != null
                    && (workflow.stage() == Workflow.Stage.COPYING || workflow.stage() == Workflow.Stage.VERIFYING)) {
                current.run().giveWayToDdl(phase);
            }
        }
        return true;
    }
}

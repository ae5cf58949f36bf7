package dev.neki.server.workflows.reshard.phase;

import static java.util.Objects.requireNonNull;

import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.CatchUpRound;
import dev.neki.server.workflows.reshard.replication.CopyState;
import dev.neki.server.workflows.reshard.replication.InitialCopy;
import dev.neki.server.workflows.reshard.replication.ReplicationSlots;
import dev.neki.server.workflows.reshard.rows.Checksums;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.reshard.state.WorkflowProgress;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs one migration phase: it copies the tables, applies their changes, verifies the copies and cuts over. All
 * progress is in the {@link CopyState}, so after any failure a new runner resumes from there.
 */
public final class PhaseRunner {
    /** How long tables are copied before the changes to those already copied are applied. */
    private static final Duration COPY_INTERVAL = Duration.ofSeconds(10);
    /** A round with at most this many changes and this much WAL counts as caught up, however long it takes. */
    private static final long FEW_CHANGES = 2000;

    private static final long LITTLE_LOG_BYTES = 8 << 20;
    private static final Duration RETRY_PAUSE = Duration.ofMillis(300);

    private final Cluster cluster;
    private final AdminDatabase admin;
    private final MigrationPhase phase;
    private final WorkflowProgress progress;
    private final ReplicationSlots slots;
    private final CopyState copyState;
    private long applied;

    public PhaseRunner(Cluster cluster, AdminDatabase admin, MigrationPhase phase, WorkflowProgress progress) {
        this.cluster = cluster;
        this.admin = admin;
        this.phase = phase;
        this.progress = progress;
        this.slots = new ReplicationSlots(phase.origin(), progress.known().name());
        this.copyState = new CopyState(cluster.authoritative(), plan().shards());
        this.applied = progress.known().changesApplied();
    }

    /** Loads the recorded progress, and returns whether the phase can resume from it. */
    public boolean resume() {
        if (!copyState.load(admin)) {
            return false;
        }
        List<ShardId> followed = copyState.copies().values().stream()
                .flatMap(copy -> copy.sources().keySet().stream())
                .distinct()
                .map(ShardId::new)
                .toList();
        return slots.withoutSlot(followed).isEmpty();
    }

    /** Returns when the last cutover has committed. */
    public void run() {
        Cutover cutover = new Cutover(cluster, admin, phase, progress, slots, copyState);
        while (true) {
            MovePlan plan = plan();
            discardOutdated(plan);
            List<Transfer> copied = copySome(plan);
            if (copied.size() < plan.transfers().size()) {
                follow(copied, false);
                continue;
            }
            boolean verified = copyState.copies().values().stream().allMatch(CopyState.Copy::verified);
            if (!verified) {
                phase.checkCopies(plan);
                progress.enter(Workflow.Stage.FOLLOWING);
                follow(copied, false);
                progress.enter(Workflow.Stage.VERIFYING);
                follow(copied, true);
                progress.enter(Workflow.Stage.FOLLOWING);
            }
            long start = System.nanoTime();
            long count = follow(copied, false);
            Duration took = Duration.ofNanos(System.nanoTime() - start);
            progress.report("lag_ms", took.toMillis());
            Workflow workflow = progress.read();
            if (took.compareTo(cutover.budget().dividedBy(4)) > 0
                    && (count > FEW_CHANGES || slots.backlog(MovePlan.sourcesOf(copied)) > LITTLE_LOG_BYTES)) {
                progress.enter(Workflow.Stage.FOLLOWING);
                progress.waitingFor("the copies to catch up");
            } else if (!workflow.maySwitch() && !phase.joins()) {
                progress.enter(Workflow.Stage.READY);
                progress.waitingFor("");
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            } else if (cutover.attempt(plan)) {
                return;
            } else {
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            }
        }
    }

    private MovePlan plan() {
        return phase.plan(cluster.current(admin.database()));
    }

    /** Drops the copies of tables that DDL has changed, so that they are copied again. */
    private void discardOutdated(MovePlan plan) {
        List<Transfer> copied = copied(plan);
        Map<ShardId, List<List<String>>> fitting = admin.each(plan.shards(), "SELECT __neki.fitting_shadows()");
        Map<String, CopyState.Copy> kept = new HashMap<>();
        try (AdminTransaction reader = phase.origin().begin()) {
            Map<String, Map<String, CopyState.Source>> sources = slots.sources(reader, copied);
            for (Transfer transfer : copied) {
                CopyState.Copy copy = requireNonNull(copyState.copies().get(transfer.name()));
                if (copy.rule().equals(transfer.rule())
                        && CatchUpRound.sameShapes(copy, requireNonNull(sources.get(transfer.name())))
                        && transfer.targets().stream()
                                .allMatch(shard ->
                                        requireNonNull(fitting.get(shard)).contains(List.of(transfer.name())))) {
                    kept.put(transfer.name(), copy);
                }
            }
        }
        if (kept.size() < copyState.copies().size()) {
            admin.commit(transaction -> {
                copyState.save(transaction, kept);
                transaction.write(
                        plan.shards(),
                        "SELECT __neki.drop_shadow(name) FROM __neki.shadows WHERE name <> ALL ($1)",
                        kept.keySet());
            });
        }
    }

    /** Copies tables for a while, and returns those that have been copied by now. */
    private List<Transfer> copySome(MovePlan plan) {
        List<Transfer> left = plan.transfers().stream()
                .filter(transfer -> !copyState.copies().containsKey(transfer.name()))
                .toList();
        if (!left.isEmpty()) {
            progress.report("tables", plan.transfers().size());
            progress.report(
                    "rows_expected",
                    plan.transfers().stream().mapToLong(Transfer::expectedRows).sum());
            progress.enter(Workflow.Stage.COPYING);
            // Never recreate the slot of a server that has been copied from: it would lack the changes since that copy.
            List<ShardId> followed = MovePlan.sourcesOf(copied(plan));
            progress.waitingFor("the transactions that are running on the sources");
            slots.open(MovePlan.sourcesOf(left).stream()
                    .filter(server -> !followed.contains(server))
                    .toList());
            progress.waitingFor("");
        }
        long start = System.nanoTime();
        for (Transfer transfer : left) {
            new InitialCopy(admin, slots, copyState, progress).run(transfer);
            progress.report("tables_copied", copyState.copies().size());
            if (System.nanoTime() - start > COPY_INTERVAL.toNanos()) {
                break;
            }
        }
        return copied(plan);
    }

    private List<Transfer> copied(MovePlan plan) {
        return plan.transfers().stream()
                .filter(transfer -> copyState.copies().containsKey(transfer.name()))
                .toList();
    }

    private long follow(List<Transfer> transfers, boolean verify) {
        try (CatchUpRound round = new CatchUpRound(slots, copyState, transfers)) {
            long count;
            try (AdminTransaction writer = admin.begin()) {
                count = round.apply(writer);
                writer.commit();
            }
            round.confirm();
            applied += count;
            progress.report("changes_applied", applied);
            if (verify) {
                transfers.forEach(transfer -> verify(transfer, round));
            }
            return count;
        }
    }

    private void verify(Transfer transfer, CatchUpRound round) {
        CopyState.Copy copy = requireNonNull(copyState.copies().get(transfer.name()));
        if (!copy.verified()) {
            Checksums.verify(transfer, round.reader(), admin);
            admin.commit(transaction -> copyState.save(
                    transaction, transfer.name(), new CopyState.Copy(copy.rule(), copy.sources(), copy.rows(), true)));
        }
    }
}

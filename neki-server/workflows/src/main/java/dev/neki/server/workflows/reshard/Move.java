package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Takes one leg from wherever the ledger stands to its switch. After any failure, a new one goes on from there. */
final class Move {
    /** The longest that tables are copied while the changes to the others pile up. */
    private static final Duration COPY_STINT = Duration.ofSeconds(10);
    /** A round with no more than these changes and this much log to read is as quick as the servers get. */
    private static final long FEW_CHANGES = 2000;

    private static final long LITTLE_LOG_BYTES = 8 << 20;
    private static final Duration REST = Duration.ofMillis(300);

    private final Cluster cluster;
    private final Site site;
    private final MigrationPhase leg;
    private final Status status;
    private final ChangeLog changes;
    private final Ledger ledger;
    private long applied;

    Move(Cluster cluster, Site site, MigrationPhase leg, Status status) {
        this.cluster = cluster;
        this.site = site;
        this.leg = leg;
        this.status = status;
        this.changes = new ChangeLog(leg.origin(), status.known().name());
        this.ledger = new Ledger(cluster.authoritative(), plan().shards());
        this.applied = status.known().changesApplied();
    }

    /** Reads what has been done, and tells whether the move can go on from that. */
    boolean resume() {
        if (!ledger.load(site)) {
            return false;
        }
        List<ShardId> followed = ledger.copies().values().stream()
                .flatMap(copy -> copy.sources().keySet().stream())
                .distinct()
                .map(ShardId::new)
                .toList();
        return changes.withoutSlot(followed).isEmpty();
    }

    /** Returns when the leg has switched. */
    void run() {
        Switch cutover = new Switch(cluster, site, leg, status, changes, ledger);
        while (true) {
            MovePlan plan = plan();
            discardOutdated(plan);
            List<Transfer> copied = copySome(plan);
            if (copied.size() < plan.transfers().size()) {
                follow(copied, false);
                continue;
            }
            leg.checkCopies(plan);
            boolean verified = ledger.copies().values().stream().allMatch(Ledger.Copy::verified);
            if (!verified) {
                status.enter(Workflow.Stage.FOLLOWING);
                follow(copied, false);
                status.enter(Workflow.Stage.VERIFYING);
                follow(copied, true);
                status.enter(Workflow.Stage.FOLLOWING);
            }
            long start = System.nanoTime();
            long count = follow(copied, false);
            Duration took = Duration.ofNanos(System.nanoTime() - start);
            status.report("lag_ms", took.toMillis());
            Workflow workflow = status.read();
            if (took.compareTo(cutover.budget().dividedBy(4)) > 0
                    && (count > FEW_CHANGES || changes.backlog(MovePlan.sourcesOf(copied)) > LITTLE_LOG_BYTES)) {
                status.enter(Workflow.Stage.FOLLOWING);
                status.waitingFor("the copies to catch up");
            } else if (!workflow.maySwitch() && !leg.joins()) {
                status.enter(Workflow.Stage.READY);
                status.waitingFor("");
                LockSupport.parkNanos(REST.toNanos());
            } else if (cutover.attempt(plan)) {
                return;
            } else {
                LockSupport.parkNanos(REST.toNanos());
            }
        }
    }

    private MovePlan plan() {
        return leg.plan(cluster.current(site.database()));
    }

    /** DDL goes on during a move. A table that it has changed is copied again. */
    private void discardOutdated(MovePlan plan) {
        List<Transfer> copied = copied(plan);
        Map<ShardId, List<List<String>>> fitting = site.each(plan.shards(), "SELECT __neki.fitting_shadows()");
        Map<String, Ledger.Copy> kept = new HashMap<>();
        try (Work reader = leg.origin().begin()) {
            Map<String, Map<String, Ledger.Source>> sources = changes.sources(reader, copied);
            for (Transfer transfer : copied) {
                Ledger.Copy copy = requireNonNull(ledger.copies().get(transfer.name()));
                if (copy.rule().equals(transfer.rule())
                        && Round.sameShapes(copy, requireNonNull(sources.get(transfer.name())))
                        && transfer.targets().stream()
                                .allMatch(shard ->
                                        requireNonNull(fitting.get(shard)).contains(List.of(transfer.name())))) {
                    kept.put(transfer.name(), copy);
                }
            }
        }
        if (kept.size() < ledger.copies().size()) {
            site.commit(work -> {
                ledger.save(work, kept);
                work.write(
                        plan.shards(),
                        "SELECT __neki.drop_shadow(name) FROM __neki.shadows WHERE name <> ALL ($1)",
                        kept.keySet());
            });
        }
    }

    /** Copies tables for a while, and returns those that have been copied by now. */
    private List<Transfer> copySome(MovePlan plan) {
        List<Transfer> left = plan.transfers().stream()
                .filter(transfer -> !ledger.copies().containsKey(transfer.name()))
                .toList();
        if (!left.isEmpty()) {
            status.report("tables", plan.transfers().size());
            status.report(
                    "rows_expected",
                    plan.transfers().stream().mapToLong(Transfer::expectedRows).sum());
            status.enter(Workflow.Stage.COPYING);
            // A slot that is made again would lack the changes to the tables that have been copied.
            List<ShardId> followed = MovePlan.sourcesOf(copied(plan));
            status.waitingFor("the transactions that are running on the sources");
            changes.open(MovePlan.sourcesOf(left).stream()
                    .filter(server -> !followed.contains(server))
                    .toList());
            status.waitingFor("");
        }
        long start = System.nanoTime();
        for (Transfer transfer : left) {
            new TableCopy(site, changes, ledger, status).run(transfer);
            status.report("tables_copied", ledger.copies().size());
            if (System.nanoTime() - start > COPY_STINT.toNanos()) {
                break;
            }
        }
        return copied(plan);
    }

    private List<Transfer> copied(MovePlan plan) {
        return plan.transfers().stream()
                .filter(transfer -> ledger.copies().containsKey(transfer.name()))
                .toList();
    }

    private long follow(List<Transfer> transfers, boolean verify) {
        try (Round round = new Round(changes, ledger, transfers)) {
            long count;
            try (Work writer = site.begin()) {
                count = round.apply(writer);
                writer.commit();
            }
            round.confirm();
            applied += count;
            status.report("changes_applied", applied);
            if (verify) {
                transfers.forEach(transfer -> verify(transfer, round));
            }
            return count;
        }
    }

    private void verify(Transfer transfer, Round round) {
        Ledger.Copy copy = requireNonNull(ledger.copies().get(transfer.name()));
        if (!copy.verified()) {
            Checksums.verify(transfer, round.reader(), site);
            site.commit(work -> ledger.save(
                    work, transfer.name(), new Ledger.Copy(copy.rule(), copy.sources(), copy.rows(), true)));
        }
    }
}

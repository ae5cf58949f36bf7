package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.transaction.Sidecars;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.SchemaChange;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Puts the shadows in place, in one transaction with the new topology.
 *
 * <pre>
 * routers hold new transactions | those under way end | lock | last round | swap files | commit | routers go on
 * </pre>
 *
 * The locks make it right; the hold only lets them be had. A transaction that has locked a table on one shard must be
 * able to lock it on the next, so locks are not even asked for until nobody has one.
 */
final class Switch {
    static final Duration FIRST_BUDGET = Duration.ofSeconds(1);

    private static final int ATTEMPTS_PER_BUDGET = 5;
    private static final int MAX_DOUBLINGS = 4;
    private static final Duration POLL = Duration.ofMillis(5);
    private static final List<String> TIMEOUTS = List.of(SqlState.LOCK_NOT_AVAILABLE, SqlState.QUERY_CANCELED);

    private final Cluster cluster;
    private final Site site;
    private final MigrationPhase leg;
    private final Status status;
    private final ChangeLog changes;
    private final Ledger ledger;
    private int foiled;
    private String lastObstacle = "";

    /** Every router has noticed the workflow by then. */
    private long notBefore = System.nanoTime() + Workflows.IDLE_POLL.toNanos();

    Switch(Cluster cluster, Site site, MigrationPhase leg, Status status, ChangeLog changes, Ledger ledger) {
        this.cluster = cluster;
        this.site = site;
        this.leg = leg;
        this.status = status;
        this.changes = changes;
        this.ledger = ledger;
    }

    /** Returns whether it has switched. If not, nothing has changed. */
    boolean attempt(MovePlan plan) {
        status.enter(Workflow.Stage.SWITCHING);
        if (System.nanoTime() - notBefore < 0) {
            return false;
        }
        Fence fence = new Fence(site, plan);
        Optional<String> obstacle = fence.obstacle(budget().dividedBy(2));
        if (obstacle.isPresent()) {
            foiledBy(obstacle.get());
            status.waitingFor(obstacle.get());
            return false;
        }
        String keys = OnlineKeys.transition(plan.schema(), plan.after());
        leg.fence(plan);
        DatabaseSchema database = cluster.schemas().of(site.database());
        try (Work work = site.begin()) {
            Sidecars sidecars = cluster.coordinator().sidecars();
            work.shards()
                    .hook(
                            SchemaChange.class,
                            () -> new SchemaChange(database, plan.schema(), plan.shards(), sidecars, work.shards()));
            return whileHeld(fence, work, () -> switchOver(plan, fence, work, database.secret(), keys));
        }
    }

    /** Holds the clients, and commits the work if the locks can be had in time and the swap names no obstacle. */
    private boolean whileHeld(Fence fence, Work work, Supplier<Optional<String>> swap) {
        Duration budget = budget();
        Optional<String> obstacle = Optional.empty();
        boolean switched = false;
        long start = System.nanoTime();
        status.hold(Map.of(), budget);
        try {
            obstacle = drain(fence, start + budget.toNanos() / 2);
            if (obstacle.isEmpty()
                    && (status.known().committed() || !status.known().cancelled())) {
                fence.lock(work, budget.dividedBy(5));
                obstacle = swap.get();
                if (obstacle.isEmpty()) {
                    work.commit();
                    switched = true;
                }
            }
        } catch (PostgresException failure) {
            if (!TIMEOUTS.contains(failure.sqlState())) {
                throw failure;
            }
            obstacle = Optional.of("another try, after: " + failure.getMessage());
            lastObstacle = "";
        } finally {
            work.close();
            release(Duration.ofNanos(System.nanoTime() - start), obstacle.orElse(""), switched);
        }
        obstacle.ifPresent(this::foiledBy);
        return switched;
    }

    /** Lets the clients go on, for twice as long as they have been held. */
    private void release(Duration pause, String obstacle, boolean switched) {
        Workflow known = status.known();
        Map<String, Object> outcome =
                new HashMap<>(Map.of("pause_ms", Math.max(pause.toMillis(), known.pauseMs()), "waiting_for", obstacle));
        if (switched) {
            outcome.put("switches", known.switches() + 1);
            outcome.put("committed", known.committed() || !leg.joins());
        }
        notBefore = System.nanoTime() + pause.multipliedBy(2).toNanos();
        status.hold(outcome, Duration.ZERO);
    }

    /** Returns how long clients may be held. It grows only if their own transactions keep being too long for it. */
    Duration budget() {
        long given = status.known().maxPauseMs();
        return given > 0
                ? Duration.ofMillis(given)
                : FIRST_BUDGET.multipliedBy(1L << Math.min(foiled / ATTEMPTS_PER_BUDGET, MAX_DOUBLINGS));
    }

    private void foiledBy(String obstacle) {
        foiled += obstacle.equals(lastObstacle) ? 0 : 1;
        lastObstacle = obstacle;
    }

    private static Optional<String> drain(Fence fence, long deadline) {
        LockSupport.parkNanos(Workflows.BUSY_POLL.multipliedBy(2).toNanos());
        Optional<String> obstacle = fence.obstacle(Duration.ZERO);
        while (obstacle.isPresent() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(POLL.toNanos());
            obstacle = fence.obstacle(Duration.ZERO);
        }
        return obstacle;
    }

    private Optional<String> switchOver(MovePlan plan, Fence fence, Work work, String secret, String keys) {
        ShardId authoritative = cluster.authoritative();
        work.script(List.of(authoritative), "LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE");
        String epoch =
                work.rows(authoritative, "SELECT __neki.epoch()").getFirst().getFirst();
        if (Long.parseLong(epoch) != plan.schema().epoch()) {
            return Optional.of("the schema to stop changing");
        }
        try (Round round = new Round(changes, ledger, plan.transfers())) {
            if (round.apply(work) == 0) {
                ledger.save(work, ledger.copies());
            }
        }
        Optional<String> caller = fence.caller(Duration.ZERO);
        if (caller.isPresent()) {
            return caller;
        }
        leg.beforeSwap(plan, work);
        work.write(
                plan.shards(),
                "SELECT __neki.swap_shadows($2), __neki.drop_log_triggers(), __neki.install_keys($1, $4), __neki.store_topology($1, $3, ''), __neki.note_move($1)",
                secret,
                plan.transfers().stream()
                        .filter(transfer -> !transfer.inPlace())
                        .map(Transfer::name)
                        .toList(),
                plan.target().toJson(),
                keys);
        if (!leg.joins()) {
            work.write(
                    List.of(authoritative),
                    "UPDATE __neki.move_state SET switched_by = $1",
                    status.known().name());
        }
        return Optional.empty();
    }
}

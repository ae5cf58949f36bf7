package dev.neki.server.workflows.reshard.phase;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.HiddenRowGuards;
import dev.neki.server.engine.schema.PlacementGuards;
import dev.neki.server.engine.schema.SchemaChange;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.CatchUpRound;
import dev.neki.server.workflows.reshard.replication.CopyState;
import dev.neki.server.workflows.reshard.replication.ReplicationSlots;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.reshard.state.WorkflowLog;
import dev.neki.server.workflows.reshard.state.WorkflowProgress;
import dev.neki.server.workflows.stream.slot.Cuts;
import dev.neki.server.workflows.stream.slot.SlotTable;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Swaps the shadow tables with the real ones, in the transaction that stores the new topology. The manual calls this
 * the switch.
 *
 * <p>Correctness comes from the locks of the {@link CutoverFence}. Routers hold new transactions only so that those locks can
 * be acquired quickly. The locks are not requested until no client holds a conflicting one: a client that has locked a
 * table on one shard must still be able to lock it on the next.
 *
 * <pre>
 * routers hold new transactions | those under way end | lock | last round | swap files | commit | routers go on
 * </pre>
 */
public final class Cutover {
    public static final Duration FIRST_BUDGET = Duration.ofSeconds(1);

    /** Follows the workflow's name in {@code __neki.move_state} after a cutover that is not the database's last. */
    public static final String IN_PART = " in part";

    private static final int ATTEMPTS_PER_BUDGET = 5;
    private static final int MAX_DOUBLINGS = 4;
    private static final Duration POLL = Duration.ofMillis(5);
    private static final List<String> TIMEOUTS = List.of(SqlState.LOCK_NOT_AVAILABLE, SqlState.QUERY_CANCELED);

    private final Cluster cluster;
    private final AdminDatabase admin;
    private final MigrationPhase phase;
    private final WorkflowProgress progress;
    private final ReplicationSlots slots;
    private final CopyState copyState;
    private int blockedAttempts;
    private String lastObstacle = "";

    /**
     * The earliest time of the next attempt. The first waits one polling interval, so that every router knows of the
     * workflow.
     */
    private long notBefore = System.nanoTime() + WorkflowLog.IDLE_POLL.toNanos();

    Cutover(
            Cluster cluster,
            AdminDatabase admin,
            MigrationPhase phase,
            WorkflowProgress progress,
            ReplicationSlots slots,
            CopyState copyState) {
        this.cluster = cluster;
        this.admin = admin;
        this.phase = phase;
        this.progress = progress;
        this.slots = slots;
        this.copyState = copyState;
    }

    /** Tries the next cutover once, and returns whether that has committed and completes the plan. */
    boolean attempt(MovePlan whole) {
        progress.enter(Workflow.Stage.SWITCHING);
        if (System.nanoTime() - notBefore < 0) {
            return false;
        }
        CutoverFence fence = new CutoverFence(admin, whole);
        Optional<String> obstacle = fence.obstacle(budget().dividedBy(2)).or(this::consumerInTheWay);
        if (obstacle.isPresent()) {
            blockedBy(obstacle.get());
            progress.waitingFor(obstacle.get());
            return false;
        }
        MovePlan plan = phase.nextSwitch(whole);
        boolean last = plan.target().equals(whole.target());
        String keys = OnlineKeys.transition(plan.schema(), plan.after());
        HiddenRowGuards hiddenRows = HiddenRowGuards.ofChange(plan.schema(), plan.after());
        // The shards that this cutover removes may not be in any cut of the change stream yet.
        var unused = new Cuts(cluster, admin).takeIfNeeded();
        phase.fence(plan);
        DatabaseSchema database = cluster.schemas().of(admin.database());
        try (AdminTransaction transaction = admin.begin()) {
            Sidecars sidecars = cluster.coordinator().sidecars();
            transaction
                    .shards()
                    .hook(
                            SchemaChange.class,
                            () -> new SchemaChange(
                                    database, plan.schema(), plan.shards(), sidecars, transaction.shards()));
            return whileHeld(fence, transaction, () -> switchOver(plan, last, fence, transaction, keys, hiddenRows))
                    && last;
        }
    }

    /**
     * Holds new transactions, takes the locks, runs the swap and commits. It gives up if the locks take too long or the
     * swap returns an obstacle.
     */
    private boolean whileHeld(CutoverFence fence, AdminTransaction transaction, Supplier<Optional<String>> swap) {
        Duration budget = budget();
        Optional<String> obstacle = Optional.empty();
        boolean switched = false;
        long start = System.nanoTime();
        progress.hold(Map.of(), budget);
        try {
            obstacle = drain(fence, start + budget.toNanos() / 2);
            if (obstacle.isEmpty()
                    && (progress.known().committed() || !progress.known().cancelled())) {
                fence.lock(transaction, budget.dividedBy(5));
                obstacle = swap.get();
                if (obstacle.isEmpty()) {
                    transaction.commit();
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
            transaction.close();
            release(Duration.ofNanos(System.nanoTime() - start), obstacle.orElse(""), switched);
        }
        obstacle.ifPresent(this::blockedBy);
        return switched;
    }

    /** Releases the held transactions, and delays the next attempt by twice the pause. */
    private void release(Duration pause, String obstacle, boolean switched) {
        Workflow known = progress.known();
        Map<String, Object> outcome =
                new HashMap<>(Map.of("pause_ms", Math.max(pause.toMillis(), known.pauseMs()), "waiting_for", obstacle));
        if (switched) {
            outcome.put("switches", known.switches() + 1);
            outcome.put("committed", known.committed() || !phase.joins());
        }
        notBefore = System.nanoTime() + pause.multipliedBy(2).toNanos();
        progress.hold(outcome, Duration.ZERO);
    }

    /**
     * Returns the longest allowed pause. It doubles only after several attempts have been blocked, each by a different
     * transaction.
     */
    Duration budget() {
        long given = progress.known().maxPauseMs();
        return given > 0
                ? Duration.ofMillis(given)
                : FIRST_BUDGET.multipliedBy(1L << Math.min(blockedAttempts / ATTEMPTS_PER_BUDGET, MAX_DOUBLINGS));
    }

    private Optional<String> consumerInTheWay() {
        return phase.origin().isImportSource()
                ? new SlotTable(cluster)
                        .missingAnImport(admin.database())
                        .map(slot -> "replication slot " + slot.name()
                                + " to be dropped, since it would not get the imported rows")
                : Optional.empty();
    }

    private void blockedBy(String obstacle) {
        blockedAttempts += obstacle.equals(lastObstacle) ? 0 : 1;
        lastObstacle = obstacle;
    }

    private static Optional<String> drain(CutoverFence fence, long deadline) {
        LockSupport.parkNanos(WorkflowLog.BUSY_POLL.multipliedBy(2).toNanos());
        Optional<String> obstacle = fence.obstacle(Duration.ZERO);
        while (obstacle.isPresent() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(POLL.toNanos());
            obstacle = fence.obstacle(Duration.ZERO);
        }
        return obstacle;
    }

    private Optional<String> switchOver(
            MovePlan plan,
            boolean last,
            CutoverFence fence,
            AdminTransaction transaction,
            String keys,
            HiddenRowGuards hiddenRows) {
        ShardId authoritative = cluster.authoritative();
        transaction.script(List.of(authoritative), "LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE");
        String epoch = transaction
                .rows(authoritative, "SELECT __neki.epoch()")
                .getFirst()
                .getFirst();
        if (Long.parseLong(epoch) != plan.schema().epoch()) {
            return Optional.of("the schema to stop changing");
        }
        try (CatchUpRound round = new CatchUpRound(slots, copyState, plan.transfers())) {
            if (round.apply(transaction) == 0) {
                copyState.save(transaction, copyState.copies());
            }
        }
        Optional<String> caller = fence.callerBehindLocks().or(this::consumerInTheWay);
        if (caller.isPresent()) {
            return caller;
        }
        phase.beforeSwap(plan, transaction);
        transaction.write(
                plan.shards(),
                "SELECT __neki.swap_shadows($2), CASE WHEN $5 THEN __neki.drop_log_triggers() END, __neki.install_keys($1, $4), __neki.store_topology($1, $3, ''), __neki.note_move($1)",
                Bindings.Parameter.PERMIT,
                plan.transfers().stream()
                        .filter(transfer -> !transfer.inPlace())
                        .map(Transfer::name)
                        .toList(),
                plan.target().toJson(),
                keys,
                last);
        transaction.shards().runAll(StreamMarks.ofChange(plan.schema(), plan.after()));
        PlacementGuards guards = new PlacementGuards(plan.after());
        if (!guards.isEmpty() || !new PlacementGuards(plan.schema()).isEmpty()) {
            runScripts(plan, transaction, guards::script);
        }
        if (!hiddenRows.isEmpty()) {
            runScripts(plan, transaction, hiddenRows::script);
        }
        if (!phase.joins()) {
            transaction.write(
                    List.of(authoritative),
                    "UPDATE __neki.move_state SET switched_by = $1",
                    progress.known().name() + (last ? "" : IN_PART));
        }
        return Optional.empty();
    }

    private static void runScripts(MovePlan plan, AdminTransaction transaction, Function<ShardId, String> script) {
        transaction.call(
                plan.shards(),
                shard -> ShardCall.write(shard, "SELECT pg_neki.run_script($1)", Bindings.ofText(script.apply(shard))));
    }
}

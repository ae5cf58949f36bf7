package dev.neki.sidecar.local;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.pool.Pool;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks whether the server is a primary, and whether it is fenced. Any thread may call it.
 *
 * <p>A fence is stored on the server as an empty replication slot, such as {@code neki_deposed_1} for timeline 1. A
 * slot survives restarts, writes no WAL, and reaches no standby or backup.
 */
final class RoleMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(RoleMonitor.class);
    private static final long DRAIN_POLL_MILLIS = 5;
    private static final Duration DRAIN_INTERVAL = Duration.ofMillis(250);

    /**
     * Reads the prepared transactions before the WAL positions, so that the positions cover the end of any that is not
     * listed.
     */
    private static final String STATE = """
            WITH facts AS MATERIALIZED (SELECT pg_catalog.pg_is_in_recovery() AS standby,
              (SELECT pg_catalog.clock_timestamp() - pg_catalog.min(prepared) FROM pg_catalog.pg_prepared_xact()
                WHERE pg_catalog.starts_with(gid, 'neki:')) AS age)
            SELECT (pg_catalog.pg_control_system()).system_identifier, standby,
              CASE WHEN standby THEN greatest((pg_catalog.pg_control_checkpoint()).timeline_id,
                  (pg_catalog.pg_control_recovery()).min_recovery_end_timeline,
                  (pg_catalog.pg_stat_get_wal_receiver()).received_tli)
                ELSE ('x' || pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8))
                  ::bit(32)::bigint END,
              CASE WHEN standby THEN pg_catalog.pg_last_wal_replay_lsn()
                ELSE pg_catalog.pg_current_wal_flush_lsn() END - '0/0',
              CASE WHEN standby THEN 0 ELSE pg_catalog.pg_current_wal_insert_lsn() - '0/0' END,
              coalesce(extract(epoch FROM age) * 1000000000, 0)::bigint,
              pg_catalog.current_setting('synchronous_standby_names') <> '',
              pg_catalog.array_to_string(ARRAY(SELECT slot_name FROM pg_catalog.pg_get_replication_slots()
                WHERE slot_name ~ '^neki_(paused|deposed)_[0-9]+$'), ' ')
            FROM facts""";

    /** Flushes the WAL: a synchronous commit also makes the earlier asynchronous ones durable. */
    private static final String FLUSH = "SELECT pg_catalog.set_config('synchronous_commit', 'local', true),"
            + " pg_catalog.pg_logical_emit_message(true, 'neki', '')";

    private final String shard;
    private final ServerQueries queries;
    private final List<Pool> pools;
    private final Consumer<List<Values>> onPromotion;
    private volatile @Nullable Diagnostic refusal;
    private volatile boolean admitsOpenTransactions;
    private CompletableFuture<?> last = CompletableFuture.completedFuture(null);
    private Fence fence = Fence.NONE;
    private long fencedTimeline;
    private @Nullable ServerState known;

    /**
     * Starts without a fence.
     *
     * @param onPromotion takes the rows of {@link ServerQueries#PREPARED}, before anybody hears of the promotion
     */
    RoleMonitor(String shard, ServerQueries queries, List<Pool> pools, Consumer<List<Values>> onPromotion) {
        this.shard = shard;
        this.queries = queries;
        this.pools = pools;
        this.onPromotion = onPromotion;
    }

    /** Returns the error for a checkout that the fence refuses, or null if it may go ahead. It takes no lock. */
    @Nullable
    Diagnostic refusal(Request request) {
        return admitsOpenTransactions && request.holdsOthers() ? null : refusal;
    }

    CompletableFuture<ServerState> read() {
        return serially(() -> readNow(false));
    }

    CompletableFuture<ServerState> fence(Fence wanted, long timeline, Duration timeout) {
        if (wanted == Fence.NONE) {
            return serially(() -> readNow(true));
        }
        if (wanted == Fence.PAUSED && !claimPause(timeline)) {
            return CompletableFuture.failedFuture(new PostgresException(
                    SqlState.OBJECT_IN_USE, "another switchover of " + shard + " is under way, or has just ended"));
        }
        // The server may be dead or hung, so the fence is up before it is asked anything.
        Diagnostic reason = raise(wanted, timeline);
        if (reason == null) {
            return read();
        }
        CompletableFuture<Void> quiet = awaitDrained(System.nanoTime(), timeout)
                .thenCompose(returned -> CompletableFuture.allOf(pools.stream()
                        .map(pool -> pool.sever(reason.withSeverity(Diagnostic.Severity.FATAL)))
                        .toArray(CompletableFuture<?>[]::new)));
        return wanted == Fence.PAUSED
                ? quiet.thenCompose(severed -> queries.onServer(FLUSH, Values.NONE))
                        .thenCompose(flushed -> read())
                : quiet.thenCompose(severed -> read());
    }

    private synchronized boolean claimPause(long timeline) {
        return fence == Fence.NONE && raise(Fence.PAUSED, timeline) != null;
    }

    private synchronized @Nullable Diagnostic raise(Fence wanted, long timeline) {
        boolean meant = wanted == Fence.DRAINING || known == null || (!known.standby() && known.timeline() == timeline);
        if (!meant || wanted.compareTo(fence) < 0) {
            return null;
        }
        set(wanted, timeline);
        return refusal;
    }

    private void set(Fence wanted, long timeline) {
        if (wanted != fence) {
            LOG.info("the fence of {} is now {}", shard, wanted);
        }
        fence = wanted;
        fencedTimeline = timeline;
        refusal = switch (wanted) {
            case NONE -> null;
            case PAUSED ->
                Diagnostic.error(SqlState.CANNOT_CONNECT_NOW, shard + " is switching over to another server");
            case DEPOSED ->
                Diagnostic.error(SqlState.CANNOT_CONNECT_NOW, "this server is no longer the primary of " + shard)
                        .withHint("Make it a standby of the new primary, with pg_rewind or a new base backup.");
            case DRAINING -> Failures.closed(shard);
        };
    }

    /**
     * Waits until all connections are back, or for the timeout.
     *
     * <p>A session that holds one may be waiting, on another shard, for a transaction that the fence keeps out. So in
     * every other interval we admit transactions that have begun on another shard. If we always did, a busy server
     * would never drain.
     */
    private CompletableFuture<Void> awaitDrained(long start, Duration timeout) {
        long waited = System.nanoTime() - start;
        boolean goesOn = waited < timeout.toNanos()
                && pools.stream()
                        .flatMap(pool -> pool.connections().stream())
                        .anyMatch(connection -> connection.owner() != 0);
        setAdmitsOpenTransactions(goesOn && waited / DRAIN_INTERVAL.toNanos() % 2 == 1);
        return goesOn
                ? CompletableFuture.runAsync(
                                () -> {}, CompletableFuture.delayedExecutor(DRAIN_POLL_MILLIS, TimeUnit.MILLISECONDS))
                        .thenCompose(later -> awaitDrained(start, timeout))
                : CompletableFuture.completedFuture(null);
    }

    private synchronized void setAdmitsOpenTransactions(boolean wanted) {
        admitsOpenTransactions = wanted && fence != Fence.DEPOSED;
    }

    private synchronized CompletableFuture<ServerState> serially(Supplier<CompletableFuture<ServerState>> step) {
        CompletableFuture<ServerState> result =
                last.handle((done, failure) -> true).thenCompose(previous -> step.get());
        last = result;
        return result.copy();
    }

    private CompletableFuture<ServerState> readNow(boolean liftsPause) {
        return queries.onServer(STATE, Values.NONE).thenCompose(rows -> {
            Values row = rows.getFirst();
            CompletableFuture<Void> adopted = wasStandby() && !isTrue(row, 1)
                    ? queries.onServer(ServerQueries.PREPARED, Values.NONE).thenAccept(onPromotion)
                    : CompletableFuture.completedFuture(null);
            List<String> slots = Pattern.compile(" ")
                    .splitAsStream(requireNonNull(row.text(7)))
                    .filter(name -> !name.isEmpty())
                    .toList();
            return adopted.thenApply(done -> settle(row, slots, liftsPause))
                    .thenCompose(state -> record(state, slots).thenApply(recorded -> state));
        });
    }

    private synchronized boolean wasStandby() {
        return known != null && known.standby();
    }

    private synchronized ServerState settle(Values row, List<String> slots, boolean liftsPause) {
        boolean standby = isTrue(row, 1);
        long timeline = number(row, 2);
        if (fence != Fence.DRAINING) {
            Fence strongest = timeline == fencedTimeline ? fence : Fence.NONE;
            for (Fence kept : List.of(Fence.PAUSED, Fence.DEPOSED)) {
                if (slots.contains(slot(kept, timeline)) && kept.compareTo(strongest) > 0) {
                    strongest = kept;
                }
            }
            set(standby || (liftsPause && strongest == Fence.PAUSED) ? Fence.NONE : strongest, timeline);
        }
        known = new ServerState(
                number(row, 0),
                standby,
                timeline,
                number(row, 3),
                number(row, 4),
                Duration.ofNanos(Math.max(0, number(row, 5))),
                isTrue(row, 6),
                fence);
        return known;
    }

    /** Creates and drops replication slots so that they match the fence. */
    private CompletableFuture<?> record(ServerState state, List<String> slots) {
        CompletableFuture<?> steps = CompletableFuture.completedFuture(null);
        if (state.fence() == Fence.DRAINING) {
            return steps;
        }
        String wanted = slot(state.fence(), state.timeline());
        if (state.fence() != Fence.NONE && !slots.contains(wanted)) {
            steps = queries.onServer(
                    "SELECT pg_catalog.pg_create_physical_replication_slot($1)", Values.ofText(wanted));
        }
        for (String slot : slots) {
            if (!slot.equals(wanted)) {
                steps = steps.thenCompose(done ->
                        queries.onServer("SELECT pg_catalog.pg_drop_replication_slot($1)", Values.ofText(slot)));
            }
        }
        return steps;
    }

    private static String slot(Fence fence, long timeline) {
        return "neki_" + fence.name().toLowerCase(Locale.ROOT) + "_" + timeline;
    }

    private static boolean isTrue(Values row, int column) {
        return "t".equals(row.text(column));
    }

    private static long number(Values row, int column) {
        return Long.parseLong(requireNonNull(row.text(column)));
    }
}

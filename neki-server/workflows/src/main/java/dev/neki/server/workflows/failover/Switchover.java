package dev.neki.server.workflows.failover;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.primary.Role;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.workflows.admission.DirectSql;
import dev.neki.server.workflows.admission.PromotionCheck;
import dev.neki.server.workflows.stream.slot.ServerSlots;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import java.net.URI;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes a replica the primary, and loses nothing.
 *
 * <pre>
 * pause the primary's sidecar  =&gt;  wait until the replica has replayed all  =&gt;  promote it
 * </pre>
 *
 * All routers hold new statements from the pause on, and see the promotion by their probes. Up to the promotion, a
 * failure lifts the pause.
 */
final class Switchover {
    /** How long open transactions may go on, while new ones already wait. */
    private static final Duration DRAIN = Duration.ofSeconds(5);

    private static final Duration CATCH_UP = Duration.ofSeconds(10);
    private static final Duration PROMOTION = Duration.ofSeconds(60);
    private static final Duration POLL = Duration.ofMillis(10);

    private final Shard shard;
    private final @Nullable String wanted;
    private final Server primary;
    private final long timeline;
    private final Server candidate;

    /**
     * Finds the primary and the replica to promote, or throws. Without a name, it picks the replica that has replayed
     * the most.
     */
    Switchover(Shard shard, @Nullable String wanted) {
        shard.probe().join();
        this.shard = shard;
        this.wanted = wanted;
        this.primary = shard.views().stream()
                .filter(view -> view.role() == Role.PRIMARY)
                .map(ServerView::server)
                .findFirst()
                .orElseThrow(() -> refusal("shard " + shard.id() + " has no primary to switch over from"));
        this.timeline = requireNonNull(primary.state()).timeline();
        this.candidate = shard.replicas().stream()
                .map(ServerView::server)
                .filter(server -> wanted == null || server.name().equals(wanted))
                .max(Comparator.comparingLong(
                        server -> requireNonNull(server.state()).position()))
                .orElseThrow(() -> refusal("shard " + shard.id() + " has no replica"
                        + (wanted == null ? "" : " \"" + wanted + "\"") + " that keeps up with its primary"));
    }

    /** Returns what to tell the operator. */
    Diagnostic run(DirectSql sql) {
        ServerSlots.requireFollowed(sql, primary, candidate);
        URI patroni = primary.patroni();
        long end = prepare(patroni);
        if (patroni == null) {
            sql.rows(candidate, "SELECT pg_catalog.pg_promote(false)");
        }
        if (!await(PROMOTION, () -> isFollowed(sql, end))) {
            throw refusal("no replica of " + shard.id() + " has become its primary yet");
        }
        return Diagnostic.notice(shard.primary() + " is now the primary of " + shard.id())
                .withHint(
                        patroni == null
                                ? "Unless neki up runs them, make the shard's other servers standbys of it."
                                : null);
    }

    /** Does all that can be called off, and returns the position that is past the old primary's last commit. */
    private long prepare(@Nullable URI patroni) {
        long start = System.nanoTime();
        try {
            long end = Futures.await(primary.sidecar().fence(Fence.PAUSED, timeline, DRAIN))
                    .position();
            boolean caughtUp = await(CATCH_UP, () -> {
                ServerState state = candidate.currentState();
                return state != null && state.standby() && state.position() >= end;
            });
            if (!caughtUp
                    || System.nanoTime() - start
                            > Shard.LONGEST_PAUSE.dividedBy(2).toNanos()) {
                throw refusal(
                        candidate + " did not catch up in time, so " + primary + " stays the primary of " + shard.id());
            }
            if (patroni != null) {
                // Patroni shuts the primary down before it promotes, so lifting the pause is safe whatever it has done.
                new Patroni(patroni).switchOver(primary.name(), wanted);
            }
            return end;
        } catch (PostgresException failure) {
            if (!failure.sqlState().equals(SqlState.OBJECT_IN_USE)) {
                primary.sidecar()
                        .fence(Fence.NONE, timeline, Duration.ZERO)
                        .handle((state, down) -> true)
                        .join();
            }
            throw failure;
        }
    }

    /** With asynchronous replicas, only this switchover knows where the last commit lies, so it vouches for the new primary. */
    private boolean isFollowed(DirectSql sql, long end) {
        Server promoted = shard.primary();
        if (promoted == null || promoted.equals(primary)) {
            return false;
        }
        if (promoted.refusal() != null) {
            PromotionCheck.acceptIfComplete(sql, promoted, timeline, end);
        }
        return shard.check(promoted)
                        .handle((passed, failure) -> failure == null)
                        .join()
                && shard.isServing();
    }

    private boolean await(Duration timeout, BooleanSupplier condition) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            // A third server that hangs must not hold the others' answers up.
            shard.probe()
                    .completeOnTimeout(null, POLL.multipliedBy(10).toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            LockSupport.parkNanos(POLL.toNanos());
        }
        return true;
    }

    private PostgresException refusal(String message) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .withDetail(shard.roles())
                .toException();
    }
}

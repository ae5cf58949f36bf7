package dev.neki.server.coordinator.snapshot;

import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.GateAttempt;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Request.Admission;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One stay in the gates of several shards, to take a snapshot. It waits where a gate is busy. If a shard keeps it waiting, it
 * leaves the gates that it has, so that the trouble of one shard stops no commit on another.
 *
 * <p>No shard may take its snapshot before all gates are held. Otherwise a whole commit could pass between the snapshot of its
 * deciding shard, whose gate it does not enter, and the entry into the next gate.
 */
final class SnapshotGates {
    private static final long PATIENCE_NANOS = Duration.ofMillis(500).toNanos();

    private final SessionContext session;
    private final List<ShardId> ordered;
    private final Sidecars.Leases held = new Sidecars.Leases(new LinkedHashMap<>());
    private long askedAt;

    SnapshotGates(SessionContext session, Collection<ShardId> shards) {
        this.session = session;
        this.ordered = shards.size() > 1 ? shards.stream().sorted().toList() : List.of();
    }

    /** Enters, waiting as for a lock: until the statement is cancelled, or for {@code lock_timeout}. */
    SnapshotGates enter() {
        for (CompletableFuture<?> late = enterUnlessLate(); late != null; late = enterUnlessLate()) {
            Duration lockTimeout = session.client().lockTimeout();
            long limit = lockTimeout.isZero() ? Long.MAX_VALUE : lockTimeout.toNanos() - PATIENCE_NANOS;
            if (!session.monitor().await(late::isDone, limit)) {
                throw Failures.LOCK_TIMEOUT.toException();
            }
            Futures.await(late);
        }
        return this;
    }

    /** Enters, unless a shard is down or keeps it waiting. It then holds nothing. */
    boolean tryEnter() {
        return enterUnlessLate() == null;
    }

    /** Leaves, and tells whether the gates were held without a break. It waits for the sidecars to say so. */
    boolean leave() {
        return held.release();
    }

    /**
     * Does the same, but after a short stay waits for no sidecar, since none can have put it out yet. The snapshots must have
     * been taken by requests that are {@link Admission#IN_GATE}.
     */
    boolean leaveWithoutWaiting() {
        if (System.nanoTime() - askedAt >= Sidecar.ASSURED_STAY.toNanos()) {
            return leave();
        }
        return held.startRelease().stream().allMatch(unbroken -> unbroken.getNow(true));
    }

    /** Returns null if it holds all gates. Otherwise it holds none, and returns the answer that is late or has failed. */
    private @Nullable CompletableFuture<?> enterUnlessLate() {
        boolean entered = false;
        try {
            askedAt = System.nanoTime();
            CompletableFuture<?> late = enterInOrder();
            entered = late == null;
            return late;
        } finally {
            if (!entered) {
                held.startRelease();
                held.byShard().clear();
            }
        }
    }

    private @Nullable CompletableFuture<?> enterInOrder() {
        GateEntry wanted = new GateEntry(
                session.client().login().database(), null, session.tables().used());
        for (int next = 0; next < ordered.size(); next++) {
            GateAttempt attempt = new GateAttempt(session.sidecars(), ordered.subList(next, ordered.size()), wanted);
            CompletableFuture<Void> answers = attempt.whenAnswered();
            if (!comesSoon(answers, attempt::giveUp)) {
                return answers;
            }
            next += attempt.keepUpToFirstBusy(held.byShard());
            if (next < ordered.size()) {
                CompletableFuture<Lease> entry =
                        session.sidecars().of(ordered.get(next)).enter(wanted);
                if (!comesSoon(entry, () -> Futures.detach(entry.thenCompose(Lease::release)))
                        || entry.isCompletedExceptionally()) {
                    return entry;
                }
                held.byShard().put(ordered.get(next), entry.join());
            }
        }
        return null;
    }

    private boolean comesSoon(CompletableFuture<?> answer, Runnable giveUp) {
        if (answer.isDone()) {
            return true;
        }
        StatementMonitor monitor = session.monitor();
        long lockTimeout = session.client().lockTimeout().toNanos();
        boolean timesOutFirst = lockTimeout > 0 && lockTimeout <= PATIENCE_NANOS;
        Futures.detach(answer.whenComplete((done, failure) -> monitor.wake()));
        boolean soon = false;
        try {
            soon = monitor.await(answer::isDone, timesOutFirst ? lockTimeout : PATIENCE_NANOS);
        } finally {
            if (!soon) {
                giveUp.run();
            }
        }
        if (!soon && timesOutFirst) {
            throw Failures.LOCK_TIMEOUT.toException();
        }
        return soon;
    }
}

package dev.neki.server.coordinator.snapshot;

import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.GateAttempt;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Lease;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Enters the gates of several shards to take a snapshot, waiting where they are busy. If a shard keeps it waiting, it leaves
 * the gates that it has, so that the trouble of one shard stops no commit on another.
 */
record SnapshotGates(SessionContext session) {
    private static final long PATIENCE_NANOS = Duration.ofMillis(500).toNanos();

    Sidecars.Leases enter(Collection<ShardId> shards) {
        List<ShardId> ordered = shards.size() > 1 ? shards.stream().sorted().toList() : List.of();
        while (true) {
            Sidecars.Leases held = new Sidecars.Leases(new LinkedHashMap<>());
            try {
                if (enter(ordered, held)) {
                    return held;
                }
            } catch (RuntimeException failure) {
                held.startRelease();
                throw failure;
            }
        }
    }

    /** Returns false, and holds nothing, once a shard that has kept it waiting has answered. */
    private boolean enter(List<ShardId> ordered, Sidecars.Leases held) {
        String database = session.client().login().database();
        for (int next = 0; next < ordered.size(); next++) {
            GateAttempt attempt =
                    new GateAttempt(session.sidecars(), ordered.subList(next, ordered.size()), database, null);
            if (!await(attempt.whenAnswered(), held, attempt::giveUp)) {
                return false;
            }
            next += attempt.keepUpToFirstBusy(held.byShard());
            if (next < ordered.size()) {
                CompletableFuture<Lease> entry =
                        session.sidecars().of(ordered.get(next)).enterToSnapshot(database);
                if (!await(entry, held, () -> Futures.detach(entry.thenCompose(Lease::release)))) {
                    Futures.await(entry);
                    return false;
                }
                held.byShard().put(ordered.get(next), Futures.await(entry));
            }
        }
        return true;
    }

    /**
     * Waits as for a lock: until the statement is cancelled, or for {@code lock_timeout}. Tells whether the answer came soon
     * enough for the gates to be kept.
     */
    private boolean await(CompletableFuture<?> answer, Sidecars.Leases held, Runnable giveUp) {
        if (answer.isDone()) {
            return true;
        }
        StatementMonitor monitor = session.monitor();
        Duration lockTimeout = session.client().lockTimeout();
        long limit = lockTimeout.isZero() ? Long.MAX_VALUE : lockTimeout.toNanos();
        Futures.detach(answer.whenComplete((done, failure) -> monitor.wake()));
        boolean soon = false;
        try {
            soon = monitor.await(answer::isDone, Math.min(limit, PATIENCE_NANOS));
        } finally {
            if (!soon) {
                giveUp.run();
                held.startRelease();
                held.byShard().clear();
            }
        }
        if (!soon && !monitor.await(answer::isDone, lockTimeout.isZero() ? limit : limit - PATIENCE_NANOS)) {
            throw Failures.LOCK_TIMEOUT.toException();
        }
        return soon;
    }
}

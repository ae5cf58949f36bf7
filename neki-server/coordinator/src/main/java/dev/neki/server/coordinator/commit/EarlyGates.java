package dev.neki.server.coordinator.commit;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.GateAttempt;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * A try at a commit's gates in the same round trip as its first phase. It keeps them only if all are free, and if that phase is
 * quick. So nobody waits for long behind a commit that is itself waiting, for a lock or for a slow shard.
 *
 * <p>It tries the deciding shard's gate too, and leaves that at once. A snapshot taker who is inside there may be about to wait
 * at one of the other gates, while the deciding shard waits for that taker. Use it on the event loop.
 */
final class EarlyGates {
    /**
     * A lease that is lost before its transaction has been prepared keeps the gate closed only for {@link Sidecar#ASSURED_STAY}.
     * A first phase that has ended well within that time has left no gap.
     */
    private static final Duration PATIENCE = Duration.ofMillis(100);

    private final long started = System.nanoTime();
    private final Map<ShardId, Lease> held = new HashMap<>();
    private final CompletableFuture<Void> answered;
    private final Future<?> timer;
    private final GateAttempt attempt;
    private boolean sorted;
    private boolean givenUp;

    /** Starts the try. The deciding shard comes first. */
    EarlyGates(Sidecars sidecars, EventLoop loop, List<ShardId> writers, GateEntry entry) {
        attempt = new GateAttempt(sidecars, writers, entry);
        timer = loop.schedule(this::giveUp, PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
        answered = attempt.whenAnswered().thenRunAsync(() -> keepIfAllAreFree(writers), loop);
    }

    /** Whether the try saves a round trip: entering the gate of a sidecar in the router's own process costs nothing. */
    static boolean areWorthTrying(Sidecars sidecars, List<ShardId> writers) {
        return writers.stream().map(sidecars::of).allMatch(sidecar -> sidecar.isShared() && sidecar.admitsAtOnce());
    }

    /** Takes note that the first phase has succeeded, and gives the prepared shards' leases if it has them all. */
    CompletableFuture<Optional<Map<ShardId, Lease>>> afterFirstPhase() {
        if (System.nanoTime() - started > PATIENCE.toNanos()) {
            giveUp();
        }
        if (givenUp) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return answered.thenApply(all -> {
            timer.cancel(false);
            return givenUp ? Optional.empty() : Optional.of(held);
        });
    }

    /** Leaves every gate, also those that have yet to answer. */
    void giveUp() {
        if (!givenUp) {
            givenUp = true;
            timer.cancel(false);
            if (sorted) {
                held.values().forEach(lease -> Futures.detach(lease.release()));
            } else {
                attempt.giveUp();
            }
        }
    }

    private void keepIfAllAreFree(List<ShardId> writers) {
        if (givenUp) {
            return;
        }
        sorted = true;
        if (attempt.keepUpToFirstBusy(held) == writers.size()) {
            Futures.detach(requireNonNull(held.remove(writers.getFirst())).release());
        } else {
            giveUp();
        }
    }
}

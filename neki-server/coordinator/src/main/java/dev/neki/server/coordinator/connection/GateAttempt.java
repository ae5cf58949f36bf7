package dev.neki.server.coordinator.connection;

import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * One try at the gates of several shards, all in the same round trip. Nobody waits in it, so it cannot deadlock. A caller who
 * finds a gate busy keeps those before it, waits for that one, and then tries the rest again. So all waiting is in shard order.
 */
public final class GateAttempt {
    private final SortedMap<ShardId, CompletableFuture<Optional<Lease>>> entries = new TreeMap<>();

    public GateAttempt(Sidecars sidecars, Collection<ShardId> shards, GateEntry wanted) {
        for (ShardId shard : shards) {
            // Whatever else is wrong with a shard shows when the caller waits for its gate.
            entries.put(
                    shard,
                    sidecars.of(shard).enterAtOnce(wanted).handle((lease, failure) -> Optional.ofNullable(lease)));
        }
    }

    /** Enters the gates to commit a transaction, waiting where it must. If one is denied, none is held. */
    public static CompletableFuture<Sidecars.Leases> enterToCommit(
            Sidecars sidecars, Collection<ShardId> shards, GateEntry wanted) {
        Sidecars.Leases held = new Sidecars.Leases(new LinkedHashMap<>());
        return enterToCommit(sidecars, shards.stream().sorted().toList(), wanted, held.byShard())
                .whenComplete((all, denied) -> {
                    if (denied != null) {
                        held.startRelease();
                    }
                })
                .thenApply(all -> held);
    }

    private static CompletableFuture<Void> enterToCommit(
            Sidecars sidecars, List<ShardId> rest, GateEntry wanted, Map<ShardId, Lease> held) {
        GateAttempt attempt = new GateAttempt(sidecars, rest.size() > 1 ? rest : List.of(), wanted);
        return attempt.whenAnswered().thenCompose(answered -> {
            int entered = attempt.keepUpToFirstBusy(held);
            if (entered == rest.size()) {
                return CompletableFuture.completedFuture(null);
            }
            return sidecars.of(rest.get(entered)).enter(wanted).thenCompose(lease -> {
                held.put(rest.get(entered), lease);
                return enterToCommit(sidecars, rest.subList(entered + 1, rest.size()), wanted, held);
            });
        });
    }

    /** Completes when every shard has answered. It never fails. */
    public CompletableFuture<Void> whenAnswered() {
        return CompletableFuture.allOf(entries.values().toArray(CompletableFuture<?>[]::new));
    }

    /** Adds the leases before the first busy gate to {@code held}, gives back the others, and returns how many it has added. */
    public int keepUpToFirstBusy(Map<ShardId, Lease> held) {
        int kept = 0;
        boolean unbroken = true;
        for (var entry : entries.entrySet()) {
            Lease lease = entry.getValue().join().orElse(null);
            unbroken &= lease != null;
            if (lease != null && unbroken) {
                held.put(entry.getKey(), lease);
                kept++;
            } else if (lease != null) {
                Futures.detach(lease.release());
            }
        }
        return kept;
    }

    /** Gives back every lease, each as soon as it is granted. */
    public void giveUp() {
        entries.values()
                .forEach(entry -> Futures.detach(
                        entry.thenAccept(granted -> granted.ifPresent(lease -> Futures.detach(lease.release())))));
    }
}

package dev.neki.server.engine.activity;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Breaks cycles of waits that pass through a full pool: each connection there belongs to a session that waits, for a
 * lock or for a connection elsewhere, and none can go on. Every router picks the same victim, and fails only its own.
 */
public final class PoolDeadlocks {
    private static final Duration PATIENCE = Duration.ofMillis(300);

    /** Longer than a cycle of lock waits lasts, which would look the same from the queue. */
    private static final Duration PATIENCE_WITH_LOCKS = Duration.ofSeconds(2);

    private static final Diagnostic DEADLOCK = Diagnostic.error(SqlState.DEADLOCK_DETECTED, "deadlock detected")
            .withDetail("Transactions on different shards were waiting for each other's connections.")
            .withHint("Retry the transaction, or give the sidecars more connections.");

    private final ClusterActivity clusterActivity;

    public PoolDeadlocks(ClusterActivity clusterActivity) {
        this.clusterActivity = clusterActivity;
    }

    /** Whether this is the error of a victim. */
    public static boolean caused(@Nullable PostgresException failure) {
        return failure != null && failure.diagnostic().equals(DEADLOCK);
    }

    /** Looks for a cycle if a statement of this router has run for long enough. */
    public void check() {
        Instant due = Instant.now().minus(PATIENCE);
        if (clusterActivity.clients().all().stream()
                .map(Client::busySince)
                .noneMatch(since -> since != null && since.isBefore(due))) {
            return;
        }
        // The shards are not read at one instant, but waits that are there both times were all there in between.
        Set<Long> stuck = stuckInQueues();
        if (!stuck.isEmpty() && stuck.equals(stuckInQueues())) {
            Client victim = clusterActivity.clients().find(Collections.max(stuck));
            if (victim != null) {
                victim.cancel(DEADLOCK);
            }
        }
    }

    /** Returns the sessions that hold a connection, and will never get the next: if any have left the shards' order, those. */
    private Set<Long> stuckInQueues() {
        Map<Long, Set<ShardId>> queued = new HashMap<>();
        long longest = 0;
        for (Map.Entry<ShardId, List<Sidecar.Waiting>> queue :
                clusterActivity.ask(Sidecar::waiters).entrySet()) {
            for (Sidecar.Waiting waiting : queue.getValue()) {
                if (waiting.holdsOthers()) {
                    queued.computeIfAbsent(waiting.owner(), owner -> new HashSet<>())
                            .add(queue.getKey());
                    longest = Math.max(longest, waiting.micros());
                }
            }
        }
        if (longest < PATIENCE.toNanos() / 1000) {
            return Set.of();
        }
        Map<ShardId, Set<Long>> borrowers = borrowersOfFullPools();
        Map<Long, Set<Long>> blockers = new HashMap<>();
        for (ClusterActivity.Sighting wait : longest < PATIENCE_WITH_LOCKS.toNanos() / 1000
                ? List.<ClusterActivity.Sighting>of()
                : clusterActivity.lockWaits()) {
            wait.blockers()
                    .forEach(pid -> blockers.computeIfAbsent(wait.owner(), owner -> new HashSet<>())
                            .add(wait.ownerOf(pid)));
        }
        Set<Long> stuck = new HashSet<>(queued.keySet());
        stuck.addAll(blockers.keySet());
        stuck.remove(0L);
        Predicate<Long> mayGoOn = owner -> Collections.disjoint(blockers.getOrDefault(owner, Set.of()), stuck)
                && queued.getOrDefault(owner, Set.of()).stream()
                        .noneMatch(shard -> borrowers.containsKey(shard) && stuck.containsAll(borrowers.get(shard)));
        while (stuck.removeAll(stuck.stream().filter(mayGoOn).collect(Collectors.toSet()))) {}
        stuck.retainAll(queued.keySet());
        Set<Long> unordered = new HashSet<>();
        borrowers.forEach((held, owners) -> owners.stream()
                .filter(owner -> stuck.contains(owner)
                        && queued.getOrDefault(owner, Set.of()).stream().anyMatch(wanted -> wanted.compareTo(held) < 0))
                .forEach(unordered::add));
        return unordered.isEmpty() ? stuck : unordered;
    }

    /** Leaves out those who keep their connections, since the queue gains nothing when they go on. */
    private Map<ShardId, Set<Long>> borrowersOfFullPools() {
        Map<ShardId, List<PoolStatistics>> pools = clusterActivity.ask(Sidecar::statistics);
        Map<ShardId, Set<Long>> borrowers = new HashMap<>();
        clusterActivity.ask(Sidecar::backends).forEach((shard, backends) -> {
            Set<Long> owners = backends.stream()
                    .filter(backend -> !backend.pinned())
                    .map(Sidecar.Backend::owner)
                    .filter(owner -> owner > 0)
                    .collect(Collectors.toSet());
            long lent = owners.size()
                    + backends.stream().filter(Sidecar.Backend::pinned).count();
            if (pools.getOrDefault(shard, List.of()).stream()
                    .anyMatch(pool -> pool.pool().equals("client") && pool.capacity() <= lent)) {
                borrowers.put(shard, owners);
            }
        });
        return borrowers;
    }
}

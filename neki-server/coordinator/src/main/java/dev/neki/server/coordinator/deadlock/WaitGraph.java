package dev.neki.server.coordinator.deadlock;

import dev.neki.topology.ShardId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Which session waits for which, on all shards. */
final class WaitGraph {
    /**
     * One session's wait for another.
     *
     * @param since when it began, by the shard's clock, which tells it from a later wait for the same session
     * @param blocksTable whether it is for a lock that keeps others from writing a table, as DDL takes
     */
    record Wait(ShardId shard, long waiter, long holder, String since, boolean blocksTable) {
        Wait(ShardId shard, long waiter, long holder, String since) {
            this(shard, waiter, holder, since, false);
        }
    }

    private final Map<Long, List<Wait>> byWaiter = new HashMap<>();

    WaitGraph(Collection<Wait> waits) {
        waits.forEach(wait -> byWaiter.computeIfAbsent(wait.waiter(), waiter -> new ArrayList<>())
                .add(wait));
    }

    /**
     * Returns the sessions to cancel: in each cycle the one that runs DDL, or else the highest owner. DDL takes its
     * lock on one shard after another, and so can close a cycle with a mere reader that one Postgres would not have. A cycle
     * within one shard is left to Postgres.
     */
    Set<Long> victims() {
        Set<Long> victims = new HashSet<>();
        Comparator<Long> byChoice = Comparator.<Long, Boolean>comparing(
                        session -> waitsOf(session).stream().anyMatch(Wait::blocksTable))
                .thenComparing(Comparator.naturalOrder());
        for (long session :
                byWaiter.keySet().stream().sorted(byChoice.reversed()).toList()) {
            boolean local = waitsOf(session).stream()
                    .anyMatch(own -> isOnCycle(session, wait -> wait.shard().equals(own.shard())));
            if (!local && isOnCycle(session, wait -> !victims.contains(wait.holder()))) {
                victims.add(session);
            }
        }
        return victims;
    }

    /**
     * Whether a session has run its statement again since these waits were seen, and is on a cycle that one of them still closes.
     * That one waits for a lock which an earlier statement has taken.
     */
    boolean isOnCycleAgain(long session, Set<Wait> earlier) {
        return waitsOf(session).stream().noneMatch(earlier::contains)
                && isOnCycle(session, wait -> wait.holder() != session || earlier.contains(wait));
    }

    private boolean isOnCycle(long session, Predicate<Wait> counts) {
        Set<Long> seen = new HashSet<>();
        Deque<Long> pending = new ArrayDeque<>(List.of(session));
        while (!pending.isEmpty()) {
            for (Wait wait : waitsOf(pending.pop())) {
                if (counts.test(wait) && seen.add(wait.holder())) {
                    pending.push(wait.holder());
                }
            }
        }
        return seen.contains(session);
    }

    private List<Wait> waitsOf(long session) {
        return byWaiter.getOrDefault(session, List.of());
    }
}

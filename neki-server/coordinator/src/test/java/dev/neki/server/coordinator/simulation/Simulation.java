package dev.neki.server.coordinator.simulation;

import dev.neki.server.coordinator.commit.CommitRecovery;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.Coordinator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * One run of two routers on three shards. Each step waits until the sessions are blocked, and then delivers a message or injects
 * a fault. The routers' timeouts run on the real clock, so a seed fixes the choices but not always the schedule.
 */
final class Simulation implements AutoCloseable {
    private static final int ROUTERS = 2;
    private static final int SESSIONS_PER_ROUTER = 3;
    private static final int TRANSACTIONS = 6;
    private static final int FAULT_EVERY_STEPS = 120;
    private static final int RECOVERY_EVERY_STEPS = 60;
    private static final int LONGEST_OUTAGE_STEPS = 40;
    private static final Duration RETENTION = Duration.ofMillis(300);
    private static final long IDLE_NANOS = 200_000;

    private final ScriptedCluster cluster = new ScriptedCluster(3);
    private final History history = new History();
    private final List<Router> routers = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final Queue<Throwable> crashes = new ConcurrentLinkedQueue<>();
    private final Queue<Repair> repairs = new PriorityQueue<>(Comparator.comparingLong(Repair::step));
    private final Random random;
    private final Network network;
    private int faultsLeft;
    private long steps;

    private record Router(Coordinator coordinator, List<Link> links) {}

    private record Repair(long step, Runnable action) {}

    Simulation(long seed, int faults) {
        this.random = new Random(seed);
        this.network = new Network(random);
        this.faultsLeft = faults;
        cluster.shards().forEach(SimulatedSession::script);
        if (random.nextInt(4) > 0) {
            cluster.shards().forEach(ScriptedShard::admitAtOnce);
        }
        for (int count = 0; count < ROUTERS; count++) {
            List<Link> links = cluster.shards().stream()
                    .map(shard -> new Link(shard, network, cluster.loop()))
                    .toList();
            routers.add(new Router(cluster.newRouter(links, RETENTION), links));
        }
    }

    History history() {
        return history;
    }

    /** Runs the sessions to their end, lets recovery finish, and returns the guarantees that were broken. */
    List<String> run() {
        List<Thread> sessions = new ArrayList<>();
        for (Router router : routers) {
            for (int count = 0; count < SESSIONS_PER_ROUTER; count++) {
                SimulatedSession session = new SimulatedSession(
                        cluster.newTransaction(router.coordinator()),
                        cluster.shardIds(),
                        history,
                        new Random(random.nextLong()));
                sessions.add(Thread.ofVirtual()
                        .uncaughtExceptionHandler((thread, crash) -> crashes.add(crash))
                        .unstarted(() -> session.run(TRANSACTIONS)));
            }
        }
        threads.addAll(sessions);
        sessions.forEach(Thread::start);
        boolean delivered = true;
        while (delivered || !threads.isEmpty() || hasPrepared() || !repairs.isEmpty()) {
            do {
                cluster.awaitQuiet();
            } while (threads.stream().anyMatch(thread -> thread.getState() == Thread.State.RUNNABLE));
            threads.removeIf(thread -> !thread.isAlive());
            delivered = cluster.loop().submit(this::step).syncUninterruptibly().getNow();
            if (!delivered) {
                LockSupport.parkNanos(IDLE_NANOS);
            }
        }
        if (!crashes.isEmpty()) {
            throw new AssertionError("a session has crashed", crashes.peek());
        }
        return history.violations(cluster.shards().stream()
                .collect(Collectors.toMap(ScriptedShard::id, shard -> Set.copyOf(shard.committed()))));
    }

    private boolean hasPrepared() {
        return cluster.shards().stream().anyMatch(shard -> !shard.prepared().isEmpty());
    }

    private boolean step() {
        steps++;
        cluster.shards().forEach(ScriptedShard::sweep);
        while (!repairs.isEmpty() && repairs.peek().step() <= steps) {
            repairs.remove().action().run();
        }
        if (faultsLeft > 0 && random.nextInt(FAULT_EVERY_STEPS) == 0) {
            faultsLeft--;
            injectFault();
        }
        if (random.nextInt(RECOVERY_EVERY_STEPS) == 0 && hasPrepared()) {
            CommitRecovery recovery = any(routers).coordinator().recovery();
            threads.add(Thread.startVirtualThread(() -> recovery.recover(Duration.ZERO)));
        }
        return network.deliverOne();
    }

    private void injectFault() {
        ScriptedShard shard = any(cluster.shards());
        switch (random.nextInt(4)) {
            case 0 -> network.breakOne();
            case 1 -> cut(any(routers).links());
            case 2 -> {
                cut(routers.stream()
                        .flatMap(router -> router.links().stream())
                        .filter(link -> link.shard() == shard)
                        .toList());
                shard.restartSidecar();
            }
            default -> {
                shard.stop();
                later(shard::start);
            }
        }
    }

    /** To the others, a party that is cut off looks like one that has been killed. */
    private void cut(List<Link> links) {
        links.forEach(Link::cut);
        later(() -> links.forEach(Link::restore));
    }

    private void later(Runnable repair) {
        repairs.add(new Repair(steps + random.nextInt(LONGEST_OUTAGE_STEPS), repair));
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Override
    public void close() {
        cluster.close();
    }
}

package dev.neki.server.coordinator.scripted;

import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.commit.CommitRecovery;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.permit.ShardKeys;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A real coordinator over scripted shards. They are named {@code shard1} and so on, and the first is authoritative. */
public final class ScriptedCluster implements AutoCloseable {
    /** The name of every shard's one database. */
    public static final String DATABASE = "postgres";

    /** Bounds the waits of a test that has gone wrong. No test that passes waits for it. */
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final EventLoop loop = new DefaultEventLoop();
    private final List<ScriptedShard> shards = new ArrayList<>();
    private final Map<ShardId, List<Server>> servers = new HashMap<>();
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
    private final AtomicLong lastOwner = new AtomicLong();
    private final ShardDirectory directory = new ShardDirectory(loop, new KeptLineages());
    private final Sidecars sidecars = new Sidecars(directory);
    private final InternalSql internalSql = new InternalConnections(sidecars, loop);
    private final ShardKeys keys = new ShardKeys((database, shard) -> "00");
    private final List<ShardDirectory> otherDirectories = new ArrayList<>();
    private final Coordinator coordinator;

    public ScriptedCluster(int size) {
        this(size, TIMEOUT.multipliedBy(3));
    }

    /** Sets how long commit decisions are kept. With zero, a commit whose reply is lost asks for its outcome only once. */
    public ScriptedCluster(int size, Duration retention) {
        for (int number = 1; number <= size; number++) {
            ShardId id = new ShardId("shard" + number);
            shards.add(new ScriptedShard(id, id.toString(), false, this));
            servers.put(id, List.of(new Server(id.toString(), shards.getLast(), null)));
        }
        directory.setServers(servers);

        shards.forEach(shard -> keys.get(DATABASE, shard.id()));
        coordinator = new Coordinator(
                sidecars,
                new CommitRecovery(internalSql, DATABASE, retention),
                keys,
                shard(1).id(),
                ScriptedCluster::asRead);
    }

    private static List<HelperStatement> asRead(String sql, int parameters, boolean standardConformingStrings) {
        return List.of(new HelperStatement(sql, sql, sql, HelperStatement.Kind.READ, "SELECT 0"));
    }

    /** Returns a shard's primary, counted from 1. */
    public ScriptedShard shard(int number) {
        return shards.get(number - 1);
    }

    public List<ScriptedShard> shards() {
        return List.copyOf(shards);
    }

    public List<ShardId> shardIds() {
        return shards.stream().map(ScriptedShard::id).toList();
    }

    /** Gives a shard another replica. */
    public ScriptedShard addReplica(int number) {
        ShardId id = shard(number).id();
        List<Server> all = new ArrayList<>(servers.get(id));
        String name = id + "-replica" + all.size();
        ScriptedShard replica = new ScriptedShard(id, name, true, this);
        all.add(new Server(name, replica, null));
        servers.put(id, all);
        directory.setServers(servers);
        return replica;
    }

    /** Makes another router's coordinator, which reaches the shards through these, given in shard order. */
    public Coordinator newRouter(List<? extends Sidecar> links, Duration retention) {
        Map<ShardId, List<Server>> linked = new HashMap<>();
        for (int index = 0; index < shards.size(); index++) {
            ShardId id = shards.get(index).id();
            linked.put(id, List.of(new Server(id.toString(), links.get(index), null)));
        }
        ShardDirectory own = new ShardDirectory(loop, new KeptLineages());
        own.setServers(linked);
        otherDirectories.add(own);
        Sidecars reached = new Sidecars(own);
        CommitRecovery recovery = new CommitRecovery(new InternalConnections(reached, loop), DATABASE, retention);
        return new Coordinator(reached, recovery, keys, shard(1).id(), ScriptedCluster::asRead);
    }

    /** Starts a session on such a router. */
    public Transaction newTransaction(Coordinator router) {
        return new Transaction(router, loop, lastOwner.incrementAndGet(), newClient());
    }

    public EventLoop loop() {
        return loop;
    }

    public Coordinator coordinator() {
        return coordinator;
    }

    public InternalSql internalSql() {
        return internalSql;
    }

    public ScriptedClient newClient() {
        return new ScriptedClient(shardIds());
    }

    public Transaction newTransaction() {
        return newTransaction(newClient());
    }

    /** Starts a session. Each has a higher owner than the one before. */
    public Transaction newTransaction(TransactionClient client) {
        return new Transaction(coordinator, loop, lastOwner.incrementAndGet(), client);
    }

    /** Returns what all servers have done, in order, such as {@code shard2: BEGIN} or {@code shard1: release gate}. */
    public List<String> events() {
        return List.copyOf(events);
    }

    /** Blocks until an event starts with this text. */
    public void awaitEvent(String prefix) {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (events.stream().noneMatch(event -> event.startsWith(prefix))) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("no event starts with \"" + prefix + "\": " + events);
            }
            LockSupport.parkNanos(100_000);
        }
    }

    /** Blocks until the event loop has run out of work, so that requests that nobody waits for have had their effect. */
    public void awaitQuiet() {
        boolean busy;
        do {
            busy = loop.submit(() -> ((DefaultEventLoop) loop).pendingTasks() > 0)
                    .syncUninterruptibly()
                    .getNow();
        } while (busy);
    }

    void log(String event) {
        events.add(event);
    }

    void reportBug(Throwable bug) {
        bugs.add(bug);
    }

    /** Stops the event loop, and fails the test if a script or a callback has thrown an unexpected exception there. */
    @Override
    public void close() {
        directory.close();
        otherDirectories.forEach(ShardDirectory::close);
        shards.forEach(ScriptedShard::close);
        loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
        if (!bugs.isEmpty()) {
            throw new AssertionError("an exception was thrown on the event loop", bugs.getFirst());
        }
    }

    private static final class KeptLineages implements Lineages {
        private final Map<ShardId, Lineage> kept = new ConcurrentHashMap<>();

        @Override
        public @Nullable Lineage of(ShardId shard) {
            return kept.get(shard);
        }

        @Override
        public void record(ShardId shard, Lineage lineage) {
            kept.put(shard, lineage);
        }
    }
}

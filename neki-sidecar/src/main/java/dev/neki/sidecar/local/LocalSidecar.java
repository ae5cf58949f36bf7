package dev.neki.sidecar.local;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.GateStatistics;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.gate.Epoch;
import dev.neki.sidecar.gate.Gate;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.Connector;
import dev.neki.sidecar.pool.Pool;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sidecar of one Postgres server: its pools, and a gate and an epoch for each database. */
final class LocalSidecar implements Sidecar {
    private static final int OWN_CONNECTIONS = 2;
    private static final int SWEEP_MILLIS = 100;

    /** Most requests end within this time, so until then we poll our own state and do not query pg_stat_activity. */
    private static final long RACE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final LocalAddress address;
    private final EventLoop loop;
    private final Connector connector;
    private final Pool clients;
    private final Pool internal;
    private final Pool own;
    private final ServerQueries queries;
    private final RoleMonitor roleMonitor;
    private final LeaderLock leaderLock;
    private final Map<String, Database> databases = new ConcurrentHashMap<>();
    private @Nullable Future<?> sweeper;
    private boolean resolving;
    private volatile long servingSince;

    private LocalSidecar(LocalAddress address, EventLoop loop) {
        Limits limits = address.limits();
        this.address = address;
        this.loop = loop;
        this.connector = new Connector(address.name(), address.server(), limits);
        this.clients = new Pool("client", limits.clientConnections(), limits.reserve(), limits, connector);
        this.internal = new Pool("internal", limits.internalConnections(), 0, limits, connector);
        this.own = new Pool("sidecar", OWN_CONNECTIONS, 0, limits, connector);
        this.queries = new ServerQueries(own, loop, address.server().database());
        int connections = limits.clientConnections() + limits.internalConnections() + OWN_CONNECTIONS;
        this.roleMonitor = new RoleMonitor(address.name(), queries, List.of(clients, internal), this::adopt);
        this.leaderLock =
                new LeaderLock(address, connections, connector, loop, roleMonitor, this::adopt, this::closeConnections);
    }

    static LocalSidecar start(LocalAddress address, EventLoopGroup loops) {
        LocalSidecar sidecar = new LocalSidecar(address, loops.next());
        sidecar.sweeper =
                sidecar.loop.scheduleWithFixedDelay(sidecar::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
        var unused = sidecar.ready();
        return sidecar;
    }

    @Override
    public CompletableFuture<Void> ready() {
        return leaderLock.ensure();
    }

    @Override
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        return new LocalConversation(this, loop, owner, listener);
    }

    @Override
    public CompletableFuture<Lease> enterToSnapshot(String database) {
        return enter(new GateEntry(database, null, TableSet.ALL));
    }

    @Override
    public CompletableFuture<Lease> enterToCommit(String database, String transaction) {
        return enter(new GateEntry(database, transaction, TableSet.ALL));
    }

    @Override
    public CompletableFuture<Lease> enter(GateEntry entry) {
        Gate gate = database(entry.database()).gate();
        return isReady()
                ? gate.enter(entry.transaction(), entry.tables())
                : ready().thenCompose(held -> gate.enter(entry.transaction(), entry.tables()));
    }

    @Override
    public boolean admitsAtOnce() {
        return true;
    }

    @Override
    public CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        Lease lease =
                isReady() ? database(entry.database()).gate().tryEnter(entry.transaction(), entry.tables()) : null;
        return lease == null
                ? CompletableFuture.failedFuture(Failures.BUSY.toException())
                : CompletableFuture.completedFuture(lease);
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        return ready().thenCompose(held -> {
            Lease lease = database(database).epoch().announce();
            return awaitUncheckedRequests(database, System.nanoTime()).thenApply(passed -> lease);
        });
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return CompletableFuture.completedFuture(connections()
                .map(connection -> new Backend(
                        connection.key().processId(),
                        connection.login().database(),
                        connector.role(connection.login()),
                        connection.owner(),
                        connection.isPinned(),
                        connection.running().sql()))
                .toList());
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return CompletableFuture.completedFuture(clients.waiters());
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        clients.connections()
                .forEach(connection -> connection.withHolder(owner, holder -> {
                    ((LocalConversation) holder).cancel();
                    if (terminate) {
                        connection.abort(Diagnostic.error(
                                SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command"));
                    }
                }));
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        return clients.pin(owner);
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return CompletableFuture.completedFuture(pools().map(Pool::statistics).toList());
    }

    @Override
    public Optional<GateStatistics> gateStatistics() {
        return Optional.of(databases.values().stream()
                .map(database -> database.gate().statistics())
                .reduce(GateStatistics.NONE, GateStatistics::plus));
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        // Another database may take this name, with an epoch of its own.
        database(database).epoch().doubt();
        return CompletableFuture.allOf(
                pools().map(pool -> pool.retire(login -> login.database().equals(database)))
                        .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public CompletableFuture<ServerState> state() {
        return ready().thenCompose(held -> roleMonitor.read());
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        return roleMonitor.fence(fence, timeline, patience);
    }

    @Override
    public void close() {
        Objects.requireNonNull(sweeper).cancel(false);
        if (!loop.isShuttingDown()) {
            pools().forEach(Pool::close);
            leaderLock.close();
            databases.values().forEach(database -> database.gate().close(Failures.closed(address.name())));
        }
    }

    boolean isReady() {
        return leaderLock.isHeld();
    }

    /** Whether a request that never queues may run now. */
    boolean admits(Request.Admission admission) {
        return isReady()
                && (admission != Request.Admission.IN_GATE
                        || System.nanoTime() - servingSince >= ASSURED_STAY.toNanos());
    }

    RoleMonitor roleMonitor() {
        return roleMonitor;
    }

    Connector connector() {
        return connector;
    }

    Pool pool(Login login) {
        return login instanceof Login.Internal ? internal : clients;
    }

    Database database(String name) {
        Database known = databases.get(name);
        return known != null ? known : databases.computeIfAbsent(name, this::newDatabase);
    }

    private Database newDatabase(String name) {
        Gate gate = new Gate(address.name(), address.limits());
        return new Database(
                gate,
                new Epoch(
                        () -> queries.epoch(name),
                        () -> !gate.orphans().isEmpty(),
                        address.limits().lease()));
    }

    /**
     * Waits for the requests that trusted the epoch before a change was announced, until they have asked for their
     * locks. Otherwise the change could overtake one, which would then run unchecked in the new epoch.
     */
    private CompletableFuture<Void> awaitUncheckedRequests(String database, long since) {
        List<Integer> pids = connections()
                .filter(connection ->
                        connection.isRacing() && connection.login().database().equals(database))
                .map(connection -> connection.key().processId())
                .toList();
        long waited = System.nanoTime() - since;
        if (pids.isEmpty() || waited > address.limits().lease().toNanos()) {
            return CompletableFuture.completedFuture(null);
        }
        Executor later = CompletableFuture.delayedExecutor(waited < RACE_NANOS ? 1 : 20, TimeUnit.MILLISECONDS, loop);
        CompletableFuture<Boolean> passed = waited < RACE_NANOS
                ? CompletableFuture.completedFuture(false)
                : queries.areUnderWay(pids).exceptionally(failure -> false);
        return passed.thenComposeAsync(
                done -> done ? CompletableFuture.completedFuture(null) : awaitUncheckedRequests(database, since),
                later);
    }

    private void adopt(List<Values> prepared) {
        servingSince = System.nanoTime();
        for (Values transaction : prepared) {
            database(Objects.requireNonNull(transaction.text(1))).gate().adopt(ServerQueries.first(transaction));
        }
        databases.values().forEach(database -> database.epoch().doubt());
    }

    /**
     * Closes the pooled connections after the leader lock is lost. Another sidecar may take over and need their slots,
     * and if Postgres has restarted they are dead anyway.
     */
    private void closeConnections() {
        if (!loop.isShuttingDown()) {
            pools().forEach(pool -> {
                var unused = pool.retire(login -> true);
            });
        }
    }

    private void sweep() {
        pools().forEach(Pool::sweep);
        Set<String> orphans = new HashSet<>();
        for (Database database : databases.values()) {
            database.gate().sweep();
            orphans.addAll(database.gate().orphansToLookUp());
        }
        if (!orphans.isEmpty() && !resolving) {
            resolving = true;
            var unused = queries.preparedTransactions()
                    .whenCompleteAsync(
                            (prepared, failure) -> {
                                resolving = false;
                                if (failure == null) {
                                    orphans.removeAll(prepared);
                                    databases
                                            .values()
                                            .forEach(database -> database.gate().resolve(orphans));
                                }
                            },
                            loop);
        }
    }

    private Stream<Pool> pools() {
        return Stream.of(clients, internal, own);
    }

    private Stream<Connection> connections() {
        return Stream.of(clients, internal).flatMap(pool -> pool.connections().stream());
    }
}

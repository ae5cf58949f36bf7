package dev.neki.server.coordinator.scripted;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.gate.Epoch;
import dev.neki.sidecar.gate.Gate;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A Postgres server and its sidecar, in memory. It models transactions, savepoints, prepared transactions, commit
 * decisions and the epoch, and has a real {@link Gate}. It stores no rows: a statement gets the response that a test has
 * scripted, and a write is remembered by its SQL. It has one database. Any thread may call it.
 */
public final class ScriptedShard implements Sidecar {
    /** Stands for the entry into the gate, in events and in scripts. It can fail or hang. */
    public static final String ENTER_TO_COMMIT = "enter gate to commit";

    public static final String ENTER_TO_SNAPSHOT = "enter gate to snapshot";

    private final ShardId id;
    private final String name;
    private final ScriptedCluster cluster;
    private final boolean standby;
    private final Gate gate;
    private final Storage storage = new Storage();
    private final List<ScriptedResponse> responses = new CopyOnWriteArrayList<>();
    private final List<Fault> faults = new CopyOnWriteArrayList<>();
    private final List<Request> requests = new CopyOnWriteArrayList<>();
    private final List<ReceivedStatement> executed = new CopyOnWriteArrayList<>();
    private final Map<ScriptedConversation, Integer> pids = new ConcurrentHashMap<>();
    private final AtomicInteger lastPid = new AtomicInteger();
    private final Queue<Diagnostic> refusals = new ConcurrentLinkedQueue<>();
    private final AtomicInteger leasesToBreak = new AtomicInteger();
    private volatile long epoch;
    private volatile long walPosition;
    private volatile long turnsAwayUntil = System.nanoTime();
    private volatile boolean down;
    private volatile boolean admitsAtOnce;
    private volatile boolean ignoresCancels;

    private record ScriptedResponse(
            Predicate<ReceivedStatement> matches, Function<ReceivedStatement, Response> response) {}

    ScriptedShard(ShardId id, String name, boolean standby, ScriptedCluster cluster) {
        this.id = id;
        this.name = name;
        this.standby = standby;
        this.cluster = cluster;
        this.gate = new Gate(name, Limits.DEFAULT);
        on("SELECT __neki.epoch()").responds(statement -> Response.ofValue(epoch));
        on("SELECT pg_catalog.pg_current_snapshot()").returns(Response.ofValue("1:1:"));
        on("SELECT gid, database FROM").responds(statement -> {
            Response all = Response.ofColumn("gid", 25).column("database", 19);
            for (String transaction : prepared()) {
                all = all.row(transaction, ScriptedCluster.DATABASE);
            }
            return all;
        });
    }

    public ShardId id() {
        return id;
    }

    /** Starts a script for the statements that contain this text. */
    public Script on(String part) {
        return on(statement -> statement.sql().contains(part));
    }

    public Script on(Predicate<ReceivedStatement> matches) {
        return new Script(this, matches, false);
    }

    public Script onExactly(String sql) {
        return on(statement -> statement.sql().equals(sql));
    }

    /** Fails the next request that needs a connection without sending it, as a full pool does. */
    public void refuseNextCheckout(Diagnostic cause) {
        refusals.add(cause);
    }

    /** Makes the next leases report, when they are released, that they had expired. */
    public void breakNextLeases(int count) {
        leasesToBreak.set(count);
    }

    /** Has it take requests that never queue, as a real sidecar does. Otherwise routers take the way that waits. */
    public void admitAtOnce() {
        admitsAtOnce = true;
    }

    /** Has it behave as a server whose processes are stopped. */
    public void ignoreCancels() {
        ignoresCancels = true;
    }

    boolean ignoresCancels() {
        return ignoresCancels;
    }

    @Override
    public boolean admitsAtOnce() {
        return admitsAtOnce;
    }

    @Override
    public CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        Lease lease = admitsAtOnce && !down ? gate.tryEnter(entry.transaction(), entry.tables()) : null;
        return lease == null
                ? CompletableFuture.failedFuture(Failures.BUSY.toException())
                : CompletableFuture.completedFuture(lease);
    }

    /** Sets the epoch. Requests that name an earlier one are rejected as stale. */
    public void setEpoch(long value) {
        epoch = value;
    }

    /** Sets how far the server has written its WAL, or as a replica has replayed it. */
    public void setWalPosition(long value) {
        walPosition = value;
    }

    /** Closes every connection and refuses new ones. Prepared transactions and committed work stay. */
    public void stop() {
        down = true;
        dropConnections();
    }

    public void start() {
        down = false;
    }

    /** Replaces the sidecar. The connections close, and the gate forgets its snapshot takers and learns what is prepared. */
    public void restartSidecar() {
        dropConnections();
        gate.close(connectionLost());
        prepared().forEach(gate::adopt);
        turnsAwayUntil = System.nanoTime() + ASSURED_STAY.toNanos();
    }

    /** Whether a request is turned away, because its sender may be in the gate of a sidecar that is gone. */
    boolean turnsAway(Request request) {
        return request.admission() == Request.Admission.IN_GATE && System.nanoTime() - turnsAwayUntil < 0;
    }

    /** Does what a sidecar does to its gate from time to time. */
    public void sweep() {
        gate.sweep();
        resolveOrphans();
    }

    /** Closes the connections that are held, which rolls back their transactions. */
    public void dropConnections() {
        pids.keySet().stream()
                .filter(ScriptedConversation::holdsConnection)
                .forEach(conversation -> conversation.disconnect(connectionLost()));
    }

    public List<Request> requests() {
        return List.copyOf(requests);
    }

    /** Returns the statements that it has begun to execute, with those of preludes. */
    public List<ReceivedStatement> executed() {
        return List.copyOf(executed);
    }

    /** Returns the SQL of {@link #executed}. */
    public List<String> statements() {
        return executed.stream().map(ReceivedStatement::sql).toList();
    }

    /** Returns the SQL of the writes that have committed. */
    public List<String> committed() {
        return storage.committed();
    }

    /** Returns the names of the prepared transactions. */
    public List<String> prepared() {
        return storage.prepared();
    }

    /** Returns the committed rows of {@code __neki.decisions}: whether each transaction has committed, by its key. */
    public Map<String, Boolean> decisions() {
        return storage.decisions();
    }

    /** Returns how many connections a transaction or {@link Request#keep} holds. */
    public long heldConnections() {
        return pids.keySet().stream()
                .filter(ScriptedConversation::holdsConnection)
                .count();
    }

    public Gate gate() {
        return gate;
    }

    long epoch() {
        return epoch;
    }

    void addResponse(Predicate<ReceivedStatement> matches, Function<ReceivedStatement, Response> response) {
        responses.addFirst(new ScriptedResponse(matches, response));
    }

    void addFault(Fault fault) {
        faults.add(fault);
    }

    Response responseTo(ReceivedStatement statement) {
        return responses.stream()
                .filter(script -> script.matches().test(statement))
                .findFirst()
                .map(script -> script.response().apply(statement))
                .orElseGet(() -> Response.defaultFor(statement));
    }

    @Nullable
    Fault takeFault(ReceivedStatement statement, boolean atBind) {
        for (Fault fault : List.copyOf(faults)) {
            if (fault.atBind == atBind && fault.matches.test(statement) && faults.remove(fault)) {
                return fault;
            }
        }
        return null;
    }

    @Nullable
    Diagnostic refusal(boolean checksOut) {
        if (!checksOut) {
            return null;
        }
        log("check out");
        return down ? unreachable() : refusals.poll();
    }

    Diagnostic connectionLost() {
        return Diagnostic.error(SqlState.CONNECTION_FAILURE, "lost the connection to " + name);
    }

    private Diagnostic unreachable() {
        return Diagnostic.error(SqlState.UNABLE_TO_CONNECT, "cannot connect to " + name);
    }

    void record(Request request) {
        requests.add(request);
    }

    void record(ReceivedStatement statement, boolean atBind) {
        if (!atBind) {
            executed.add(statement);
        }
        log((atBind ? "bind " : "") + statement.sql());
    }

    void log(String event) {
        cluster.log(name + ": " + event);
    }

    @Nullable
    Void reportBug(Throwable bug) {
        cluster.reportBug(bug);
        return null;
    }

    void forget(ScriptedConversation conversation) {
        pids.remove(conversation);
    }

    /** Removes from the gate the abandoned commits that are no longer prepared, as a sidecar's sweep does. */
    void resolveOrphans() {
        Set<String> ended = new HashSet<>(gate.orphansToLookUp());
        prepared().forEach(ended::remove);
        gate.resolve(ended);
    }

    @Override
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        ScriptedConversation conversation =
                new ScriptedConversation(this, new ScriptedBackend(this, storage), loop, owner, listener);
        pids.put(conversation, lastPid.incrementAndGet());
        return conversation;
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
        String event = entry.transaction() == null ? ENTER_TO_SNAPSHOT : ENTER_TO_COMMIT;
        log(event);
        Fault fault = takeFault(new ReceivedStatement(event, Values.NONE, 0), false);
        CompletableFuture<Void> admitted = ready();
        if (fault != null) {
            if (fault.kind == Fault.Kind.CRASH_BEFORE || fault.kind == Fault.Kind.CRASH_AFTER) {
                stop();
            }
            admitted = fault.kind == Fault.Kind.HANG
                    ? fault.released
                    : CompletableFuture.failedFuture(fault.error.toException());
            fault.reached.complete(null);
        }
        return admitted.thenCompose(done -> gate.enter(entry.transaction(), entry.tables()))
                .thenApply(lease -> logged(lease, "gate"));
    }

    private Lease logged(Lease lease, String what) {
        return new Lease() {
            @Override
            public CompletableFuture<Boolean> release() {
                log("release " + what);
                boolean expired = leasesToBreak.getAndUpdate(left -> Math.max(0, left - 1)) > 0;
                return lease.release().thenApply(unbroken -> unbroken && !expired);
            }

            @Override
            public void abandon() {
                log("abandon " + what);
                lease.abandon();
                resolveOrphans();
            }
        };
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        log("announce epoch change");
        Epoch announced = new Epoch(() -> CompletableFuture.completedFuture(epoch), () -> false, Duration.ZERO);
        return ready().thenApply(up -> logged(announced.announce(), "epoch change"));
    }

    @Override
    public CompletableFuture<Void> ready() {
        return down
                ? CompletableFuture.failedFuture(unreachable().toException())
                : CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<ServerState> state() {
        long position = walPosition;
        return ready().thenApply(
                        up -> new ServerState(1, standby, 1, position, position, Duration.ZERO, false, Fence.NONE));
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return ready().thenApply(up -> pids.entrySet().stream()
                .map(open -> new Backend(
                        open.getValue(),
                        ScriptedCluster.DATABASE,
                        "app",
                        open.getKey().owner(),
                        false,
                        RunningSql.NONE))
                .toList());
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return CompletableFuture.completedFuture(List.of());
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        log("pin");
        return ready();
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return CompletableFuture.completedFuture(List.of());
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        log("close idle connections");
        return ready();
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        throw new UnsupportedOperationException("a scripted shard does not model interrupts");
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        throw new UnsupportedOperationException("a scripted shard does not model fences");
    }

    @Override
    public void close() {
        gate.close(Failures.closed(name));
    }
}

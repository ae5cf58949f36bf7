package dev.neki.sidecar;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A router's handle on the sidecar of one Postgres server, through some transport.
 *
 * <p>Any thread may call it. Futures fail with a {@code PostgresException}, and may complete on an event loop.
 */
public interface Sidecar extends AutoCloseable {
    /**
     * A snapshot taker whose lease is abandoned or expires stays in the gate until this long after it entered. So a router that
     * leaves sooner need not wait to hear that its lease was unbroken. A committer who has {@linkplain #enterAtOnce entered at
     * once} stays as long, even if its transaction is not prepared yet.
     */
    Duration ASSURED_STAY = Duration.ofMillis(250);
    /**
     * Tells whether the sidecar can serve now, and if not, why: its server is down, another sidecar serves it, or its
     * limits do not fit {@code max_connections}. A sidecar that cannot serve keeps trying.
     */
    CompletableFuture<Void> ready();

    /**
     * Starts a conversation. It is cheap, and holds nothing until its first request.
     *
     * @param loop the thread of all calls on the conversation, and of all its callbacks
     * @param owner names the client session in the whole cluster; {@link #backends} reports it
     */
    Conversation open(EventLoop loop, long owner, Conversation.Listener listener);

    /**
     * Enters the database's gate to take a snapshot. The gate admits either snapshot takers or committers, any number
     * of one kind at a time, and neither kind starves. Callers enter the gates of several shards in shard order.
     */
    CompletableFuture<Lease> enterToSnapshot(String database);

    /**
     * Enters the database's gate to commit on several shards. While a committer is inside, requests marked {@link
     * Request.Wait#COMMITTERS} wait; they then go ahead of later committers.
     *
     * <p>If the lease is abandoned or expires, the committer counts as inside for as long as the server lists {@code
     * transaction} in {@code pg_prepared_xacts}: some router's recovery ends it. So does each prepared transaction
     * with the prefix {@link #TRANSACTION_PREFIX} that the sidecar finds when it starts or when Postgres restarts.
     * Those who wait for such a transaction fail after a bounded time.
     */
    CompletableFuture<Lease> enterToCommit(String database, String transaction);

    /** Does either of those, and holds up only work on the entry's tables. By default it holds up all work. */
    default CompletableFuture<Lease> enter(GateEntry entry) {
        String transaction = entry.transaction();
        return transaction == null ? enterToSnapshot(entry.database()) : enterToCommit(entry.database(), transaction);
    }

    /** Whether it has {@link #enterAtOnce}, and follows {@link Request#admission}. If not, routers wait for one shard at a time. */
    default boolean admitsAtOnce() {
        return false;
    }

    /**
     * Enters the database's gate if nobody is in the way, and otherwise fails with {@link Failures#BUSY}. Callers may try the
     * gates of several shards in any order.
     */
    default CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        return CompletableFuture.failedFuture(Failures.BUSY.toException());
    }

    /**
     * Says that the database's epoch may change, before the change takes any lock.
     *
     * <p>The epoch is the value of {@code SELECT __neki.epoch()}, which any role may call and which gives the latest
     * committed value whatever the snapshot; a database without that function is at epoch 0. While no change is
     * announced, the sidecar trusts the value that it read last, and reads again only when a request names a later
     * one. While one is, it stops each request that names an epoch after its leading Binds, when its table locks are
     * held, and reads the epoch before it lets the request execute. It reads once more when the last lease ends and no
     * abandoned commit remains. This lease does not expire while its router is alive.
     *
     * <p>Once it has the lease, the caller finds in {@link #backends} each request that goes ahead on an earlier read.
     */
    CompletableFuture<Lease> announceEpochChange(String database);

    /** Lists the pool's connections. */
    CompletableFuture<List<Backend>> backends();

    /** Lists the requests that wait for one of the clients' connections. */
    CompletableFuture<List<Waiting>> waiters();

    /**
     * Cancels what a session of any router runs here, as {@link Conversation#cancel} does.
     *
     * @param terminate also closes the connection that it holds
     */
    CompletableFuture<Void> interrupt(long owner, boolean terminate);

    /**
     * Permits a conversation to keep the client connection that it now holds for as long as it likes, and not just for
     * a transaction. The permit ends when it gives the connection back. It fails with 53300 if so many are pinned that
     * too few would be left for everybody else.
     */
    CompletableFuture<Void> pin(long owner);

    /** Whether other routers may use it too. */
    default boolean isShared() {
        return true;
    }

    /** Reports on each of the sidecar's pools. */
    CompletableFuture<List<PoolStatistics>> statistics();

    /** Reports on the gates of all databases together. Only the process that has the gates can. */
    default Optional<GateStatistics> gateStatistics() {
        return Optional.empty();
    }

    /**
     * Closes the idle connections to a database, so that it can be dropped, renamed or copied, or so that changed role
     * defaults apply. Borrowed ones close when they come back.
     */
    CompletableFuture<Void> closeIdle(String database);

    /** Asks the server for its place in replication. A standby that has been promoted may be written to after this. */
    CompletableFuture<ServerState> state();

    /**
     * Has requests that hold no connection fail unsent with 57P03, waits for those that hold one, and then closes their
     * connections. After {@link Fence#PAUSED}, the resulting state's position is past every commit that was answered.
     *
     * @param fence {@link Fence#NONE} lifts a pause. A pause fails with 55006 if there is a fence already
     * @param timeline that of the primary which is meant; a standby, or a primary on another, is left alone
     */
    CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience);

    @Override
    void close();

    /** Starts the name of each transaction that a router prepares. */
    String TRANSACTION_PREFIX = "neki:";

    /**
     * One pooled connection.
     *
     * @param owner the owner of the conversation that has borrowed it, or 0 while it is idle
     * @param pinned whether the owner has a permit to keep it; see {@link #pin}
     * @param running its request, from when that has passed any check of the epoch until it has ended
     */
    record Backend(int pid, String database, String role, long owner, boolean pinned, RunningSql running) {}

    /**
     * The statements of a request, as one script.
     *
     * @param isWhole false if the text has been cut off, or lacks the statement of a portal
     */
    record RunningSql(String text, boolean isWhole) {
        /** Stands for no request. */
        public static final RunningSql NONE = new RunningSql("", true);
    }

    /** A request in the queue, as {@link Request#holdsOthers} describes it, and how long it has been there. */
    record Waiting(long owner, boolean holdsOthers, long micros) {}
}

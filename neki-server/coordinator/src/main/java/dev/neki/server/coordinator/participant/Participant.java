package dev.neki.server.coordinator.participant;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.EpochRenewal;
import dev.neki.server.coordinator.connection.JoinedRequest;
import dev.neki.server.coordinator.connection.ShardConnection;
import dev.neki.server.coordinator.connection.StreamingReply;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Request.Admission;
import dev.neki.sidecar.Request.Wait;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One shard's part in a session's transactions. Statements whose results nobody needs, such as BEGIN and SAVEPOINT, are
 * deferred and sent as the prelude of the next request, which saves their round trips.
 */
public final class Participant implements Conversation.Listener {
    private final ShardId shard;
    private final TransactionClient client;
    private final UsedTables tables;
    private final ShardConnection connection;
    private final List<PreludeStatement> prelude = new ArrayList<>();
    private final List<Command> closes = new ArrayList<>();

    /** How many of the session's participants keep a connection, or have asked to. */
    private final AtomicInteger heldConnections;

    private Consumer<Participant> beforeWrite = participant -> {};
    private boolean holding;
    private boolean joined;
    private boolean begun;
    private volatile boolean wrote;
    private boolean brief;
    private boolean dirty;
    private volatile boolean pinned;
    private volatile boolean enlisted;
    private @Nullable AfterCommitQuery afterCommit;

    /** What the transaction's queries on this shard need to have run first, and whether that has been sent. */
    private @Nullable PreludeStatement beforeQueries;

    private boolean sentBeforeQueries;

    /** Unlike the deferred statements, it is also sent if the next request is the COMMIT. */
    private @Nullable PreludeStatement beforeCommit;

    /** The requests that {@link #sendTogether} has collected so far. */
    private @Nullable List<Unsent> collected;

    private record Unsent(Request request, boolean needsTransaction, Reply reply) {}

    private record AfterCommitQuery(String sql, Consumer<ShardResult> reader, BufferedReply reply) {}

    public Participant(
            ShardId shard,
            ShardConnection.Opener sidecar,
            SessionContext session,
            AtomicInteger heldConnections,
            EpochRenewal renewal) {
        this.heldConnections = heldConnections;
        this.shard = shard;
        this.client = session.client();
        this.tables = session.tables();
        this.connection =
                new ShardConnection(sidecar, session.loop(), session.owner(), this, session.monitor(), renewal);
    }

    public ShardId shard() {
        return shard;
    }

    public ShardConnection connection() {
        return connection;
    }

    public boolean isJoined() {
        return joined;
    }

    /** Whether BEGIN has gone to the shard. */
    boolean hasBegun() {
        return begun;
    }

    /** Whether it has a connection, or has sent the request that begins its transaction. */
    boolean hasConnection() {
        return begun || (connection.isIdle() && connection.isKept());
    }

    public boolean isPinned() {
        return pinned;
    }

    /** Whether the end of the transaction waits for its requests. Any thread may call it. */
    boolean isEnlisted() {
        return enlisted;
    }

    void setEnlisted(boolean value) {
        enlisted = value;
    }

    /** What the next request will take along. */
    public record Checkpoint(
            List<PreludeStatement> prelude,
            List<Command> closes,
            boolean begun,
            boolean dirty,
            @Nullable PreludeStatement beforeQueries,
            boolean sentBeforeQueries) {}

    public Checkpoint checkpoint() {
        return new Checkpoint(
                List.copyOf(prelude), List.copyOf(closes), begun, dirty, beforeQueries, sentBeforeQueries);
    }

    /**
     * Goes back to before a request that has only taken a snapshot, or was turned away. It returns false, and does nothing, if
     * the request has run in a transaction that had begun earlier.
     */
    public boolean undo(Checkpoint before, boolean hasRun) {
        if (hasRun && before.begun()) {
            return false;
        }
        if (hasRun && begun) {
            List<Command> rollBack = List.of(new Command.Query("ROLLBACK"));
            connection.send(
                    request(Request.ANY_EPOCH, List.of(), rollBack, false, Wait.NOBODY), true, new BufferedReply());
        }
        prelude.addAll(0, before.prelude());
        closes.addAll(0, before.closes());
        begun = before.begun();
        dirty |= before.dirty();
        beforeQueries = before.beforeQueries();
        sentBeforeQueries = before.sentBeforeQueries();
        return true;
    }

    public boolean wrote() {
        return wrote;
    }

    /** Joins the transaction. The journal's statements are sent with the next request. */
    public void join(List<PreludeStatement> journal) {
        joined = true;
        prelude.addAll(journal);
    }

    /** Resets the state of the transaction here. The caller sends the statement that ends it on the shard. */
    public void forgetTransaction() {
        setHolding(pinned);
        joined = false;
        begun = false;
        wrote = false;
        prelude.clear();
        closes.clear();
        beforeQueries = null;
        beforeCommit = null;
    }

    /** Takes what must happen before each write is sent. */
    void beforeWrite(Consumer<Participant> action) {
        beforeWrite = action;
    }

    public void defer(PreludeStatement statement) {
        statement.addTo(prelude);
    }

    /**
     * Discards the deferred statements after a savepoint, and tells whether the savepoint itself is still unsent. If
     * so, the shard has nothing to roll back.
     */
    boolean dropUnsentAfter(Savepoint savepoint) {
        int index = prelude.lastIndexOf(savepoint.create());
        prelude.subList(index + 1, prelude.size()).clear();
        return index >= 0;
    }

    /**
     * Has a statement run last in the next request's prelude, unless it is still in force. It takes a snapshot, as no
     * deferred statement may, so that request must be a query that may take one.
     */
    public void runBeforeQueries(PreludeStatement statement) {
        if (!statement.equals(beforeQueries)) {
            beforeQueries = statement;
            sentBeforeQueries = false;
        }
    }

    /** Returns that statement, if there is one, and forgets it. */
    @Nullable
    PreludeStatement takeBeforeQueries() {
        PreludeStatement taken = beforeQueries;
        beforeQueries = null;
        return taken;
    }

    /** Has a statement run last in the prelude of the next request, which commits the transaction or prepares that. */
    public void runBeforeCommit(PreludeStatement statement) {
        beforeCommit = statement;
    }

    public void closeLater(String portal) {
        if (begun) {
            closes.add(new Command.ClosePortal(portal));
        }
    }

    /**
     * Closes the finished portals now, ahead of a simple query. That cannot carry Close messages, and DDL fails while
     * an open portal reads its table.
     */
    public void closePortals() {
        if (!closes.isEmpty()) {
            List<Command> commands = List.copyOf(closes);
            closes.clear();
            connection.send(
                    request(Request.ANY_EPOCH, List.of(), commands, false, Wait.NOBODY), true, new BufferedReply());
        }
    }

    public void markWritten() {
        beforeWrite.accept(this);
        wrote = true;
        client.replicaReads().noteWrite();
    }

    /** Has the sidecar reset the connection of the next request before another session gets it. */
    public void markDirty() {
        dirty = true;
    }

    /** Lets the next request use the pool's reserve, since its statement waits for no lock and is a whole transaction. */
    public void markBrief() {
        brief = true;
    }

    /** Keeps the connection between transactions, or lets it go once it is outside one. */
    public void setPinned(boolean value) {
        boolean letsGo = pinned && !value && !joined;
        dirty |= value && !pinned;
        pinned = value;
        if (letsGo) {
            BufferedReply released = new BufferedReply();
            hold(false, released);
            released.await();
        }
    }

    public void queryAfterCommit(String sql, Consumer<ShardResult> reader) {
        afterCommit = new AfterCommitQuery(sql, reader, new BufferedReply());
    }

    /** Passes on the result of the query that has followed a commit. */
    void deliverAfterCommitQuery() {
        AfterCommitQuery done = afterCommit;
        afterCommit = null;
        if (done != null && done.reply().whenDone().isDone() && done.reply().error() == null) {
            done.reader().accept(done.reply().result());
        }
    }

    /** Sends commands with no check of the epoch and no wait at the gate. */
    public void send(List<Command> commands, Reply reply) {
        send(commands, Request.ANY_EPOCH, false, Wait.NOBODY, reply);
    }

    /** Sends commands, with the deferred statements before them and the pending closes of portals after them. */
    public void send(List<Command> commands, long epoch, boolean keep, Wait waitsFor, Reply reply) {
        send(commands, epoch, keep, waitsFor, Admission.QUEUED, reply);
    }

    /** Does the same for a request that may be turned away. */
    public void send(List<Command> commands, long epoch, Admission admission, Reply reply) {
        send(commands, epoch, false, Wait.NOBODY, admission, reply);
    }

    /** Does the same with all of those choices. */
    public void send(
            List<Command> commands, long epoch, boolean keep, Wait waitsFor, Admission admission, Reply reply) {
        List<Command> all = commands;
        if (!closes.isEmpty() && !commands.isEmpty() && !(commands.getFirst() instanceof Command.Query)) {
            all = new ArrayList<>(commands);
            all.addAll(closes);
            closes.clear();
        }
        if (beforeQueries != null && !sentBeforeQueries) {
            prelude.add(beforeQueries);
            sentBeforeQueries = true;
            // Outside a transaction its effect ends with this request.
            beforeQueries = joined ? beforeQueries : null;
        }
        if (beforeCommit != null) {
            prelude.add(beforeCommit);
            beforeCommit = null;
        }
        List<String> first = prelude.isEmpty()
                ? List.of()
                : prelude.stream().map(PreludeStatement::sql).toList();
        prelude.clear();
        boolean needsTransaction = begun;
        begun = joined;
        Request request = request(epoch, first, all, keep, waitsFor, admission);
        if (collected == null) {
            connection.send(request, needsTransaction, reply);
        } else {
            collected.add(new Unsent(request, needsTransaction, reply));
        }
    }

    /** Runs work that starts two calls and waits for neither. If they can, they go as a {@link JoinedRequest}. */
    public void sendTogether(Runnable work) {
        List<Unsent> both = new ArrayList<>(2);
        collected = both;
        try {
            work.run();
        } finally {
            collected = null;
            JoinedRequest joinedRequest = both.size() == 2
                            && both.getFirst().reply() instanceof StreamingReply first
                            && both.getLast().reply() instanceof StreamingReply second
                    ? JoinedRequest.of(
                            both.getFirst().request(), first, both.getLast().request(), second)
                    : null;
            if (joinedRequest == null) {
                both.forEach(each -> connection.send(each.request(), each.needsTransaction(), each.reply()));
            } else {
                connection.send(joinedRequest.request(), both.getFirst().needsTransaction(), joinedRequest);
            }
        }
    }

    /** Whether the shard is still in the transaction, and can be told its end. */
    public boolean needsEnd() {
        return joined && !connection.isBroken();
    }

    public BufferedReply commit(Wait waitsFor) {
        return commit("COMMIT", waitsFor);
    }

    /** Commits a part that has changed nothing, without waiting for the shard's disk. */
    public BufferedReply commitWithoutFlush() {
        return commit("SET LOCAL synchronous_commit = off; COMMIT", Wait.NOBODY);
    }

    private BufferedReply commit(String sql, Wait waitsFor) {
        AfterCommitQuery after = joined && !begun ? null : afterCommit;
        BufferedReply reply = new BufferedReply(client::notice);
        // The sidecar resets a connection as soon as it is outside a transaction. AND CHAIN keeps it inside one for the
        // query that follows.
        end(after == null ? sql : sql + " AND CHAIN", waitsFor, reply);
        if (after != null) {
            List<Command> query = List.of(new Command.Query(after.sql() + "; ROLLBACK"));
            connection.send(request(Request.ANY_EPOCH, List.of(), query, false, Wait.NOBODY), true, after.reply());
        }
        return reply;
    }

    /** Commits a part that has only read, and tells whether it has, without waiting for the shard. */
    public boolean tryCommitUnheard() {
        if (!begun || pinned || afterCommit != null || !connection.inTransaction()) {
            return false;
        }
        forgetTransaction();
        connection.sendAndForget(
                request(Request.ANY_EPOCH, List.of(), List.of(new Command.Query("COMMIT")), false, Wait.NOBODY));
        return true;
    }

    /**
     * Ends the transaction with a statement such as ROLLBACK. A shard that has not got its BEGIN is not sent this
     * either.
     */
    public BufferedReply end(String sql) {
        BufferedReply reply = new BufferedReply();
        end(sql, Wait.NOBODY, reply);
        return reply;
    }

    private void end(String sql, Wait waitsFor, BufferedReply reply) {
        List<Command> commands = joined && !begun ? List.of() : List.of(new Command.Query(sql));
        boolean needsTransaction = begun;
        List<String> first = beforeCommit != null && begun ? List.of(beforeCommit.sql()) : List.of();
        forgetTransaction();
        connection.send(request(Request.ANY_EPOCH, first, commands, false, waitsFor), needsTransaction, reply);
    }

    /**
     * Reconnects if the connection was lost or may still be in a transaction. A pinned connection has state that cannot
     * be restored, so its loss is reported to the session.
     */
    public void reconnectIfUnusable() {
        if (pinned && connection.isBroken()) {
            client.stateLost(Diagnostic.fatal(SqlState.CONNECTION_FAILURE, "lost the connection to " + shard));
        } else if (connection.isBroken() || connection.inTransaction()) {
            connection.reconnect();
        }
    }

    /**
     * Gives back a connection that was kept for a request which has never followed, as after a PREPARE that failed or a
     * BEGIN that was canceled. Otherwise an idle session would occupy a place in the pool.
     */
    void releaseIfKept() {
        if (!pinned && connection.isKept()) {
            connection.reconnect();
        }
    }

    /** Checks out a connection, or returns one, without sending anything to Postgres. */
    public void hold(boolean keep, Reply reply) {
        connection.send(request(Request.ANY_EPOCH, List.of(), List.of(), keep, Wait.NOBODY), false, reply);
    }

    /** Checks out a connection, unless it would have to queue. */
    BufferedReply holdAtOnce() {
        BufferedReply reply = new BufferedReply();
        boolean wasDirty = dirty;
        connection.send(
                request(Request.ANY_EPOCH, List.of(), List.of(), true, Wait.NOBODY, Admission.AT_ONCE), false, reply);
        dirty = wasDirty;
        return reply;
    }

    private Request request(long epoch, List<String> first, List<Command> commands, boolean keep, Wait waits) {
        return request(epoch, first, commands, keep, waits, Admission.QUEUED);
    }

    private Request request(
            long epoch, List<String> first, List<Command> commands, boolean keep, Wait waits, Admission admission) {
        boolean dirties = dirty;
        dirty = false;
        boolean holdsOthers = !holding && (brief || heldConnections.get() > 0);
        brief = false;
        setHolding(joined || keep || pinned);
        return new Request(
                client.login(),
                client.settings(),
                epoch,
                first,
                commands,
                keep || pinned,
                waits,
                dirties,
                holdsOthers,
                client.lockTimeout(),
                admission,
                tables.used());
    }

    private void setHolding(boolean value) {
        if (holding != value) {
            holding = value;
            heldConnections.addAndGet(value ? 1 : -1);
        }
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        client.notification(buffer, offset, length);
    }

    @Override
    public void lost(Diagnostic cause) {
        if (pinned) {
            client.stateLost(cause);
        }
        connection.markBroken();
    }
}

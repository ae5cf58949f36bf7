package dev.neki.server.coordinator.transaction;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.coordinator.commit.Commit;
import dev.neki.server.coordinator.commit.CommitStamp;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.deadlock.LockWaiter;
import dev.neki.server.coordinator.deadlock.WriteContentionQueue;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.Journal;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.PreludeStatement;
import dev.neki.server.coordinator.participant.PreludeStatement.Opaque;
import dev.neki.server.coordinator.participant.ReplicaParticipants;
import dev.neki.server.coordinator.participant.Savepoint;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.participant.UsedTables;
import dev.neki.server.coordinator.permit.ShardKey;
import dev.neki.server.coordinator.snapshot.HeldSnapshots;
import dev.neki.server.coordinator.snapshot.Snapshots;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A session's transactions on the shards, one after another. Nothing begins on a shard until the shard is used.
 *
 * <p>One thread uses it at a time, except where a method says otherwise. Methods that end or undo work block, unless no
 * shard has joined.
 */
public final class Transaction implements LockWaiter {

    private final Coordinator coordinator;
    private final SessionContext session;
    private final TransactionClient client;
    private final StatementMonitor monitor = new StatementMonitor();
    private final Journal journal;
    private final Map<Class<?>, TransactionHook> hooks = new LinkedHashMap<>();
    private final Snapshots snapshots;
    private final HeldSnapshots held;
    private final WriteSteps steps = new WriteSteps();
    private final CommitStamp stamp;
    private final Commit commits;
    private final ReplicaParticipants replicas;
    private final Participants participants;
    private final CancelState cancels;
    private final HiddenTraces hiddenTraces;
    private final OneShotTransactions oneShots = new OneShotTransactions(this);

    private @Nullable CompletableFuture<Void> commit;
    private final PrivilegedSetting privilegedSetting = new PrivilegedSetting();
    private long lastNumber;

    /** Makes the transactions of the session that the cluster knows as {@code owner}. */
    public Transaction(Coordinator coordinator, EventLoop loop, long owner, TransactionClient client) {
        this.coordinator = coordinator;
        this.session = new SessionContext(
                coordinator.sidecars(), coordinator.keys(), loop, owner, client, monitor, new UsedTables());
        this.client = client;
        this.journal = new Journal(client);
        this.replicas = new ReplicaParticipants(session);
        this.participants = new Participants(session, journal, replicas, this::beforeWrite);
        this.cancels = new CancelState(session, participants);
        this.hiddenTraces = new HiddenTraces(participants);
        this.snapshots = new Snapshots(session, participants, journal);
        this.held = new HeldSnapshots(snapshots, participants, this::nextNumber);
        this.stamp = new CommitStamp(session, coordinator.clock());
        this.commits = new Commit(session, coordinator.recovery(), coordinator.authoritative(), stamp);
    }

    @Override
    public long owner() {
        return session.owner();
    }

    /** Whether ending the transaction now has nothing to do, on any shard. */
    public boolean isEmpty() {
        return participants.isEmpty() && hooks.isEmpty();
    }

    /** Whether the transaction has no state yet, so that a statement would mean the same outside it. */
    public boolean isPristine() {
        return isEmpty() && journal.isDefault();
    }

    public Characteristics characteristics() {
        return journal.characteristics();
    }

    /** Whether a query has run, after which the isolation level is fixed. */
    public boolean hasQueried() {
        return snapshots.hasQueried();
    }

    /** Takes note of a query that the router has answered by itself, in a transaction that keeps no snapshot. */
    public void noteQuery() {
        snapshots.noteQuery();
    }

    /** Changes the characteristics. The caller has checked that Postgres would allow it. */
    public void setCharacteristics(Characteristics wanted) {
        if (participants.enlisted().isEmpty() && journal.isEmpty()) {
            journal.beginWith(wanted);
        } else if (!wanted.equals(characteristics())) {
            boolean onlyAccess = wanted.equals(characteristics().withReadOnly(wanted.readOnly()));
            replay(
                    onlyAccess
                            ? new PreludeStatement.SetAccessMode(wanted.readOnly())
                            : new Opaque("SET TRANSACTION " + wanted.toSql()),
                    null);
            journal.changeTo(wanted);
        }
    }

    /** Has every shard that is or will be in the transaction run a statement, before its next request. */
    public void replay(String sql) {
        replay(sql, null);
    }

    /** Does the same, except on one shard where the statement has already run. */
    public void replay(String sql, @Nullable ShardId done) {
        replay(new Opaque(sql), done);
    }

    /** Returns what {@link #replay(String)} has been given, and no rollback has undone. */
    List<String> replayed() {
        return journal.opaqueStatements();
    }

    /** Does the same for a SET LOCAL whose effect depends on no earlier value of that setting. */
    public void replaySetting(String name, String sql) {
        replay(new PreludeStatement.SetLocal(name, sql), null);
    }

    private void replay(PreludeStatement statement, @Nullable ShardId done) {
        journal.add(statement);
        for (Participant participant : participants.enlisted()) {
            if (!participant.shard().equals(done)) {
                participant.defer(statement);
            }
        }
    }

    /**
     * Tells the shards the transaction's time, and perhaps the statement's, in the {@link PrivilegedSetting}. Each shard hears
     * of it in the request of its next query. Replicas do not get it, so later reads stay on the primaries.
     */
    public void tellTime(long transactionMicros, @Nullable Long statementMicros) {
        replicas.avoid();
        privilegedSetting.setTime(transactionMicros, statementMicros);
    }

    /** Has that setting hold a word from now until the transaction ends. */
    public void tellUntilEnd(String word) {
        privilegedSetting.keep(word);
    }

    /** Passes that setting on for a query that {@link DirectCalls} sends next, unless that would block. */
    public boolean tryPassPrivilegedSetting(ShardId shard) {
        ShardKey key = session.keys().cached(client().login().database(), shard);
        String statement = privilegedSetting.statement(List.of());
        if (key != null && statement != null) {
            participant(shard).runBeforeQueries(new PreludeStatement.Opaque(key.inPrelude(statement)));
        }
        return key != null;
    }

    /** Passes it on for a shard's next query, with words for that query alone. It blocks if the shard's key must be read. */
    void passPrivilegedSetting(Participant participant, List<String> words) {
        String statement = privilegedSetting.statement(words);
        if (statement != null) {
            ShardKey key = session.keys().get(client().login().database(), participant.shard());
            participant.runBeforeQueries(new PreludeStatement.Opaque(key.inPrelude(statement)));
        }
    }

    /** Has one shard run a statement before its next request, and take part in the commit. */
    public void writeFirst(ShardId shard, String sql) {
        Participant participant = join(shard);
        participant.defer(new Opaque(sql));
        participant.markWritten();
        session.tables().use(TableSet.ALL);
        session.tables().write(TableSet.ALL);
    }

    public List<ShardId> joinedShards() {
        return participants.enlisted().stream().map(Participant::shard).toList();
    }

    /** Has a query run on a shard's connection just after the commit there, unless that shard is prepared. */
    public void queryAfterCommit(ShardId shard, String sql, Consumer<ShardResult> reader) {
        join(shard).queryAfterCommit(sql, reader);
    }

    public Savepoint savepoint() {
        cancels.noteSavepoint();
        return savepointOfStatement();
    }

    /** Makes a savepoint for whose sake a cancel does not wait for a shard. */
    public Savepoint savepointOfStatement() {
        Savepoint savepoint = new Savepoint(++lastNumber, characteristics());
        replay(savepoint.create(), null);
        return savepoint;
    }

    /** Does nothing if a rollback has already ended the savepoint. */
    public void release(Savepoint savepoint) {
        if (!journal.has(savepoint)) {
            return;
        }
        journal.release(savepoint);
        participants.enlisted().forEach(participant -> participant.defer(savepoint.release()));
    }

    /** Waits for all calls that are still out, and throws the error if one has failed. */
    public void awaitCalls() {
        participants.awaitIdle();
        monitor.throwIfFailed();
    }

    /** Undoes everything since a savepoint, which stays. */
    public void rollBackTo(Savepoint savepoint) {
        participants.stopRunning(savepoint.number());
        journal.rollBackTo(savepoint);
        held.rollBackTo(savepoint);
        steps.afterRollbackToSavepoint();
        participants.rollBackTo(savepoint);
        hooks.values().forEach(TransactionHook::afterRollbackToSavepoint);
    }

    /** Whether {@link #startCommit} may be used now. */
    public boolean canStartCommit() {
        return hooks.isEmpty()
                && monitor.failure() == null
                && participants.areIdle()
                && snapshots.spannedShards().isEmpty();
    }

    /** Commits on the shards without blocking. {@link #commit} must follow once that is over, and gives the outcome. */
    public CompletableFuture<Void> startCommit() {
        cancels.noteDeciding();
        commit = commits.start(
                List.copyOf(participants.enlisted()), characteristics().readOnly(), snapshots.onlyShard());
        return commit;
    }

    /** Whether {@link #commit} would not block. */
    public boolean endsAtOnce() {
        return isEmpty() || (commit != null && commit.state() == Future.State.SUCCESS && participants.areIdle());
    }

    /** Commits on every shard, or else rolls back and throws. */
    public void commit() {
        if (isEmpty()) {
            reset();
            return;
        }
        boolean committed = false;
        try {
            Futures.await(commit != null ? commit : prepareToCommit());
            committed = true;
            participants.dropAll();
        } catch (PostgresException failure) {
            // A shard knows only that it was cancelled, and not why.
            PostgresException reason = monitor.failure();
            throw reason != null && failure.sqlState().equals(SqlState.QUERY_CANCELED) ? reason : failure;
        } finally {
            if (!committed) {
                rollBackShards();
            }
            finish(committed);
        }
    }

    private CompletableFuture<Void> prepareToCommit() {
        List.copyOf(hooks.values()).forEach(TransactionHook::beforeCommit);
        List.copyOf(hooks.values()).forEach(TransactionHook::lastBeforeCommit);
        if (!snapshots.spannedShards().isEmpty()) {
            new Tickets(this).take(snapshots.spannedShards());
        }
        participants.awaitIdle();
        cancels.beginDeciding();
        return startCommit();
    }

    public OneShotTransactions oneShots() {
        return oneShots;
    }

    Commit commits() {
        return commits;
    }

    public void rollBack() {
        rollBackShards();
        finish(false);
    }

    /** Undoes a first statement that has failed. The journal stays, so the transaction can run it again. */
    public void startAgain() {
        rollBackShards();
        steps.reset();
        takeHooks().forEach(hook -> hook.afterEnd(false));
    }

    /** Fails the running statement, as far as its {@link CancelState} allows. Any thread may call it. */
    @Override
    public void cancel(Diagnostic reason) {
        cancels.cancel(reason);
    }

    public CancelState cancels() {
        return cancels;
    }

    public HiddenTraces hiddenTraces() {
        return hiddenTraces;
    }

    /** Waits for work that uses none of the transaction's connections, but no longer than until a {@link #cancel}. */
    public <T> T cancelably(Supplier<T> work) {
        return monitor.awaitDetached(work);
    }

    /** Returns the error that has failed the running statement, if there is one. Any thread may call it. */
    public @Nullable PostgresException failure() {
        return monitor.failure();
    }

    /** Keeps the session's connection to a shard from its next request on, or lets it go when the transaction ends. */
    public void pin(ShardId shard, boolean pinned) {
        participant(shard).setPinned(pinned);
    }

    /**
     * Checks out connections that the transaction may need, in shard order, until it ends. Shards that are down are
     * skipped.
     */
    public void reserve(List<ShardId> shards) {
        shards.stream().sorted().forEachOrdered(participants::reserve);
    }

    /** Has the sidecar reset the connection of a shard's next request before another session gets it. */
    public void markDirty(ShardId shard) {
        participant(shard).markDirty();
    }

    /** Gives back every connection, at the session's end. */
    public void close() {
        rollBack();
        participants.close();
    }

    public <T extends TransactionHook> T hook(Class<T> type, Supplier<T> make) {
        return type.cast(hooks.computeIfAbsent(type, absent -> make.get()));
    }

    /** Takes note that every shard's transaction has imported its part of one snapshot. */
    public void snapshotImported() {
        snapshots.adopt();
    }

    /**
     * Runs a multi-shard write that takes row locks, for a transaction that holds none yet. If such writes have lately
     * deadlocked on this table, it first waits for those that came before it.
     */
    public <T> T queueForWrite(WriteContentionQueue.Table table, Supplier<T> write) {
        return coordinator.contention().runInOrder(table, monitor, client.lockTimeout(), write);
    }

    @Override
    public boolean isStuck() {
        return cancels.isStuck();
    }

    /** Notes what a statement uses. It is done before each of its calls, since a statement may outlive a transaction. */
    void declareTables(StatementScope scope) {
        UsedTables use = session.tables();
        use.use(scope.tables());
        if (!scope.onlyReads() || scope.changesSession() || characteristics().isolation() == Isolation.SERIALIZABLE) {
            use.lock();
        }
    }

    /** Whether a statement may have to queue for one of the {@link Coordinator#contendedTables}. */
    boolean mayMeetDdl() {
        return !coordinator.contendedTables().current().isEmpty();
    }

    SessionContext session() {
        return session;
    }

    TransactionClient client() {
        return client;
    }

    StatementMonitor monitor() {
        return monitor;
    }

    ReplicaParticipants replicas() {
        return replicas;
    }

    /** Returns the replica for a statement that only reads one shard, or null if it must go to the primary. */
    @Nullable
    Participant replicaForRead(ShardId shard, boolean alone) {
        Participant replica = replicas.forRead(shard, alone, characteristics().isolation());
        if (replica != null && !alone) {
            snapshots.beforeQuery(shard);
        }
        return replica;
    }

    HeldSnapshots heldSnapshots() {
        return held;
    }

    private void beforeWrite(Participant participant) {
        held.beforeWrite(participant);
        // A step takes a snapshot, which a LOCK before the transaction's first query must not.
        if (session.client().isPublished() && snapshots.hasQueried() && !snapshots.needsSnapshots()) {
            steps.beforeWrite(participant, session);
        }
    }

    CommitStamp stamp() {
        return stamp;
    }

    HelperStatement.Parser helperParser() {
        return coordinator.helperParser();
    }

    WriteSteps steps() {
        return steps;
    }

    Snapshots snapshots() {
        return snapshots;
    }

    /** Returns a number that orders a stream among the savepoints. */
    long nextNumber() {
        return ++lastNumber;
    }

    String nextPortal() {
        return "__neki_" + ++lastNumber;
    }

    Participant participant(ShardId shard) {
        return participants.of(shard);
    }

    Participants participants() {
        return participants;
    }

    /** Returns a shard's participant, which is in the transaction from its next request on. */
    Participant join(ShardId shard) {
        return participants.join(shard);
    }

    /** Returns one of these shards, and if it can one that is already in use, or else one that is up. */
    public ShardId preferred(List<ShardId> candidates) {
        Participant only = snapshots.onlyShard();
        if (only != null && candidates.contains(only.shard())) {
            return only.shard();
        }
        for (Participant participant : participants.enlisted()) {
            if (candidates.contains(participant.shard())) {
                return participant.shard();
            }
        }
        return coordinator.serving(candidates);
    }

    /** Ends the transaction on a shard where it has only read the catalog, for a statement that must be outside one. */
    void endIfUnwritten(ShardId shard) {
        Participant participant = participant(shard);
        if (!participant.wrote()) {
            participant.end("ROLLBACK").await().result();
        }
    }

    private void rollBackShards() {
        participants.stopRunning(0);
        participants.rollBack();
    }

    private void finish(boolean committed) {
        List<TransactionHook> ended = takeHooks();
        reset();
        ended.forEach(hook -> hook.afterEnd(committed));
    }

    private List<TransactionHook> takeHooks() {
        List<TransactionHook> all = List.copyOf(hooks.values());
        hooks.clear();
        return all;
    }

    private void reset() {
        privilegedSetting.reset();
        session.tables().clear();
        participants.reset();
        journal.clear();
        snapshots.reset();
        held.clear();
        steps.reset();
        commit = null;
        cancels.reset();
        monitor.clear();
    }
}

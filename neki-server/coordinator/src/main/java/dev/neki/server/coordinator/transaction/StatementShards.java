package dev.neki.server.coordinator.transaction;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardCopy;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.PreludeStatement;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.coordinator.snapshot.Snapshots;
import dev.neki.server.coordinator.stream.CopyStream;
import dev.neki.server.coordinator.stream.FetchGuard;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One statement's use of the transaction. */
public final class StatementShards implements Shards {
    private final Transaction transaction;
    private final Snapshots snapshots;
    private final StatementScope scope;
    private final HelperCalls helpers;
    private final CallCommands commands;
    private final StatementSnapshot snapshot;
    private final CallHistory history;
    private final CallWords words = new CallWords();
    private final FollowUpCalls followUps = new FollowUpCalls();
    private final Set<ShardId> locked = new HashSet<>();
    private FetchGuard fetchGuard = FetchGuard.NONE;
    private boolean brief;
    private boolean actedOutsideTransaction;
    private int nextStream;

    public StatementShards(Transaction transaction, StatementScope scope) {
        this(transaction, scope, new CallHistory(null));
    }

    private StatementShards(Transaction transaction, StatementScope scope, CallHistory history) {
        this.history = history;
        this.transaction = transaction;
        this.snapshots = transaction.snapshots();
        this.scope = scope;
        this.helpers = new HelperCalls(transaction, scope.role());
        this.commands = new CallCommands(transaction, scope.preparedScope());
        this.snapshot = new StatementSnapshot(transaction, scope);
    }

    /** Returns the shards for a statement that runs inside this one. Its calls count as this statement's too. */
    public StatementShards nested(StatementScope inner) {
        return new StatementShards(transaction, inner, new CallHistory(history));
    }

    /** Lets the statement's calls use the pools' reserves, since it is a whole transaction that waits for no lock. */
    public void markBrief() {
        brief = true;
    }

    /** Asks a shard for a statement's parameter types and columns. The positions in its errors are kept. */
    public Description describe(
            ShardId shard, String sql, List<Integer> types, boolean inTransaction, boolean takesSnapshot) {
        transaction.declareTables(scope);
        if (scope.role() != null) {
            return helpers.describe(shard, sql, types, scope.epoch());
        }
        if (inTransaction && takesSnapshot) {
            snapshots.beforeQuery(shard);
        }
        Participant participant = inTransaction ? transaction.join(shard) : transaction.participant(shard);
        BufferedReply reply = new BufferedReply(transaction.client()::noticeOfParsing);
        if (brief && !inTransaction) {
            participant.markBrief();
        }
        Command describe = new Command.DescribeStatement(new ShardStatement(sql, types, ShardStatement.ONCE));
        Request.Wait waits = inTransaction && takesSnapshot ? snapshots.readWait() : Request.Wait.NOBODY;
        participant.send(List.of(describe), scope.epoch(), false, waits, reply);
        return awaitAndReconnect(participant, reply).description();
    }

    /** Runs small reads on one shard in one round trip, drops their notices, and returns all their rows in order. */
    public ShardResult readInOneRequest(List<ShardCall> reads) {
        beforeCalls();
        ShardId shard = reads.getFirst().shard();
        snapshots.beforeQuery(shard);
        Participant participant = transaction.join(shard);
        List<Command> all = reads.stream()
                .<Command>flatMap(read -> Stream.of(commands.bind(read, ""), Command.Execute.UNNAMED))
                .toList();
        BufferedReply reply = new BufferedReply();
        participant.send(all, scope.epoch(), false, snapshots.readWait(), reply);
        return awaitAndReconnect(participant, reply).result();
    }

    /**
     * After a {@link StaleSchemaException}, waits for the calls that are still out and tells whether the statement has
     * had no effect, so that it may be planned again inside the same transaction.
     */
    public boolean canRetry() {
        history.closeAll();
        transaction.participants().awaitIdle();
        PostgresException failure = transaction.failure();
        if (failure != null && !(failure instanceof StaleSchemaException)) {
            throw failure;
        }
        transaction.monitor().clear();
        return !history.mayHaveWritten();
    }

    @Override
    public ShardRows start(ShardCall call) {
        beforeCalls();
        ShardCall followUp = followUps.after(call);
        HelperCall helper = helpers.of(call, snapshot.held());
        if (call.is(Trait.STANDALONE)) {
            return standalone(call);
        }
        if (call.is(Trait.SCRIPT)) {
            transaction.participant(call.shard()).closePortals();
        }
        if (helper != null) {
            return start(call, helper);
        }
        Participant replica =
                call.is(Trait.WHOLE_READ) ? transaction.replicaForRead(call.shard(), scope.alone()) : null;
        if (replica != null) {
            ShardStream read = register(call, replica, "", null);
            transaction.replicas().enlist(replica);
            read.send(commands.of(read), scope.epoch(), Request.Wait.NOBODY);
            return read;
        }
        ShardRows first = call.is(Trait.WHOLE_READ)
                ? new MultiShardRead(transaction, this, scope).startWithSnapshots(call)
                : null;
        if (first != null) {
            return first;
        }
        ShardStream stream = stream(call, !call.is(Trait.DRAINED));
        if (followUp == null || helpers.of(followUp, snapshot.held()) != null) {
            send(stream);
        } else {
            transaction.participant(call.shard()).sendTogether(() -> {
                send(stream);
                ShardStream next = stream(followUp, true);
                send(next);
                followUps.add(next);
            });
        }
        return stream;
    }

    private void send(ShardStream stream) {
        ShardCall call = stream.call();
        Request.Wait waits = call.is(Trait.NO_SNAPSHOT) ? Request.Wait.NOBODY : snapshots.readWait();
        stream.send(commands.of(stream), call.is(Trait.ANY_EPOCH) ? Request.ANY_EPOCH : scope.epoch(), waits);
    }

    /** Tries all the calls of a statement as one of the {@link OneShotTransactions}. Returns their results if it has committed. */
    public Optional<List<ShardResult>> tryAsOneShot(List<ShardCall> calls) {
        OneShotTransactions oneShots = transaction.oneShots();
        if (!oneShots.admit(calls)) {
            return Optional.empty();
        }
        Optional<List<ShardResult>> results = Futures.await(oneShots.start(new OneShotTransactions.Work(
                calls, scope.epoch(), scope.preparedScope(), scope.tables(), all -> true)));
        if (results.isEmpty()) {
            oneShots.undo();
        } else {
            calls.forEach(call -> history.addUsed(call.shard()));
        }
        return results;
    }

    public FollowUpCalls followUps() {
        return followUps;
    }

    private ShardRows start(ShardCall call, HelperCall helper) {
        snapshots.beforeQuery(call.shard());
        beforeAccess(call);
        ShardStream stream = adopt(call, helper.cursor(), helper);
        long epoch = call.is(Trait.ANY_EPOCH) ? Request.ANY_EPOCH : scope.epoch();
        open(stream, helper, epoch);
        stream.send(stream.execute(), epoch, snapshots.readWait());
        return stream;
    }

    void open(ShardStream stream, HelperCall helper, long epoch) {
        List<Command> opening = helper.open();
        HeldSnapshot.Holder holder = helpers.holder(stream.call(), snapshot.held());
        if (!opening.isEmpty()) {
            stream.open(opening, epoch, snapshots.readWait(), holder == null ? stream.number() : holder.number());
        }
    }

    /** Whether it has done something that no rollback undoes. */
    public boolean hasActedOutsideTransaction() {
        return actedOutsideTransaction;
    }

    /** Lets the statement go on after a call outside the transaction has failed. A cancel still ends it. */
    public void goOnAfter(PostgresException failure) {
        transaction.participants().awaitIdle();
        if (failure.equals(transaction.failure())) {
            transaction.monitor().clear();
        }
    }

    private ShardRows standalone(ShardCall call) {
        actedOutsideTransaction = true;
        history.markWritten();
        if (transaction.participant(call.shard()).isJoined()) {
            transaction.endIfUnwritten(call.shard());
        }
        Participant participant = transaction.participant(call.shard());
        ShardStream stream =
                new ShardStream(call, participant, "", null, transaction.nextNumber(), transaction.session());
        transaction.participants().enlist(participant);
        stream.send(commands.of(stream), Request.ANY_EPOCH, Request.Wait.COMMITTERS);
        return stream;
    }

    @Override
    public List<ShardRows> openTogether(List<ShardCall> reads) {
        beforeCalls();
        return new MultiShardRead(transaction, this, scope).open(reads);
    }

    @Override
    public Supplier<List<ShardRows>> writeTogether(List<ShardCall> calls) {
        beforeCalls();
        MultiShardWrite write = new MultiShardWrite(transaction, this, calls);
        write.bind();
        return write::run;
    }

    @Override
    public boolean holdSnapshot(Collection<ShardId> shards) {
        return snapshot.holdIfPossible(shards);
    }

    public StatementSnapshot snapshot() {
        return snapshot;
    }

    @Override
    public boolean hasEarlierSnapshot() {
        HeldSnapshot held = snapshot.held();
        return held != null && !held.isCurrent();
    }

    @Override
    public void hideFromCaller(ShardId shard, String setting) {
        if (scope.role() != null) {
            transaction.hiddenTraces().addSetting(shard, setting);
        }
    }

    @Override
    public ShardRows awaitAny(List<ShardRows> streams) {
        while (true) {
            for (int tried = 0; tried < streams.size(); tried++) {
                nextStream = (nextStream + 1) % streams.size();
                streams.get(nextStream).prefetch();
                if (((ShardStream) streams.get(nextStream)).isReady()) {
                    return streams.get(nextStream);
                }
            }
            transaction
                    .monitor()
                    .await(() -> streams.stream()
                            .map(ShardStream.class::cast)
                            .anyMatch(stream -> stream.isReady() || !stream.isRunning()));
        }
    }

    @Override
    public ShardCopy copyIn(ShardCall script) {
        beforeCalls();
        if (scope.role() != null) {
            throw HelperCalls.notInDefiner("COPY");
        }
        ShardStream stream = stream(script.with(Trait.WRITES), false);
        snapshots.beforeAccess(script.shard());
        CopyStream copy = stream.asCopy();
        // Skip the epoch check if the table is already locked: it cannot have changed, and a COPY that has read the
        // client's data cannot be retried.
        long epoch = locked.contains(script.shard()) ? Request.ANY_EPOCH : scope.epoch();
        stream.send(commands.of(stream), epoch, snapshots.readWait());
        copy.awaitStart();
        return copy;
    }

    @Override
    public void lockFor(ShardId shard, String sql) {
        snapshots.beforeQuery(shard);
        snapshots.beforeAccess(shard);
        try {
            describe(shard, sql, List.of(), true, true);
            locked.add(shard);
        } catch (PostgresException failure) {
            throw failure instanceof StaleSchemaException
                    ? failure
                    : failure.diagnostic().withPosition(0).toException();
        }
    }

    @Override
    public void connect(Collection<ShardId> shards) {
        snapshots.connect(shards);
    }

    @Override
    public ShardId preferred(List<ShardId> candidates) {
        return transaction.preferred(candidates);
    }

    @Override
    public boolean hasTransactionSnapshot() {
        return transaction.characteristics().isolation().hasTransactionSnapshot();
    }

    @Override
    public boolean isSerializable() {
        return transaction.characteristics().isolation() == Isolation.SERIALIZABLE;
    }

    @Override
    public int calls() {
        return history.calls();
    }

    @Override
    public Set<ShardId> written() {
        return history.written();
    }

    @Override
    public void commitSoFar() {
        if (!scope.alone()) {
            throw new IllegalStateException("the statement is a part of a longer transaction");
        }
        actedOutsideTransaction = true;
        transaction.commit();
    }

    @Override
    public List<String> replayed() {
        return transaction.replayed();
    }

    @Override
    public boolean isReadOnly() {
        return transaction.characteristics().readOnly();
    }

    @Override
    public boolean standardConformingStrings() {
        return transaction.client().standardConformingStrings();
    }

    @Override
    public <T extends TransactionHook> T hook(Class<T> type, Supplier<T> initial) {
        return transaction.hook(type, initial);
    }

    /** Has a guard decide on each fetch from the portals that the statement opens from now on. */
    public void guardFetches(FetchGuard guard) {
        fetchGuard = guard;
    }

    /** Takes note of work that cannot be done twice, for this statement and those that enclose it. */
    public void forbidRepeat() {
        history.forbidRepeat();
    }

    /** Whether the statement has done such work, itself or in one that it encloses. */
    public boolean isUnrepeatable() {
        return history.isUnrepeatable();
    }

    public CallWords words() {
        return words;
    }

    /** Has the {@link PrivilegedSetting} hold a word until the transaction ends. */
    public void tellUntilEnd(String word) {
        transaction.tellUntilEnd(word);
    }

    /** Returns the shards that the statement has called. */
    public Set<ShardId> used() {
        return history.used();
    }

    /** Waits for the writes that nobody has waited for, so that their errors are this statement's. */
    public void awaitWrites() {
        history.awaitWrites(transaction.monitor());
    }

    private void beforeCalls() {
        transaction.monitor().throwIfFailed();
        transaction.declareTables(scope);
    }

    private ShardStream stream(ShardCall call, boolean named) {
        if (!call.is(Trait.NO_SNAPSHOT)) {
            snapshots.beforeQuery(call.shard());
        }
        beforeAccess(call);
        return adopt(call, named ? transaction.nextPortal() : "", null);
    }

    private void beforeAccess(ShardCall call) {
        if (scope.usesData() && !call.is(Trait.SCRIPT) && !call.is(Trait.ANY_EPOCH)) {
            snapshots.beforeAccess(call.shard());
        }
    }

    /** Returns what runs a call through a helper, or null if a plain call will do. */
    @Nullable
    HelperCall helper(ShardCall call) {
        return helpers.of(call, snapshot.held());
    }

    boolean readsUnderHolder(ShardCall call) {
        return helpers.holder(call, snapshot.held()) != null;
    }

    /** Otherwise a function that runs inside a call could read the call's parameters with GET DIAGNOSTICS. */
    void hideParameters(ShardId shard) {
        transaction.join(shard).defer(new PreludeStatement.Opaque("SET LOCAL log_parameter_max_length_on_error = 0"));
    }

    CallCommands commands() {
        return commands;
    }

    long epoch() {
        return scope.epoch();
    }

    /** Adds a call to the statement, and its shard to the transaction. The portal may already be bound. */
    ShardStream adopt(ShardCall call, String portal, @Nullable HelperCall helper) {
        if (call.is(Trait.SECRET) || call.bindings().hasPermits() || helper != null) {
            hideParameters(call.shard());
        }
        ShardStream stream = register(call, transaction.join(call.shard()), portal, helper);
        stream.markWriter();
        return stream;
    }

    ShardStream register(ShardCall call, Participant participant, String portal, @Nullable HelperCall helper) {
        ShardStream stream =
                new ShardStream(call, participant, portal, helper, transaction.nextNumber(), transaction.session());
        stream.guardFetches(fetchGuard);
        if (!call.is(Trait.NO_SNAPSHOT)) {
            transaction.passPrivilegedSetting(participant, words.of(call));
        }
        if (brief) {
            participant.markBrief();
        }
        if (scope.changesSession()) {
            participant.markDirty();
        }
        if (call.is(Trait.WRITES)) {
            transaction.session().tables().write(scope.tables());
        }
        history.add(stream);
        return stream;
    }

    /**
     * Waits for a reply from a shard that may not have joined. No rollback will then reconnect it, so that is done
     * here.
     */
    private BufferedReply awaitAndReconnect(Participant participant, BufferedReply reply) {
        reply.await();
        if (!participant.isJoined()) {
            participant.reconnectIfUnusable();
        }
        transaction.monitor().throwIfFailed();
        return reply;
    }
}

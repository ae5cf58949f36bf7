package dev.neki.server.coordinator.snapshot;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.helper.HelperDiagnostics;
import dev.neki.server.coordinator.helper.HelperSteps;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.Checkouts;
import dev.neki.server.coordinator.participant.Journal;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes snapshots on several shards so that together they show each transaction whole or not at all.
 *
 * <p>The snapshots are taken inside the shards' gates, where no two-phase commit is in its second phase. A Bind takes
 * its snapshot there, but may also wait for a table lock whose holder waits for the gate. To avoid that deadlock we
 * leave the gates after a short timeout, let the Binds get their locks, and then bind again inside the gates.
 */
public final class Snapshots {
    private static final Duration FIRST_BIND_TIMEOUT = Duration.ofMillis(50);
    private static final Duration MAX_BIND_TIMEOUT = Duration.ofSeconds(2);
    private static final int MAX_ATTEMPTS = 200;
    private static final List<Command> READ_SNAPSHOT = List.of(
            new Command.Bind(
                    "",
                    new ShardStatement("SELECT pg_catalog.pg_current_snapshot()", List.of(), ShardStatement.FIXED),
                    Bindings.NONE.encode()),
            Command.Execute.UNNAMED);

    private static final List<Command> NOTHING = List.of(new Command.ClosePortal(""));

    private final SessionContext session;
    private final Participants participants;
    private final Journal journal;
    private final Checkouts checkouts;
    private final UsedShards used = new UsedShards();
    private final List<ShardId> unreachable = new ArrayList<>();
    private List<ShardId> opened = List.of();
    private List<Command> locks = List.of();
    private long epochOfLocks = Request.ANY_EPOCH;
    private boolean queried;
    private boolean held;

    public Snapshots(SessionContext session, Participants participants, Journal journal) {
        this.session = session;
        this.participants = participants;
        this.journal = journal;
        this.checkouts = new Checkouts(session, participants);
    }

    public void reset() {
        locks = List.of();
        epochOfLocks = Request.ANY_EPOCH;
        queried = false;
        held = false;
        used.end();
        opened = List.of();
        unreachable.clear();
    }

    /** Fixes the isolation level, as any query does. */
    public void noteQuery() {
        if (!queried && !held) {
            used.begin(journal.characteristics().isolation(), session.client());
        }
        queried = true;
    }

    public boolean hasQueried() {
        return queried;
    }

    /** Whether the shards' transactions keep snapshots that were taken together. */
    public boolean isHeld() {
        return held;
    }

    /**
     * Returns what a read outside the gate must wait for: commits that are finishing, unless its snapshot is already
     * taken.
     */
    public Request.Wait readWait() {
        return held ? Request.Wait.NOBODY : Request.Wait.COMMITTERS;
    }

    /** Returns the one shard on which a SERIALIZABLE or confined transaction has used rows, if there is just one. */
    public @Nullable Participant onlyShard() {
        return used.shards().size() == 1
                ? participants.of(used.shards().iterator().next())
                : null;
    }

    /** Returns the shards on which a SERIALIZABLE transaction has used rows, if they are several. */
    public Set<ShardId> spannedShards() {
        return isSerializable() && used.shards().size() > 1 ? Set.copyOf(used.shards()) : Set.of();
    }

    /** Whether {@link #beforeQuery} may block. */
    public boolean mayBlock() {
        return needsSnapshots() || !unreachable.isEmpty();
    }

    /** Whether the snapshots that the transaction keeps to its end are still to be taken. */
    public boolean needsSnapshots() {
        return !held && journal.characteristics().isolation().hasTransactionSnapshot() && !isConfinedToOneShard();
    }

    /**
     * Call it before anything that makes a shard take a snapshot. Under REPEATABLE READ and SERIALIZABLE, the first call
     * takes the snapshots of all shards.
     */
    public void beforeQuery(ShardId shard) {
        noteQuery();
        if (!held && journal.characteristics().isolation().hasTransactionSnapshot()) {
            // Later statements read under this snapshot too.
            session.tables().use(TableSet.ALL);
        }
        if (needsSnapshots()) {
            holdAll(shard, null);
        }
        if (!opened.isEmpty() && !opened.contains(shard)) {
            throw notInSnapshot(shard, "was added after");
        }
        if (unreachable.contains(shard)) {
            // This fails while the shard is still down, so the client is told to retry only when a retry can succeed.
            checkouts.require(participants.of(shard));
            throw notInSnapshot(shard, "was down when");
        }
    }

    /** Has each shard lock these tables before it takes the transaction's snapshot. The scope is that of the statement. */
    public void lockFirst(TableLocks tables, long epoch, long preparedScope) {
        if (!tables.readable().isEmpty()) {
            String sql = "LOCK TABLE " + String.join(", ", tables.readable()) + " IN ACCESS SHARE MODE";
            locks = List.of(
                    new Command.Bind("", new ShardStatement(sql, List.of(), preparedScope), Bindings.NONE.encode()),
                    Command.Execute.UNNAMED);
            epochOfLocks = epoch;
        }
    }

    private List<Command> lockAndReadSnapshot() {
        return Stream.concat(locks.stream(), READ_SNAPSHOT.stream()).toList();
    }

    /** Whether the next query is the first of a REPEATABLE READ transaction that {@link #holdAllWith} can undo. */
    public boolean mayHoldWithRead() {
        return needsSnapshots()
                && !isSerializable()
                && journal.isEmpty()
                && locks.isEmpty()
                && mayTry(new OneRoundSnapshot(session), session.client().shards());
    }

    /**
     * Does what {@link #beforeQuery} does, in the same round trip as a read, whose Bind takes its shard's snapshot. If it returns
     * false, the snapshots have been taken without the read, which has had no effect. So the read must keep its failure to itself.
     */
    public boolean holdAllWith(OneRoundSnapshot.Part read) {
        noteQuery();
        session.tables().use(TableSet.ALL);
        return holdAll(read.participant().shard(), read);
    }

    /** Takes the snapshots of all shards that are up, and tells whether the first attempt has. */
    private boolean holdAll(ShardId needed, OneRoundSnapshot.@Nullable Part read) {
        opened = session.client().shards();
        unreachable.clear();
        List<ShardId> up = new ArrayList<>(opened);
        OneRoundSnapshot attempt = new OneRoundSnapshot(session);
        if (mayTry(attempt, opened)) {
            List<ShardId> others = opened.stream()
                    .filter(shard -> read == null || !shard.equals(needed))
                    .toList();
            List<OneRoundSnapshot.Part> parts =
                    new ArrayList<>(parts(others, shard -> lockAndReadSnapshot(), epochOfLocks));
            if (read != null) {
                parts.add(read);
            }
            held = attempt.take(parts);
            if (held) {
                return true;
            }
            attempt.sendUnlessSent(parts);
            // A shard that waits for a lock is silent too.
            List<ShardId> silent = attempt.undo(shard -> locks.isEmpty()
                    && !shard.equals(needed)
                    && !participants.of(shard).isPinned());
            silent.forEach(participants::leaveOut);
            up.removeAll(silent);
        }
        List<ShardId> connected = checkouts.connectUnlessDown(up, needed);
        opened.stream().filter(shard -> !connected.contains(shard)).forEach(unreachable::add);
        holdByWaiting(connected);
        return false;
    }

    /** A transaction that keeps its snapshot can undo an attempt only by a rollback, so it must have done nothing yet. */
    private boolean mayTry(OneRoundSnapshot attempt, Collection<ShardId> shards) {
        return attempt.isPossible(shards)
                && (!journal.characteristics().isolation().hasTransactionSnapshot() || !participants.anyHasBegun());
    }

    /**
     * Runs reads that are all of their transaction, one on each shard, with no BEGIN and no COMMIT. If it returns false, they
     * have had no effect.
     */
    public boolean readAtOnce(List<? extends OneRoundSnapshot.Part> reads) {
        OneRoundSnapshot attempt = new OneRoundSnapshot(session);
        if (attempt.take(reads)) {
            return true;
        }
        attempt.undo(shard -> false);
        return false;
    }

    /** Whether {@link #readAtOnce} may be used on these shards. */
    public boolean mayReadAtOnce(Collection<ShardId> shards) {
        return !isSerializable() && !isConfinedToOneShard() && new OneRoundSnapshot(session).isPossible(shards);
    }

    private List<BufferedPart> parts(
            Collection<ShardId> shards, Function<ShardId, List<Command>> commands, long epoch) {
        return shards.stream()
                .map(shard -> new BufferedPart(participants.join(shard), commands.apply(shard), epoch, session))
                .toList();
    }

    private static PostgresException notInSnapshot(ShardId shard, String why) {
        return Diagnostic.error(
                        SqlState.SERIALIZATION_FAILURE,
                        "shard " + shard + " " + why + " the transaction took its snapshot")
                .withHint("The transaction might succeed if retried.")
                .toException();
    }

    /**
     * Call it before a statement uses the user's rows on a shard. It throws if the transaction is confined to another.
     */
    public void beforeAccess(ShardId shard) {
        if (isSerializable() || isConfinedToOneShard()) {
            used.add(shard, isConfinedToOneShard());
            participants.join(shard);
        }
    }

    /** Whether the transaction is confined to one shard, whose own snapshot it uses. Its first query fixes that. */
    private boolean isConfinedToOneShard() {
        return queried
                ? used.isConfined()
                : UsedShards.isAsked(journal.characteristics().isolation(), session.client());
    }

    private boolean isSerializable() {
        return journal.characteristics().isolation() == Isolation.SERIALIZABLE;
    }

    /** Takes the transaction's snapshots on these shards. It must be REPEATABLE READ, and must not have run a query. */
    public void hold(Collection<ShardId> shards) {
        OneRoundSnapshot attempt = new OneRoundSnapshot(session);
        if (mayTry(attempt, shards)) {
            held = attempt.take(parts(shards, shard -> lockAndReadSnapshot(), epochOfLocks));
            if (held) {
                return;
            }
            attempt.undo(shard -> false);
        }
        holdByWaiting(shards);
    }

    private void holdByWaiting(Collection<ShardId> shards) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            connect(shards);
            if (!locks.isEmpty() && isGated(shards)) {
                // Whoever has one of the tables may need the gates in order to commit.
                await(
                        shards.stream()
                                .map(shard -> send(shard, locks, epochOfLocks, false))
                                .toList(),
                        Long.MAX_VALUE);
            }
            SnapshotGates gates = new SnapshotGates(session, shards).enter();
            List<BufferedReply> replies = new ArrayList<>();
            boolean unbroken;
            try {
                shards.forEach(shard -> replies.add(send(shard, lockAndReadSnapshot(), epochOfLocks, isGated(shards))));
                await(replies, Long.MAX_VALUE);
            } finally {
                unbroken = gates.leave();
            }
            if (unbroken) {
                held = true;
                return;
            }
            participants.restart();
        }
        throw noSnapshot();
    }

    /** Opens portals, of which a shard may have several, in one snapshot. */
    public void bind(SortedMap<ShardId, List<PortalOpening>> binds, long epoch) {
        boolean transactionSnapshot = journal.characteristics().isolation().hasTransactionSnapshot();
        if (held || (transactionSnapshot && binds.size() == 1)) {
            bindOutsideGates(binds, epoch);
            return;
        }
        if (bindAtOnce(binds, epoch, !transactionSnapshot)) {
            held = transactionSnapshot;
            return;
        }
        long timeout = FIRST_BIND_TIMEOUT.toNanos();
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            connect(binds.keySet());
            SnapshotGates gates = new SnapshotGates(session, binds.keySet()).enter();
            List<BufferedReply> replies;
            boolean inTime;
            try {
                replies = sendAll(binds, epoch, isGated(binds.keySet()), !transactionSnapshot);
                inTime = binds.size() == 1 || await(replies, timeout);
            } catch (RuntimeException failure) {
                gates.leave();
                throw failure;
            }
            boolean unbroken = gates.leave();
            await(replies, Long.MAX_VALUE);
            if (inTime && unbroken && replies.stream().allMatch(Snapshots::sawOneSnapshot)) {
                held = transactionSnapshot;
                checkEpochAfterHelpers(binds, epoch);
                return;
            }
            timeout = inTime ? timeout : Math.min(2 * timeout, MAX_BIND_TIMEOUT.toNanos());
            if (transactionSnapshot) {
                participants.restart();
            } else {
                closePortals(binds);
            }
        }
        throw noSnapshot();
    }

    private boolean bindAtOnce(SortedMap<ShardId, List<PortalOpening>> binds, long epoch, boolean compare) {
        OneRoundSnapshot attempt = new OneRoundSnapshot(session);
        if (!mayTry(attempt, binds.keySet())
                || !binds.values().stream().flatMap(List::stream).allMatch(PortalOpening::isBind)) {
            return false;
        }
        List<BufferedPart> parts =
                parts(binds.keySet(), shard -> commands(requireNonNull(binds.get(shard)), compare), epoch);
        if (attempt.take(parts) && parts.stream().map(BufferedPart::reply).allMatch(Snapshots::sawOneSnapshot)) {
            parts.forEach(BufferedPart::accept);
            return true;
        }
        attempt.undo(shard -> false);
        return false;
    }

    /**
     * Opens portals outside the gates. Each Bind still waits for commits that are finishing, because it reads the
     * catalog, and must see DDL that has committed on another shard.
     */
    public void bindOutsideGates(SortedMap<ShardId, List<PortalOpening>> binds, long epoch) {
        await(sendAll(binds, epoch, false, false), Long.MAX_VALUE);
        checkEpochAfterHelpers(binds, epoch);
    }

    /** Waits for the requests that these shards have been sent, and throws if the schema changed before they got their locks. */
    public void checkEpoch(Collection<ShardId> shards, long epoch) {
        await(shards.stream().map(shard -> send(shard, NOTHING, epoch, true)).toList(), Long.MAX_VALUE);
    }

    private void checkEpochAfterHelpers(Map<ShardId, List<PortalOpening>> binds, long epoch) {
        checkEpoch(
                binds.entrySet().stream()
                        .filter(own -> !own.getValue().stream().allMatch(PortalOpening::isBind))
                        .map(Map.Entry::getKey)
                        .toList(),
                epoch);
    }

    /** Has the shards that are up join the transaction, and returns them. One is needed in any case. */
    List<ShardId> connectUnlessDown(List<ShardId> shards, ShardId needed) {
        return checkouts.connectUnlessDown(shards, needed);
    }

    /** Starts writes that are bound and give a start signal, so that they take their snapshots together. */
    public void startTogether(List<ShardStream> writes) {
        SnapshotGates gates = new SnapshotGates(
                        session, writes.stream().map(ShardStream::shard).toList())
                .enter();
        boolean unbroken;
        try {
            writes.forEach(ShardStream::prefetch);
            session.monitor().await(() -> writes.stream().allMatch(ShardStream::hasStarted));
        } finally {
            unbroken = gates.leave();
        }
        if (!unbroken) {
            throw noSnapshot();
        }
    }

    /** Records that the shards' transactions have imported their snapshots, so that none is taken here. */
    public void adopt() {

        queried = true;
        held = true;
    }

    /** Has each shard join the transaction, with a connection. */
    public void connect(Collection<ShardId> shards) {
        checkouts.connect(shards);
    }

    private static boolean isGated(Collection<ShardId> shards) {
        return shards.size() > 1;
    }

    private List<BufferedReply> sendAll(
            Map<ShardId, List<PortalOpening>> binds, long epoch, boolean inGates, boolean compare) {
        List<BufferedReply> replies = new ArrayList<>();
        binds.forEach((shard, own) -> replies.add(send(shard, commands(own, compare), epoch, inGates)));
        return replies;
    }

    /**
     * Returns the commands that open one shard's portals.
     *
     * @param compare whether to read the shard's snapshot before and after several Binds. Under READ COMMITTED each
     *     takes its own, and they are the same only if nothing has committed in between
     */
    private static List<Command> commands(List<PortalOpening> own, boolean compare) {
        List<Command> commands = new ArrayList<>();
        own.forEach(bind -> commands.addAll(bind.commands()));
        if (compare && own.size() > 1) {
            // The sidecar checks the epoch after a request's leading Binds, which must be the ones that take the
            // table locks. So we bind once for the locks, close the portals, and bind again between the two
            // readings.
            own.forEach(bind -> commands.add(new Command.ClosePortal(bind.portal())));
            commands.addAll(READ_SNAPSHOT);
            own.forEach(bind -> commands.addAll(bind.commands()));
            commands.addAll(READ_SNAPSHOT);
        }
        return commands;
    }

    private BufferedReply send(ShardId shard, List<Command> commands, long epoch, boolean inGates) {
        BufferedReply reply =
                new BufferedReply(throughHelper(commands) ? this::noticeOfHelper : session.client()::notice).ofPlan();
        participants.join(shard).send(commands, epoch, false, inGates ? Request.Wait.NOBODY : readWait(), reply);
        return reply;
    }

    private static boolean throughHelper(List<Command> commands) {
        return commands.stream().anyMatch(HelperSteps::isStep);
    }

    private void noticeOfHelper(Diagnostic notice) {
        if (HelperDiagnostics.isForClient(notice)) {
            session.client().notice(HelperDiagnostics.withoutHelper(notice));
        }
    }

    private void closePortals(Map<ShardId, List<PortalOpening>> binds) {
        binds.forEach((shard, own) -> {
            List<Command> closes = own.stream()
                    .<Command>map(bind -> new Command.ClosePortal(bind.portal()))
                    .toList();
            participants.join(shard).send(closes, new BufferedReply());
        });
    }

    private static boolean sawOneSnapshot(BufferedReply reply) {
        return reply.result().text().stream().distinct().count() <= 1;
    }

    private boolean await(List<BufferedReply> replies, long nanos) {
        StatementMonitor monitor = session.monitor();
        return monitor.await(
                () -> {
                    boolean all = true;
                    for (BufferedReply reply : replies) {
                        boolean done = reply.whenDone().isDone();
                        PostgresException error = done ? HelperCall.failure(reply) : null;
                        if (error != null) {
                            monitor.fail(
                                    error instanceof StaleSchemaException
                                            ? error
                                            : HelperDiagnostics.withoutHelper(error.diagnostic())
                                                    .withPosition(0)
                                                    .toException());
                        }
                        all &= done;
                    }
                    return all || monitor.failure() != null;
                },
                nanos);
    }

    private static PostgresException noSnapshot() {
        return Diagnostic.error(SqlState.SERIALIZATION_FAILURE, "could not take one snapshot for the whole statement")
                .withHint("The transaction might succeed if retried, or under REPEATABLE READ.")
                .toException();
    }
}

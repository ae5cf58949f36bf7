package dev.neki.server.coordinator.snapshot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.Checkouts;
import dev.neki.server.coordinator.participant.Journal;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes snapshots on several shards so that together they show each transaction whole or not at all.
 *
 * <p>They are taken inside the shards' gates, where no two-phase commit is in its second phase. This class has the snapshot
 * that a transaction keeps, and {@link PortalSnapshots} takes those of single statements.
 */
public final class Snapshots {
    private final SessionContext session;
    private final Participants participants;
    private final Journal journal;
    private final Checkouts checkouts;
    private final SnapshotRequests requests;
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
        this.requests = new SnapshotRequests(session, participants, this::readWait);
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

    /** Returns what opens a statement's portals under one snapshot. */
    public PortalSnapshots portals() {
        return new PortalSnapshots(this, session, participants, requests);
    }

    /** Whether the isolation level has the transaction keep the snapshots of its first statement. */
    boolean keepsSnapshot() {
        return journal.characteristics().isolation().hasTransactionSnapshot();
    }

    /** Takes note that a statement's portals have taken their snapshots together. */
    void tookTogether() {
        held = keepsSnapshot();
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
        return !held && keepsSnapshot() && !isConfinedToOneShard();
    }

    /**
     * Call it before anything that makes a shard take a snapshot. Under REPEATABLE READ and SERIALIZABLE, the first call
     * takes the snapshots of all shards.
     */
    public void beforeQuery(ShardId shard) {
        noteQuery();
        if (!held && keepsSnapshot()) {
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
        return Stream.concat(locks.stream(), SnapshotRequests.READ_SNAPSHOT.stream())
                .toList();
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
                    new ArrayList<>(requests.parts(others, shard -> lockAndReadSnapshot(), epochOfLocks));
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
    boolean mayTry(OneRoundSnapshot attempt, Collection<ShardId> shards) {
        return attempt.isPossible(shards) && (!keepsSnapshot() || !participants.anyHasBegun());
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
            held = attempt.take(requests.parts(shards, shard -> lockAndReadSnapshot(), epochOfLocks));
            if (held) {
                return;
            }
            attempt.undo(shard -> false);
        }
        holdByWaiting(shards);
    }

    private void holdByWaiting(Collection<ShardId> shards) {
        for (int attempt = 0; attempt < SnapshotRequests.MAX_ATTEMPTS; attempt++) {
            connect(shards);
            if (!locks.isEmpty() && SnapshotRequests.isGated(shards)) {
                // Whoever has one of the tables may need the gates in order to commit.
                requests.await(
                        shards.stream()
                                .map(shard -> requests.send(shard, locks, epochOfLocks, false))
                                .toList(),
                        Long.MAX_VALUE);
            }
            SnapshotGates gates = new SnapshotGates(session, shards).enter();
            List<BufferedReply> replies = new ArrayList<>();
            boolean unbroken;
            try {
                shards.forEach(shard -> replies.add(
                        requests.send(shard, lockAndReadSnapshot(), epochOfLocks, SnapshotRequests.isGated(shards))));
                requests.await(replies, Long.MAX_VALUE);
            } finally {
                unbroken = gates.leave();
            }
            if (unbroken) {
                held = true;
                return;
            }
            participants.restart();
        }
        throw SnapshotRequests.noSnapshot();
    }

    /** Has the shards that are up join the transaction, and returns them. One is needed in any case. */
    List<ShardId> connectUnlessDown(List<ShardId> shards, ShardId needed) {
        return checkouts.connectUnlessDown(shards, needed);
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
}

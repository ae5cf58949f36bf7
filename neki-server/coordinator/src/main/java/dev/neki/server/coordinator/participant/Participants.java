package dev.neki.server.coordinator.participant;

import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.EpochRenewal;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * A session's participants on the primaries, and which of them its current transaction must wait for, cancel and end.
 */
public final class Participants implements EpochRenewal {
    private final SessionContext session;
    private final Journal journal;
    private final ReplicaParticipants replicas;
    private final Map<ShardId, Participant> all = new ConcurrentHashMap<>();
    private final Set<Participant> enlisted = new LinkedHashSet<>();
    private final List<Participant> reserved = new ArrayList<>();
    private final AtomicInteger heldConnections = new AtomicInteger();
    private final Consumer<Participant> beforeWrite;

    /** Takes what must happen before each write is sent to a shard. */
    public Participants(
            SessionContext session, Journal journal, ReplicaParticipants replicas, Consumer<Participant> beforeWrite) {
        this.beforeWrite = beforeWrite;
        this.session = session;
        this.journal = journal;
        this.replicas = replicas;
    }

    public Participant of(ShardId shard) {
        Participant known = all.get(shard);
        if (known == null) {
            known = new Participant(shard, session.sidecars().of(shard)::open, session, heldConnections, this);
            known.beforeWrite(beforeWrite);
            all.put(shard, known);
        }
        return known;
    }

    /** Returns a shard's participant, which is in the transaction from its next request on. */
    public Participant join(ShardId shard) {
        Participant participant = of(shard);
        if (!participant.isJoined()) {
            participant.reconnectIfUnusable();
            participant.join(journal.forJoiningShard());
            enlist(participant);
        }
        return participant;
    }

    @Override
    public boolean isWanted() {
        return all.values().stream().anyMatch(Participant::wrote);
    }

    @Override
    public OptionalLong renew(long planned, long ofShard) {
        return session.client().renewEpoch(planned, ofShard);
    }

    /** Whether BEGIN has gone to some shard. */
    public boolean anyHasBegun() {
        return enlisted.stream().anyMatch(Participant::hasBegun);
    }

    /** Takes a shard that is down or does not answer out of a transaction which has done nothing there. */
    public void leaveOut(ShardId shard) {
        Participant participant = of(shard);
        participant.connection().sever(Failures.CANCELED);
        session.monitor().awaitRegardless(participant.connection()::isIdle);
        drop(participant);
    }

    /** Rolls back a transaction that has only taken snapshots, so that it can take them again. */
    public void restart() {
        awaitIdle();
        Map<Participant, PreludeStatement> again = new HashMap<>();
        for (Participant participant : enlisted) {
            PreludeStatement statement = participant.takeBeforeQueries();
            if (statement != null) {
                again.put(participant, statement);
            }
        }
        rollBack();
        again.forEach(Participant::runBeforeQueries);
    }

    /** Makes the end of the transaction cancel and wait for a shard's requests, even if the shard has not joined. */
    public void enlist(Participant participant) {
        enlisted.add(participant);
        participant.setEnlisted(true);
    }

    /** Returns the enlisted participants in the order of their first use. The caller must not change the collection. */
    public Collection<Participant> enlisted() {
        return enlisted;
    }

    public boolean isEmpty() {
        return enlisted.isEmpty() && replicas.isEmpty();
    }

    /** Checks out a connection until {@link #reset}, unless the shard is down. */
    public void reserve(ShardId shard) {
        Participant participant = of(shard);
        if (!participant.isJoined()) {
            participant.reconnectIfUnusable();
            if (EarlyCheckout.tryUnlessDown(participant, session)) {
                reserved.add(participant);
            }
            session.monitor().throwIfFailed();
        }
    }

    public boolean areIdle() {
        return replicas.isIdle()
                && enlisted.stream()
                        .allMatch(participant -> participant.connection().isIdle());
    }

    /** Blocks until no request is outstanding. */
    public void awaitIdle() {
        for (Participant participant : enlisted) {
            if (!participant.connection().isIdle()) {
                participant.connection().letFinish();
            }
        }
        session.monitor().awaitRegardless(this::areIdle);
    }

    /**
     * Cancels the running requests, waits for them to end, and clears the statement's failure.
     *
     * @param after the number of a savepoint, or 0. Streams that were opened before it are not canceled
     */
    public void stopRunning(long after) {
        replicas.abandon();
        for (Participant participant : enlisted) {
            if (!participant.connection().isIdle()) {
                participant.connection().abandon(after);
            }
        }
        awaitIdle();
        session.monitor().clear();
    }

    /** Rolls back to a savepoint on every shard. No request may be outstanding. */
    public void rollBackTo(Savepoint savepoint) {
        List<BufferedReply> replies = new ArrayList<>();
        all.values().forEach(Participant::takeBeforeQueries);
        for (Participant participant : List.copyOf(enlisted)) {
            if (participant.hasBegun() && !participant.connection().inTransaction()) {
                // Its BEGIN never ran, so it has nothing to lose and may join again.
                drop(participant);
            } else if (!participant.dropUnsentAfter(savepoint)) {
                BufferedReply reply = new BufferedReply();
                participant.send(List.of(new Command.Query(savepoint.rollBack())), reply);
                replies.add(reply);
            }
        }
        replies.forEach(BufferedReply::await);
        replies.forEach(BufferedReply::result);
    }

    /** Rolls back on every shard, and removes them from the transaction. No request may be outstanding. */
    public void rollBack() {
        enlisted.stream().filter(Participant::needsEnd).forEach(participant -> participant.end("ROLLBACK"));
        dropAll();
    }

    /** Waits for the shards, which have been sent the transaction's end, and forgets them. */
    public void dropAll() {
        awaitIdle();
        List.copyOf(enlisted).forEach(this::drop);
    }

    private void drop(Participant participant) {
        participant.forgetTransaction();
        participant.reconnectIfUnusable();
        participant.releaseIfKept();
        participant.deliverAfterCommitQuery();
        enlisted.remove(participant);
        participant.setEnlisted(false);
    }

    /** Returns the reserved connections, after the transaction has ended. */
    public void reset() {
        all.values().forEach(Participant::takeBeforeQueries);
        if (!reserved.isEmpty()) {
            reserved.forEach(participant -> participant.hold(false, new BufferedReply()));
            reserved.clear();
        }
        replicas.reset();
    }

    /** Whether some request has been outstanding for this long. Any thread may call it. */
    public boolean haveWaited(Duration time) {
        return all.values().stream()
                .anyMatch(participant -> participant.connection().hasWaited(time.toNanos()));
    }

    /** Cancels a statement's running requests. Any thread may call it. */
    public void cancel(Cancellation cancellation) {
        all.values().forEach(cancellation::stop);
        replicas.cancel(cancellation);
    }

    /** Does the same, and gives up the connection to each shard that has not answered in time. */
    public void cancelOrSever(Duration patience) {
        Cancellation cancellation = new Cancellation(session, false, false);
        all.values().forEach(participant -> cancellation.stopOrSever(participant.connection(), patience));
    }

    /** Cancels the requests of a commit, which waits for the shards' answers for as long as they take. */
    public void cancelCommit() {
        all.values().forEach(participant -> participant.connection().cancel());
    }

    public void close() {
        all.values().forEach(participant -> participant.connection().close());
        replicas.close();
    }
}

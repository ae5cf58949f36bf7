package dev.neki.server.coordinator.participant;

import dev.neki.server.coordinator.connection.EpochRenewal;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A session's connections to the shards' replicas. A read there runs outside the session's transaction. */
public final class ReplicaParticipants {
    private final SessionContext session;
    private final Map<ShardId, Participant> participants = new ConcurrentHashMap<>(0);
    private @Nullable Participant streaming;
    private boolean avoided;

    public ReplicaParticipants(SessionContext session) {
        this.session = session;
    }

    /**
     * Returns the replica for a statement that only reads one shard, or null if it must go to the primary.
     *
     * @param alone whether the statement is a whole transaction
     */
    public @Nullable Participant forRead(ShardId shard, boolean alone, Isolation isolation) {
        TransactionClient client = session.client();
        Settings settings = client.replicaSettings();
        if (settings == null || avoided) {
            return null;
        }

        if ((alone ? isolation == Isolation.SERIALIZABLE : isolation.hasTransactionSnapshot())
                || !client.replicaReads().choose(session.sidecars().directory().shard(shard), settings)) {
            return null;
        }

        return participants.computeIfAbsent(
                shard,
                absent -> new Participant(
                        shard, client.replicaReads()::open, session, new AtomicInteger(), EpochRenewal.NONE));
    }

    /** Makes the end of the transaction cancel and wait for a read whose rows may be left unread. */
    public void enlist(Participant participant) {
        streaming = participant;
    }

    public boolean isEmpty() {
        return streaming == null;
    }

    public boolean isIdle() {
        return streaming == null || streaming.connection().isIdle();
    }

    public void abandon() {
        if (streaming != null && !isIdle()) {
            streaming.connection().abandon(0);
        }
    }

    /** Keeps the rest of the transaction on the primaries. */
    public void avoid() {
        avoided = true;
    }

    public void reset() {
        avoided = false;
        streaming = null;
        session.client().replicaReads().endTransaction();
    }

    /** Any thread may call it. */
    void cancel(Cancellation cancellation) {
        participants.values().forEach(participant -> cancellation.stopOnReplica(participant.connection()));
    }

    public void close() {
        participants.values().forEach(participant -> participant.connection().close());
    }
}

package dev.neki.server.coordinator.snapshot;

import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.helper.SnapshotHolder;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.Savepoint;
import dev.neki.server.coordinator.snapshot.HeldSnapshot.Holder;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The snapshots that a transaction's running statements hold. */
public final class HeldSnapshots {
    private final Snapshots snapshots;
    private final Participants participants;
    private final LongSupplier numbers;
    private final Set<HeldSnapshot> open = new HashSet<>();

    /** Takes what gives the next number among the transaction's savepoints and portals. */
    public HeldSnapshots(Snapshots snapshots, Participants participants, LongSupplier numbers) {
        this.snapshots = snapshots;
        this.participants = participants;
        this.numbers = numbers;
    }

    /**
     * Takes a snapshot of those shards that are up. The caller releases it.
     *
     * @param statement that of the holders, or null if one snapshot holds for the whole transaction
     */
    public HeldSnapshot take(
            List<ShardId> shards, ShardId needed, @Nullable ShardStatement statement, long epoch, long moves) {
        HeldSnapshot snapshot = new HeldSnapshot(this, moves, statement == null);
        snapshots.beforeQuery(needed);
        if (statement != null) {
            Holder holder = nextHolder(statement);
            SortedMap<ShardId, List<PortalOpening>> binds = new TreeMap<>();
            for (ShardId shard : snapshots.connectUnlessDown(shards, needed)) {
                binds.put(shard, List.of(PortalOpening.of(holder.bind())));
                snapshot.holders().put(shard, holder);
            }
            try {
                snapshots.portals().bind(binds, epoch);
            } catch (RuntimeException failure) {
                closeHolders(snapshot);
                throw failure;
            }
        }
        open.add(snapshot);
        return snapshot;
    }

    /** Keeps the snapshots from showing a write that a shard is about to be sent. It does not block. */
    public void beforeWrite(Participant participant) {
        for (HeldSnapshot snapshot : open) {
            if (snapshot.isTransactions() && !snapshot.holders().containsKey(participant.shard())) {
                Holder holder = nextHolder(SnapshotHolder.PLAIN);
                snapshot.holders().put(participant.shard(), holder);
                // If this fails, the shard's transaction fails with it, and so does the write.
                participant.send(List.of(holder.bind()), new BufferedReply());
            }
        }
    }

    /** Forgets the holders that a rollback to a savepoint has closed. It has also undone the writes that followed them. */
    public void rollBackTo(Savepoint savepoint) {
        open.forEach(snapshot -> snapshot.holders().values().removeIf(holder -> holder.number() > savepoint.number()));
    }

    /** Forgets all snapshots, at the transaction's end. */
    public void clear() {
        open.clear();
    }

    boolean contains(HeldSnapshot snapshot) {
        return open.contains(snapshot);
    }

    void close(HeldSnapshot snapshot) {
        if (open.remove(snapshot)) {
            closeHolders(snapshot);
        }
    }

    private void closeHolders(HeldSnapshot snapshot) {
        snapshot.holders().forEach((shard, holder) -> participants.of(shard).closeLater(holder.portal()));
    }

    private Holder nextHolder(ShardStatement statement) {
        long number = numbers.getAsLong();
        return new Holder("__neki_" + number, number, statement);
    }
}

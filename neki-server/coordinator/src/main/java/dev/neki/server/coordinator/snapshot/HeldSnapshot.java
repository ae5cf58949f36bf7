package dev.neki.server.coordinator.snapshot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One statement's snapshot of all shards, kept so that later reads can run under it. They see nothing that has been
 * committed since, and nothing that the transaction itself has written since.
 *
 * <p>Under READ COMMITTED a {@link SnapshotHolder} keeps it on each shard. A transaction that has one snapshot anyway needs
 * a holder only on a shard where it writes, and gets it just before that write.
 */
public final class HeldSnapshot {
    private final HeldSnapshots all;
    private final long moves;
    private final boolean isTransactions;
    private final Map<ShardId, Holder> holders = new HashMap<>();
    private int users = 1;

    /** A holder's portal, and its place among the transaction's savepoints. */
    public record Holder(String portal, long number, ShardStatement statement) {
        /** Returns the command that opens it, and so takes the snapshot. */
        public Command.Bind bind() {
            return new Command.Bind(portal, statement, Bindings.NONE.encode());
        }
    }

    HeldSnapshot(HeldSnapshots all, long moves, boolean isTransactions) {
        this.all = all;
        this.moves = moves;
        this.isTransactions = isTransactions;
    }

    /** Returns the count of commits that had moved rows between shards when it was taken. */
    public long moves() {
        return moves;
    }

    /** Whether a plain call would see the same, on every shard. */
    public boolean isCurrent() {
        return isTransactions && holders.isEmpty();
    }

    /** Returns the holder on a shard, or null if a plain call there sees the same. */
    public @Nullable Holder on(ShardId shard) {
        Holder holder = holders.get(shard);
        if (!all.contains(this) || (holder == null && !isTransactions)) {
            throw Diagnostic.error(SqlState.SERIALIZATION_FAILURE, "the statement has no snapshot of shard " + shard)
                    .withDetail("The shard was down or had not been added when the statement began.")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        }
        return holder;
    }

    /** Keeps it until one more call of {@link #release}, for a statement or a cursor that reads under it. */
    public void retain() {
        users++;
    }

    public void release() {
        if (--users == 0) {
            all.close(this);
        }
    }

    boolean isTransactions() {
        return isTransactions;
    }

    Map<ShardId, Holder> holders() {
        return holders;
    }
}

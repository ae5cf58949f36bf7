package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.PreludeStatement;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.permit.ShardKey;
import dev.neki.topology.ShardId;
import org.jspecify.annotations.Nullable;

/**
 * Logs the order of a transaction's writes on different shards, for the change stream. Each turn to another shard starts a
 * numbered step there, in the same request. A transaction that keeps to one shard logs nothing. A step needs a permit, since a
 * client that could log one could give consumers its changes in another order.
 */
final class WriteSteps {
    private long steps;
    private @Nullable ShardId writer;

    /** Kept from {@link #tryPrepare} to the write, since the router may forget its keys in between. */
    private @Nullable PreparedKey prepared;

    private record PreparedKey(ShardId shard, ShardKey key) {}

    /** Tells whether {@link #beforeWrite} will not block, if the next write is on this shard. */
    boolean tryPrepare(ShardId shard, SessionContext session) {
        if (!needsMark(shard)) {
            return true;
        }
        ShardKey key = session.keys().cached(session.client().login().database(), shard);
        prepared = key == null ? null : new PreparedKey(shard, key);
        return key != null;
    }

    /** It blocks if the shard's key must be read. */
    void beforeWrite(Participant participant, SessionContext session) {
        ShardId shard = participant.shard();
        if (needsMark(shard)) {
            ShardKey key = prepared != null && prepared.shard().equals(shard)
                    ? prepared.key()
                    : session.keys().get(session.client().login().database(), shard);
            participant.defer(new PreludeStatement.Opaque(key.inPrelude("SELECT __neki.mark_step($1, " + steps + ")")));
        }
        if (!shard.equals(writer)) {
            steps++;
            writer = shard;
        }
        prepared = null;
    }

    /** The rollback may have undone the start of the last step, which matters if there has been another. */
    void afterRollbackToSavepoint() {
        writer = steps > 1 ? null : writer;
    }

    void reset() {
        steps = 0;
        writer = null;
        prepared = null;
    }

    private boolean needsMark(ShardId shard) {
        return steps > 0 && !shard.equals(writer);
    }
}

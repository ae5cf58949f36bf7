package dev.neki.server.coordinator.snapshot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.topology.ShardId;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The shards on which a session's transaction has used rows, where its isolation level makes that matter.
 *
 * <p>A SERIALIZABLE transaction takes its snapshot on all shards, since nobody knows which it will need. That would make one
 * that keeps to a shard pay for the others. So after a run of those, the session's next is confined to the shard that it uses
 * first. If it needs another after all, it fails with 40001, which such an application retries anyway, and the next run must be
 * longer.
 */
final class UsedShards {
    private static final int FIRST_RUN = 16;
    private static final int GROWTH = 4;

    private final Set<ShardId> used = new LinkedHashSet<>();
    private Confinement confinement = Confinement.NONE;
    private boolean serializable;
    private long run;
    private long neededRun = FIRST_RUN;

    private enum Confinement {
        NONE,
        /** By {@code __neki.fanout}. */
        ASKED,
        EXPECTED
    }

    /** Fixes, at a transaction's first query, whether it keeps to one shard and has only that shard's snapshot. */
    void begin(Isolation isolation, TransactionClient client) {
        serializable = isolation == Isolation.SERIALIZABLE;
        if (isAsked(isolation, client)) {
            confinement = Confinement.ASKED;
        } else {
            confinement = serializable && run >= neededRun ? Confinement.EXPECTED : Confinement.NONE;
        }
    }

    static boolean isAsked(Isolation isolation, TransactionClient client) {
        return isolation.hasTransactionSnapshot() && client.isLimitedToOneShard();
    }

    boolean isConfined() {
        return confinement != Confinement.NONE;
    }

    /** Adds a shard, and throws if the transaction is confined to another. */
    void add(ShardId shard, boolean asked) {
        if (used.isEmpty() || used.contains(shard) || !(asked || isConfined())) {
            used.add(shard);
        } else if (confinement == Confinement.EXPECTED) {
            run = 0;
            neededRun *= GROWTH;
            throw Diagnostic.error(SqlState.SERIALIZATION_FAILURE, "could not serialize access to a second shard")
                    .withDetail(
                            "The transaction took its snapshot on one shard, which is all that the session's last ones had used.")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        } else {
            throw PostgresException.unsupported(
                    "a REPEATABLE READ or SERIALIZABLE transaction cannot span shards when __neki.fanout is single",
                    "Keep the transaction to one shard key, or RESET __neki.fanout before it begins.");
        }
    }

    Set<ShardId> shards() {
        return used;
    }

    void end() {
        if (serializable && !used.isEmpty()) {
            run = used.size() == 1 ? run + 1 : 0;
        }
        used.clear();
        confinement = Confinement.NONE;
        serializable = false;
    }
}

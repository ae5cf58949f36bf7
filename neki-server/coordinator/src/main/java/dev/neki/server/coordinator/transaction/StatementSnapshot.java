package dev.neki.server.coordinator.transaction;

import com.google.common.base.Suppliers;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.helper.SnapshotHolder;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.coordinator.snapshot.Snapshots;
import dev.neki.server.coordinator.snapshot.TableLocks;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The snapshot that one statement holds, if it reads a shard several times and must see the same rows each time. */
public final class StatementSnapshot {
    private final Transaction transaction;
    private final Snapshots snapshots;
    private final StatementScope scope;

    private @Nullable HeldSnapshot snapshot;
    private Supplier<TableLocks> tables = () -> TableLocks.NONE;
    private long movesAtStart;

    StatementSnapshot(Transaction transaction, StatementScope scope) {
        this.transaction = transaction;
        this.snapshots = transaction.snapshots();
        this.scope = scope;
    }

    /** Does as {@link Shards#holdSnapshot} says. */
    boolean holdIfPossible(Collection<ShardId> shards) {
        if (snapshot != null) {
            return true;
        }
        transaction.declareTables(scope);
        if (scope.alone() && mayRaiseIsolation() && !raiseIsolationToHold()) {
            List<ShardId> distinct = shards.stream().distinct().toList();
            if (!distinct.isEmpty()) {
                take(distinct, distinct.getFirst(), movesAtStart, false);
            }
            return true;
        }
        if (!hasTransactionSnapshot()) {
            return false;
        }
        if (snapshots.needsSnapshots()) {
            if (scope.alone()) {
                snapshots.hold(shards.stream().distinct().toList());
            } else {
                shards.forEach(snapshots::beforeQuery);
            }
        }
        return true;
    }

    /**
     * Returns the snapshot that the statement holds, and takes one of all shards if it has none. The calls with {@link
     * Trait#IN_SNAPSHOT} run under it from then on.
     *
     * @param needed a shard that must be up
     * @param moves the count of commits that have moved rows between shards
     * @param isWholeTransaction whether nothing comes before the statement or after it in its transaction
     */
    public HeldSnapshot take(List<ShardId> shards, ShardId needed, long moves, boolean isWholeTransaction) {
        HeldSnapshot held = snapshot;
        if (held == null) {
            transaction.monitor().throwIfFailed();
            transaction.declareTables(scope);
            if (isWholeTransaction) {
                raiseIsolationToHold();
            }
            ShardStatement holder = hasTransactionSnapshot()
                    ? null
                    : SnapshotHolder.locking(tables.get().named(), scope.preparedScope());
            held = transaction.heldSnapshots().take(shards, needed, holder, scope.epoch(), moves);
            snapshot = held;
        }
        return held;
    }

    /**
     * Takes what the statement needs, should it come to hold a snapshot.
     *
     * @param own tells its tables
     * @param moves the count of commits that have moved rows between shards
     */
    public void lockFirst(Supplier<TableLocks> own, long moves) {
        tables = Suppliers.memoize(own::get);
        movesAtStart = moves;
    }

    /** Has the statement hold a snapshot that another has taken. */
    public void inherit(HeldSnapshot given) {
        given.retain();
        snapshot = given;
    }

    public @Nullable HeldSnapshot held() {
        return snapshot;
    }

    /** Lets go of the statement's snapshot, if it holds one. */
    public void release() {
        HeldSnapshot held = snapshot;
        snapshot = null;
        if (held != null) {
            held.release();
        }
    }

    void takeOnePerShard() {
        if (scope.alone()) {
            raiseIsolationToHold();
        }
    }

    /**
     * Has a read that is a whole transaction hold that transaction's snapshot, and tells whether it can. Under REPEATABLE READ
     * only LOCK TABLE takes locks before the snapshot, and it needs a privilege on the whole table.
     */
    private boolean raiseIsolationToHold() {
        boolean raises = mayRaiseIsolation() && tables.get().areAllReadable();
        if (raises) {
            transaction.setCharacteristics(transaction.characteristics().withIsolation(Isolation.REPEATABLE_READ));
            snapshots.lockFirst(tables.get(), scope.epoch(), scope.preparedScope());
        }
        return raises;
    }

    private boolean mayRaiseIsolation() {
        return scope.onlyReads() && transaction.isEmpty() && !hasTransactionSnapshot();
    }

    private boolean hasTransactionSnapshot() {
        return transaction.characteristics().isolation().hasTransactionSnapshot();
    }
}

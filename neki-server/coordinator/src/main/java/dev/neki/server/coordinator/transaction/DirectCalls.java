package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.connection.FlowControl;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.UsedTables;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sends a statement to one shard from the event loop, without a thread that waits for it. Nothing here blocks. */
public final class DirectCalls {
    private final Transaction transaction;
    private boolean commits;
    private @Nullable Participant replica;

    public DirectCalls(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Whether {@link #prepare} may be used now. */
    public boolean isPossible(boolean alone) {
        return transaction.failure() == null
                && (alone || !(transaction.snapshots().mayBlock() || transaction.mayMeetDdl()));
    }

    /** Whether {@link #prepare} may also be used for a write on this shard, which must then follow at once. */
    public boolean admitsWrite(ShardId shard, boolean alone) {
        return alone || transaction.steps().tryPrepare(shard, transaction.session());
    }

    /**
     * Makes a shard ready for {@link #send}, or throws.
     *
     * @param alone whether the statement is a whole transaction, which then commits with the request
     * @param usesData whether it may read or change stored rows, as {@code SELECT 1} does not
     */
    public FlowControl prepare(ShardId shard, boolean alone, Access access, boolean usesData, TableSet tables) {
        boolean writes = access == Access.WRITE;
        UsedTables use = transaction.session().tables();
        if (alone && transaction.isEmpty()) {
            use.clear();
        }
        use.use(tables);
        if (access == Access.LOCK && !alone) {
            use.lock();
        }
        commits = alone && writes;
        transaction.cancels().setCommitsDirectly(commits);
        replica =
                access == Access.READ || access == Access.BRIEF_READ ? transaction.replicaForRead(shard, alone) : null;
        if (replica != null) {
            return replica.connection();
        }
        if (commits) {
            transaction.client().replicaReads().noteWrite();
        }
        if (alone) {
            Participant participant = transaction.participant(shard);
            participant.reconnectIfUnusable();
            if (access == Access.BRIEF_READ) {
                participant.markBrief();
            }
            return participant.connection();
        }
        transaction.snapshots().beforeQuery(shard);
        if (usesData) {
            transaction.snapshots().beforeAccess(shard);
        }
        Participant participant = transaction.join(shard);
        if (writes) {
            participant.markWritten();
            use.write(tables);
        }
        return participant.connection();
    }

    /** Sends the commands. The reply may come before this returns. */
    public void send(ShardId shard, List<Command> commands, long epoch, Reply reply) {
        if (!commits || !transaction.stamp().isNeeded()) {
            sendNow(shard, commands, epoch, reply);
            return;
        }
        Participant writer = transaction.participant(shard);
        Futures.detach(transaction
                .stamp()
                .addTo(writer)
                .whenCompleteAsync(
                        (added, failure) -> {
                            // A cancel that has come meanwhile has found no request to stop.
                            RuntimeException cause = failure == null ? transaction.failure() : Futures.unwrap(failure);
                            if (cause == null) {
                                sendNow(shard, commands, epoch, reply);
                            } else {
                                writer.forgetTransaction();
                                reply.failed(Failures.of(cause), false);
                            }
                        },
                        step -> Futures.runOn(transaction.session().loop(), step)));
    }

    private void sendNow(ShardId shard, List<Command> commands, long epoch, Reply reply) {
        (replica == null ? transaction.participant(shard) : replica)
                .send(
                        commands,
                        epoch,
                        false,
                        commits ? Request.Wait.ANYBODY : transaction.snapshots().readWait(),
                        reply);
    }

    /** The most that a statement may do to rows. */
    public enum Access {
        /** It reads none of the users' tables and waits for no lock, so it may use a pool's reserve. */
        BRIEF_READ,
        /** It only reads, so a replica may run it. */
        READ,
        /** It locks rows, as FOR UPDATE does. */
        LOCK,
        WRITE
    }
}

package dev.neki.server.coordinator.commit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Request;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Commits a session's transactions: in one phase if at most one shard has written, and otherwise by {@link
 * TwoPhaseCommit}. Shards that have only read commit afterwards. It runs on the event loop, and never blocks.
 */
public final class Commit {
    private final SessionContext session;
    private final CommitRecovery recovery;
    private final ShardId authoritative;
    private final CommitStamp stamp;

    /** Makes the commits of one session. */
    public Commit(SessionContext session, CommitRecovery recovery, ShardId authoritative, CommitStamp stamp) {
        this.stamp = stamp;
        this.session = session;
        this.recovery = recovery;
        this.authoritative = authoritative;
    }

    /**
     * Starts a commit. The result succeeds if the transaction has committed.
     *
     * @param participants none of them may have a request outstanding
     * @param readOnly whether the transaction is READ ONLY by now, although it may have written before
     * @param onlyShard the shard to which the transaction's isolation level has confined it, if any
     */
    public CompletableFuture<Void> start(
            List<Participant> participants, boolean readOnly, @Nullable Participant onlyShard) {
        return CompletableFuture.supplyAsync(() -> writers(participants), step -> Futures.runOn(session.loop(), step))
                .thenCompose(writers -> writers.isEmpty() || !stamp.isNeeded()
                        ? completedFuture(writers)
                        : stamp.addTo(writers.getFirst()).thenApply(added -> writers))
                .thenCompose(writers -> writers.size() > 1
                        ? new TwoPhaseCommit(session, recovery, writers, readOnly, null).start()
                        : commitInOnePhase(writers.isEmpty() ? onlyShard : writers.getFirst()))
                .thenCompose(committed -> commitReaders(participants));
    }

    /** Does the same for a transaction that has sent nothing yet, and needs no stamp. Call it on the event loop. */
    public CompletableFuture<Void> start(UnsentWork work) {
        List<Participant> participants = work.participants();
        List<Participant> writers = writers(participants);
        CompletableFuture<Void> committed = writers.size() > 1
                ? new TwoPhaseCommit(session, recovery, writers, false, work).start()
                : work.sendRest()
                        .thenRun(work::requireSuccess)
                        .thenCompose(done -> commitInOnePhase(writers.getFirst()));
        return committed.thenCompose(done -> commitReaders(participants));
    }

    /** The readers release their row locks and advisory locks last, so that whoever waits for those locks sees the writes. */
    private CompletableFuture<Void> commitReaders(List<Participant> participants) {
        return BufferedReply.whenAllDone(participants.stream()
                .filter(Participant::needsEnd)
                .filter(reader -> !(isFar(reader) && !session.tables().mayBeLocked() && reader.tryCommitUnheard()))
                .map(this::commitReader)
                .toList());
    }

    /**
     * A row lock is written to the log, and COMMIT would wait for the disk although a crash releases the lock just as well. Only
     * the authoritative shard has sequences and transaction ids that a reader may have used, and those must last.
     */
    private BufferedReply commitReader(Participant reader) {
        return session.tables().mayBeLocked() && !reader.shard().equals(authoritative)
                ? reader.commitWithoutFlush()
                : reader.commit(Request.Wait.NOBODY);
    }

    /** Not waiting for a reader saves a round trip, but may borrow a second connection, so it pays only over a network. */
    private boolean isFar(Participant reader) {
        return session.sidecars().of(reader.shard()).isShared();
    }

    /**
     * Returns the writers, with the authoritative shard first. It must be the deciding shard, because Postgres cannot
     * prepare a transaction that has used temporary tables or notifications.
     */
    private List<Participant> writers(List<Participant> participants) {
        List<Participant> writers = new ArrayList<>();
        for (Participant participant : participants) {
            if (participant.wrote()) {
                boolean first = participant.shard().equals(authoritative);
                writers.add(first ? 0 : writers.size(), participant);
            } else if (participant.connection().isBroken()) {
                throw new PostgresException(
                        SqlState.CONNECTION_FAILURE, "lost the connection to " + participant.shard());
            }
        }
        return writers;
    }

    /** The one shard of a SERIALIZABLE transaction may refuse the commit, even if it has only read. */
    private static CompletableFuture<Void> commitInOnePhase(@Nullable Participant only) {
        if (only == null) {
            return completedFuture(null);
        }
        return only.commit(only.wrote() ? Request.Wait.SNAPSHOT_TAKERS : Request.Wait.NOBODY)
                .whenDone()
                .thenAccept(reply -> {
                    PostgresException error = reply.error();
                    if (error != null && reply.inDoubt()) {
                        throw outcomeUnknown(error.diagnostic().message());
                    }
                    requireNoRollback(reply);
                });
    }

    /**
     * Throws unless a COMMIT or PREPARE has succeeded. In a transaction that has failed, Postgres raises no error for
     * them, and only replies with the tag ROLLBACK.
     */
    static void requireNoRollback(BufferedReply reply) {
        if (reply.result().tag().equals("ROLLBACK")) {
            throw new PostgresException("40000", "the transaction was rolled back, because it had failed on a shard");
        }
    }

    /** Returns the error for a commit whose reply was lost. */
    public static PostgresException outcomeUnknown(String cause) {
        return Diagnostic.error(SqlState.TRANSACTION_RESOLUTION_UNKNOWN, "the outcome of the transaction is unknown")
                .withDetail(cause)
                .withHint("It has committed wholly or not at all. Check which before you repeat it.")
                .toException();
    }
}

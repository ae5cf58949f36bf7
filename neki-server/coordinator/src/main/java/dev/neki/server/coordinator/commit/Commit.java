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

/** Commits on the shards that have written, and then on the rest. It runs on the event loop, and nothing in it blocks. */
public final class Commit {
    private final SessionContext session;
    private final CommitRecovery recovery;
    private final ShardId authoritative;

    /** Makes the commits of one session. */
    public Commit(SessionContext session, CommitRecovery recovery, ShardId authoritative) {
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
                .thenCompose(writers -> writers.size() > 1
                        ? new TwoPhaseCommit(session, recovery, writers, readOnly).start()
                        : commitInOnePhase(writers.isEmpty() ? onlyShard : writers.getFirst()))
                // Row locks and advisory locks go only now, when whoever waits for them will see the writes.
                .thenCompose(committed -> BufferedReply.whenAllDone(participants.stream()
                        .filter(Participant::needsEnd)
                        .map(reader -> reader.commit(Request.Wait.NOBODY))
                        .toList()));
    }

    /** The authoritative shard comes first. */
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

    /** Postgres answers COMMIT and PREPARE with ROLLBACK, and no error, in a transaction that has failed. */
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

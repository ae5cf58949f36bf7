package dev.neki.server.coordinator.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Commits on the shards that have written, and then on the rest. It runs on the event loop, and nothing in it blocks. */
public final class Commit {
    private Commit() {}

    /** Succeeds if the transaction has committed. Its participants must have no request out. */
    static CompletableFuture<Void> start(Transaction transaction, List<Participant> participants) {
        return CompletableFuture.supplyAsync(
                        () -> writers(transaction, participants), step -> Futures.runOn(transaction.loop(), step))
                .thenCompose(writers -> writers.size() > 1
                        ? new TwoPhaseCommit(transaction, writers).start()
                        : alone(transaction, writers))
                // Row locks and advisory locks go only now, when whoever waits for them will see the writes.
                .thenCompose(committed -> Answer.whenAllDone(participants.stream()
                        .filter(Participant::needsEnd)
                        .map(reader -> reader.commit(Request.Wait.NOBODY))
                        .toList()));
    }

    /** The authoritative shard comes first. */
    private static List<Participant> writers(Transaction transaction, List<Participant> participants) {
        List<Participant> writers = new ArrayList<>();
        for (Participant participant : participants) {
            if (participant.wrote()) {
                boolean first =
                        participant.shard().equals(transaction.coordinator().authoritative());
                writers.add(first ? 0 : writers.size(), participant);
            } else if (participant.line().isBroken()) {
                throw new PostgresException(
                        SqlState.CONNECTION_FAILURE, "lost the connection to " + participant.shard());
            }
        }
        return writers;
    }

    private static CompletableFuture<Void> alone(Transaction transaction, List<Participant> writers) {
        // The one shard of a SERIALIZABLE transaction may refuse to commit it, even if it has only read.
        Participant only = writers.isEmpty() ? transaction.snapshots().onlyShard() : writers.getFirst();
        if (only == null) {
            return completedFuture(null);
        }
        return only.commit(only.wrote() ? Request.Wait.SNAPSHOT_TAKERS : Request.Wait.NOBODY)
                .whenDone()
                .thenAccept(answer -> {
                    PostgresException error = answer.error();
                    if (error != null && answer.inDoubt()) {
                        throw outcomeUnknown(error.diagnostic().message());
                    }
                    requireNoRollback(answer);
                });
    }

    /** Postgres answers COMMIT and PREPARE with ROLLBACK, and no error, in a transaction that has failed. */
    static void requireNoRollback(Answer answer) {
        if (answer.result().tag().equals("ROLLBACK")) {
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

package dev.neki.server.coordinator.transaction;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.sidecar.Failures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Borrows connections ahead of their use, from shards that the transaction may turn out not to need. */
final class Loans {
    private static final Duration POLL = Duration.ofMillis(50);

    private Loans() {}

    /** Starts to borrow a connection, which the participant keeps. */
    static CompletableFuture<Answer> start(Participant participant) {
        Answer answer = new Answer();
        participant.hold(true, answer);
        return answer.whenDone();
    }

    /** Returns whether the participant has a connection now. It waits for a switchover, and not for a failover. */
    static boolean unlessDown(Participant participant, SessionContext session) {
        Shard shard = session.sidecars().directory().shard(participant.shard());
        if (shard.awaitsFailover()) {
            return false;
        }
        CompletableFuture<Answer> loan = start(participant);
        boolean givenUp = false;
        while (!Futures.endsWithin(loan, POLL)) {
            if (shard.awaitsFailover()) {
                givenUp = true;
                participant.line().cancel();
            }
        }
        PostgresException error = loan.join().error();
        if (error == null) {
            return true;
        }
        participant.leave();
        session.monitor().throwIfFailed();
        if (givenUp || Failures.isUnavailable(error.diagnostic())) {
            return false;
        }
        throw error;
    }
}

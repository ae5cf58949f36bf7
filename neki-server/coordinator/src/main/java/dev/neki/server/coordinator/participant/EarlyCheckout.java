package dev.neki.server.coordinator.participant;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.sidecar.Failures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Checks out connections before their first use, from shards that the transaction may turn out not to need. */
public final class EarlyCheckout {
    private static final Duration POLL = Duration.ofMillis(50);

    private EarlyCheckout() {}

    /** Starts a checkout. The participant keeps the connection until its next request. */
    public static CompletableFuture<BufferedReply> start(Participant participant) {
        BufferedReply reply = new BufferedReply();
        participant.hold(true, reply);
        return reply.whenDone();
    }

    /**
     * Checks out a connection, or returns false if the shard is down. It waits for a planned switchover, which is
     * short, but not for a failover.
     */
    public static boolean tryUnlessDown(Participant participant, SessionContext session) {
        Shard shard = session.sidecars().directory().shard(participant.shard());
        if (shard.awaitsFailover()) {
            return false;
        }
        CompletableFuture<BufferedReply> checkout = start(participant);
        boolean givenUp = false;
        while (!Futures.endsWithin(checkout, POLL)) {
            if (shard.awaitsFailover()) {
                givenUp = true;
                participant.connection().cancel();
            }
        }
        PostgresException error = checkout.join().error();
        if (error == null) {
            return true;
        }
        participant.forgetTransaction();
        session.monitor().throwIfFailed();
        if (givenUp || Failures.isUnavailable(error.diagnostic())) {
            return false;
        }
        throw error;
    }
}

package dev.neki.server.coordinator.participant;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.connection.ShardConnection;
import dev.neki.sidecar.Failures;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Cancels a statement's requests, and keeps a shard that does not answer from holding up the client.
 *
 * <p>The statement soon fails without that shard. The rollback that follows waits longer, since giving up the connection
 * loses the work from before a savepoint, and lets the shard's locks outlast the transaction.
 *
 * @param hasSavepoint whether the transaction may go on after the error
 * @param commitsByItself whether the request is a write whose outcome is unknown until the shard answers
 */
public record Cancellation(SessionContext session, boolean hasSavepoint, boolean commitsByItself) {
    private static final Duration FOR_STATEMENT = Duration.ofMillis(50);
    /** A busy server may need this long for a new connection, and an unknown outcome costs the client more than the wait. */
    private static final Duration FOR_SIGN_OF_LIFE = Duration.ofSeconds(1);

    private static final Duration FOR_ROLLBACK = Duration.ofSeconds(1);
    private static final Duration FOR_WORK_AT_STAKE = Duration.ofSeconds(10);

    /** Any thread may call it. */
    void stop(Participant participant) {
        ShardConnection connection = participant.connection();
        connection.cancel();
        Runnable sever = () -> connection.sever(Failures.CANCELED);
        Runnable stopWaiting = participant.isPinned() || participant.isEnlisted() ? connection::stopWaiting : sever;
        if (commitsByItself) {
            connection.unlessAnswered(giveUp -> ifServerIsSilent(participant, giveUp), stopWaiting);
        } else {
            after(FOR_STATEMENT, connection, stopWaiting);
        }
        if (!participant.isPinned()) {
            after(hasSavepoint || commitsByItself ? FOR_WORK_AT_STAKE : FOR_ROLLBACK, connection, sever);
        }
    }

    /** Does the same for a read on a replica, whose connection has nothing to lose. */
    void stopOnReplica(ShardConnection connection) {
        stopOrSever(connection, FOR_STATEMENT);
    }

    void stopOrSever(ShardConnection connection, Duration patience) {
        connection.cancel();
        after(patience, connection, () -> connection.sever(Failures.CANCELED));
    }

    private void after(Duration patience, ShardConnection connection, Runnable action) {
        connection.unlessAnswered(
                giveUp -> {
                    var unused = session.loop().schedule(giveUp, patience.toNanos(), TimeUnit.NANOSECONDS);
                },
                action);
    }

    /** A server that answers others is only slow to commit, and its answer is worth more than the time. */
    private void ifServerIsSilent(Participant participant, Runnable action) {
        Futures.detach(InternalConnections.queryWithin(
                        FOR_SIGN_OF_LIFE,
                        session.sidecars().of(participant.shard()),
                        session.loop(),
                        session.client().login().database(),
                        "SELECT",
                        Bindings.NONE)
                .thenAccept(answer -> {
                    if (answer.isEmpty()) {
                        action.run();
                    }
                }));
    }
}

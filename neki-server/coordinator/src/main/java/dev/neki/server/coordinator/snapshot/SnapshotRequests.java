package dev.neki.server.coordinator.snapshot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.helper.HelperDiagnostics;
import dev.neki.server.coordinator.helper.HelperSteps;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Sends the requests with which shards take snapshots, and waits for them.
 *
 * @param readWait tells whom a request outside the gates must wait for
 */
record SnapshotRequests(SessionContext session, Participants participants, Supplier<Request.Wait> readWait) {
    static final int MAX_ATTEMPTS = 200;
    static final List<Command> READ_SNAPSHOT = List.of(
            new Command.Bind(
                    "",
                    new ShardStatement("SELECT pg_catalog.pg_current_snapshot()", List.of(), ShardStatement.FIXED),
                    Bindings.NONE.encode()),
            Command.Execute.UNNAMED);

    static boolean isGated(Collection<ShardId> shards) {
        return shards.size() > 1;
    }

    List<BufferedPart> parts(Collection<ShardId> shards, Function<ShardId, List<Command>> commands, long epoch) {
        return shards.stream()
                .map(shard -> new BufferedPart(participants.join(shard), commands.apply(shard), epoch, session))
                .toList();
    }

    BufferedReply send(ShardId shard, List<Command> commands, long epoch, boolean inGates) {
        BufferedReply reply =
                new BufferedReply(throughHelper(commands) ? this::noticeOfHelper : session.client()::notice).ofPlan();
        participants.join(shard).send(commands, epoch, false, inGates ? Request.Wait.NOBODY : readWait.get(), reply);
        return reply;
    }

    private static boolean throughHelper(List<Command> commands) {
        return commands.stream().anyMatch(HelperSteps::isStep);
    }

    private void noticeOfHelper(Diagnostic notice) {
        if (HelperDiagnostics.isForClient(notice)) {
            session.client().notice(HelperDiagnostics.withoutHelper(notice));
        }
    }

    boolean await(List<BufferedReply> replies, long nanos) {
        StatementMonitor monitor = session.monitor();
        return monitor.await(
                () -> {
                    boolean all = true;
                    for (BufferedReply reply : replies) {
                        boolean done = reply.whenDone().isDone();
                        PostgresException error = done ? HelperCall.failure(reply) : null;
                        if (error != null) {
                            monitor.fail(
                                    error instanceof StaleSchemaException
                                            ? error
                                            : HelperDiagnostics.withoutHelper(error.diagnostic())
                                                    .withPosition(0)
                                                    .toException());
                        }
                        all &= done;
                    }
                    return all || monitor.failure() != null;
                },
                nanos);
    }

    static PostgresException noSnapshot() {
        return Diagnostic.error(SqlState.SERIALIZATION_FAILURE, "could not take one snapshot for the whole statement")
                .withHint("The transaction might succeed if retried, or under REPEATABLE READ.")
                .toException();
    }
}

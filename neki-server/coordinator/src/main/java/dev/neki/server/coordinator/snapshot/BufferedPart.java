package dev.neki.server.coordinator.snapshot;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.HeldNotices;
import dev.neki.server.coordinator.connection.StatementMonitor;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Request;
import java.util.List;
import java.util.stream.Stream;

/** A request that only opens portals, or takes its transaction's snapshot. */
final class BufferedPart implements OneRoundSnapshot.Part {
    private final Participant participant;
    private final List<Command> commands;
    private final long epoch;
    private final StatementMonitor monitor;
    private final HeldNotices notices;
    private final BufferedReply reply;
    private volatile boolean over;
    private volatile boolean leftOut;

    BufferedPart(Participant participant, List<Command> commands, long epoch, SessionContext session) {
        this.participant = participant;
        this.commands = commands;
        this.epoch = epoch;
        this.monitor = session.monitor();
        this.notices = new HeldNotices(session.client()::notice);
        this.reply = new BufferedReply(notices);
    }

    @Override
    public Participant participant() {
        return participant;
    }

    BufferedReply reply() {
        return reply;
    }

    /** Passes on the notices of a request that counts. */
    void accept() {
        notices.release();
    }

    @Override
    public void send(Request.Admission admission) {
        notices.hold();
        Futures.detach(reply.whenDone().thenRun(this::end));
        participant.send(commands, epoch, admission, reply);
    }

    private void end() {
        PostgresException error = reply.error();
        if (error != null && !Failures.isBusy(error.diagnostic()) && !leftOut) {
            notices.release();
            monitor.fail(
                    error instanceof StaleSchemaException
                            ? error
                            : error.diagnostic().withPosition(0).toException());
        }
        over = true;
    }

    @Override
    public boolean hasSnapshot() {
        return over && reply.error() == null;
    }

    @Override
    public boolean wasBusy() {
        PostgresException error = over ? reply.error() : null;
        return error != null && Failures.isBusy(error.diagnostic());
    }

    @Override
    public boolean isOver() {
        return over;
    }

    /** It is left to finish: a cancel would fail its transaction. */
    @Override
    public void discard() {}

    @Override
    public void leaveOut() {
        leftOut = true;
    }

    @Override
    public void close() {
        List<Command> closes = commands.stream()
                .flatMap(command -> command instanceof Command.Bind bind ? Stream.of(bind.portal()) : Stream.empty())
                .distinct()
                .<Command>map(Command.ClosePortal::new)
                .toList();
        participant.send(closes, new BufferedReply());
    }
}

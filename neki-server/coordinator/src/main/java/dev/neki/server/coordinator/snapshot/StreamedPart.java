package dev.neki.server.coordinator.snapshot;

import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import java.util.List;

/** A read that is bound and run in one request, whose rows go on arriving after it has left the gate. */
public record StreamedPart(Participant participant, ShardStream stream, List<Command> commands, long epoch)
        implements OneRoundSnapshot.Part {
    @Override
    public void send(Request.Admission admission) {
        stream.sendOnTrial(commands, epoch, admission);
    }

    @Override
    public boolean hasSnapshot() {
        return stream.isBound();
    }

    @Override
    public boolean wasBusy() {
        return stream.wasBusy();
    }

    @Override
    public boolean isOver() {
        return !stream.isRunning();
    }

    @Override
    public void discard() {
        stream.discard();
    }
}

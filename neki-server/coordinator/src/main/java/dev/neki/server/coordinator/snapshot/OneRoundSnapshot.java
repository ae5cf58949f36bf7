package dev.neki.server.coordinator.snapshot;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.sidecar.Request;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Takes a snapshot of several shards with one request to each, from inside their gates. Each request checks out its connection
 * and takes its snapshot, or is turned away if it would have to wait. The gates are left when the last has answered.
 *
 * <p>If a shard is busy or slow, the attempt is undone, and the caller takes the way that waits. The shards that have answered
 * get their connections back at once, so that a slow shard does not use up the pools of the others.
 */
public final class OneRoundSnapshot {
    private static final long PATIENCE_NANOS = Duration.ofMillis(100).toNanos();

    /** A shard that the caller can do without counts as down if it has not answered by then. */
    private static final long SILENCE_NANOS = Duration.ofSeconds(3).toNanos();

    private final SessionContext session;
    private final Map<Part, Participant.Checkpoint> unsettled = new LinkedHashMap<>();

    /** One shard's request. Its errors fail the statement, unless the shard was only busy or the part has been discarded. */
    public interface Part {
        Participant participant();

        void send(Request.Admission admission);

        boolean hasSnapshot();

        boolean wasBusy();

        boolean isOver();

        /** Stops what it may still do. It is called once, on an attempt that has missed. */
        void discard();

        /** Takes note that its shard is given up, so that the end of its request fails nothing. */
        default void leaveOut() {}

        /** Cleans up after a request that has run in a transaction which goes on. */
        default void close() {}
    }

    OneRoundSnapshot(SessionContext session) {
        this.session = session;
    }

    /** Whether the shards' sidecars allow it. */
    boolean isPossible(Collection<ShardId> shards) {
        return shards.size() > 1
                && shards.stream()
                        .allMatch(shard -> session.sidecars().of(shard).admitsAtOnce());
    }

    /** Sends the requests, and tells whether they have taken their snapshots together. If not, {@link #undo} must follow. */
    boolean take(List<? extends Part> parts) {
        SnapshotGates gates = new SnapshotGates(
                session, parts.stream().map(part -> part.participant().shard()).toList());
        if (!gates.tryEnter()) {
            return false;
        }
        boolean together = false;
        try {
            sendUnlessSent(parts);
            session.monitor()
                    .await(
                            () -> parts.stream().anyMatch(part -> part.isOver() && !part.hasSnapshot())
                                    || parts.stream().allMatch(Part::hasSnapshot),
                            PATIENCE_NANOS);
            together = parts.stream().allMatch(Part::hasSnapshot);
        } finally {
            together &= gates.leaveWithoutWaiting();
        }
        return together;
    }

    /** Sends the requests that {@link #take} has not sent for want of a gate, so that {@link #undo} finds the silent shards. */
    void sendUnlessSent(List<? extends Part> parts) {
        for (Part part : parts) {
            if (unsettled.putIfAbsent(part, part.participant().checkpoint()) == null) {
                part.send(Request.Admission.IN_GATE);
            }
        }
    }

    /** Undoes each request as it ends, and returns those of the dispensable shards that have stayed silent. */
    List<ShardId> undo(Predicate<ShardId> dispensable) {
        unsettled.keySet().forEach(Part::discard);
        List<ShardId> silent = new ArrayList<>();
        long start = System.nanoTime();
        while (!unsettled.isEmpty()) {
            long left = SILENCE_NANOS - (System.nanoTime() - start);
            session.monitor()
                    .await(() -> unsettled.keySet().stream().anyMatch(Part::isOver), left > 0 ? left : Long.MAX_VALUE);
            boolean overdue = System.nanoTime() - start >= SILENCE_NANOS;
            for (Part part : List.copyOf(unsettled.keySet())) {
                Participant participant = part.participant();
                if (part.isOver()) {
                    if (!participant.undo(requireNonNull(unsettled.remove(part)), !part.wasBusy())) {
                        part.close();
                    }
                } else if (overdue && dispensable.test(participant.shard())) {
                    unsettled.remove(part);
                    part.leaveOut();
                    silent.add(participant.shard());
                }
            }
        }
        return silent;
    }
}

package dev.neki.server.coordinator.snapshot;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.sidecar.Command;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/**
 * Opens one statement's portals on several shards, so that their snapshots show each transaction whole or not at all.
 *
 * <p>A Bind takes its snapshot inside the gates, but may also wait for a table lock whose holder waits for a gate. To avoid that
 * deadlock we leave the gates after a short timeout, let the Binds get their locks, and then bind again inside the gates.
 */
public final class PortalSnapshots {
    private static final Duration FIRST_BIND_TIMEOUT = Duration.ofMillis(50);
    private static final Duration MAX_BIND_TIMEOUT = Duration.ofSeconds(2);
    private static final List<Command> NOTHING = List.of(new Command.ClosePortal(""));

    private final Snapshots snapshots;
    private final SessionContext session;
    private final Participants participants;
    private final SnapshotRequests requests;

    PortalSnapshots(Snapshots snapshots, SessionContext session, Participants participants, SnapshotRequests requests) {
        this.snapshots = snapshots;
        this.session = session;
        this.participants = participants;
        this.requests = requests;
    }

    /** Opens portals, of which a shard may have several, in one snapshot. */
    public void bind(SortedMap<ShardId, List<PortalOpening>> binds, long epoch) {
        boolean transactionSnapshot = snapshots.keepsSnapshot();
        if (snapshots.isHeld() || (transactionSnapshot && binds.size() == 1)) {
            bindOutsideGates(binds, epoch);
            return;
        }
        if (bindAtOnce(binds, epoch, !transactionSnapshot)) {
            snapshots.tookTogether();
            return;
        }
        long timeout = FIRST_BIND_TIMEOUT.toNanos();
        for (int attempt = 0; attempt < SnapshotRequests.MAX_ATTEMPTS; attempt++) {
            snapshots.connect(binds.keySet());
            SnapshotGates gates = new SnapshotGates(session, binds.keySet()).enter();
            List<BufferedReply> replies;
            boolean inTime;
            try {
                replies = sendAll(binds, epoch, SnapshotRequests.isGated(binds.keySet()), !transactionSnapshot);
                inTime = binds.size() == 1 || requests.await(replies, timeout);
            } catch (RuntimeException failure) {
                gates.leave();
                throw failure;
            }
            boolean unbroken = gates.leave();
            requests.await(replies, Long.MAX_VALUE);
            if (inTime && unbroken && replies.stream().allMatch(PortalSnapshots::sawOneSnapshot)) {
                snapshots.tookTogether();
                checkEpochAfterHelpers(binds, epoch);
                return;
            }
            timeout = inTime ? timeout : Math.min(2 * timeout, MAX_BIND_TIMEOUT.toNanos());
            if (transactionSnapshot) {
                participants.restart();
            } else {
                closePortals(binds);
            }
        }
        throw SnapshotRequests.noSnapshot();
    }

    private boolean bindAtOnce(SortedMap<ShardId, List<PortalOpening>> binds, long epoch, boolean compare) {
        OneRoundSnapshot attempt = new OneRoundSnapshot(session);
        if (!snapshots.mayTry(attempt, binds.keySet())
                || !binds.values().stream().flatMap(List::stream).allMatch(PortalOpening::isBind)) {
            return false;
        }
        List<BufferedPart> parts =
                requests.parts(binds.keySet(), shard -> commands(requireNonNull(binds.get(shard)), compare), epoch);
        if (attempt.take(parts) && parts.stream().map(BufferedPart::reply).allMatch(PortalSnapshots::sawOneSnapshot)) {
            parts.forEach(BufferedPart::accept);
            return true;
        }
        attempt.undo(shard -> false);
        return false;
    }

    /**
     * Opens portals outside the gates. Each Bind still waits for commits that are finishing, because it reads the
     * catalog, and must see DDL that has committed on another shard.
     */
    public void bindOutsideGates(SortedMap<ShardId, List<PortalOpening>> binds, long epoch) {
        requests.await(sendAll(binds, epoch, false, false), Long.MAX_VALUE);
        checkEpochAfterHelpers(binds, epoch);
    }

    /** Waits for the requests that these shards have been sent, and throws if the schema changed before they got their locks. */
    public void checkEpoch(Collection<ShardId> shards, long epoch) {
        requests.await(
                shards.stream()
                        .map(shard -> requests.send(shard, NOTHING, epoch, true))
                        .toList(),
                Long.MAX_VALUE);
    }

    private void checkEpochAfterHelpers(Map<ShardId, List<PortalOpening>> binds, long epoch) {
        checkEpoch(
                binds.entrySet().stream()
                        .filter(own -> !own.getValue().stream().allMatch(PortalOpening::isBind))
                        .map(Map.Entry::getKey)
                        .toList(),
                epoch);
    }

    /** Starts writes that are bound and give a start signal, so that they take their snapshots together. */
    public void startTogether(List<ShardStream> writes) {
        SnapshotGates gates = new SnapshotGates(
                        session, writes.stream().map(ShardStream::shard).toList())
                .enter();
        boolean unbroken;
        try {
            writes.forEach(ShardStream::prefetch);
            session.monitor().await(() -> writes.stream().allMatch(ShardStream::hasStarted));
        } finally {
            unbroken = gates.leave();
        }
        if (!unbroken) {
            throw SnapshotRequests.noSnapshot();
        }
    }

    private List<BufferedReply> sendAll(
            Map<ShardId, List<PortalOpening>> binds, long epoch, boolean inGates, boolean compare) {
        List<BufferedReply> replies = new ArrayList<>();
        binds.forEach((shard, own) -> replies.add(requests.send(shard, commands(own, compare), epoch, inGates)));
        return replies;
    }

    /**
     * Returns the commands that open one shard's portals.
     *
     * @param compare whether to read the shard's snapshot before and after several Binds. Under READ COMMITTED each
     *     takes its own, and they are the same only if nothing has committed in between
     */
    private static List<Command> commands(List<PortalOpening> own, boolean compare) {
        List<Command> commands = new ArrayList<>();
        own.forEach(bind -> commands.addAll(bind.commands()));
        if (compare && own.size() > 1) {
            // The sidecar checks the epoch after a request's leading Binds, which must be the ones that take the
            // table locks. So we bind once for the locks, close the portals, and bind again between the two
            // readings.
            own.forEach(bind -> commands.add(new Command.ClosePortal(bind.portal())));
            commands.addAll(SnapshotRequests.READ_SNAPSHOT);
            own.forEach(bind -> commands.addAll(bind.commands()));
            commands.addAll(SnapshotRequests.READ_SNAPSHOT);
        }
        return commands;
    }

    private void closePortals(Map<ShardId, List<PortalOpening>> binds) {
        binds.forEach((shard, own) -> {
            List<Command> closes = own.stream()
                    .<Command>map(bind -> new Command.ClosePortal(bind.portal()))
                    .toList();
            participants.join(shard).send(closes, new BufferedReply());
        });
    }

    private static boolean sawOneSnapshot(BufferedReply reply) {
        return reply.result().text().stream().distinct().count() <= 1;
    }
}

package dev.neki.server.coordinator.participant;

import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Checks out connections from several shards. Sessions wait for them only in shard order, so they cannot deadlock over full
 * pools. While no pool is full, it takes one round trip in all.
 */
public record Checkouts(SessionContext session, Participants participants) {
    /** Has each shard join the transaction, with a connection. */
    public void connect(Collection<ShardId> shards) {
        if (shards.size() < 2) {
            return;
        }
        List<Participant> rest = shards.stream()
                .sorted()
                .map(participants::join)
                .filter(participant -> !participant.hasConnection())
                .toList();
        while (!rest.isEmpty()) {
            int taken = takeUpToFirstBusy(rest);
            session.monitor().throwIfFailed();
            if (taken < rest.size()) {
                EarlyCheckout.start(rest.get(taken++)).join().result();
            }
            rest = rest.subList(taken, rest.size());
        }
    }

    /** Tries all at once, and returns how many from the first on have a connection. It gives back those of the others. */
    private int takeUpToFirstBusy(List<Participant> wanted) {
        if (wanted.size() < 2
                || !wanted.stream()
                        .allMatch(each -> session.sidecars().of(each.shard()).admitsAtOnce())) {
            return 0;
        }
        List<BufferedReply> replies =
                wanted.stream().map(Participant::holdAtOnce).toList();
        replies.forEach(BufferedReply::await);
        int taken =
                (int) replies.stream().takeWhile(reply -> reply.error() == null).count();
        for (int index = taken + 1; index < wanted.size(); index++) {
            if (replies.get(index).error() == null) {
                wanted.get(index).hold(false, new BufferedReply());
            }
        }
        return taken;
    }

    /**
     * Has the shards that are up join the transaction, and returns them.
     *
     * @param needed a shard for which it waits, even through a failover
     */
    public List<ShardId> connectUnlessDown(List<ShardId> shards, ShardId needed) {
        List<Participant> all = shards.stream().sorted().map(participants::of).toList();
        List<Participant> fresh =
                all.stream().filter(each -> !each.hasConnection()).toList();
        fresh.stream().filter(each -> !each.isJoined()).forEach(Participant::reconnectIfUnusable);
        fresh.subList(0, takeUpToFirstBusy(fresh)).forEach(each -> participants.join(each.shard()));
        List<ShardId> found = new ArrayList<>();
        for (Participant participant : all) {
            if (participant.shard().equals(needed)) {
                require(participant);
            }
            if (participant.hasConnection() || EarlyCheckout.tryUnlessDown(participant, session)) {
                participants.join(participant.shard());
                found.add(participant.shard());
            } else if (participants.enlisted().contains(participant)) {
                participants.leaveOut(participant.shard());
            }
        }
        return found;
    }

    /** Checks out a connection to a shard that the statement needs, even if that means waiting for a failover. */
    public void require(Participant participant) {
        if (!participant.hasConnection()) {
            BufferedReply checkout = EarlyCheckout.start(participant).join();
            if (checkout.error() != null) {
                participant.forgetTransaction();
            }
            session.monitor().throwIfFailed();
            checkout.result();
        }
        participants.join(participant.shard());
    }
}

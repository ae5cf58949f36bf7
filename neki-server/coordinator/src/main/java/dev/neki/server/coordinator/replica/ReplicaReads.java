package dev.neki.server.coordinator.replica;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Settings;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Picks the replicas for one session's reads, so that it sees its own writes. The session's thread calls it. */
public final class ReplicaReads {
    private int nextReplica = ThreadLocalRandom.current().nextInt();
    private boolean writing;
    private boolean hasWritten;
    private long wroteAt;
    private volatile @Nullable Choice choice;
    private volatile boolean declined;

    /** Where the next read goes, and with which settings, as it runs outside the session's transaction. */
    record Choice(Server replica, Settings settings) {}

    public void noteWrite() {
        writing = true;
    }

    public void endTransaction() {
        if (writing) {
            writing = false;
            hasWritten = true;
            wroteAt = System.nanoTime();
        }
    }

    /** Picks a replica for the next request of a conversation from {@link #open}, and tells whether there is one. */
    public boolean choose(Shard shard, Settings settings) {
        List<ServerView> fit = writing || declined
                ? List.of()
                : shard.replicas().stream().filter(this::hasOwnWrites).toList();
        declined = false;
        choice = fit.isEmpty()
                ? null
                : new Choice(fit.get(Math.floorMod(nextReplica++, fit.size())).server(), settings);
        return !fit.isEmpty();
    }

    /**
     * Starts a conversation whose requests are one Bind and one Execute. A request that its replica cannot serve is
     * rejected as stale, and the next call of {@link #choose} then picks no replica.
     */
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        return new ReplicaConversation(this, loop, owner, listener);
    }

    Choice choice() {
        return requireNonNull(choice);
    }

    void decline() {
        declined = true;
    }

    private boolean hasOwnWrites(ServerView replica) {
        return !hasWritten
                || (replica.completeAsOf().isPresent() && replica.completeAsOf().getAsLong() - wroteAt > 0);
    }
}

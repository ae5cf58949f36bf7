package dev.neki.server.coordinator.simulation;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One router's handle on one shard's sidecar. Conversations and leases go over the {@link Network}, and probes around it. */
final class Link implements Sidecar {
    static final Diagnostic BROKEN = Diagnostic.error(SqlState.CONNECTION_FAILURE, "the simulated stream has broken");

    private final ScriptedShard shard;
    private final Network network;
    private final EventLoop loop;
    private int outages;

    Link(ScriptedShard shard, Network network, EventLoop loop) {
        this.shard = shard;
        this.network = network;
        this.loop = loop;
    }

    ScriptedShard shard() {
        return shard;
    }

    /** Breaks every stream, and opens none until {@link #restore}. Call these on the event loop. */
    void cut() {
        outages++;
        network.breakAll(this);
    }

    void restore() {
        outages--;
    }

    boolean isCut() {
        return outages > 0;
    }

    @Override
    public Conversation open(EventLoop own, long owner, Conversation.Listener listener) {
        return new LinkedConversation(this, network, own, owner, listener);
    }

    @Override
    public boolean admitsAtOnce() {
        return shard.admitsAtOnce();
    }

    @Override
    public CompletableFuture<Lease> enter(GateEntry entry) {
        return acquire(() -> shard.enter(entry));
    }

    @Override
    public CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        return acquire(() -> shard.enterAtOnce(entry));
    }

    @Override
    public CompletableFuture<Lease> enterToSnapshot(String database) {
        return acquire(() -> shard.enterToSnapshot(database));
    }

    @Override
    public CompletableFuture<Lease> enterToCommit(String database, String transaction) {
        return acquire(() -> shard.enterToCommit(database, transaction));
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        return acquire(() -> shard.announceEpochChange(database));
    }

    private CompletableFuture<Lease> acquire(Supplier<CompletableFuture<Lease>> take) {
        CompletableFuture<Lease> granted = new CompletableFuture<>();
        loop.execute(() -> {
            if (isCut()) {
                granted.completeExceptionally(BROKEN.toException());
            } else {
                new LinkedLease(granted).acquire(take);
            }
        });
        return granted;
    }

    private final class LinkedLease implements Lease {
        private final CompletableFuture<Lease> granted;
        private final CompletableFuture<Lease> atSidecar = new CompletableFuture<>();
        private final CompletableFuture<Boolean> unbroken = new CompletableFuture<>();
        private final Network.Stream stream = network.open(Link.this, this::lost, this::abandonAtSidecar);

        LinkedLease(CompletableFuture<Lease> granted) {
            this.granted = granted;
        }

        void acquire(Supplier<CompletableFuture<Lease>> take) {
            stream.toSidecar(() -> Futures.detach(take.get().whenCompleteAsync(this::answer, loop)));
        }

        private void answer(@Nullable Lease lease, @Nullable Throwable failure) {
            if (failure == null) {
                atSidecar.complete(lease);
                stream.toRouter(() -> granted.complete(this));
            } else {
                stream.toRouter(() -> granted.completeExceptionally(failure));
                stream.end();
            }
        }

        private void lost() {
            granted.completeExceptionally(BROKEN.toException());
            unbroken.complete(false);
        }

        private void abandonAtSidecar() {
            Futures.detach(atSidecar.thenAccept(Lease::abandon));
        }

        @Override
        public CompletableFuture<Boolean> release() {
            loop.execute(() -> stream.toSidecar(() -> {
                boolean held = atSidecar.join().release().join();
                stream.toRouter(() -> unbroken.complete(held));
                stream.end();
            }));
            return unbroken;
        }

        @Override
        public void abandon() {
            loop.execute(() -> {
                stream.toSidecar(this::abandonAtSidecar);
                stream.end();
                lost();
            });
        }
    }

    @Override
    public CompletableFuture<Void> ready() {
        return shard.ready();
    }

    @Override
    public CompletableFuture<ServerState> state() {
        return shard.state();
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        return shard.fence(fence, timeline, patience);
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return shard.backends();
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return shard.waiters();
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        return shard.interrupt(owner, terminate);
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        return shard.pin(owner);
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return shard.statistics();
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        return shard.closeIdle(database);
    }

    /** The cluster closes the shard. */
    @Override
    public void close() {}
}

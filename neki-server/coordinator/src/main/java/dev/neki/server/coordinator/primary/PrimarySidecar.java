package dev.neki.server.coordinator.primary;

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
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The sidecar of whichever server is a shard's primary. */
final class PrimarySidecar implements Sidecar {
    private final Shard shard;

    PrimarySidecar(Shard shard) {
        this.shard = shard;
    }

    @Override
    public CompletableFuture<Void> ready() {
        return onPrimary(Sidecar::ready);
    }

    @Override
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        return new PrimaryConversation(shard, loop, owner, listener);
    }

    @Override
    public CompletableFuture<Lease> enterToSnapshot(String database) {
        return lease(sidecar -> sidecar.enterToSnapshot(database), () -> {});
    }

    @Override
    public CompletableFuture<Lease> enterToCommit(String database, String transaction) {
        return lease(sidecar -> sidecar.enterToCommit(database, transaction), () -> {});
    }

    @Override
    public boolean admitsAtOnce() {
        Server primary = shard.primary();
        return primary != null && !shard.isHolding() && primary.sidecar().admitsAtOnce();
    }

    @Override
    public CompletableFuture<Lease> enter(GateEntry entry) {
        return lease(sidecar -> sidecar.enter(entry), () -> {});
    }

    @Override
    public CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        return lease(sidecar -> sidecar.enterAtOnce(entry), () -> {});
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        if (shard.isHolding()) {
            return shard.nextChance().thenCompose(chance -> announceEpochChange(database));
        }
        // A new primary that has not heard of the change must at least read the epoch afresh.
        return lease(sidecar -> sidecar.announceEpochChange(database), () -> {
            var unused =
                    onPrimary(sidecar -> sidecar.announceEpochChange(database)).thenCompose(Lease::release);
        });
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return onPrimary(Sidecar::backends);
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return onPrimary(Sidecar::waiters);
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        tellReplicas(sidecar -> sidecar.interrupt(owner, terminate));
        return onPrimary(sidecar -> sidecar.interrupt(owner, terminate));
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        return onPrimary(sidecar -> sidecar.pin(owner));
    }

    @Override
    public boolean isShared() {
        Server primary = shard.primary();
        return primary == null || primary.sidecar().isShared();
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return onPrimary(Sidecar::statistics);
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        tellReplicas(sidecar -> sidecar.closeIdle(database));
        return onPrimary(sidecar -> sidecar.closeIdle(database));
    }

    @Override
    public CompletableFuture<ServerState> state() {
        return onPrimary(Sidecar::state);
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        return onPrimary(sidecar -> sidecar.fence(fence, timeline, patience));
    }

    /** Leaves the servers' sidecars to whoever has put them into the directory. */
    @Override
    public void close() {}

    /** Nobody waits for a replica, or fails because of one. */
    private void tellReplicas(Function<Sidecar, CompletableFuture<Void>> call) {
        for (ServerView view : shard.views()) {
            if (view.role() == Role.REPLICA) {
                var unused = call.apply(view.server().sidecar());
            }
        }
    }

    private <T> CompletableFuture<T> onPrimary(Function<Sidecar, CompletableFuture<T>> call) {
        return on(shard.primary(), call);
    }

    private <T> CompletableFuture<T> on(@Nullable Server server, Function<Sidecar, CompletableFuture<T>> call) {
        return server == null
                ? CompletableFuture.failedFuture(shard.noPrimary().toException())
                : call.apply(server.sidecar());
    }

    /** A lease counts as broken if the primary has changed, since the work may have gone to the new one. */
    private CompletableFuture<Lease> lease(Function<Sidecar, CompletableFuture<Lease>> take, Runnable ifReplaced) {
        Server grantor = shard.primary();
        return on(grantor, take).thenApply(granted -> new Lease() {
            @Override
            public CompletableFuture<Boolean> release() {
                if (Objects.equals(grantor, shard.primary())) {
                    return granted.release();
                }
                granted.abandon();
                ifReplaced.run();
                return CompletableFuture.completedFuture(false);
            }

            @Override
            public void abandon() {
                granted.abandon();
            }
        });
    }
}

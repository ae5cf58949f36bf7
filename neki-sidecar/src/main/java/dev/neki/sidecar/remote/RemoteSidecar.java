package dev.neki.sidecar.remote;

import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.remote.v1.Acquire;
import dev.neki.sidecar.remote.v1.Answer;
import dev.neki.sidecar.remote.v1.Call;
import dev.neki.sidecar.remote.v1.FenceKind;
import dev.neki.sidecar.remote.v1.FenceOrder;
import dev.neki.sidecar.remote.v1.Interruption;
import dev.neki.sidecar.remote.v1.Nothing;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/** A router's handle on a sidecar in another process. Each event loop has its own connection to it, made when it is needed. */
public final class RemoteSidecar implements Sidecar {
    private static final Nothing NOTHING = Nothing.getDefaultInstance();

    private final String shard;
    private final String description;
    private final Pipe.Dialer dialer;
    private final EventLoopGroup loops;
    private final Map<EventLoop, RouterLink> links = new ConcurrentHashMap<>();

    private volatile boolean closed;

    /** Takes the host and the port for its error messages. */
    public RemoteSidecar(String shard, String host, int port, Pipe.Dialer dialer, EventLoopGroup loops) {
        this.shard = shard;
        this.description = "the sidecar of " + shard + " at " + host + ":" + port;
        this.dialer = dialer;
        this.loops = loops;
    }

    @Override
    public CompletableFuture<Void> ready() {
        return order(Call.newBuilder().setReady(NOTHING));
    }

    @Override
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        return new RemoteConversation(() -> link(loop), owner, listener);
    }

    @Override
    public CompletableFuture<Lease> enterToSnapshot(String database) {
        return enter(new GateEntry(database, null, TableSet.ALL));
    }

    @Override
    public CompletableFuture<Lease> enterToCommit(String database, String transaction) {
        return enter(new GateEntry(database, transaction, TableSet.ALL));
    }

    @Override
    public CompletableFuture<Lease> enter(GateEntry entry) {
        return acquire(toMessage(entry));
    }

    @Override
    public boolean admitsAtOnce() {
        return true;
    }

    @Override
    public CompletableFuture<Lease> enterAtOnce(GateEntry entry) {
        return acquire(toMessage(entry).setAtOnce(true));
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        return acquire(Acquire.newBuilder().setDatabase(database).setEpochChange(NOTHING));
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return call(Call.newBuilder().setBackends(NOTHING)).thenApply(Translation::backends);
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return call(Call.newBuilder().setWaiters(NOTHING)).thenApply(Translation::waiters);
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        return order(Call.newBuilder()
                .setInterrupt(Interruption.newBuilder().setOwner(owner).setTerminate(terminate)));
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        return order(Call.newBuilder().setPin(owner));
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return call(Call.newBuilder().setStatistics(NOTHING)).thenApply(Translation::statistics);
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        return order(Call.newBuilder().setCloseIdle(database));
    }

    @Override
    public CompletableFuture<ServerState> state() {
        return call(Call.newBuilder().setState(NOTHING)).thenApply(Translation::state);
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        FenceOrder.Builder order = FenceOrder.newBuilder()
                .setFence(FenceKind.valueOf(fence.name()))
                .setTimeline(timeline)
                .setPatienceMillis(patience.toMillis());
        return call(Call.newBuilder().setFence(order)).thenApply(Translation::state);
    }

    @Override
    public void close() {
        closed = true;
        links.forEach((loop, link) -> {
            if (!loop.isShuttingDown()) {
                loop.execute(() -> link.fail(Failures.closed(shard)));
            }
        });
    }

    /** Returns a loop's link, on that loop. A new one dials, or fails, only after the caller has opened its stream. */
    private RouterLink link(EventLoop loop) {
        RouterLink known = links.get(loop);
        if (known != null && !known.isClosed()) {
            return known;
        }
        RouterLink link = new RouterLink(loop, description);
        links.put(loop, link);
        loop.execute(() -> {
            if (closed) {
                link.fail(Failures.closed(shard));
            } else {
                link.dial(dialer);
            }
        });
        return link;
    }

    private static Acquire.Builder toMessage(GateEntry entry) {
        Acquire.Builder acquire = Acquire.newBuilder()
                .setDatabase(entry.database())
                .setTables(entry.tables().bits());
        return entry.transaction() == null ? acquire.setSnapshot(NOTHING) : acquire.setCommit(entry.transaction());
    }

    private CompletableFuture<Lease> acquire(Acquire.Builder acquire) {
        return onLink((link, granted) -> RemoteLease.acquire(link, acquire.build(), granted));
    }

    private CompletableFuture<Answer> call(Call.Builder call) {
        return onLink((link, answer) -> RemoteCall.start(link, call.build(), answer));
    }

    private CompletableFuture<Void> order(Call.Builder call) {
        return call(call).thenAccept(nothing -> {});
    }

    private <T> CompletableFuture<T> onLink(BiConsumer<RouterLink, CompletableFuture<T>> start) {
        CompletableFuture<T> result = new CompletableFuture<>();
        EventLoop loop = callersLoopOrAny();
        loop.execute(() -> start.accept(link(loop), result));
        return result;
    }

    private EventLoop callersLoopOrAny() {
        for (EventLoop loop : links.keySet()) {
            if (loop.inEventLoop()) {
                return loop;
            }
        }
        return loops.next();
    }
}

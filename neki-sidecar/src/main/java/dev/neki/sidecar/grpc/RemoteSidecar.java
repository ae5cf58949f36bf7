package dev.neki.sidecar.grpc;

import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.grpc.v1.Acquire;
import dev.neki.sidecar.grpc.v1.DatabaseName;
import dev.neki.sidecar.grpc.v1.FenceKind;
import dev.neki.sidecar.grpc.v1.FenceOrder;
import dev.neki.sidecar.grpc.v1.Interruption;
import dev.neki.sidecar.grpc.v1.Inventory;
import dev.neki.sidecar.grpc.v1.Nothing;
import dev.neki.sidecar.grpc.v1.Outcome;
import dev.neki.sidecar.grpc.v1.Owner;
import dev.neki.sidecar.grpc.v1.SidecarServiceGrpc;
import dev.neki.sidecar.grpc.v1.SidecarServiceGrpc.SidecarServiceStub;
import dev.neki.sidecar.grpc.v1.State;
import dev.neki.sidecar.grpc.v1.Waiters;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** A router's handle on a sidecar in another process. Each event loop has its own connection to it. */
final class RemoteSidecar implements Sidecar {
    private static final int CALL_SECONDS = 30;
    private static final Nothing NOTHING = Nothing.getDefaultInstance();

    private final GrpcAddress address;
    private final EventLoopGroup loops;
    private final SslContext tls;
    private final Map<EventLoop, Link> links = new ConcurrentHashMap<>();

    RemoteSidecar(GrpcAddress address, EventLoopGroup loops) {
        this.address = address;
        this.loops = loops;
        this.tls = address.tls().clientContext();
        loops.forEach(loop -> link((EventLoop) loop));
    }

    @Override
    public CompletableFuture<Void> ready() {
        return this.<Outcome>call((stub, reply) -> stub.check(NOTHING, reply)).thenAccept(RemoteSidecar::check);
    }

    @Override
    public Conversation open(EventLoop loop, long owner, Conversation.Listener listener) {
        return new RemoteConversation(link(loop), owner, listener);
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

    private static Acquire.Builder toMessage(GateEntry entry) {
        Acquire.Builder acquire = Acquire.newBuilder()
                .setDatabase(entry.database())
                .setTables(entry.tables().bits());
        return entry.transaction() == null ? acquire.setSnapshot(NOTHING) : acquire.setCommit(entry.transaction());
    }

    @Override
    public CompletableFuture<Lease> announceEpochChange(String database) {
        return acquire(Acquire.newBuilder().setDatabase(database).setEpochChange(NOTHING));
    }

    @Override
    public CompletableFuture<List<Backend>> backends() {
        return inspect().thenApply(Translation::backends);
    }

    @Override
    public CompletableFuture<List<Waiting>> waiters() {
        return this.<Waiters>call((stub, reply) -> stub.listWaiters(NOTHING, reply))
                .thenApply(Translation::waiters);
    }

    @Override
    public CompletableFuture<Void> interrupt(long owner, boolean terminate) {
        Interruption request = Interruption.newBuilder()
                .setOwner(owner)
                .setTerminate(terminate)
                .build();
        return this.<Outcome>call((stub, reply) -> stub.interrupt(request, reply))
                .thenAccept(RemoteSidecar::check);
    }

    @Override
    public CompletableFuture<Void> pin(long owner) {
        Owner request = Owner.newBuilder().setOwner(owner).build();
        return this.<Outcome>call((stub, reply) -> stub.pin(request, reply)).thenAccept(RemoteSidecar::check);
    }

    @Override
    public CompletableFuture<List<PoolStatistics>> statistics() {
        return inspect().thenApply(Translation::statistics);
    }

    @Override
    public CompletableFuture<Void> closeIdle(String database) {
        DatabaseName name = DatabaseName.newBuilder().setName(database).build();
        return this.<Outcome>call((stub, reply) -> stub.closeIdle(name, reply)).thenAccept(RemoteSidecar::check);
    }

    @Override
    public CompletableFuture<ServerState> state() {
        return this.<State>call((stub, reply) -> stub.readState(NOTHING, reply)).thenApply(Translation::state);
    }

    @Override
    public CompletableFuture<ServerState> fence(Fence fence, long timeline, Duration patience) {
        FenceOrder order = FenceOrder.newBuilder()
                .setFence(FenceKind.valueOf(fence.name()))
                .setTimeline(timeline)
                .setPatienceMillis(patience.toMillis())
                .build();
        return this.<State>call((stub, reply) -> stub.setFence(order, reply)).thenApply(Translation::state);
    }

    @Override
    public void close() {
        links.values().stream()
                .filter(link -> !link.loop().isShuttingDown())
                .forEach(link -> link.loop().execute(link::close));
    }

    private Link link(EventLoop loop) {
        return links.computeIfAbsent(loop, absent -> new Link(address, tls, loop));
    }

    private CompletableFuture<Lease> acquire(Acquire.Builder acquire) {
        Link own = links.values().stream()
                .filter(link -> link.loop().inEventLoop())
                .findAny()
                .orElseGet(() -> link(loops.next()));
        return RemoteLease.acquire(own, acquire);
    }

    private CompletableFuture<Inventory> inspect() {
        return call((stub, reply) -> stub.inspect(NOTHING, reply));
    }

    private <T> CompletableFuture<T> call(BiConsumer<SidecarServiceStub, StreamObserver<T>> method) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Link link = link(loops.next());
        link.loop().execute(() -> {
            ManagedChannel channel = link.channel();
            SidecarServiceStub stub =
                    SidecarServiceGrpc.newStub(channel).withDeadlineAfter(CALL_SECONDS, TimeUnit.SECONDS);
            method.accept(stub, new StreamObserver<>() {
                @Override
                public void onNext(T value) {
                    result.complete(value);
                }

                @Override
                public void onError(Throwable failure) {
                    Status status = Status.fromThrowable(failure);
                    boolean left = status.getCode() != Status.Code.UNAVAILABLE;
                    result.completeExceptionally(
                            link.failed(channel, status, left).toException());
                }

                @Override
                public void onCompleted() {}
            });
        });
        return result;
    }

    private static void check(Outcome outcome) {
        if (outcome.hasFailure()) {
            throw Translation.diagnostic(outcome.getFailure()).toException();
        }
    }
}

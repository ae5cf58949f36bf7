package dev.neki.sidecar.grpc;

import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.grpc.v1.DatabaseName;
import dev.neki.sidecar.grpc.v1.FenceOrder;
import dev.neki.sidecar.grpc.v1.Interruption;
import dev.neki.sidecar.grpc.v1.Inventory;
import dev.neki.sidecar.grpc.v1.Nothing;
import dev.neki.sidecar.grpc.v1.Outcome;
import dev.neki.sidecar.grpc.v1.Owner;
import dev.neki.sidecar.grpc.v1.RouterFrame;
import dev.neki.sidecar.grpc.v1.SidecarFrame;
import dev.neki.sidecar.grpc.v1.SidecarServiceGrpc;
import dev.neki.sidecar.grpc.v1.State;
import dev.neki.sidecar.grpc.v1.Waiters;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Passes the service's calls on to a sidecar. They come on the event loop of the router's connection. */
final class SidecarEndpoint extends SidecarServiceGrpc.SidecarServiceImplBase {
    private final Sidecar sidecar;
    private final EventLoopGroup loops;

    SidecarEndpoint(Sidecar sidecar, EventLoopGroup loops) {
        this.sidecar = sidecar;
        this.loops = loops;
    }

    @Override
    public StreamObserver<RouterFrame> converse(StreamObserver<SidecarFrame> replies) {
        for (EventExecutor loop : loops) {
            if (loop.inEventLoop()) {
                return ServedStream.start(sidecar, (EventLoop) loop, (ServerCallStreamObserver<SidecarFrame>) replies);
            }
        }
        throw new IllegalStateException("a stream began outside the event loops");
    }

    @Override
    public void check(Nothing request, StreamObserver<Outcome> reply) {
        answer(outcome(sidecar.ready()), reply);
    }

    @Override
    public void inspect(Nothing request, StreamObserver<Inventory> reply) {
        answer(sidecar.backends().thenCombine(sidecar.statistics(), Translation::inventory), reply);
    }

    @Override
    public void listWaiters(Nothing request, StreamObserver<Waiters> reply) {
        answer(sidecar.waiters().thenApply(Translation::waiters), reply);
    }

    @Override
    public void interrupt(Interruption request, StreamObserver<Outcome> reply) {
        answer(outcome(sidecar.interrupt(request.getOwner(), request.getTerminate())), reply);
    }

    @Override
    public void pin(Owner request, StreamObserver<Outcome> reply) {
        answer(outcome(sidecar.pin(request.getOwner())), reply);
    }

    @Override
    public void closeIdle(DatabaseName request, StreamObserver<Outcome> reply) {
        answer(outcome(sidecar.closeIdle(request.getName())), reply);
    }

    @Override
    public void readState(Nothing request, StreamObserver<State> reply) {
        answer(state(sidecar.state()), reply);
    }

    @Override
    public void setFence(FenceOrder order, StreamObserver<State> reply) {
        Duration patience = Duration.ofMillis(order.getPatienceMillis());
        answer(state(sidecar.fence(Fence.valueOf(order.getFence().name()), order.getTimeline(), patience)), reply);
    }

    private static CompletableFuture<State> state(CompletableFuture<ServerState> work) {
        return work.handle((state, failure) -> failure == null
                ? Translation.state(state)
                : State.newBuilder()
                        .setFailure(Translation.failure(Failures.of(failure), false))
                        .build());
    }

    private static CompletableFuture<Outcome> outcome(CompletableFuture<Void> work) {
        return work.handle((done, failure) -> failure == null
                ? Outcome.getDefaultInstance()
                : Outcome.newBuilder()
                        .setFailure(Translation.failure(Failures.of(failure), false))
                        .build());
    }

    private static <T> void answer(CompletableFuture<T> result, StreamObserver<T> reply) {
        var unused = result.whenComplete((value, failure) -> {
            if (failure == null) {
                reply.onNext(value);
                reply.onCompleted();
            } else {
                reply.onError(failure);
            }
        });
    }
}

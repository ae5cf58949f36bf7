package dev.neki.sidecar.grpc;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.remote.Pipe;
import dev.neki.sidecar.remote.SidecarLink;
import dev.neki.sidecar.remote.v1.Chunk;
import dev.neki.sidecar.remote.v1.SidecarServiceGrpc;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;

/** Makes a pipe of each call. Calls come on the event loop of the router's connection. */
final class SidecarEndpoint extends SidecarServiceGrpc.SidecarServiceImplBase {
    private final Sidecar sidecar;
    private final EventLoopGroup loops;

    SidecarEndpoint(Sidecar sidecar, EventLoopGroup loops) {
        this.sidecar = sidecar;
        this.loops = loops;
    }

    @Override
    public StreamObserver<Chunk> link(StreamObserver<Chunk> router) {
        for (EventExecutor loop : loops) {
            if (loop.inEventLoop()) {
                return new AcceptedCall((EventLoop) loop, (ServerCallStreamObserver<Chunk>) router);
            }
        }
        throw new IllegalStateException("a call began outside the event loops");
    }

    private final class AcceptedCall implements StreamObserver<Chunk>, Pipe {
        private final EventLoop loop;
        private final ServerCallStreamObserver<Chunk> router;
        private final Pipe.Reader reader;

        AcceptedCall(EventLoop loop, ServerCallStreamObserver<Chunk> router) {
            this.loop = loop;
            this.router = router;
            this.reader = SidecarLink.serve(sidecar, loop, this);
            router.setOnCancelHandler(this::onCompleted);
        }

        @Override
        public void write(ByteBuf bytes) {
            router.onNext(Chunks.wrap(bytes));
        }

        @Override
        public void close() {
            router.onError(Status.UNAVAILABLE
                    .withDescription("the sidecar has closed it")
                    .asException());
        }

        @Override
        public void onNext(Chunk chunk) {
            reader.read(Chunks.unwrap(chunk));
        }

        @Override
        public void onError(Throwable failure) {
            onCompleted();
        }

        @Override
        public void onCompleted() {
            loop.execute(() -> reader.closed("the router has closed it"));
        }
    }
}

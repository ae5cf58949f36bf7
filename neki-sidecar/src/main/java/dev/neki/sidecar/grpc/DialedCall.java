package dev.neki.sidecar.grpc;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import dev.neki.sidecar.remote.Pipe;
import dev.neki.sidecar.remote.RemoteSidecar;
import dev.neki.sidecar.remote.v1.Chunk;
import dev.neki.sidecar.remote.v1.SidecarServiceGrpc;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;

/** A router's end of a pipe, as one call on a gRPC channel of its own. */
final class DialedCall extends ClientCall.Listener<Chunk> implements Pipe {
    private final ManagedChannel channel;
    private final ClientCall<Chunk, Chunk> call;
    private final Pipe.Reader reader;

    private DialedCall(GrpcAddress address, EventLoop loop, Pipe.Reader reader) {
        this.reader = reader;
        this.channel = NettyChannelBuilder.forAddress(address.host(), address.port())
                .eventLoopGroup(loop)
                .channelType(Sockets.tcpChannel(loop))
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, Pipe.CONNECT_MILLIS)
                .executor(task -> runOn(loop, task))
                .sslContext(address.tls().clientContext())
                .proxyDetector(target -> null)
                .disableRetry()
                .disableServiceConfigLookUp()
                .flowControlWindow(Chunks.WINDOW_BYTES)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
        // The call must not end with whatever gRPC call happens to be running on this thread.
        Context outer = Context.ROOT.attach();
        this.call = channel.newCall(SidecarServiceGrpc.getLinkMethod(), CallOptions.DEFAULT);
        Context.ROOT.detach(outer);
    }

    static Sidecar sidecarAt(GrpcAddress address, EventLoopGroup loops) {
        Pipe.Dialer dialer = (loop, reader) -> {
            DialedCall pipe = new DialedCall(address, loop, reader);
            pipe.call.start(pipe, new Metadata());
            pipe.call.request(1);
            return pipe;
        };
        return new RemoteSidecar(address.name(), address.host(), address.port(), dialer, loops);
    }

    @Override
    public void write(ByteBuf bytes) {
        call.sendMessage(Chunks.wrap(bytes));
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    @Override
    public void onMessage(Chunk chunk) {
        reader.read(Chunks.unwrap(chunk));
        call.request(1);
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        close();
        Throwable cause = status.getCause();
        if (status.getCode() == Status.Code.UNIMPLEMENTED) {
            reader.incompatible("it is of an older release; run the same release of both");
        } else {
            reader.closed(String.valueOf(cause != null ? cause.getMessage() : status.getDescription()));
        }
    }

    private static void runOn(EventLoop loop, Runnable task) {
        if (loop.inEventLoop()) {
            task.run();
        } else if (!loop.isShuttingDown()) {
            loop.execute(task);
        }
    }
}

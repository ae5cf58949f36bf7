package dev.neki.sidecar.grpc;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Sockets;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One event loop's connection to a sidecar, with its idle streams. Use it on that loop only. */
final class Link {
    private static final int MAX_IDLE_STREAMS = 256;
    private static final int CONNECT_MILLIS = 10_000;

    private final GrpcAddress address;
    private final SslContext tls;
    private final EventLoop loop;
    private final Deque<PooledStream> idle = new ArrayDeque<>();
    private @Nullable ManagedChannel channel;
    private boolean closed;

    Link(GrpcAddress address, SslContext tls, EventLoop loop) {
        this.address = address;
        this.tls = tls;
        this.loop = loop;
    }

    EventLoop loop() {
        return loop;
    }

    /** Lends a stream, which the caller starts to use at once. */
    PooledStream borrow(PooledStream.User user) {
        PooledStream stream = idle.isEmpty() ? new PooledStream(this, channel()) : idle.removeLast();
        stream.setUser(user);
        return stream;
    }

    /** Takes back a stream on which the sidecar holds nothing. */
    void giveBack(PooledStream stream) {
        if (idle.size() < MAX_IDLE_STREAMS) {
            stream.setUser(null);
            idle.addLast(stream);
            stream.setPaused(false);
        } else {
            stream.discard();
        }
    }

    void forget(PooledStream stream) {
        idle.remove(stream);
    }

    ManagedChannel channel() {
        if (channel == null) {
            channel = NettyChannelBuilder.forAddress(address.host(), address.port())
                    .eventLoopGroup(loop)
                    .channelType(Sockets.tcpChannel(loop))
                    .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
                    .executor(this::runOnLoop)
                    .sslContext(tls)
                    .proxyDetector(target -> null)
                    .intercept(ProtocolVersion.CURRENT)
                    .disableRetry()
                    .disableServiceConfigLookUp()
                    .flowControlWindow(Tuning.WINDOW_BYTES)
                    .maxInboundMessageSize(Integer.MAX_VALUE)
                    .keepAliveTime(Tuning.KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                    .keepAliveTimeout(Tuning.KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                    .build();
            if (closed) {
                channel.shutdownNow();
            }
        }
        return channel;
    }

    /**
     * Explains a call that has failed. If it never left, its channel is dropped: gRPC would back off for up to two
     * minutes, and the next call should find a sidecar that has come back.
     */
    Diagnostic failed(ManagedChannel used, Status status, boolean left) {
        if (closed) {
            return Failures.closed(address.name());
        }
        if (!left && used.equals(channel)) {
            channel = null;
            used.shutdown();
        }
        String sidecar = "the sidecar of " + address.name() + " at " + address.host() + ":" + address.port();
        Throwable cause = status.getCause();
        String reason = cause != null ? cause.getMessage() : status.getDescription();
        if (status.getCode() == Status.Code.FAILED_PRECONDITION) {
            return Diagnostic.error(SqlState.PROTOCOL_VIOLATION, "cannot use " + sidecar + ": " + reason);
        }
        return left
                ? Diagnostic.error(SqlState.CONNECTION_FAILURE, "lost the connection to " + sidecar)
                        .withDetail(reason)
                : Diagnostic.error(SqlState.UNABLE_TO_CONNECT, "could not connect to " + sidecar + ": " + reason);
    }

    void close() {
        closed = true;
        if (channel != null) {
            channel.shutdownNow();
        }
    }

    private void runOnLoop(Runnable task) {
        if (loop.inEventLoop()) {
            task.run();
        } else if (!loop.isShuttingDown()) {
            loop.execute(task);
        }
    }
}

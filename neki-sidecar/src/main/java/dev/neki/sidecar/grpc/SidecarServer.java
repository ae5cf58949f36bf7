package dev.neki.sidecar.grpc;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** Serves a sidecar, on the transport {@code grpc}, to the routers whose certificates it trusts. */
public final class SidecarServer implements AutoCloseable {
    private static final int SHUTDOWN_SECONDS = 5;

    /** A router's connection has one call for as long as it lives, so one without a call is left over from a dead router. */
    private static final int IDLE_SECONDS = 20;

    private final Server server;

    private SidecarServer(Server server) {
        this.server = server;
    }

    /**
     * Starts listening. It blocks, so do not call it on an event loop.
     *
     * @param loops those of the sidecar, so that a request stays on one thread from socket to socket
     */
    public static SidecarServer start(Sidecar sidecar, InetSocketAddress address, MutualTls tls, EventLoopGroup loops)
            throws IOException {
        return new SidecarServer(NettyServerBuilder.forAddress(address)
                .channelType(Sockets.serverChannel(loops))
                .bossEventLoopGroup(loops)
                .workerEventLoopGroup(loops)
                .directExecutor()
                .sslContext(tls.serverContext())
                .flowControlWindow(Chunks.WINDOW_BYTES)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .maxConnectionIdle(IDLE_SECONDS, TimeUnit.SECONDS)
                .fallbackHandlerRegistry(new OlderRouters())
                .addService(new SidecarEndpoint(sidecar, loops))
                .build()
                .start());
    }

    public int port() {
        return server.getPort();
    }

    /** Drops all routers, which rolls back their transactions. The sidecar stays open. */
    @Override
    public void close() {
        try {
            server.shutdownNow().awaitTermination(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

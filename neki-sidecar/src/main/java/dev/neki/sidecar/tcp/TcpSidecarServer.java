package dev.neki.sidecar.tcp;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import dev.neki.sidecar.grpc.MutualTls;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** Serves a sidecar, on the transport {@code tcp}, to the routers whose certificates it trusts. */
public final class TcpSidecarServer implements AutoCloseable {
    private static final int SHUTDOWN_SECONDS = 5;

    private final Channel listener;
    private final ChannelGroup routers;

    private TcpSidecarServer(Channel listener, ChannelGroup routers) {
        this.listener = listener;
        this.routers = routers;
    }

    /**
     * Starts listening. It blocks, so do not call it on an event loop.
     *
     * @param loops those of the sidecar, so that a request stays on one thread from socket to socket
     */
    public static TcpSidecarServer start(
            Sidecar sidecar, InetSocketAddress address, MutualTls tls, EventLoopGroup loops) throws IOException {
        ChannelGroup routers = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, /* stayClosed= */ true);
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(Sockets.serverChannel(loops))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel socket) {
                        socket.pipeline()
                                .addLast(
                                        tls.currentServerContext(SocketPipe.PROTOCOL, ApplicationProtocolNames.HTTP_2)
                                                .newHandler(socket.alloc()),
                                        new AcceptedSocket(sidecar));
                        routers.add(socket);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause().getMessage(), bound.cause());
        }
        return new TcpSidecarServer(bound.channel(), routers);
    }

    public int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /** Drops all routers, which rolls back their transactions. The sidecar stays open. */
    @Override
    public void close() {
        listener.close().awaitUninterruptibly(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        routers.close().awaitUninterruptibly(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
    }
}

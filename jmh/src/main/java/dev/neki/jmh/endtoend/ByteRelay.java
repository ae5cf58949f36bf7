package dev.neki.jmh.endtoend;

import dev.neki.sidecar.Sockets;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Copies bytes between clients and a server on Netty, and so costs what any router must. It can also be a slow network. */
final class ByteRelay implements AutoCloseable {
    private final EventLoopGroup loops =
            Sockets.newLoops(Math.ceilDiv(Runtime.getRuntime().availableProcessors(), 2));
    private final Channel listener;

    /** Relays to a Unix socket, at once. */
    ByteRelay(Path socket) {
        listener = listen(Sockets.unixChannel(loops), Sockets.unixAddress(loops, socket), () -> Duration.ZERO);
    }

    /** Relays to a port, and holds all bytes back for the time that the supplier gives as they come. */
    ByteRelay(InetSocketAddress server, Supplier<Duration> delay) {
        listener = listen(Sockets.tcpChannel(loops), server, delay);
    }

    private Channel listen(Class<? extends Channel> kind, SocketAddress address, Supplier<Duration> delay) {
        return new ServerBootstrap()
                .group(loops)
                .channel(Sockets.serverChannel(loops))
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        var server = new Bootstrap()
                                .group(client.eventLoop())
                                .channel(kind)
                                .handler(new Forward(client, delay))
                                .connect(address);
                        client.pipeline().addLast(new Forward(server.channel(), delay));
                        server.addListener(connected -> client.config().setAutoRead(true));
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), 0)
                .syncUninterruptibly()
                .channel();
    }

    int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    @Override
    public void close() {
        loops.shutdownGracefully().syncUninterruptibly();
    }

    private static final class Forward extends ChannelInboundHandlerAdapter {
        private final Channel peer;
        private final Supplier<Duration> delay;
        private final Queue<Object> held = new ArrayDeque<>();

        Forward(Channel peer, Supplier<Duration> delay) {
            this.peer = peer;
            this.delay = delay;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            long nanos = delay.get().toNanos();
            if (nanos == 0 && held.isEmpty()) {
                write(bytes);
            } else {
                held.add(bytes);
                var unused = context.executor().schedule(() -> write(held.remove()), nanos, TimeUnit.NANOSECONDS);
            }
        }

        private void write(Object bytes) {
            var unused = peer.writeAndFlush(bytes, peer.voidPromise());
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            var unused = peer.close();
        }
    }
}

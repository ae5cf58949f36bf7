package dev.neki.sidecar.tcp;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import dev.neki.sidecar.remote.Pipe;
import dev.neki.sidecar.remote.RemoteSidecar;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A router's end of a pipe. */
final class DialedSocket extends SocketPipe {
    private final Pipe.Reader reader;

    private DialedSocket(Pipe.Reader reader) {
        this.reader = reader;
        readInto(reader);
    }

    static Sidecar sidecarAt(TcpAddress address, EventLoopGroup loops) {
        Pipe.Dialer dialer = (loop, reader) -> {
            DialedSocket pipe = new DialedSocket(reader);
            // Looking up a name blocks.
            var unused = CompletableFuture.supplyAsync(
                            () -> new InetSocketAddress(address.host(), address.port()), Thread::startVirtualThread)
                    .thenAcceptAsync(resolved -> pipe.connect(address, resolved, loop), loop);
            return pipe;
        };
        return new RemoteSidecar(address.name(), address.host(), address.port(), dialer, loops);
    }

    @Override
    void secured(Channel socket, @Nullable String protocol) {
        if (!PROTOCOL.equals(protocol)) {
            reader.incompatible("it does not serve the transport tcp; run the same release and transport at both ends");
        }
    }

    private void connect(TcpAddress address, InetSocketAddress resolved, EventLoop loop) {
        if (resolved.isUnresolved()) {
            reader.closed("the host name is unknown");
            return;
        }
        new Bootstrap()
                .group(loop)
                .channel(Sockets.tcpChannel(loop))
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, Pipe.CONNECT_MILLIS)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel socket) {
                        socket.pipeline()
                                .addLast(
                                        address.tls()
                                                .currentClientContext(PROTOCOL)
                                                .newHandler(socket.alloc(), address.host(), address.port()),
                                        DialedSocket.this);
                    }
                })
                .connect(resolved)
                .addListener(connected -> {
                    if (!connected.isSuccess()) {
                        reader.closed(String.valueOf(connected.cause().getMessage()));
                    }
                });
    }
}

package dev.neki.server.frontend.login;

import dev.neki.pgwire.codec.FrontendDecoder;
import dev.neki.pgwire.tls.ServerNegotiation;
import dev.neki.pgwire.tls.TlsContexts;
import dev.neki.server.frontend.protocol.Sessions;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLException;

/** The router's port. Closing it stops new connections and leaves the sessions alone. */
public final class Listener implements AutoCloseable {
    /** Room beyond the clients for logins and cancel requests, so that a full router can still say why and be calmed. */
    private static final int SPARE_CONNECTIONS = 1000;

    private final Channel channel;
    private final Initializer initializer;

    private Listener(Channel channel, Initializer initializer) {
        this.channel = channel;
        this.initializer = initializer;
    }

    /** Starts to listen. */
    public static Listener open(
            FrontendOptions options,
            EventLoopGroup loops,
            Class<? extends ServerChannel> channelType,
            Accounts accounts,
            Sessions sessions)
            throws IOException {
        Reception reception = new Reception(
                options, accounts, new ClientSlots(options.maxClients()), sessions, Thread::startVirtualThread);
        Initializer initializer = new Initializer(new Terms(reception, TlsContexts.server(options.identity())));
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(channelType)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(initializer)
                .bind(options.address())
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause().getMessage(), bound.cause());
        }
        return new Listener(bound.channel(), initializer);
    }

    /** Has new connections meet another certificate, other rules and other limits. The address and the slots stay. */
    public void reload(FrontendOptions options) {
        Reception old = initializer.terms.reception();
        try {
            initializer.terms = new Terms(
                    new Reception(options, old.accounts(), old.slots(), old.sessions(), old.lookups()),
                    TlsContexts.server(options.identity()));
        } catch (SSLException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Returns the address, with the port that was picked. */
    public InetSocketAddress address() {
        return (InetSocketAddress) channel.localAddress();
    }

    @Override
    public void close() {
        channel.close().syncUninterruptibly();
    }

    private record Terms(Reception reception, SslContext tls) {}

    private static final class Initializer extends ChannelInitializer<Channel> {
        private final AtomicLong connections = new AtomicLong();
        private volatile Terms terms;

        Initializer(Terms terms) {
            this.terms = terms;
        }

        @Override
        protected void initChannel(Channel client) {
            Terms now = terms;
            Reception reception = now.reception();
            FrontendOptions options = reception.options();
            FrontendDecoder decoder = new FrontendDecoder(options.maxMessageBytes());
            client.pipeline().addLast(new ServerNegotiation(now.tls()), decoder, new LoginHandler(reception, decoder));
            client.closeFuture().addListener(closed -> connections.decrementAndGet());
            if (connections.incrementAndGet() > (long) options.maxClients() + SPARE_CONNECTIONS) {
                client.pipeline().fireExceptionCaught(ClientSlots.full());
            }
        }
    }
}

package dev.neki.server.frontend.protocol;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.codec.FrontendDecoder;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.activity.Link;
import dev.neki.server.engine.replication.WalSender;
import dev.neki.server.engine.session.Engine;
import dev.neki.server.engine.session.Session;
import dev.neki.server.engine.session.SessionStart;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins a client's channel to its session, from the first ReadyForQuery to the release of all that it holds. */
final class ClientConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    private final Channel channel;
    private final Bytes cancelKey;
    private final ClientInput input;
    private final ClientOutput output;
    private volatile @Nullable ProtocolHandler handler;
    private Runnable whenGone = () -> {};

    ClientConnection(Channel channel, Bytes cancelKey) {
        this.channel = channel;
        this.cancelKey = cancelKey;
        this.input =
                new ClientInput(requireNonNull(channel.pipeline().get(FrontendDecoder.class)), channel.eventLoop());
        this.output = new ClientOutput(channel);
    }

    void start(
            Engine engine, WalSender.Factory walSenders, ClientLogin login, int processId, long owner, Runnable gone) {
        whenGone = gone;
        channel.pipeline().addLast(this);
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        Link link = new Link(
                (InetSocketAddress) channel.remoteAddress(),
                (InetSocketAddress) channel.localAddress(),
                tls == null ? null : tls.engine().getSession());
        ClientEnd end = new ClientEnd(input, output, link, this::cancel);
        Thread.startVirtualThread(() -> {
            try {
                Session session = SessionStart.open(
                        engine, login.login(), login.roleOid(), login.settings(), channel.eventLoop(), owner, end);
                WalSender walSender = login.replicates() ? openWalSender(walSenders, login, processId, session) : null;
                channel.eventLoop().execute(() -> begin(session, walSender, processId));
            } catch (RuntimeException failure) {
                try {
                    output.terminate(Errors.of(failure));
                } catch (RuntimeException second) {
                    output.terminate(Errors.ofUnreported(second));
                }
                gone.run();
            }
        });
    }

    private WalSender openWalSender(WalSender.Factory walSenders, ClientLogin login, int processId, Session session) {
        try {
            return walSenders.open(new ReplicationEnd(login.login(), processId, session, input, output));
        } catch (RuntimeException refused) {
            session.close();
            throw refused;
        }
    }

    private void begin(Session session, @Nullable WalSender walSender, int processId) {
        ProtocolHandler started = new ProtocolHandler(session, walSender, channel.eventLoop(), input, output, whenGone);
        handler = started;
        if (channel.isActive()) {
            started.greet(new BackendMessage.BackendKeyData(processId, cancelKey));
        } else {
            started.close();
        }
    }

    Bytes cancelKey() {
        return cancelKey;
    }

    Optional<Transaction> transaction() {
        return Optional.ofNullable(handler).map(running -> running.session().transaction());
    }

    void drain(boolean atOnce) {
        ProtocolHandler running = handler;
        if (running != null) {
            channel.eventLoop().execute(() -> running.drain(atOnce));
        }
    }

    void cancel() {
        cancel(Diagnostic.error(SqlState.QUERY_CANCELED, "canceling statement due to user request"));
    }

    private void cancel(Diagnostic reason) {
        ProtocolHandler running = handler;
        if (running != null) {
            channel.eventLoop().execute(() -> running.cancel(reason));
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (input.add((FrontendMessage) message)) {
            proceed();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        proceed();
    }

    private void proceed() {
        ProtocolHandler running = handler;
        if (running != null) {
            running.proceed();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        output.writabilityChanged();
        proceed();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        input.interrupt(Errors.CONNECTION_LOST);
        output.writabilityChanged();
        ProtocolHandler running = handler;
        if (running != null) {
            running.close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof PostgresException failure) {
            output.terminateAndDiscardInput(failure.diagnostic());
            return;
        }
        if (!(cause instanceof IOException)) {
            LOG.warn("closing a client's connection", cause);
        }
        var unused = channel.close();
    }
}

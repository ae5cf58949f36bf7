package dev.neki.server.frontend.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.codec.FrontendDecoder;
import dev.neki.pgwire.scram.ScramServer;
import dev.neki.pgwire.tls.ChannelBinding;
import dev.neki.server.frontend.access.AccessRules;
import dev.neki.server.frontend.access.LoginAttempt;
import dev.neki.server.frontend.protocol.ClientLogin;
import dev.neki.sidecar.Login;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's login. It leaves the pipeline when the session takes over; any failure closes the connection. */
final class LoginHandler extends SimpleChannelInboundHandler<FrontendMessage> {
    private static final Logger LOG = LoggerFactory.getLogger(LoginHandler.class);

    private record Exchange(StartupRequest request, Account account, ScramServer scram) {}

    private final Reception reception;
    private final FrontendDecoder decoder;
    private @Nullable Future<?> timeout;
    private @Nullable Exchange exchange;
    private boolean failed;

    LoginHandler(Reception reception, FrontendDecoder decoder) {
        super(FrontendMessage.class);
        this.reception = reception;
        this.decoder = decoder;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        timeout = context.executor()
                .schedule(
                        () -> fail(
                                context,
                                Diagnostic.fatal(SqlState.QUERY_CANCELED, "canceling authentication due to timeout")),
                        reception.options().loginTimeout().toMillis(),
                        TimeUnit.MILLISECONDS);
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        if (timeout != null) {
            timeout.cancel(false);
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FrontendMessage message) {
        switch (message) {
            case FrontendMessage.Startup startup -> start(context, startup);
            case FrontendMessage.AuthenticationData data when exchange != null -> authenticate(context, exchange, data);
            case FrontendMessage.CancelRequest cancel -> {
                reception.sessions().cancel(cancel.processId(), cancel.secretKey());
                close(context);
            }
            case FrontendMessage.Terminate terminate -> close(context);
            case FrontendMessage.Opening repeated ->
                throw new PostgresException(SqlState.PROTOCOL_VIOLATION, "encryption was already negotiated");
            default -> throw new PostgresException(SqlState.PROTOCOL_VIOLATION, "expected SASL response");
        }
    }

    private void start(ChannelHandlerContext context, FrontendMessage.Startup startup) {
        StartupRequest request = StartupRequest.of(startup);
        if (!request.version().equals(startup.version())
                || !request.unknownExtensions().isEmpty()) {
            send(context, new BackendMessage.NegotiateProtocolVersion(request.version(), request.unknownExtensions()));
        }
        reception.slots().checkRoom();
        decoder.pause();
        var unused = CompletableFuture.supplyAsync(
                        () -> reception.accounts().lookUp(request.user(), request.database()), reception.lookups())
                .thenAcceptAsync(account -> challenge(context, request, account), context.executor())
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        context.executor().execute(() -> exceptionCaught(context, failure));
                    }
                });
    }

    private void challenge(ChannelHandlerContext context, StartupRequest request, Account account) {
        if (failed || !context.channel().isActive()) {
            return;
        }
        checkRules(context, account);
        exchange = new Exchange(
                request,
                account,
                new ScramServer(account.role(), account.verifier(), ChannelBinding.of(context.channel())));
        send(context, exchange.scram().offer());
        decoder.resume();
    }

    private void checkRules(ChannelHandlerContext context, Account account) {
        InetAddress address = ((InetSocketAddress) context.channel().remoteAddress()).getAddress();
        boolean encrypted = context.pipeline().get(SslHandler.class) != null;
        AccessRules.Decision decision = reception
                .options()
                .rules()
                .decide(new LoginAttempt(address, encrypted, account.database(), account.role(), account.memberOf()));
        String refusal = switch (decision) {
            case AUTHENTICATE -> null;
            case REJECT -> "pg_hba.conf rejects connection";
            case NO_RULE -> "no pg_hba.conf entry";
        };
        if (refusal != null) {
            throw new PostgresException(
                    SqlState.INVALID_AUTHORIZATION_SPECIFICATION,
                    "%s for host \"%s\", user \"%s\", database \"%s\", %s encryption"
                            .formatted(
                                    refusal,
                                    address.getHostAddress(),
                                    account.role(),
                                    account.database(),
                                    encrypted ? "SSL" : "no"));
        }
    }

    private void authenticate(
            ChannelHandlerContext context, Exchange running, FrontendMessage.AuthenticationData data) {
        switch (running.scram().next(data)) {
            case ScramServer.Challenge challenge -> send(context, challenge.reply());
            case ScramServer.Accepted accepted -> {
                send(context, accepted.reply(), BackendMessage.AuthenticationOk.INSTANCE);
                admit(context, running, accepted.clientKey());
            }
        }
    }

    private void admit(ChannelHandlerContext context, Exchange done, Bytes clientKey) {
        String role = done.account().role();
        String database = done.account().database();
        ClientSlots slots = reception.slots();
        done.account().checkAdmission();
        slots.take(done.account());
        context.channel().closeFuture().addListener(closed -> slots.release(role, database));
        decoder.authenticated();
        context.pipeline().remove(this);
        Login.Client login =
                new Login.Client(database, role, Base64.getEncoder().encodeToString(clientKey.array()));
        reception
                .sessions()
                .accept(
                        context.channel(),
                        new ClientLogin(
                                login,
                                done.account().roleOid(),
                                done.request().settings(),
                                done.request().replicates(),
                                done.request().version()));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable thrown) {
        boolean wrapped = thrown instanceof CompletionException || thrown instanceof DecoderException;
        Throwable failure = wrapped && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (failure instanceof PostgresException refusal) {
            fail(context, refusal.diagnostic());
        } else if (failure instanceof IOException) {
            LOG.debug("{} was lost during login: {}", context.channel().remoteAddress(), failure.toString());
            close(context);
        } else {
            LOG.error("the login of {} broke", context.channel().remoteAddress(), failure);
            fail(context, Diagnostic.fatal(SqlState.INTERNAL_ERROR, "the login failed inside the router; see its log"));
        }
    }

    private void fail(ChannelHandlerContext context, Diagnostic cause) {
        if (!failed) {
            // The message holds the client's own text, which must not start a line of the log.
            LOG.info(
                    "refused {}: {}",
                    context.channel().remoteAddress(),
                    cause.message().replaceAll("\\p{Cntrl}", "?"));
            send(context, new BackendMessage.ErrorResponse(cause.withSeverity(Diagnostic.Severity.FATAL)));
            close(context);
        }
    }

    private void close(ChannelHandlerContext context) {
        failed = true;
        decoder.pause();
        var unused = context.close();
    }

    private static void send(ChannelHandlerContext context, BackendMessage... messages) {
        ByteBuf out = context.alloc().buffer();
        for (BackendMessage message : messages) {
            BackendMessage.write(out, message, UTF_8);
        }
        var unused = context.writeAndFlush(out);
    }
}

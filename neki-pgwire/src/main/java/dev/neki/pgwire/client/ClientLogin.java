package dev.neki.pgwire.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.BackendMessage.Authentication;
import dev.neki.pgwire.BackendMessage.AuthenticationOk;
import dev.neki.pgwire.BackendMessage.AuthenticationSasl;
import dev.neki.pgwire.BackendMessage.AuthenticationSaslContinue;
import dev.neki.pgwire.BackendMessage.AuthenticationSaslFinal;
import dev.neki.pgwire.BackendMessage.BackendKeyData;
import dev.neki.pgwire.BackendMessage.ErrorResponse;
import dev.neki.pgwire.BackendMessage.NegotiateProtocolVersion;
import dev.neki.pgwire.BackendMessage.NoticeResponse;
import dev.neki.pgwire.BackendMessage.ParameterStatus;
import dev.neki.pgwire.BackendMessage.ReadyForQuery;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.FrontendMessage.Startup;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.scram.ScramClient;
import dev.neki.pgwire.scram.Secret;
import dev.neki.pgwire.tls.ChannelBinding;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.DecoderException;
import io.netty.util.concurrent.Promise;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Logs in when its channel becomes active, by SCRAM or where the server asks for nothing. It stands behind a {@code
 * BackendDecoder}. At the first ReadyForQuery it leaves the pipeline and then completes its promise; on a failure it
 * closes the channel.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close to the pipeline.
public final class ClientLogin extends SimpleChannelInboundHandler<BackendMessage> {
    private final Startup startup;
    private final Secret secret;
    private final boolean requiresBinding;
    private final Promise<Greeting> outcome;
    private final Map<String, String> parameters = new HashMap<>();
    private @Nullable ScramClient exchange;
    private @Nullable BackendKeyData key;
    private boolean bound;
    private boolean authenticated;

    public ClientLogin(Startup startup, Secret secret, Promise<Greeting> outcome) {
        this(startup, secret, false, outcome);
    }

    /** With {@code requiresBinding}, it fails unless the server uses SCRAM with channel binding. */
    public ClientLogin(Startup startup, Secret secret, boolean requiresBinding, Promise<Greeting> outcome) {
        super(BackendMessage.class);
        this.requiresBinding = requiresBinding;
        this.startup = startup;
        this.secret = secret;
        this.outcome = outcome;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        send(context, startup);
        context.fireChannelActive();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, BackendMessage message) {
        switch (message) {
            case Authentication request when !authenticated -> authenticate(context, request);
            case ParameterStatus status -> parameters.put(status.name(), status.value());
            case BackendKeyData data -> key = data;
            case ReadyForQuery ready -> finish(context);
            case ErrorResponse error -> throw error.diagnostic().toException();
            case NoticeResponse notice -> {}
            case NegotiateProtocolVersion older -> {}
            default -> throw unexpected(message);
        }
    }

    private void authenticate(ChannelHandlerContext context, Authentication request) {
        ScramClient running = exchange;
        if (running == null && request instanceof AuthenticationOk) {
            checkBinding();
            authenticated = true;
        } else if (running == null && request instanceof AuthenticationSasl offer) {
            exchange = new ScramClient(secret, offer, ChannelBinding.of(context.channel()));
            bound = exchange.bindsChannel();
            checkBinding();
            send(context, exchange.first());
        } else if (running != null && request instanceof AuthenticationSaslContinue challenge) {
            send(context, running.prove(challenge));
        } else if (running != null && request instanceof AuthenticationSaslFinal signature) {
            running.verify(signature);
            exchange = null;
        } else if (running == null) {
            throw PostgresException.unsupported(
                    "the server asks for " + request.getClass().getSimpleName(),
                    "Use scram-sha-256 in its pg_hba.conf, and set the role's password anew if it is stored as MD5.");
        } else {
            throw unexpected(request);
        }
    }

    private void checkBinding() {
        if (requiresBinding && !bound) {
            throw new PostgresException(
                    SqlState.UNABLE_TO_CONNECT, "the server does not use scram-sha-256 with channel binding");
        }
    }

    private void finish(ChannelHandlerContext context) {
        if (!authenticated || key == null) {
            throw new PostgresException(SqlState.PROTOCOL_VIOLATION, "the server skipped a step of the login");
        }
        context.pipeline().remove(this);
        outcome.trySuccess(new Greeting(key, parameters));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        outcome.tryFailure(
                new PostgresException(SqlState.CONNECTION_FAILURE, "the server closed the connection during login"));
        context.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        Throwable cause = failure.getCause();
        outcome.tryFailure(failure instanceof DecoderException && cause != null ? cause : failure);
        context.close();
    }

    private static PostgresException unexpected(BackendMessage message) {
        return new PostgresException(
                SqlState.PROTOCOL_VIOLATION, "unexpected " + message.getClass().getSimpleName() + " during login");
    }

    private static void send(ChannelHandlerContext context, FrontendMessage message) {
        ByteBuf out = context.alloc().buffer();
        try {
            FrontendMessage.write(out, message, UTF_8);
            context.writeAndFlush(out.retain(), context.voidPromise());
        } finally {
            out.release();
        }
    }
}

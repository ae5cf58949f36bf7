package dev.neki.sidecar.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage.BackendKeyData;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.client.ClientLogin;
import dev.neki.pgwire.client.Greeting;
import dev.neki.pgwire.codec.BackendDecoder;
import dev.neki.pgwire.scram.Secret;
import dev.neki.pgwire.tls.ChannelBinding;
import dev.neki.pgwire.tls.ClientTls;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.PostgresAddress;
import dev.neki.sidecar.Sockets;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.io.FileNotFoundException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one Postgres server, and sends it cancel requests. Results complete on the given loop. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close to the pipeline.
public final class Connector {
    private static final int MAX_LOGIN_MESSAGE = 65_535;
    private static final WriteBufferWaterMark WRITE_BUFFER = new WriteBufferWaterMark(256 * 1024, 1024 * 1024);

    /**
     * Startup parameters outrank the defaults that a database's owner can set. These are the settings that would change what the
     * router's own SQL means, or keep it from running.
     */
    private static final Map<String, String> INTERNAL_SETTINGS = Map.ofEntries(
            Map.entry("application_name", "neki"),
            Map.entry("search_path", "pg_catalog, pg_temp"),
            Map.entry("role", "none"),
            Map.entry("standard_conforming_strings", "on"),
            Map.entry("array_nulls", "on"),
            Map.entry("quote_all_identifiers", "off"),
            Map.entry("constraint_exclusion", "partition"),
            Map.entry("plpgsql.extra_errors", "none"),
            Map.entry("local_preload_libraries", ""),
            Map.entry("exit_on_error", "off"),
            Map.entry("default_transaction_isolation", "read committed"),
            Map.entry("default_transaction_read_only", "off"),
            Map.entry("statement_timeout", "0"),
            Map.entry("lock_timeout", "0"),
            Map.entry("idle_session_timeout", "0"),
            Map.entry("idle_in_transaction_session_timeout", "0"));

    private static final Pattern VERSION_17_OR_LATER = Pattern.compile("1[7-9]|[2-9]\\d");

    private final String shard;
    private final PostgresAddress server;
    private final Limits limits;

    /** A ClientKey of the sidecar's own role that this server has refused. */
    private volatile @Nullable String unfitKey;

    /** The hash of the certificate that the last login with the password has seen, if channel binding is required. */
    private volatile @Nullable Bytes provenBinding;

    /** Whether the last greeting came from a version that has {@code transaction_timeout}. Older ones refuse a login that sets it. */
    private volatile boolean hasTransactionTimeout;

    private record Opened(Connection connection, @Nullable Bytes binding) {}

    public Connector(String shard, PostgresAddress server, Limits limits) {
        this.shard = shard;
        this.server = server;
        this.limits = limits;
    }

    public String shard() {
        return shard;
    }

    public String role(Login login) {
        return login instanceof Login.Client client ? client.role() : server.user();
    }

    /** Connects and logs in. Call it on the loop. */
    public CompletableFuture<Connection> connect(Login login, EventLoop loop) {
        if (!(login instanceof Login.Client client)) {
            return connectWithPassword(login, loop);
        }
        if (!client.role().equals(server.user())) {
            return connectWithKey(client, loop);
        }
        // Servers that were each given the same password have different salts, so the key from a client's login opens
        // only one of them. For this role the sidecar has the password, and the router has already checked the client.
        if (client.clientKey().equals(unfitKey)) {
            return connectWithPassword(login, loop);
        }
        return connectWithKey(client, loop).exceptionallyCompose(failure -> {
            if (!Failures.of(failure).sqlState().equals(SqlState.INVALID_PASSWORD)) {
                return CompletableFuture.failedFuture(failure);
            }
            unfitKey = client.clientKey();
            return connectWithPassword(login, loop);
        });
    }

    /** With a password, SCRAM also proves that the server knows it, and channel binding that the certificate is its. */
    private CompletableFuture<Connection> connectWithPassword(Login login, EventLoop loop) {
        return logIn(login, new Secret.Password(server.password()), loop)
                .whenComplete((opened, failure) -> unfitKey = failure == null ? unfitKey : null)
                .thenApply(opened -> {
                    provenBinding = opened.binding();
                    return opened.connection();
                });
    }

    /**
     * A ClientKey cannot check the server's signature. So where nothing else vouches for the certificate, it must be
     * one that a login with the password has seen. A new certificate gets one such login.
     */
    private CompletableFuture<Connection> connectWithKey(Login.Client login, EventLoop loop) {
        Secret key;
        try {
            key = new Secret.Keys(Bytes.wrap(Base64.getDecoder().decode(login.clientKey())), null);
        } catch (IllegalArgumentException notBase64) {
            return CompletableFuture.failedFuture(
                    new PostgresException(SqlState.INVALID_PASSWORD, "the ClientKey of " + login + " is not Base64"));
        }
        return logIn(login, key, loop).thenCompose(opened -> {
            if (Objects.equals(opened.binding(), provenBinding)) {
                return CompletableFuture.completedFuture(opened.connection());
            }
            return connectWithPassword(new Login.Internal(server.database()), loop)
                    .thenApply(witness -> {
                        witness.terminate();
                        if (!Objects.equals(opened.binding(), provenBinding)) {
                            throw describe(new SSLException("it shows two different certificates"))
                                    .toException();
                        }
                        return opened.connection();
                    })
                    .whenComplete((connection, failure) -> {
                        if (failure != null) {
                            opened.connection().terminate();
                        }
                    });
        });
    }

    private CompletableFuture<Opened> logIn(Login login, Secret secret, EventLoop loop) {
        boolean bound =
                server.socket() == null && server.tls() != null && server.tls().requiresBinding();
        Promise<Greeting> greeting = loop.newPromise();
        ClientLogin handler = new ClientLogin(startup(login), secret, bound, greeting);
        Channel channel = open(loop, greeting, new BackendDecoder(MAX_LOGIN_MESSAGE, UTF_8), handler);
        CompletableFuture<Opened> result = new CompletableFuture<>();
        greeting.addListener(outcome -> {
            if (outcome.isSuccess()) {
                String version = greeting.getNow().parameters().getOrDefault("server_version", "");
                hasTransactionTimeout = VERSION_17_OR_LATER.matcher(version).lookingAt();
                Connection connection =
                        new Connection(shard, login, channel, greeting.getNow(), limits.preparedStatements());
                channel.pipeline().addLast(connection).remove(BackendDecoder.class);
                result.complete(new Opened(connection, bound ? ChannelBinding.of(channel) : null));
            } else {
                Diagnostic failure = describe(outcome.cause());
                if (failure.sqlState().equals(SqlState.UNDEFINED_OBJECT)) {
                    // The server has been put back to an older version.
                    hasTransactionTimeout = false;
                }
                result.completeExceptionally(failure.toException());
            }
        });
        return result;
    }

    /** Cancels what a connection runs. It succeeds when the server hangs up, by when it has signalled the backend. */
    public Future<Void> cancel(BackendKeyData key, EventLoop loop) {
        Promise<Void> taken = loop.newPromise();
        open(loop, taken, new ChannelInboundHandlerAdapter() {
            private boolean sent;

            @Override
            public void channelActive(ChannelHandlerContext context) {
                ByteBuf out = context.alloc().ioBuffer();
                FrontendMessage.write(out, new FrontendMessage.CancelRequest(key.processId(), key.secretKey()), UTF_8);
                context.writeAndFlush(out);
                sent = true;
            }

            @Override
            public void channelInactive(ChannelHandlerContext context) {
                taken.trySuccess(null);
            }

            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
                // Postgres hangs up without ending TLS properly, which may show as a reset.
                if (!sent) {
                    taken.tryFailure(failure);
                }
                context.close();
            }
        });
        return taken;
    }

    /** Opens a channel, which closes if the outcome fails or does not come in time. */
    private Channel open(EventLoop loop, Promise<?> outcome, ChannelHandler... handlers) {
        Path socket = server.socket();
        ClientTls tls = socket == null ? server.tls() : null;
        Bootstrap bootstrap = new Bootstrap()
                .group(loop)
                .channel(socket == null ? Sockets.tcpChannel(loop) : Sockets.unixChannel(loop))
                .option(ChannelOption.WRITE_BUFFER_WATER_MARK, WRITE_BUFFER)
                .option(ChannelOption.RECVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(2048, 8192, 128 * 1024))
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        if (tls != null) {
                            channel.pipeline().addLast(tls.negotiation(server.host(), server.port()));
                        }
                        channel.pipeline().addLast(handlers);
                    }
                });
        ChannelFuture connecting = socket != null
                ? bootstrap.connect(Sockets.unixAddress(loop, socket))
                : bootstrap
                        .option(ChannelOption.SO_KEEPALIVE, true)
                        .connect(InetSocketAddress.createUnresolved(server.host(), server.port()));
        connecting.addListener(attempt -> {
            if (!attempt.isSuccess()) {
                outcome.tryFailure(attempt.cause());
            }
        });
        long millis = limits.connectTimeout().toMillis();
        Future<?> deadline = loop.schedule(
                () -> outcome.tryFailure(new TimeoutException("no answer in " + millis + " ms")),
                millis,
                TimeUnit.MILLISECONDS);
        outcome.addListener(done -> {
            deadline.cancel(false);
            if (!done.isSuccess() && connecting.channel().isRegistered()) {
                connecting.channel().close();
            }
        });
        return connecting.channel();
    }

    private FrontendMessage.Startup startup(Login login) {
        Map<String, String> parameters = new HashMap<>(login instanceof Login.Client ? Map.of() : INTERNAL_SETTINGS);
        if (login instanceof Login.Internal && hasTransactionTimeout) {
            parameters.put("transaction_timeout", "0");
        }
        parameters.put("user", role(login));
        parameters.put("database", login.database());
        parameters.put("client_encoding", "UTF8");
        return new FrontendMessage.Startup(ProtocolVersion.V3_0, parameters);
    }

    private Diagnostic describe(Throwable failure) {
        if (failure instanceof PostgresException own && own.sqlState().equals(SqlState.UNABLE_TO_CONNECT)) {
            return unreachable(own.diagnostic().message()
                    + "; give it ssl = on and scram-sha-256 logins, or end its URL in ?sslmode=disable");
        }
        if (failure instanceof PostgresException refusal) {
            return refusal.diagnostic()
                    .withSeverity(Diagnostic.Severity.ERROR)
                    .with(Diagnostic.Field.WHERE, "logging in to " + shard);
        }
        // Netty says nothing of a Unix socket that is gone.
        return unreachable(failure instanceof FileNotFoundException ? "there is no such socket" : failure.getMessage());
    }

    private Diagnostic unreachable(@Nullable String reason) {
        return Diagnostic.error(
                SqlState.UNABLE_TO_CONNECT, "could not connect to " + shard + " at " + server + ": " + reason);
    }
}

package dev.neki.conformance.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.pgwire.Values;
import dev.neki.pgwire.scram.ScramClient;
import dev.neki.pgwire.scram.Secret;
import dev.neki.server.embedded.Endpoint;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.MD5Digest;

/**
 * A blocking client that hides no message. A broken connection, or silence for a minute, is an {@code
 * UncheckedIOException}; a refused login or a FATAL error is a {@code PostgresException}.
 */
public final class WireClient implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    /** An odd size, so that rows and characters straddle messages. */
    private static final int COPY_PIECE = 97;

    private final Socket socket;
    private final DataInputStream input;

    /** Opens a socket and sends nothing. */
    public WireClient(String host, int port) {
        this(host, port, UnaryOperator.identity());
    }

    private WireClient(String host, int port, UnaryOperator<Socket> negotiation) {
        Socket plain = new Socket();
        try {
            plain.setTcpNoDelay(true);
            plain.setSoTimeout((int) TIMEOUT.toMillis());
            plain.connect(new InetSocketAddress(host, port), (int) TIMEOUT.toMillis());
            socket = negotiation.apply(plain);
            input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot connect to " + host + ":" + port + ": " + failure, failure);
        }
    }

    /** Gives the server another time than a minute for each answer. */
    public void setTimeout(Duration timeout) {
        try {
            socket.setSoTimeout((int) timeout.toMillis());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Logs in with protocol 3.0 and the time zone UTC. */
    public static WireClient connect(Endpoint endpoint) {
        return connect(endpoint, UnaryOperator.identity());
    }

    /** Does the same on the socket that a negotiation, such as that of TLS, makes of the new one. */
    public static WireClient connect(Endpoint endpoint, UnaryOperator<Socket> negotiation) {
        WireClient client = new WireClient(endpoint.host(), endpoint.port(), negotiation);
        try {
            client.logIn(endpoint, ProtocolVersion.V3_0, Map.of("TimeZone", "UTC"));
            return client;
        } catch (RuntimeException failure) {
            client.close();
            throw failure;
        }
    }

    /** Logs in, and returns all that the server sent up to its first ReadyForQuery. */
    public List<BackendMessage> logIn(Endpoint endpoint, ProtocolVersion version, Map<String, String> settings) {
        Map<String, String> parameters = new LinkedHashMap<>(settings);
        parameters.put("user", endpoint.user());
        parameters.put("database", endpoint.database());
        send(new FrontendMessage.Startup(version, parameters));
        List<BackendMessage> messages = new ArrayList<>();
        ScramClient scram = null;
        while (messages.isEmpty() || !(messages.getLast() instanceof BackendMessage.ReadyForQuery)) {
            messages.add(read());
            switch (messages.getLast()) {
                case BackendMessage.AuthenticationSasl offer -> {
                    scram = new ScramClient(new Secret.Password(endpoint.password()), offer, null);
                    send(scram.first());
                }
                case BackendMessage.AuthenticationSaslContinue challenge ->
                    send(Objects.requireNonNull(scram).prove(challenge));
                case BackendMessage.AuthenticationSaslFinal signature ->
                    Objects.requireNonNull(scram).verify(signature);
                case BackendMessage.AuthenticationCleartextPassword request ->
                    send(new FrontendMessage.Password(
                            Bytes.wrap(endpoint.password().getBytes(UTF_8))));
                case BackendMessage.AuthenticationMd5Password request -> send(hashed(endpoint, request.salt()));
                case BackendMessage.AuthenticationOk accepted -> {}
                case BackendMessage.Authentication other ->
                    throw PostgresException.unsupported(
                            "the server asks for " + other.getClass().getSimpleName(), "Log in with a password.");
                case BackendMessage.ErrorResponse error ->
                    throw error.diagnostic().toException();
                default -> {}
            }
        }
        return messages;
    }

    private static FrontendMessage hashed(Endpoint endpoint, int salt) {
        return new FrontendMessage.Password(Bytes.wrap(MD5Digest.encode(
                endpoint.user().getBytes(UTF_8),
                endpoint.password().getBytes(UTF_8),
                ByteBuffer.allocate(Integer.BYTES).putInt(salt).array())));
    }

    /** Sends messages in one write. */
    public void send(FrontendMessage... messages) {
        ByteBuf out = Unpooled.buffer();
        for (FrontendMessage message : messages) {
            FrontendMessage.write(out, message, UTF_8);
        }
        try {
            out.readBytes(socket.getOutputStream(), out.readableBytes());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Waits for the next message. */
    public BackendMessage read() {
        try {
            byte type = input.readByte();
            int length = input.readInt();
            ByteBuf frame = Unpooled.buffer(Frames.HEADER)
                    .writeByte(type)
                    .writeInt(length)
                    .writeBytes(input.readNBytes(length - Integer.BYTES));
            return BackendMessage.read(frame, UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Runs a simple query. */
    public Reply query(String sql) {
        return run(new Request.Simple(sql, ""));
    }

    /** Makes one round trip. */
    public Reply run(Request request) {
        if (request instanceof Request.Extended extended) {
            Formats results = extended.binaryResults() ? Formats.BINARY : Formats.TEXT;
            send(
                    new FrontendMessage.Parse("", request.sql(), List.of()),
                    new FrontendMessage.Bind("", "", Formats.TEXT, extended.parameters(), results),
                    new FrontendMessage.Describe(FrontendMessage.Target.PORTAL, ""),
                    new FrontendMessage.Execute("", 0),
                    FrontendMessage.Sync.INSTANCE);
        } else {
            send(new FrontendMessage.Query(request.sql()));
        }
        return reply(request instanceof Request.Simple simple ? simple.copyInput() : "");
    }

    /** Reads up to the next ReadyForQuery, feeding the input to a COPY that asks for it. */
    public Reply reply(String copyInput) {
        List<ColumnDescription> columns = List.of();
        List<Values> rows = new ArrayList<>();
        List<String> tags = new ArrayList<>();
        List<Diagnostic> notices = new ArrayList<>();
        @Nullable Diagnostic error = null;
        while (true) {
            switch (read()) {
                case BackendMessage.RowDescription description -> columns = description.columns();
                case BackendMessage.DataRow row -> rows.add(row.values());
                case BackendMessage.CopyData line ->
                    rows.add(Values.of(List.of(line.data().array())));
                case BackendMessage.CommandComplete complete -> tags.add(complete.tag());
                case BackendMessage.NoticeResponse notice -> notices.add(notice.diagnostic());
                case BackendMessage.CopyInResponse start -> copyIn(copyInput.getBytes(UTF_8));
                case BackendMessage.ErrorResponse fatal
                when fatal.diagnostic().isFatal() -> throw fatal.diagnostic().toException();
                case BackendMessage.ErrorResponse failure -> error = failure.diagnostic();
                case BackendMessage.ReadyForQuery ready -> {
                    return new Reply(columns, rows, tags, notices, error, ready.status());
                }
                default -> {}
            }
        }
    }

    private void copyIn(byte[] data) {
        for (int start = 0; start < data.length; start += COPY_PIECE) {
            byte[] piece = Arrays.copyOfRange(data, start, Math.min(data.length, start + COPY_PIECE));
            send(new FrontendMessage.CopyData(Bytes.wrap(piece)));
        }
        send(FrontendMessage.CopyDone.INSTANCE);
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}

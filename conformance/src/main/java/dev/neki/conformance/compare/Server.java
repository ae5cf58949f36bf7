package dev.neki.conformance.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.cli.ServerUrl;
import dev.neki.server.embedded.Endpoint;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.postgresql.jdbc.SslMode;
import org.postgresql.ssl.LibPQFactory;
import org.postgresql.ssl.PGjdbcHostnameVerifier;
import org.postgresql.util.PSQLException;
import picocli.CommandLine.TypeConversionException;

/** One side of a comparison: a login, and how to encrypt its connections. The options mean what they do to libpq. */
record Server(Endpoint endpoint, SslMode mode, SSLSocketFactory tls) {
    /** Reads a URL. Its errors never show the password. */
    static Server parse(String url) {
        try {
            ServerUrl given = ServerUrl.parse(url);
            return new Server(given.endpoint(), SslMode.of(given.tls()), new LibPQFactory(given.tls()));
        } catch (IllegalArgumentException | PSQLException invalid) {
            throw new TypeConversionException(invalid.getMessage());
        }
    }

    WireClient connect() {
        try {
            return WireClient.connect(endpoint, this::negotiate);
        } catch (PostgresException refused) {
            throw refused.diagnostic()
                    .withMessage(endpoint + ": " + refused.getMessage())
                    .toException();
        }
    }

    private Socket negotiate(Socket socket) {
        if (mode == SslMode.DISABLE) {
            return socket;
        }
        try {
            ByteBuf request = Unpooled.buffer();
            FrontendMessage.write(request, new FrontendMessage.SslRequest(), UTF_8);
            request.readBytes(socket.getOutputStream(), request.readableBytes());
            if (socket.getInputStream().read() == 'S') {
                return handshake(socket);
            }
            if (mode.requireEncryption()) {
                throw new IOException("it does not offer TLS");
            }
            return socket;
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot connect to " + endpoint + ": " + failure.getMessage(), failure);
        }
    }

    private Socket handshake(Socket socket) throws IOException {
        SSLSocket encrypted = (SSLSocket) tls.createSocket(socket, endpoint.host(), endpoint.port(), true);
        encrypted.startHandshake();
        if (mode.verifyPeerName() && !PGjdbcHostnameVerifier.INSTANCE.verify(endpoint.host(), encrypted.getSession())) {
            throw new IOException("its certificate names another host");
        }
        return encrypted;
    }
}

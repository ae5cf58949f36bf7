package dev.neki.server.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.StartupException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;

/**
 * Gives a shard's superuser the cluster's password, whatever it had, so that the URLs that {@code up} prints work. It
 * goes through the Unix socket, where the old password is not needed.
 */
final class SuperuserPassword {
    /** These override the role's and the database's own defaults. */
    private static final String OPTIONS = "-c search_path=pg_catalog -c default_transaction_read_only=off"
            + " -c synchronous_commit=local -c lock_timeout=10s -c log_statement=none -c log_min_error_statement=panic";

    private SuperuserPassword() {}

    static void set(EmbeddedPostgres shard, String verifier) {
        String setIfDifferent = """
            DO $do$ BEGIN
              IF (SELECT rolpassword FROM pg_catalog.pg_authid WHERE rolname = SESSION_USER) IS DISTINCT FROM %1$s THEN
                ALTER ROLE SESSION_USER PASSWORD %1$s;
              END IF;
            END $do$""".formatted(Quoting.string(verifier));
        ByteBuf request = Unpooled.buffer();
        Map<String, String> parameters = Map.of("user", EmbeddedPostgres.USER, "options", OPTIONS);
        FrontendMessage.write(request, new FrontendMessage.Startup(ProtocolVersion.V3_0, parameters), UTF_8);
        FrontendMessage.write(request, new FrontendMessage.Query(setIfDifferent), UTF_8);
        FrontendMessage.write(request, FrontendMessage.Terminate.INSTANCE, UTF_8);
        try (SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(shard.socket()))) {
            socket.write(request.nioBuffer());
            ByteBuf replies =
                    Unpooled.wrappedBuffer(Channels.newInputStream(socket).readAllBytes());
            while (replies.isReadable()) {
                if (BackendMessage.read(replies, UTF_8) instanceof BackendMessage.ErrorResponse error) {
                    throw new IOException(error.diagnostic().message());
                }
            }
        } catch (IOException failure) {
            throw new StartupException(
                    "cannot set the password at " + shard.socket() + ": " + failure.getMessage(), failure);
        }
    }
}

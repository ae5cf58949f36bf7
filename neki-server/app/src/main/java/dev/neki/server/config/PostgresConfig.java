package dev.neki.server.config;

import dev.neki.pgwire.tls.ClientTls;
import dev.neki.pgwire.tls.TlsContexts;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.StartupException;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.PostgresAddress;
import dev.neki.sidecar.local.LocalAddress;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A Postgres server, and the pool in front of it.
 *
 * @param url a superuser's login
 * @param socket the file of a Unix socket, to use in place of the URL's host and port
 * @param trusted certificate files; with them, connections use TLS and check the server's name
 */
public record PostgresConfig(
        String url,
        @Nullable String socket,
        @Nullable List<String> trusted,
        @Nullable PoolConfig pool) {
    public PostgresConfig {
        JsonFile.require(url, "url");
        Endpoint unused = Endpoint.parse(url);
        if (trusted != null && (trusted.isEmpty() || socket != null)) {
            throw new IllegalArgumentException("trusted must name at least one certificate file, and excludes socket");
        }
    }

    /** Describes a sidecar in this process. Paths are relative to a directory. */
    public LocalAddress sidecar(String name, Path base) {
        Endpoint login = Endpoint.parse(url);
        PostgresAddress server = new PostgresAddress(
                login.host(),
                login.port(),
                login.user(),
                login.password(),
                login.database(),
                socket == null ? null : base.resolve(socket),
                trusted == null ? null : tls(base, trusted));
        return new LocalAddress(name, server, pool == null ? Limits.DEFAULT : pool.limits());
    }

    /** Returns where the server listens, for messages and as its name unless it has one. */
    public String location() {
        Endpoint login = Endpoint.parse(url);
        return socket != null ? socket : login.host() + ":" + login.port();
    }

    /** Returns how many connections its sidecar lends to clients. */
    public int poolSize() {
        return (pool == null ? Limits.DEFAULT : pool.limits()).clientConnections();
    }

    private static ClientTls tls(Path base, List<String> files) {
        try {
            return new ClientTls(TlsContexts.verifyingClient(TlsConfig.readCertificates(base, files)), false);
        } catch (SSLException failure) {
            throw new StartupException("cannot trust " + files + ": " + failure.getMessage(), failure);
        }
    }

    @Override
    public String toString() {
        return Endpoint.parse(url).toString();
    }
}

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
 * @param url a superuser's login. Off loopback, connections use TLS with channel binding, unless it ends in {@code
 *     ?sslmode=disable}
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
        if (PostgresUrl.parse(url).sslMode() != null && socket != null) {
            throw new IllegalArgumentException("socket excludes the URL's option sslmode");
        }
        if ("disable".equals(PostgresUrl.parse(url).sslMode()) && trusted != null) {
            throw new IllegalArgumentException("trusted excludes sslmode=disable");
        }
        if (trusted != null && (trusted.isEmpty() || socket != null)) {
            throw new IllegalArgumentException("trusted must name at least one certificate file, and excludes socket");
        }
    }

    /** Describes a sidecar in this process. Paths are relative to a directory. */
    public LocalAddress sidecar(String name, Path base) {
        Endpoint login = login();
        PostgresAddress server = new PostgresAddress(
                login.host(),
                login.port(),
                login.user(),
                login.password(),
                login.database(),
                socket == null ? null : base.resolve(socket),
                socket == null ? tls(base) : null);
        return new LocalAddress(name, server, pool == null ? Limits.DEFAULT : pool.limits());
    }

    /** Returns the login that the URL names. */
    public Endpoint login() {
        return PostgresUrl.parse(url).login();
    }

    /** Returns where the server listens, for messages and as its name unless it has one. */
    public String location() {
        Endpoint login = login();
        return socket != null ? socket : login.host() + ":" + login.port();
    }

    /** Returns how many connections its sidecar lends to clients. */
    public int poolSize() {
        return (pool == null ? Limits.DEFAULT : pool.limits()).clientConnections();
    }

    private @Nullable ClientTls tls(Path base) {
        try {
            if (trusted != null) {
                return new ClientTls(TlsContexts.verifyingClient(TlsConfig.readCertificates(base, trusted)), false);
            }
            return PostgresUrl.parse(url).requiresTls()
                    ? new ClientTls(TlsContexts.encryptingClient(), false, true)
                    : null;
        } catch (SSLException failure) {
            throw new StartupException("cannot set up TLS for " + location() + ": " + failure.getMessage(), failure);
        }
    }

    @Override
    public String toString() {
        return login().toString();
    }
}

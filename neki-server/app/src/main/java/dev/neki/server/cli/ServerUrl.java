package dev.neki.server.cli;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.StartupException;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * A server's URL as a command takes it. Without a password it has that of {@code PGPASSWORD}.
 *
 * @param tls how to encrypt, in options that mean what they do to pgjdbc
 */
public record ServerUrl(Endpoint endpoint, Properties tls) {
    private static final List<String> OPTIONS = List.of("sslmode", "sslrootcert", "sslcert", "sslkey");

    /** Reads a URL, or throws an {@code IllegalArgumentException} that does not show the password. */
    public static ServerUrl parse(String url) {
        String[] parts = url.split("\\?", 2);
        Endpoint given = Endpoint.parse(parts[0]);
        Properties tls = new Properties();
        new QueryStringDecoder(parts.length > 1 ? parts[1] : "", false)
                .parameters()
                .forEach((name, values) -> {
                    if (!OPTIONS.contains(name)) {
                        throw new IllegalArgumentException("a URL's options are " + String.join(", ", OPTIONS));
                    }
                    tls.setProperty(name, values.getLast());
                });
        return new ServerUrl(
                given.password().isEmpty()
                        ? given.withLogin(given.user(), Objects.requireNonNullElse(System.getenv("PGPASSWORD"), ""))
                        : given,
                tls);
    }

    /** Reads a URL from the command line, or throws an error for the user. */
    static ServerUrl ofArgument(String url) {
        try {
            return parse(url);
        } catch (IllegalArgumentException invalid) {
            throw new StartupException(String.valueOf(invalid.getMessage()), invalid);
        }
    }

    ServerUrl withDatabase(String database) {
        return new ServerUrl(endpoint.withDatabase(database), tls);
    }

    /**
     * Returns the URL with which a Postgres server logs in here as another role. It has none of this machine's files.
     *
     * @param address the host and port by which that server reaches this one, if they differ
     */
    String forServer(@Nullable HostAndPort address, String role, String password) {
        HostAndPort place = address == null ? new HostAndPort(endpoint.host(), endpoint.port()) : address;
        String host =
                place.host().contains(":") && !place.host().startsWith("[") ? "[" + place.host() + "]" : place.host();
        Properties options = encryptionFor(place);
        return new Endpoint(host, place.port(), role, password, endpoint.database()).url()
                + (options.containsKey("sslmode") ? "?sslmode=" + options.getProperty("sslmode") : "")
                + (options.containsKey("channelBinding") ? "&channel_binding=require" : "");
    }

    /** Opens an administrator's connection that sends each text as one simple query. */
    Connection connectForScripts() throws SQLException {
        return DriverManager.getConnection(
                endpoint.jdbcUrl() + "&preferQueryMode=simple",
                encryptionFor(new HostAndPort(endpoint.host(), endpoint.port())));
    }

    /** Off loopback, only {@code sslmode=disable} does without TLS and channel binding. */
    private Properties encryptionFor(HostAndPort place) {
        Properties options = new Properties();
        options.putAll(tls);
        String mode = tls.getProperty("sslmode", "prefer");
        if (!place.isLoopback() && !mode.equals("disable")) {
            options.setProperty("sslmode", mode.startsWith("verify-") ? mode : "require");
            options.setProperty("channelBinding", "require");
        }
        return options;
    }

    Connection connect() throws SQLException {
        return DriverManager.getConnection(endpoint.jdbcUrl(), tls);
    }
}

package dev.neki.server.config;

import dev.neki.server.embedded.Endpoint;
import org.jspecify.annotations.Nullable;

/**
 * The URL of a shard's server or of a server to import from.
 *
 * @param sslMode the URL's one option, {@code require} or {@code disable}, if it has it
 */
record PostgresUrl(Endpoint login, @Nullable String sslMode) {
    /** Reads a URL, or throws an {@code IllegalArgumentException} that does not show the password. */
    static PostgresUrl parse(String url) {
        String[] parts = url.split("\\?", 2);
        String mode = parts.length == 1
                ? null
                : switch (parts[1]) {
                    case "sslmode=require" -> "require";
                    case "sslmode=disable" -> "disable";
                    default ->
                        throw new IllegalArgumentException("the URL's one option is sslmode, as require or disable");
                };
        return new PostgresUrl(Endpoint.parse(parts[0]), mode);
    }

    /** Whether TCP connections use TLS. Without the option they do, unless the host is plainly this machine. */
    boolean requiresTls() {
        return sslMode == null ? !new HostAndPort(login.host(), login.port()).isLoopback() : sslMode.equals("require");
    }
}

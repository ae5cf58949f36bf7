package dev.neki.server.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code neki connector}.
 *
 * @param tls the connector's certificate, and those of the routers that may use it
 * @param directories those under which files may be read
 */
public record ConnectorConfig(
        HostAndPort listen, TlsConfig tls, @Nullable List<String> directories) {
    public ConnectorConfig {
        JsonFile.require(listen, "listen");
        JsonFile.require(tls, "tls");
        tls.requireTrusted("tls");
    }
}

package dev.neki.server.workflows.reshard.access;

import dev.neki.sidecar.local.LocalAddress;
import org.jspecify.annotations.Nullable;

/** Reads the address of a plain Postgres to import from, by the same rules as the router's own configuration. */
public interface ImportSources {
    /**
     * Describes a sidecar of one connection for the server.
     *
     * @param trusted a certificate file, if the connection is to use TLS
     * @throws IllegalArgumentException if the URL or the file cannot be used
     */
    LocalAddress sidecar(String name, String url, @Nullable String trusted);
}

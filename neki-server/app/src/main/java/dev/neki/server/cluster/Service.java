package dev.neki.server.cluster;

import dev.neki.server.config.HostAndPort;

/** A running router or sidecar. Closing it stops it at once. */
public interface Service<C> extends AutoCloseable {
    /** Returns where it listens. */
    HostAndPort address();

    /** Takes over a config and the files that it names, or throws and goes on as it was. */
    void reload(C config);

    /** Takes no new work, and waits for open transactions for as long as its config says. */
    void drain();

    @Override
    void close();
}

package dev.neki.server.coordinator.primary;

import dev.neki.sidecar.ServerState;

/**
 * Decides whether a server may be used for its shard. Statements wait until it has passed once, and again after it has
 * been promoted or has become another Postgres. After an outage it is checked again while it serves.
 */
public interface ServerCheck {
    /**
     * Blocks, on a thread of its own, and must reach servers through {@link Server#sidecar} only. It throws a {@code
     * PostgresException} with SQLSTATE 55000 to refuse the server, and any other if it cannot tell. Either way it is
     * asked again later.
     *
     * @param server the shard's primary, or a standby
     */
    void check(Shard shard, Server server, ServerState state);
}

package dev.neki.server.coordinator.stream;

import dev.neki.sidecar.Request;

/** Decides whether a statement's open portals may give more rows. The statement's thread calls it before each fetch. */
public interface FetchGuard {
    /** For portals that have locked all that they depend on. */
    FetchGuard NONE = (sql, ofShard) -> Request.ANY_EPOCH;

    /**
     * Returns the epoch for the next fetch, or throws if the portal must not go on. It may block.
     *
     * @param ofShard the latest epoch in which the shard has rejected a fetch as stale, or {@link Request#ANY_EPOCH}
     */
    long epochFor(String sql, long ofShard);
}

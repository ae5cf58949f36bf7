package dev.neki.server.coordinator.primary;

import dev.neki.topology.ShardId;
import org.jspecify.annotations.Nullable;

/** Keeps what routers have seen of promotions, for one that starts when only a deposed primary responds. */
public interface Lineages {
    /** Returns what is kept. It does not block. */
    @Nullable
    Lineage of(ShardId shard);

    /** Keeps a lineage soon, if it supersedes the one that is kept. It does not block. */
    void record(ShardId shard, Lineage lineage);
}

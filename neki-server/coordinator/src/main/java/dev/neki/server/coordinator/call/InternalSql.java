package dev.neki.server.coordinator.call;

import dev.neki.topology.ShardId;
import java.util.List;

/**
 * Runs the router's own SQL as a superuser, each call in a transaction of its own. No client's setting reaches it. Any
 * thread but an event loop may call it.
 */
public interface InternalSql {
    /** Returns the names of all shards that the router can reach, sorted. */
    List<ShardId> shards();

    /** Whether a shard's primary has responded to its last probe. If not, a call to it may wait for a failover. */
    boolean isServing(ShardId shard);

    /** Runs one statement. */
    ShardResult query(ShardId shard, String database, String sql, Bindings bindings);

    /**
     * Runs one statement after the two-phase commits that are finishing on the shard, so that it sees every transaction
     * that is already visible on another shard.
     */
    ShardResult queryLatest(ShardId shard, String database, String sql, Bindings bindings);

    /** Runs a simple query, which may hold several statements. */
    ShardResult script(ShardId shard, String database, String sql);
}

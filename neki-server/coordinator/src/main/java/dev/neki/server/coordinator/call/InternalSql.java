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

    /** Whether a shard's primary has answered its last probe. A call to one that has not may wait for a failover. */
    boolean isServing(ShardId shard);

    /** Runs one statement. */
    ShardResult query(ShardId shard, String database, String sql, Bindings bindings);

    /** Runs one statement that must miss no commit which has been seen on another shard. */
    ShardResult queryLatest(ShardId shard, String database, String sql, Bindings bindings);

    /** Runs a simple query, which may hold several statements. */
    ShardResult script(ShardId shard, String database, String sql);
}

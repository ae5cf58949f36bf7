package dev.neki.server.engine.context;

import dev.neki.topology.ShardId;

/**
 * Clients see the authoritative shard's OIDs; each other shard numbers the user's objects in its own way. An OID that has no
 * counterpart becomes 0, so that it is never taken for another object of that number. Both methods may block.
 */
public interface ObjectOids {
    /** Returns a shard's OID for the object that clients know by this one. */
    int toShard(ShardId shard, ObjectCatalog catalog, int oid);

    /** Returns the OID by which clients know a shard's object. */
    int fromShard(ShardId shard, ObjectCatalog catalog, int oid);
}

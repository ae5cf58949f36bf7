package dev.neki.server.coordinator.call;

import dev.neki.topology.ShardId;

/** Clients see the authoritative shard's OIDs; each other shard numbers the user's types in its own way. It may block. */
public interface TypeOids {
    /** Objects with a lower OID are built in, and have the same one everywhere. */
    int FIRST_USER_OID = 16384;

    /** Returns a shard's OID for the type that clients know by this one. */
    int toShard(ShardId shard, int oid);

    /** Returns the OID by which clients know a shard's type. */
    int fromShard(ShardId shard, int oid);

    static boolean isUserDefined(int oid) {
        return Integer.compareUnsigned(oid, FIRST_USER_OID) >= 0;
    }
}

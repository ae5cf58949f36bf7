package dev.neki.server.coordinator.call;

/** Tells the OIDs that all shards share from those that each has for itself. */
public final class TypeOids {
    /** Objects with a lower OID are built in, and have the same one everywhere. */
    public static final int FIRST_USER_OID = 16384;

    private TypeOids() {}

    public static boolean isUserDefined(int oid) {
        return Integer.compareUnsigned(oid, FIRST_USER_OID) >= 0;
    }
}

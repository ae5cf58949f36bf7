package dev.neki.server.coordinator.primary;

import java.util.Locale;

/** What a server is to its shard. */
public enum Role {
    PRIMARY,
    /** The primary, while a switchover keeps new transactions from it. */
    PAUSED,
    REPLICA,
    /** A standby that does not follow the present primary. */
    STRAY,
    /** A former primary that has not become a standby. */
    DEPOSED,
    /** One of several that say they are the primary. None of them is used. */
    DISPUTED,
    /** Another Postgres altogether. */
    FOREIGN,
    /** It is not this shard's, differs from the other shards, or may lack commits. See {@link Server#refusal}. */
    REFUSED,
    DOWN;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

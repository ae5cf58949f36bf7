package dev.neki.sidecar;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;

/**
 * Which shard of which cluster a server is.
 *
 * <p>The server keeps it as the name of a replication origin, {@code neki:CLUSTER:SHARD}, which nothing else uses. An
 * origin belongs to the whole server, reaches its standbys and base backups, and is in no dump.
 *
 * @param cluster random, and without a colon
 */
public record ShardIdentity(String cluster, String shard) {
    /** Gives the origin's name, or no row if the server has none. */
    public static final String QUERY =
            "SELECT roname FROM pg_catalog.pg_replication_origin WHERE roname OPERATOR(pg_catalog.~) '^neki:[^:]+:' ORDER BY roident LIMIT 1";

    /** Reads a name that {@link #QUERY} has given. */
    public static ShardIdentity parse(String origin) {
        String[] parts = origin.split(":", 3);
        return new ShardIdentity(parts[1], parts[2]);
    }

    /** Returns the name of the origin. */
    public String origin() {
        return "neki:" + cluster + ":" + shard;
    }

    /** Throws unless the server at a place is the shard that it is taken for. */
    public void requireShard(String expected, String place) {
        if (!shard.equals(expected)) {
            throw refusal("the server at " + place + " is " + shard + ", and not " + expected);
        }
    }

    /** Returns the error for a server with this identity that is in the wrong place. */
    public PostgresException refusal(String message) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .withHint("Look for swapped addresses or directories. To use a retired server for something else, run"
                        + " SELECT pg_replication_origin_drop('" + origin().replace("'", "''") + "') on it.")
                .toException();
    }
}

package dev.neki.planner.footprint;

import dev.neki.planner.catalog.Placements;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The circumstances in which code runs, which it inherits from whatever sets it off.
 *
 * @param path the schemas in which names are found, or null where code changes that as it runs
 * @param role who runs the code, or null where that is some object's owner
 * @param handlesErrors whether an exception handler may be waiting for its errors
 * @param provesKeys false under a collation by which keys that are equal may lie on different shards
 * @param ofShardedRow whether it runs for a row of a sharded table, and so on one shard only
 * @param internal whether it is the router's own code
 * @param trustsText whether text that it casts to a time is taken not to be {@code now}. That is so in a function that is
 *     declared IMMUTABLE, and in policies and constraints, which every shard must be able to run
 */
record Caller(
        @Nullable List<String> path,
        @Nullable String role,
        boolean handlesErrors,
        boolean provesKeys,
        boolean ofShardedRow,
        boolean internal,
        boolean trustsText) {
    static Caller of(@Nullable List<String> path, @Nullable String role) {
        return new Caller(path, role, false, true, false, false, false);
    }

    Caller withPath(@Nullable List<String> newPath) {
        return new Caller(newPath, role, handlesErrors, provesKeys, ofShardedRow, internal, trustsText);
    }

    Caller asOwner() {
        return new Caller(path, null, handlesErrors, provesKeys, ofShardedRow, internal, trustsText);
    }

    Caller handlingErrors() {
        return new Caller(path, role, true, provesKeys, ofShardedRow, internal, trustsText);
    }

    Caller provingNoKeys() {
        return new Caller(path, role, handlesErrors, false, ofShardedRow, internal, trustsText);
    }

    Caller forRow(boolean sharded) {
        return new Caller(path, role, handlesErrors, provesKeys, sharded, internal, trustsText);
    }

    Caller inSchema(String schema) {
        return new Caller(
                path,
                role,
                handlesErrors,
                provesKeys,
                ofShardedRow,
                schema.equals(Placements.INTERNAL_SCHEMA),
                trustsText);
    }

    Caller trustingText() {
        return new Caller(path, role, handlesErrors, provesKeys, ofShardedRow, internal, true);
    }
}

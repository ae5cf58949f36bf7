package dev.neki.planner.footprint;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The circumstances in which code runs, which it inherits from whatever sets it off.
 *
 * @param path the schemas in which names are found, or null where code changes that as it runs
 * @param user the value of {@code current_user}, on which the meaning of a search path depends, or null if it is not known
 * @param role whose rights the code has, or null where that is some object's owner
 * @param hidesRows whether it decides what another role gets to see, as a view, a policy and a SECURITY DEFINER routine do
 * @param handlesErrors whether an exception handler may be waiting for its errors
 * @param provesKeys false under a collation by which keys that are equal may lie on different shards
 * @param ofShardedRow whether it runs for a row of a sharded table, and so on one shard only
 * @param internal whether it is the router's own code
 * @param trustsText whether text that it casts to a time is taken not to be {@code now}. That is so in a function that is
 *     declared IMMUTABLE, and in policies and constraints, which every shard must be able to run
 */
record Caller(
        @Nullable List<String> path,
        @Nullable String user,
        @Nullable String role,
        boolean hidesRows,
        boolean handlesErrors,
        boolean provesKeys,
        boolean ofShardedRow,
        boolean internal,
        boolean trustsText) {
    static Caller of(@Nullable List<String> path, @Nullable String role) {
        return new Caller(path, role, role, false, false, true, false, false, false);
    }

    Caller withPath(@Nullable List<String> newPath) {
        return new Caller(
                newPath, user, role, hidesRows, handlesErrors, provesKeys, ofShardedRow, internal, trustsText);
    }

    /** Applies a function's SECURITY DEFINER and its SET clauses. */
    Caller inBodyOf(PgFunction function, Catalog catalog) {
        boolean setsRole = function.config().stream()
                .anyMatch(setting -> setting.startsWith("role=") || setting.startsWith("session_authorization="));
        Caller inner = setsRole
                ? asUser(null, catalog)
                : function.securityDefiner() ? asUser(function.definer(), catalog) : this;
        for (String setting : function.config()) {
            if (setting.startsWith("search_path=")) {
                inner = inner.withPath(
                        RoutineSource.searchPath(catalog, setting.substring(setting.indexOf('=') + 1), inner.user));
            }
        }
        return inner;
    }

    /** The same search path may stand for other schemas for the new user. */
    private Caller asUser(@Nullable String newUser, Catalog catalog) {
        boolean samePath = user != null && newUser != null && catalog.searchAlike(user, newUser);
        return new Caller(
                samePath ? path : null,
                newUser,
                null,
                true,
                handlesErrors,
                provesKeys,
                ofShardedRow,
                internal,
                trustsText);
    }

    Caller asOwner() {
        return new Caller(path, user, null, true, handlesErrors, provesKeys, ofShardedRow, internal, trustsText);
    }

    Caller hidingRows() {
        return new Caller(path, user, role, true, handlesErrors, provesKeys, ofShardedRow, internal, trustsText);
    }

    Caller handlingErrors() {
        return new Caller(path, user, role, hidesRows, true, provesKeys, ofShardedRow, internal, trustsText);
    }

    Caller provingNoKeys() {
        return new Caller(path, user, role, hidesRows, handlesErrors, false, ofShardedRow, internal, trustsText);
    }

    Caller forRow(boolean sharded) {
        return new Caller(path, user, role, hidesRows, handlesErrors, provesKeys, sharded, internal, trustsText);
    }

    Caller inSchema(String schema) {
        boolean own = schema.equals(Placements.INTERNAL_SCHEMA);
        return new Caller(path, user, role, hidesRows, handlesErrors, provesKeys, ofShardedRow, own, trustsText);
    }

    Caller trustingText() {
        return new Caller(path, user, role, hidesRows, handlesErrors, provesKeys, ofShardedRow, internal, true);
    }
}

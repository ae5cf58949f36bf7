package dev.neki.server.workflows.reshard.importing;

import static dev.neki.server.workflows.reshard.access.Prerequisites.requireNone;

import dev.neki.server.engine.catalog.SqlRunner;

/** Refuses tables that an import's source cannot follow safely. It reads only catalogs, and so runs no user's code. */
final class FollowingChecks {
    /** Whether the index in {@code pg_index} is the replica identity of the table in {@code pg_class}. */
    static final String IS_IDENTITY =
            "indimmediate AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END";

    private FollowingChecks() {}

    /** Takes the tables as an SQL expression of type {@code regclass[]}. */
    static void requireFollowable(SqlRunner router, SqlRunner source, String tables) {
        requireNone(source, ordinaryOwners(tables));
        requireNone(router, generatedIdentities(tables));
        requireNone(source, withoutEquality(tables));
    }

    /** Before Postgres 16, a subscription runs each table's triggers and expressions as its own owner, a superuser. */
    private static String ordinaryOwners(String tables) {
        return """
                SELECT format('the source cannot follow table %%s, since Postgres 15 would run the code of role %%I as a superuser', c.oid::regclass, rolname),
                    'Upgrade the source to Postgres 16, or switch without --keep-following.'
                FROM pg_class c JOIN pg_roles r ON r.oid = relowner
                WHERE c.oid = ANY (%s) AND NOT rolsuper AND current_setting('server_version_num')::int < 160000""".formatted(tables);
    }

    /** Postgres 18 refuses updates unless the identity's generated columns are published, which the source cannot apply. */
    private static String generatedIdentities(String tables) {
        return """
                SELECT format('the source cannot follow table %%s, whose rows are identified by the generated column %%I', attrelid::regclass, attname),
                    'Give it a primary key of other columns, on both sides.'
                FROM pg_attribute JOIN pg_class c ON c.oid = attrelid LEFT JOIN pg_index ON indrelid = c.oid AND %s
                WHERE c.oid = ANY (%s) AND attgenerated <> '' AND NOT attisdropped AND (attnum = ANY (indkey)) IS NOT FALSE
                  AND current_setting('server_version_num')::int >= 180000""".formatted(IS_IDENTITY, tables);
    }

    /**
     * The source finds a row without a key by all of its columns. A domain, an array or a composite type has an equality if
     * its parts have, and a base type if a default B-tree or hash operator class takes it.
     */
    private static String withoutEquality(String tables) {
        return """
                WITH RECURSIVE parts (relation, type) AS (
                    SELECT attrelid, atttypid FROM pg_attribute WHERE attrelid = ANY (%s) AND attnum > 0 AND NOT attisdropped
                      AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indimmediate AND (indisprimary OR indisreplident))
                    UNION
                    SELECT relation, part FROM parts JOIN pg_type t ON t.oid = type, LATERAL (
                        SELECT typbasetype WHERE typtype = 'd'
                        UNION ALL SELECT typelem WHERE typsubscript = 'array_subscript_handler'::regproc
                        UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped) inside (part))
                SELECT format('the source cannot follow table %%s, since type %%s has no equality', relation::regclass, type::regtype),
                    'Give it a primary key, on both sides.'
                FROM parts JOIN pg_type t ON t.oid = type
                WHERE typtype = 'b' AND typsubscript <> 'array_subscript_handler'::regproc AND NOT EXISTS (
                    SELECT FROM pg_opclass JOIN pg_am am ON am.oid = opcmethod
                    WHERE opcdefault AND amname IN ('btree', 'hash') AND (opcintype = type
                        OR opcintype IN (SELECT casttarget FROM pg_cast WHERE castsource = type AND castmethod = 'b' AND castcontext = 'i')))""".formatted(tables);
    }
}

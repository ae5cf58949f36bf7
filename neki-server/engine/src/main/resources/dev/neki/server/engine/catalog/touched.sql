-- The OIDs of the objects that this transaction may have changed, if it has run only what ChangeScope admits. $1 has the
-- names of the objects that Postgres changes without locking them. $2 says whether users have any code that an index could call.
WITH locked (oid) AS MATERIALIZED (
    SELECT coalesce(relation, objid) FROM pg_locks
    WHERE pid = pg_backend_pid() AND locktype IN ('relation', 'object')
      AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock')
    UNION SELECT named.oid FROM unnest($1::name[]) name, LATERAL (
        SELECT oid FROM pg_class WHERE relname = name
        UNION ALL SELECT oid FROM pg_type WHERE typname = name
        UNION ALL SELECT oid FROM pg_proc WHERE proname = name
        OFFSET 0) named
),
-- An index is loaded with its table, and a table tells which sequences it owns.
changed (oid) AS MATERIALIZED (
    SELECT part FROM locked, LATERAL (
        SELECT locked.oid
        UNION ALL SELECT indrelid FROM pg_index WHERE indexrelid = locked.oid
        UNION ALL SELECT refobjid FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = locked.oid AND refclassid = 'pg_class'::regclass AND refobjsubid > 0
        OFFSET 0) parts (part)
    WHERE locked.oid >= 16384
)
SELECT other, NULL::oid FROM changed, LATERAL (
    SELECT changed.oid
    UNION ALL SELECT typarray FROM pg_type WHERE oid = changed.oid
    UNION ALL SELECT unnest(ARRAY[oid, typarray]) FROM pg_type WHERE oid = (SELECT reltype FROM pg_class WHERE oid = changed.oid)
    -- How Postgres prints a query depends on all the columns of its tables.
    UNION ALL SELECT CASE classid
        WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid)
        WHEN 'pg_policy'::regclass THEN (SELECT polrelid FROM pg_policy WHERE oid = objid)
        WHEN 'pg_proc'::regclass THEN objid END
    FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = changed.oid
    OFFSET 0) others (other)
WHERE other >= 16384
UNION
-- A concurrent build that has stopped halfway has begun no epoch, but the shards run its index's code. These rows name the index too.
SELECT indrelid, indexrelid FROM pg_index
WHERE $2::boolean AND indexrelid >= 16384 AND (indexprs IS NOT NULL OR indpred IS NOT NULL)

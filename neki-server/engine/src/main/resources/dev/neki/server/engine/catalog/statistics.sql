-- One shard's estimates: a row per table and analyzed column, or one with a null column for a table that has none.
-- The row count follows the table's growth since its last ANALYZE by the counters that autovacuum keeps, which need no
-- lock on the table. A partitioned table has no rows of its own.
SELECT n.nspname, r.relname,
       CASE WHEN r.relkind = 'p' THEN 0
            WHEN pg_stat_get_live_tuples(r.oid) > 0 THEN pg_stat_get_live_tuples(r.oid)
            ELSE greatest(r.reltuples::float8, 0) END,
       s.attname, s.n_distinct, s.null_frac, s.avg_width
FROM pg_class r
JOIN pg_namespace n ON n.oid = r.relnamespace
LEFT JOIN pg_stats s ON s.schemaname = n.nspname AND s.tablename = r.relname AND s.inherited = (r.relkind = 'p')
WHERE r.oid >= 16384 AND r.relkind IN ('r', 'p', 'm') AND r.relpersistence <> 't'
UNION ALL
-- A foreign table has what its connector estimated, and a distinct count for each column by which rows can be looked up.
SELECT n.nspname, r.relname, CASE WHEN r.reltuples < 0 THEN 1000 ELSE r.reltuples::float8 END, a.attname, a.n_distinct, 0, 0
FROM pg_class r
JOIN pg_namespace n ON n.oid = r.relnamespace
LEFT JOIN LATERAL (
    SELECT attname, option_value::real AS n_distinct FROM pg_attribute, pg_options_to_table(attoptions)
    WHERE attrelid = r.oid AND option_name = 'n_distinct') a ON true
WHERE r.relkind = 'f' AND (r.reltuples >= 0 OR a.attname IS NOT NULL)

-- The columns of statistics.sql, from what a router combines too. A table that was never analyzed has only its counter.
SELECT n.nspname, r.relname,
       CASE WHEN r.relkind = 'p' THEN 0 WHEN r.reltuples > 0 THEN r.reltuples::float8 ELSE coalesce(counted.n_live_tup, 0) END,
       s.attname, s.n_distinct, s.null_frac, s.avg_width
FROM pg_catalog.pg_class r
JOIN pg_catalog.pg_namespace n ON n.oid = r.relnamespace
LEFT JOIN pg_catalog.pg_stat_user_tables counted ON counted.relid = r.oid
LEFT JOIN pg_catalog.pg_stats s ON s.schemaname = n.nspname AND s.tablename = r.relname AND s.inherited = (r.relkind = 'p')
WHERE r.oid >= 16384 AND r.relkind IN ('r', 'p', 'm') AND r.relpersistence <> 't'

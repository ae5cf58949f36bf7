-- This shard's part of pg_stats, as the caller may see it. Values travel as text, so that no cast of a user's runs.
-- "tables" is null for all. Without "lists", the most common values come only where they are all that the column has.
-- "sort_as" is an array type whose input and order run no code of a user's, and is null if the column's type has none.
CREATE OR REPLACE FUNCTION __neki.column_statistics(tables name[], lists boolean) RETURNS SETOF jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
SELECT jsonb_build_object(
    'schema', s.schemaname, 'table', s.tablename, 'column', s.attname, 'inherited', s.inherited,
    'null_fraction', s.null_frac, 'width', s.avg_width, 'distinct', s.n_distinct, 'correlation', s.correlation,
    'rows', CASE WHEN s.inherited AND c.relkind <> 'p' THEN (
        WITH RECURSIVE family (oid) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
        SELECT sum(greatest(reltuples, 0)) FROM family JOIN pg_class USING (oid)) ELSE greatest(c.reltuples, 0) END,
    'lists_all_values', listed.is_complete,
    'common_values', coalesce(CASE WHEN lists OR listed.is_complete THEN s.most_common_vals::text::text[] END, '{}'),
    'common_frequencies', coalesce(CASE WHEN lists OR listed.is_complete THEN s.most_common_freqs END, '{}'),
    'bounds', coalesce(CASE WHEN lists THEN s.histogram_bounds::text::text[] END, '{}'),
    'sort_as', CASE WHEN base.typtype IN ('b', 'e') AND base.typarray <> 0 AND base.typname !~ '^reg'
        AND has_schema_privilege(base.typnamespace, 'USAGE') AND coalesce(has_schema_privilege(co.collnamespace, 'USAGE'), true)
        THEN (SELECT format('%s.%I', typnamespace::regnamespace, typname) FROM pg_type WHERE oid = base.typarray) END,
    'collation', co.collnamespace::regnamespace || '.' || quote_ident(co.collname))
FROM pg_stats s
JOIN pg_namespace n ON n.nspname = s.schemaname
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = s.tablename
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname
JOIN pg_type t ON t.oid = a.atttypid
JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
LEFT JOIN pg_collation co ON co.oid = a.attcollation,
LATERAL (SELECT s.null_frac + coalesce(sum(frequency::float8), 0) > 0.99999 AS is_complete FROM unnest(s.most_common_freqs) frequency) listed
WHERE c.oid >= 16384 AND (tables IS NULL OR s.tablename = ANY (tables))
ORDER BY c.oid, s.inherited, a.attnum
$$;

-- The first argument has what the other shards add. A partitioned table has -1 pages once it has been analyzed.
CREATE OR REPLACE FUNCTION __neki.relpages(others jsonb, relation oid, own integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN least(own + coalesce((others ->> relation::text)::bigint, 0), 2147483647);

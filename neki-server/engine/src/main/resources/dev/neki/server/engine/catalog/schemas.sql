-- The start of the queries that read objects. They run on Postgres 15 to 18, as any role, under search_path = pg_catalog,
-- pg_temp. Each row is a kind, a space, and the JSON of that kind's record in dev.neki.planner.catalog. The loader puts in
-- the comparison that picks the wanted OIDs. A column that only some versions have is read by to_json.
WITH schemas AS MATERIALIZED (
    SELECT oid, CASE WHEN oid = pg_my_temp_schema() THEN 'pg_temp' ELSE nspname END AS name
    FROM pg_namespace
    WHERE nspname !~ '^pg_(toast|temp_|neki$|neki_move$)' OR oid = pg_my_temp_schema()
)

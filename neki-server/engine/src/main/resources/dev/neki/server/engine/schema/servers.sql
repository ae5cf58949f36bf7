-- The shards' servers, as the router sees them.
CREATE OR REPLACE VIEW __neki.servers AS
SELECT * FROM jsonb_to_recordset(__neki.report('servers')) AS s (
    shard_uid text, spare boolean, server text, role text, timeline bigint, synchronous boolean, lag_seconds numeric,
    pool_size integer, pool_in_use integer, pool_waiting integer, problem text);

CREATE OR REPLACE VIEW __neki.skew AS
SELECT * FROM jsonb_to_recordset(__neki.report('skew')) AS t (
    schema_name text, table_name text, sharded boolean, rows bigint, rows_per_shard jsonb, skew numeric(8, 2));

CREATE OR REPLACE FUNCTION __neki.switchover(shard text, server text DEFAULT NULL) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object('kind', 'switchover', 'shard', shard, 'server', server));

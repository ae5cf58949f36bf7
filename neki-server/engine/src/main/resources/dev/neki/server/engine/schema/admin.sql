-- Administration. A function here only takes note of a request, which the router then carries out, and a view shows
-- what the router has put into a setting just before.
CREATE OR REPLACE FUNCTION __neki.report(name text) RETURNS jsonb LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF coalesce(current_setting('__neki.report_' || name, true), '') = '' THEN
        RAISE feature_not_supported USING MESSAGE = format('__neki.%s is available only from the router', name),
            HINT = 'Name it, with its schema, in a SELECT of your own.';
    END IF;
    RETURN current_setting('__neki.report_' || name)::jsonb;
END $$;

CREATE OR REPLACE FUNCTION __neki.request(request jsonb) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('__neki.report_requests', (__neki.report('requests') || jsonb_build_array(request))::text, true);
END $$;

CREATE OR REPLACE FUNCTION __neki.get_data_topology() RETURNS json LANGUAGE sql STABLE
RETURN (__neki.report('get_data_topology') OPERATOR(pg_catalog.->>) 0)::json;

CREATE OR REPLACE FUNCTION __neki.set_data_topology(topology json, overwrite boolean DEFAULT false) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'topology', 'document', topology::text, 'overwrite', overwrite));

CREATE OR REPLACE FUNCTION __neki.shard_table("table" regclass, VARIADIC columns text[] DEFAULT '{}') RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'shard', 'table', "table"::oid, 'columns', columns));

CREATE OR REPLACE FUNCTION __neki.reference_table("table" regclass) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'reference', 'table', "table"::oid));

CREATE OR REPLACE FUNCTION __neki.unshard_table("table" regclass) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'unshard', 'table', "table"::oid));

CREATE OR REPLACE FUNCTION __neki.rotate_keys() RETURNS void LANGUAGE sql
RETURN __neki.request('{"kind": "rotate_keys"}');

CREATE OR REPLACE FUNCTION __neki.list_shards() RETURNS TABLE (shard_uid text, authoritative boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM jsonb_to_recordset(__neki.report('list_shards')) AS s (shard_uid text, authoritative boolean);
END;

CREATE OR REPLACE VIEW __neki.tables AS
SELECT * FROM jsonb_to_recordset(__neki.report('tables')) AS t (
    schema_name text, table_name text, placement text, shard_index text, shard_key text[], shards text[],
    rows bigint, rows_per_shard jsonb, global_indexes text[], problem text);

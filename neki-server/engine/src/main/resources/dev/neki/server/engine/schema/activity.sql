-- What goes on in the router.
CREATE OR REPLACE VIEW __neki.clients AS
SELECT * FROM jsonb_to_recordset(__neki.report('clients')) AS c (
    pid integer, database text, role text, application_name text, client_addr inet, client_port integer,
    connected_at timestamptz, state text, state_change timestamptz, transaction_start timestamptz, shards text[],
    query text);

CREATE OR REPLACE VIEW __neki.pools AS
SELECT * FROM jsonb_to_recordset(__neki.report('pools')) AS p (
    shard text, pool text, capacity integer, open integer, idle integer, waiting integer, loans bigint, waits bigint,
    wait_ms float8, timeouts bigint, opened bigint, evicted bigint);

CREATE OR REPLACE VIEW __neki.waits AS
SELECT * FROM jsonb_to_recordset(__neki.report('waits')) AS w (
    pid integer, shard text, waits_for text, waited_ms float8, detail text, blocked_by integer[]);

CREATE OR REPLACE VIEW __neki.statements AS
SELECT database, role, query, calls, errors, total_ms, total_ms / nullif(calls, 0) AS mean_ms, max_ms, rows,
    shards::float8 / nullif(calls, 0) AS fanout, multi_shard_calls
FROM jsonb_to_recordset(__neki.report('statements')) AS s (
    database text, role text, query text, calls bigint, errors bigint, total_ms float8, max_ms float8, rows bigint,
    shards bigint, multi_shard_calls bigint);

CREATE OR REPLACE FUNCTION __neki.reset_statements() RETURNS void LANGUAGE sql
RETURN __neki.request('{"kind": "reset_statements"}');

-- The virtual catalog, which the router puts in place of Postgres's functions and views of the same names.
CREATE OR REPLACE FUNCTION __neki.pg_backend_pid() RETURNS integer LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'pid')::integer;

CREATE OR REPLACE FUNCTION __neki.inet_client_addr() RETURNS inet LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'address')::inet;

CREATE OR REPLACE FUNCTION __neki.inet_client_port() RETURNS integer LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'port')::integer;

CREATE OR REPLACE FUNCTION __neki.inet_server_addr() RETURNS inet LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'server_address')::inet;

CREATE OR REPLACE FUNCTION __neki.inet_server_port() RETURNS integer LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'server_port')::integer;

CREATE OR REPLACE FUNCTION __neki."system_user"() RETURNS text LANGUAGE sql STABLE
RETURN 'scram-sha-256:' || (__neki.report('session') ->> 'role');

CREATE OR REPLACE FUNCTION __neki.current_query() RETURNS text LANGUAGE sql STABLE
RETURN __neki.report('current_query') ->> 0;

CREATE OR REPLACE FUNCTION __neki.pg_listening_channels() RETURNS SETOF text LANGUAGE sql STABLE
RETURN jsonb_array_elements_text(__neki.report('pg_listening_channels'));

CREATE OR REPLACE FUNCTION __neki.current_setting(name text, missing_ok boolean DEFAULT false) RETURNS text LANGUAGE sql STABLE STRICT
RETURN coalesce(__neki.report('session') -> 'settings' ->> lower(name), current_setting(name, missing_ok));

CREATE OR REPLACE FUNCTION __neki.pg_client_encoding() RETURNS name LANGUAGE sql STABLE
RETURN __neki.current_setting('client_encoding')::name;

CREATE OR REPLACE FUNCTION __neki.pg_blocking_pids(pid integer) RETURNS integer[] LANGUAGE sql STABLE STRICT
RETURN ARRAY(SELECT jsonb_array_elements_text(__neki.report('pg_blocking_pids') -> pid::text)::integer);

CREATE OR REPLACE FUNCTION __neki.pg_isolation_test_session_is_blocked(pid integer, blockers integer[]) RETURNS boolean
LANGUAGE sql STABLE STRICT RETURN __neki.pg_blocking_pids(pid) && blockers;

-- Returns NULL for a process that is no client's.
CREATE OR REPLACE FUNCTION __neki.signal(pid integer, terminate boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    allowed boolean := __neki.report('signals') ->> pid::text;
BEGIN
    IF NOT allowed THEN
        RAISE insufficient_privilege
            USING MESSAGE = 'permission denied to ' || CASE WHEN terminate THEN 'terminate process' ELSE 'cancel query' END;
    ELSIF allowed THEN
        PERFORM set_config('__neki.report_signals_sent',
            (__neki.report('signals_sent') || jsonb_build_object('pid', pid, 'terminate', terminate))::text, true);
    END IF;
    RETURN allowed;
END $$;

CREATE OR REPLACE FUNCTION __neki.pg_cancel_backend(pid integer) RETURNS boolean LANGUAGE sql STRICT
RETURN coalesce(__neki.signal(pid, false), pg_cancel_backend(pid));

CREATE OR REPLACE FUNCTION __neki.pg_terminate_backend(pid integer, timeout bigint DEFAULT 0) RETURNS boolean LANGUAGE sql STRICT
RETURN coalesce(__neki.signal(pid, true), pg_terminate_backend(pid, timeout));

-- These have the columns of the server's own version, which pg_upgrade may have changed.
DROP FUNCTION IF EXISTS __neki.pg_lock_status, __neki.pg_prepared_statement, __neki.pg_cursor;
DROP VIEW IF EXISTS __neki.pg_stat_activity, __neki.pg_stat_ssl, __neki.pg_locks, __neki.pg_prepared_statements, __neki.pg_cursors;

CREATE OR REPLACE VIEW __neki.pg_stat_activity AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_stat_activity, __neki.report('pg_stat_activity'));

CREATE OR REPLACE VIEW __neki.pg_stat_ssl AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_stat_ssl, __neki.report('pg_stat_ssl'));

CREATE OR REPLACE VIEW __neki.pg_locks AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_locks, __neki.report('pg_locks'));

-- Functions prepare statements and open cursors on the connection itself. Written so, the stored view takes the record's
-- fields by name and not by position, and so can be restored into a version that has more of them.
CREATE OR REPLACE VIEW __neki.pg_prepared_statements WITH (security_invoker) AS
SELECT (reported).* FROM (
    SELECT jsonb_populate_recordset(
        jsonb_populate_record(NULL::pg_prepared_statements, '{"generic_plans": 0, "custom_plans": 0}'),
        __neki.report('pg_prepared_statements')) AS reported) given
UNION ALL SELECT * FROM pg_prepared_statements WHERE from_sql;

CREATE OR REPLACE VIEW __neki.pg_cursors WITH (security_invoker) AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_cursors, __neki.report('pg_cursors'))
UNION ALL SELECT * FROM pg_cursors WHERE name <> '' AND NOT starts_with(name, '__neki_');

-- Postgres's views are no more than these functions.
CREATE FUNCTION __neki.pg_lock_status() RETURNS SETOF __neki.pg_locks LANGUAGE sql STABLE AS 'TABLE __neki.pg_locks';

CREATE FUNCTION __neki.pg_prepared_statement() RETURNS SETOF __neki.pg_prepared_statements LANGUAGE sql STABLE
AS 'TABLE __neki.pg_prepared_statements';

CREATE FUNCTION __neki.pg_cursor() RETURNS SETOF __neki.pg_cursors LANGUAGE sql STABLE AS 'TABLE __neki.pg_cursors';

CREATE OR REPLACE VIEW __neki.pg_settings WITH (security_invoker) AS
SELECT name, coalesce(own -> 'timeouts' ->> name, own -> 'settings' ->> name, setting) AS setting, unit, category,
    short_desc, extra_desc, context, vartype, source, min_val, max_val, enumvals, boot_val, reset_val, sourcefile,
    sourceline, pending_restart
FROM __neki.report('session') AS own, pg_settings;

-- The first argument has what the other shards add.
CREATE OR REPLACE FUNCTION __neki.pg_relation_size(others jsonb, relation regclass, fork text DEFAULT 'main') RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_relation_size(relation, fork) + coalesce((others ->> (relation::oid || fork))::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_table_size(others jsonb, relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_table_size(relation) + coalesce((others ->> relation::oid::text)::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_indexes_size(others jsonb, relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_indexes_size(relation) + coalesce((others ->> relation::oid::text)::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_total_relation_size(others jsonb, relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_total_relation_size(relation) + coalesce((others ->> relation::oid::text)::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_database_size(others jsonb, wanted name) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_database_size(wanted) + coalesce((others ->> wanted::text)::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_database_size(others jsonb, wanted oid) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_database_size(wanted) + coalesce((others ->> (SELECT datname::text FROM pg_database WHERE oid = wanted))::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_tablespace_size(others jsonb, wanted name) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_tablespace_size(wanted) + coalesce((others ->> wanted::text)::bigint, 0);

CREATE OR REPLACE FUNCTION __neki.pg_tablespace_size(others jsonb, wanted oid) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_tablespace_size(wanted) + coalesce((others ->> (SELECT spcname::text FROM pg_tablespace WHERE oid = wanted))::bigint, 0);

-- Stands around a computed name in a call of set_config. Postgres does not list custom settings, so this notes which ones
-- the router must read back. Names have no spaces.
CREATE OR REPLACE FUNCTION __neki.setting_name(name text) RETURNS text LANGUAGE plpgsql STRICT AS $$
DECLARE
    noted pg_catalog.text := pg_catalog.concat(pg_catalog.current_setting('__neki.setting_names', true));
BEGIN
    IF pg_catalog.array_position(pg_catalog.string_to_array(noted, ' '), name) IS NULL THEN
        noted := pg_catalog.set_config('__neki.setting_names', pg_catalog.concat(noted, ' ', name), true);
    END IF;
    RETURN name;
END $$;

-- Stands around such a name, or a parameter, in a statement that uses tables. EncodingGuard is the router's side.
CREATE OR REPLACE FUNCTION __neki.unless_encoding(name text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF lower(name COLLATE "C") = 'client_encoding' THEN
        RAISE feature_not_supported USING MESSAGE = 'a statement that uses tables cannot change client_encoding',
            HINT = 'Change the setting in a statement of its own, in the same transaction.';
    END IF;
    RETURN name;
END $$;

-- A negative estimate means that the table has never been analyzed.
CREATE OR REPLACE FUNCTION __neki.reltuples(others jsonb, relation oid, own real) RETURNS real LANGUAGE sql IMMUTABLE
RETURN coalesce(greatest(own, 0) + (others ->> relation::text)::real, own);

-- The client's transaction has an id once it has written on any shard, and that is the authoritative shard's.
CREATE OR REPLACE FUNCTION __neki.pg_current_xact_id_if_assigned() RETURNS xid8 LANGUAGE sql STABLE
RETURN CASE WHEN (__neki.report('has_written') ->> 0)::boolean THEN pg_current_xact_id() ELSE pg_current_xact_id_if_assigned() END;

CREATE OR REPLACE FUNCTION __neki.txid_current_if_assigned() RETURNS bigint LANGUAGE sql STABLE
RETURN __neki.pg_current_xact_id_if_assigned()::text::bigint;

-- The schemas that every database has on every shard, its epoch, its topology and its commit decisions.
--
-- __neki has all tables, and the functions and views that clients' connections use. pg_upgrade carries it over.
-- pg_neki has the functions that only those call. Tools skip a schema with that prefix, and so does pg_upgrade, which
-- fails if it finds a table there.
CREATE SCHEMA IF NOT EXISTS __neki;
SET LOCAL allow_system_table_mods = on;
CREATE SCHEMA IF NOT EXISTS pg_neki;
SET LOCAL allow_system_table_mods = off;

-- One row. The database is the one that the topology was written for, which a copy or a rename leaves behind. An upgrade
-- sets needs_repair in its first step, and clears it in its second.
CREATE TABLE IF NOT EXISTS __neki.state (
    format integer NOT NULL,
    database name NOT NULL,
    topology text NOT NULL,
    moves bigint NOT NULL DEFAULT 0,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    needs_repair boolean NOT NULL DEFAULT false
);

-- Its lock makes changes of the schema commit one at a time.
CREATE TABLE IF NOT EXISTS __neki.epoch_lock ();

-- The outcome of each commit that spans shards and that this shard decides.
CREATE TABLE IF NOT EXISTS __neki.decisions (
    key text COLLATE "C" PRIMARY KEY,
    committed boolean NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    writer xid8 NOT NULL DEFAULT pg_current_xact_id()
);

-- Whoever reads the epoch waits for its lock, which a workflow takes while it switches.
CREATE TABLE IF NOT EXISTS __neki.epoch_fence ();

-- The epoch, and the count of commits that have moved rows between shards. They are functions and not rows, since
-- Postgres reads the latest definition whatever the transaction's snapshot.
DO $$
BEGIN
    IF to_regprocedure('__neki.epoch()') IS NULL THEN
        CREATE FUNCTION __neki.epoch() RETURNS bigint LANGUAGE sql
        AS 'SELECT ''1''::pg_catalog.int8 FROM (SELECT pg_catalog.count(*) FROM __neki.epoch_fence) AS fence';
        CREATE FUNCTION __neki.moves() RETURNS bigint LANGUAGE sql AS 'SELECT 0::pg_catalog.int8';
    END IF;
END $$;

-- Routers of format 1 call this in the query that reads the format. It lets them get as far as refusing the format.
CREATE OR REPLACE FUNCTION __neki.secret() RETURNS text LANGUAGE sql RETURN NULL;

CREATE OR REPLACE FUNCTION pg_neki.define_epoch(epoch bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION __neki.epoch() RETURNS bigint LANGUAGE sql AS %L',
        format('SELECT %L::pg_catalog.int8 FROM (SELECT pg_catalog.count(*) FROM __neki.epoch_fence) AS fence', epoch));
    PERFORM pg_neki.keep_readers();
    PERFORM pg_neki.keep_callers();
END $$;

-- Starts an epoch, which is returned: the given one, or else the next. Epochs follow the clock, so that a database that
-- is dropped and made again never goes back to an old one. No event trigger hears of it.
CREATE OR REPLACE FUNCTION pg_neki.start_epoch(given bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started bigint;
BEGIN
    LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
    started := coalesce(given, greatest(__neki.epoch() + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint));
    -- Silencing event triggers makes Postgres drop all of the connection's plans, so it is done only if there may be one.
    -- Making one takes the lock above, and an older snapshot might not show it.
    IF current_setting('transaction_isolation') = 'read committed' AND NOT EXISTS (SELECT FROM pg_event_trigger) THEN
        PERFORM pg_neki.define_epoch(started);
    ELSE
        PERFORM pg_neki.run_script(format('SELECT pg_neki.define_epoch(%s)', started));
    END IF;
    RETURN started;
END $$;

CREATE OR REPLACE FUNCTION __neki.advance_epoch(permit text, given bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN pg_neki.start_epoch(given);
END $$;

-- Runs a script of the router's own, which no event trigger hears of and no default of the session or the database affects.
CREATE OR REPLACE FUNCTION pg_neki.run_script(script text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = replica
SET default_tablespace = '' SET default_table_access_method = heap AS $$
BEGIN
    EXECUTE script;
END $$;

CREATE OR REPLACE FUNCTION __neki.note_move(permit text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition text;
BEGIN
    PERFORM __neki.require_permit(permit);
    LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
    UPDATE __neki.state SET moves = moves + 1;
    definition := format('CREATE OR REPLACE FUNCTION __neki.moves() RETURNS bigint LANGUAGE sql AS %L',
        format('SELECT %s::pg_catalog.int8', (SELECT moves FROM __neki.state)));
    -- As in start_epoch, event triggers are silenced only if there may be one.
    IF current_setting('transaction_isolation') = 'read committed' AND NOT EXISTS (SELECT FROM pg_event_trigger) THEN
        EXECUTE definition;
    ELSE
        PERFORM pg_neki.run_script(definition);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION __neki.snapshot_shows_moves() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT moves = __neki.moves() FROM __neki.state';

CREATE OR REPLACE FUNCTION __neki.topology() RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT topology FROM __neki.state';

-- Replaces the topology, if it is still the expected one or none is expected.
CREATE OR REPLACE FUNCTION __neki.store_topology(permit text, document text, expected text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    UPDATE __neki.state SET topology = document WHERE topology::jsonb = coalesce(nullif(expected, ''), topology)::jsonb;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'another transaction has changed the topology',
            HINT = 'The transaction might succeed if retried.';
    END IF;
END $$;

-- Sets, until the transaction ends, a setting that only a superuser may. It keeps the word that mark_step has added.
CREATE OR REPLACE FUNCTION __neki.set_local(permit text, name text, value text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    PERFORM set_config(name, CASE name
        WHEN '__neki.raw_rows' THEN pg_neki.seal('moving', value)
        WHEN 'backtrace_functions' THEN concat(value, ',step' || nullif(split_part(current_setting(name), ',step', 2), ''))
        ELSE value END, true);
END $$;

-- Changes such settings until pg_neki.restore is called with the same name. The former values are kept in a setting, where
-- a user's code that runs meanwhile could replace them, so they are sealed.
CREATE OR REPLACE FUNCTION pg_neki.override(name text, settings jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('__neki.saved_' || name, pg_neki.seal(name, jsonb_object_agg(key, current_setting(key))::text), true)
    FROM jsonb_each_text(settings);
    PERFORM set_config(key, value, true) FROM jsonb_each_text(settings);
END $$;

CREATE OR REPLACE FUNCTION pg_neki.restore(name text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    saved jsonb := pg_neki.unseal(name, current_setting('__neki.saved_' || name, true));
BEGIN
    IF saved IS NULL THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied to set parameter "__neki.saved_%s"', name);
    END IF;
    PERFORM set_config(key, value, true) FROM jsonb_each_text(saved);
END $$;

-- Returns how many rows the transaction has written in tables with triggers or rules, apart from one table's family.
CREATE OR REPLACE FUNCTION pg_neki.writes_outside(head regclass) RETURNS text LANGUAGE plpgsql SET jit = off AS $$
BEGIN
    RETURN (
        WITH RECURSIVE family (oid) AS (SELECT head::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
        SELECT coalesce(sum(pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)), 0)
        FROM pg_class
        WHERE oid >= 16384 AND relkind = 'r' AND (relhastriggers OR relhasrules) AND relnamespace <> '__neki'::regnamespace
          AND oid NOT IN (TABLE family));
END $$;

-- Throws unless that count is still what it was when triggers were switched off to write to a table.
CREATE OR REPLACE FUNCTION pg_neki.require_no_writes_outside(head regclass, before text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF before IS DISTINCT FROM pg_neki.writes_outside(head) THEN
        RAISE feature_not_supported
            USING MESSAGE = format('an expression of %s writes to a table with triggers, while the router has them switched off',
                coalesce('table ' || nullif(head, 0::regclass), 'a table that is being copied')),
            HINT = 'Write to that table in a statement of its own.';
    END IF;
END $$;

-- Keeps triggers from firing while the router writes to one table, or lets them fire as they did before. The table's checks
-- and defaults run meanwhile, and must not use that to write past the triggers and foreign keys of other tables.
CREATE OR REPLACE FUNCTION __neki.silence_triggers(permit text, written text, silent boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    IF silent THEN
        PERFORM pg_neki.override('triggers', '{"session_replication_role": "replica"}'),
            set_config('__neki.saved_writes', pg_neki.seal('writes', pg_neki.writes_outside(written::regclass)), true);
    ELSE
        PERFORM pg_neki.require_no_writes_outside(written::regclass, pg_neki.unseal('writes', current_setting('__neki.saved_writes')));
        PERFORM pg_neki.restore('triggers');
    END IF;
END $$;

-- Whether rows are only being moved between shards, so that their keys need no constraint maintenance. Any role can make the setting.
CREATE OR REPLACE FUNCTION pg_neki.is_moving_rows() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    setting text := coalesce(current_setting('__neki.raw_rows', true), '');
BEGIN
    IF setting = 'on' THEN
        RETURN has_schema_privilege(session_user, 'pg_neki', 'CREATE');
    END IF;
    RETURN setting <> '' AND (pg_neki.unseal('moving', setting) = 'on') IS TRUE;
END $$;

-- Has the caller's COMMIT or PREPARE wait for the disk and for the synchronous standbys. If that wait is cancelled,
-- Postgres only warns, and the router must hear the warning.
CREATE OR REPLACE FUNCTION __neki.make_durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_catalog.current_setting('synchronous_commit') OPERATOR(pg_catalog.=) ANY ('{off,local}'::pg_catalog.text[]) THEN
        PERFORM pg_catalog.set_config('synchronous_commit', 'on', true);
    END IF;
    IF pg_catalog.current_setting('client_min_messages') OPERATOR(pg_catalog.=) 'error' THEN
        PERFORM pg_catalog.set_config('client_min_messages', 'warning', true);
    END IF;
END $$;

-- Makes the caller's commit the commit of the transaction whose key is the token's hash, and makes that commit durable.
-- Every commit across shards runs it. So it assigns, which needs no executor, where it could PERFORM.
CREATE OR REPLACE FUNCTION pg_neki.decide(token text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    unused text;
BEGIN
    INSERT INTO __neki.decisions (key, committed) VALUES (encode(sha256(convert_to(token, 'UTF8')), 'hex'), true)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'the commit took so long that recovery has rolled it back',
            HINT = 'The transaction might succeed if retried.';
    END IF;
    -- Recovery waits for this row, so a router that stalls must not keep it pending for longer than a gate's lease.
    unused := set_config('idle_in_transaction_session_timeout', '4s', true);
    unused := __neki.make_durable();
END $$;

-- A log may show the token, and with it alone a role could commit the rest of a transaction whose deciding part has failed.
-- This statement sets off no user's code, and no other has a permit for this subject, so there is no need to ask who calls.
CREATE OR REPLACE FUNCTION __neki.decide(permit text, token text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unused text;
BEGIN
    unused := pg_neki.check_permit(permit, 'decide');
    unused := pg_neki.decide(token);
END $$;

-- Returns whether a transaction has committed, and if it has not, keeps it from ever doing so. It always writes: a
-- decision may be visible here and not yet on a standby, and only a commit of our own waits for that.
CREATE OR REPLACE FUNCTION __neki.settle(wanted text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
BEGIN
    PERFORM __neki.make_durable();
    INSERT INTO __neki.decisions AS known (key, committed) VALUES (wanted, false)
    ON CONFLICT (key) DO UPDATE SET committed = known.committed;
    RETURN (SELECT committed FROM __neki.decisions WHERE key = wanted);
END $$;

-- Tells the router that the calling statement has its snapshot. No setting holds back a notice of this level.
CREATE OR REPLACE FUNCTION __neki.started() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE INFO USING ERRCODE = 'NK001', MESSAGE = 'started';
    RETURN true;
END $$;

-- The schema __neki as format 1 installs it. This file never changes.
CREATE SCHEMA __neki;
GRANT USAGE ON SCHEMA __neki TO PUBLIC;
CREATE TABLE __neki.state (
    format integer NOT NULL,
    masked_secret text NOT NULL,
    secret_hash bytea NOT NULL,
    database name NOT NULL,
    topology text NOT NULL,
    moves bigint NOT NULL DEFAULT 0,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
CREATE TABLE __neki.epoch_lock ();
CREATE TABLE __neki.decisions (
    key text COLLATE "C" PRIMARY KEY,
    committed boolean NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    writer xid8 NOT NULL DEFAULT pg_current_xact_id()
);
ALTER TABLE __neki.state ENABLE ROW LEVEL SECURITY;
ALTER TABLE __neki.decisions ENABLE ROW LEVEL SECURITY;
CREATE TABLE __neki.epoch_fence ();
GRANT SELECT ON __neki.epoch_fence TO PUBLIC;
CREATE FUNCTION __neki.epoch() RETURNS bigint LANGUAGE sql
AS 'SELECT ''1''::pg_catalog.int8 FROM (SELECT pg_catalog.count(*) FROM __neki.epoch_fence) AS fence';
CREATE FUNCTION __neki.moves() RETURNS bigint LANGUAGE sql AS 'SELECT 0::pg_catalog.int8';
CREATE FUNCTION __neki.mask(digits text) RETURNS text LANGUAGE sql STRICT
RETURN encode(substr(varbit_send(('x' || digits)::bit(256)
    # ('x' || encode(sha256(pg_read_binary_file('global/pg_control', 260, 24)), 'hex'))::bit(256)), 5), 'hex');
CREATE FUNCTION __neki.secret() RETURNS text LANGUAGE sql
RETURN (SELECT __neki.mask(masked_secret) FROM __neki.state);
REVOKE ALL ON FUNCTION __neki.mask, __neki.secret FROM PUBLIC;
CREATE FUNCTION __neki.require_router(secret text) RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF sha256(convert_to(secret, 'UTF8')) IS DISTINCT FROM (SELECT secret_hash FROM __neki.state) THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a router may call this function';
    END IF;
END $$;
CREATE FUNCTION __neki.advance_epoch(secret text, given bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
DECLARE
    started bigint;
BEGIN
    PERFORM __neki.require_router(secret);
    LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
    started := coalesce(given, greatest(__neki.epoch() + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint));
    EXECUTE format('CREATE OR REPLACE FUNCTION __neki.epoch() RETURNS bigint LANGUAGE sql AS %L',
        format('SELECT %L::pg_catalog.int8 FROM (SELECT pg_catalog.count(*) FROM __neki.epoch_fence) AS fence', started));
    RETURN started;
END $$;
CREATE FUNCTION __neki.note_move(secret text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
    UPDATE __neki.state SET moves = moves + 1;
    EXECUTE format('CREATE OR REPLACE FUNCTION __neki.moves() RETURNS bigint LANGUAGE sql AS %L',
        format('SELECT %s::pg_catalog.int8', (SELECT moves FROM __neki.state)));
END $$;
CREATE FUNCTION __neki.snapshot_shows_moves() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT moves = __neki.moves() FROM __neki.state';
CREATE FUNCTION __neki.topology() RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT topology FROM __neki.state';
CREATE FUNCTION __neki.store_topology(secret text, document text, expected text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    UPDATE __neki.state SET topology = document WHERE topology::jsonb = coalesce(nullif(expected, ''), topology)::jsonb;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'another transaction has changed the topology',
            HINT = 'The transaction might succeed if retried.';
    END IF;
END $$;
CREATE FUNCTION __neki.set_local(secret text, name text, value text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    PERFORM set_config(name, value, true);
END $$;
CREATE FUNCTION __neki.make_durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_catalog.current_setting('synchronous_commit') OPERATOR(pg_catalog.=) ANY ('{off,local}'::pg_catalog.text[]) THEN
        PERFORM pg_catalog.set_config('synchronous_commit', 'on', true);
    END IF;
    IF pg_catalog.current_setting('client_min_messages') OPERATOR(pg_catalog.=) 'error' THEN
        PERFORM pg_catalog.set_config('client_min_messages', 'warning', true);
    END IF;
END $$;
CREATE FUNCTION __neki.decide(token text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
CREATE FUNCTION __neki.settle(wanted text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
BEGIN
    PERFORM __neki.make_durable();
    INSERT INTO __neki.decisions AS known (key, committed) VALUES (wanted, false)
    ON CONFLICT (key) DO UPDATE SET committed = known.committed;
    RETURN (SELECT committed FROM __neki.decisions WHERE key = wanted);
END $$;
CREATE FUNCTION __neki.started() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE INFO USING ERRCODE = 'NK001', MESSAGE = 'started';
    RETURN true;
END $$;
CREATE FUNCTION __neki.read_table(permit text, query text, arguments text[]) RETURNS SETOF record
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF strpos(callers, chr(10)) > 0 OR permit IS DISTINCT FROM
            encode(sha256(convert_to(current_query() || query || __neki.secret(), 'UTF8')), 'hex') THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a router may call this function';
    END IF;
    RETURN QUERY EXECUTE query USING arguments;
END $$;
CREATE FUNCTION __neki.exhaust_sequences(secret text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    twin record;
BEGIN
    PERFORM __neki.require_router(secret);
    FOR twin IN
        SELECT s.seqrelid::regclass AS name, s.seqcycle, CASE WHEN s.seqincrement > 0 THEN s.seqmax ELSE s.seqmin END AS bound
        FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid
        WHERE c.relpersistence <> 't'
    LOOP
        IF twin.seqcycle THEN
            EXECUTE format('ALTER SEQUENCE %s NO CYCLE', twin.name);
        END IF;
        IF pg_sequence_last_value(twin.name) IS DISTINCT FROM twin.bound THEN
            PERFORM setval(twin.name, twin.bound);
        END IF;
    END LOOP;
END $$;
CREATE FUNCTION __neki.restart_sequence(secret text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    EXECUTE format('ALTER SEQUENCE %s RESTART', name::regclass);
END $$;
CREATE FUNCTION __neki.open_materialized_view(secret text, view oid, open boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    UPDATE pg_class
    SET relkind = CASE WHEN open THEN 'r' ELSE 'm' END::"char", relhasrules = NOT open, relispopulated = true
    WHERE oid = view;
END $$;
CREATE TABLE __neki.movers (relation oid NOT NULL, mover xid8 NOT NULL, moves bigint NOT NULL, PRIMARY KEY (relation, mover));
CREATE FUNCTION __neki.note_move(secret text, moved oid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    IF NOT EXISTS (SELECT FROM __neki.movers WHERE relation = moved AND mover = pg_current_xact_id()) THEN
        WITH folded AS (
            DELETE FROM __neki.movers
            WHERE current_setting('transaction_isolation') = 'read committed' AND relation = moved
              AND mover IN (SELECT mover FROM __neki.movers WHERE relation = moved FOR UPDATE SKIP LOCKED)
            RETURNING moves)
        INSERT INTO __neki.movers SELECT moved, pg_current_xact_id(), 1 + coalesce(sum(moves), 0) FROM folded;
    END IF;
END $$;
CREATE FUNCTION __neki.moves(moved oid) RETURNS numeric
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT coalesce(sum(moves), 0) - count(*) FILTER (WHERE mover = pg_current_xact_id_if_assigned())
            FROM __neki.movers WHERE relation = moved);
END $$;
CREATE FUNCTION __neki.committed_since(writer xid, oldest xid8) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    whole xid8 := (oldest::text::bigint + ((writer::text::bigint - oldest::text::bigint) & 4294967295))::text::xid8;
BEGIN
    RETURN CASE WHEN whole < pg_snapshot_xmax(pg_current_snapshot()) THEN pg_xact_status(whole) = 'committed' ELSE false END;
END $$;
CREATE FUNCTION __neki.drawn(secret text) RETURNS TABLE (sequence oid, value bigint, latest boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    FOR sequence IN
        SELECT DISTINCT relation FROM pg_locks JOIN pg_sequence ON seqrelid = relation
        WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'
    LOOP
        value := NULL;
        latest := false;
        BEGIN
            value := currval(sequence);
            latest := value = lastval();
        EXCEPTION WHEN object_not_in_prerequisite_state THEN
        END;
        RETURN NEXT;
    END LOOP;
END $$;
SET LOCAL allow_system_table_mods = on;
CREATE SCHEMA pg_neki;
SET LOCAL allow_system_table_mods = off;
CREATE UNLOGGED TABLE pg_neki.changes (
    writer xid8 NOT NULL DEFAULT pg_current_xact_id(),
    id text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    weight integer NOT NULL,
    key text[] COLLATE "C",
    new_key text[] COLLATE "C",
    hashed bytea,
    shard_key bytea
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
CREATE INDEX ON pg_neki.changes (writer);
CREATE TABLE pg_neki.installed (id text PRIMARY KEY, script text NOT NULL, placement text NOT NULL, triggers bigint NOT NULL);
CREATE TABLE pg_neki.unfilled (id text COLLATE "C", position bigint, key text[], PRIMARY KEY (id, position));
CREATE VIEW pg_neki.trigger_counts AS
SELECT split_part(tgname, '_', 4) AS id, count(*) AS triggers FROM pg_trigger WHERE starts_with(tgname, '__neki_') GROUP BY 1;
CREATE TABLE pg_neki.model (unused integer);
CREATE TRIGGER never BEFORE UPDATE ON pg_neki.model FOR EACH ROW WHEN (false)
EXECUTE FUNCTION suppress_redundant_updates_trigger();
UPDATE pg_trigger SET tgisinternal = true WHERE tgrelid = 'pg_neki.model'::regclass;
CREATE FUNCTION __neki.take_changes(secret text, entries_only boolean)
RETURNS TABLE (step text, id text, kind text, weight bigint, key text, new_key text, hashed bytea, shard_key bytea)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN
    PERFORM __neki.require_router(secret);
    RETURN QUERY
    WITH taken AS (
        DELETE FROM pg_neki.changes
        WHERE writer = pg_current_xact_id_if_assigned() AND (kind = 'ENTRY' OR NOT entries_only)
        RETURNING ctid AS place, *)
    SELECT CASE WHEN kind = 'TRUNCATED' THEN '0' || id
                WHEN kind = 'ENTRY' THEN '1' || id || (sum(weight) > 0)::int
                WHEN kind IN ('DELETED', 'UPDATED') THEN '2' || id || kind
                ELSE '3' || id || kind END COLLATE "default",
        id COLLATE "default", kind COLLATE "default", sum(weight), to_json(key)::text COLLATE "default",
        to_json(new_key)::text COLLATE "default", hashed, shard_key
    FROM taken
    GROUP BY id, kind, key, new_key, hashed, shard_key
    HAVING sum(weight) <> 0
    ORDER BY CASE WHEN kind = 'TRUNCATED' THEN 0 WHEN kind = 'ENTRY' THEN 1 WHEN kind IN ('DELETED', 'UPDATED') THEN 2 ELSE 3 END,
        taken.id, taken.kind, sum(weight) > 0, min(place);
END $$;
CREATE FUNCTION __neki.call_key(secret text, name text, argument jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    result pg_catalog.jsonb;
BEGIN
    PERFORM __neki.require_router(secret);
    EXECUTE pg_catalog.format('SELECT pg_neki.%I($1)', name) INTO result USING argument;
    RETURN result;
END $$;
CREATE FUNCTION __neki.scan_key(secret text, name text) RETURNS TABLE (key text, hashed bytea, shard_key bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    RETURN QUERY EXECUTE format('SELECT to_json(key)::text, hashed, shard_key FROM pg_neki.%I()', name);
END $$;
CREATE FUNCTION pg_neki.is_as_seen(entries regclass) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_class WHERE oid = entries AND relfilenode = pg_relation_filenode(entries));
END $$;
CREATE FUNCTION pg_neki.is_filled(wanted text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_neki.installed WHERE id = wanted AND placement <> '');
END $$;
CREATE FUNCTION __neki.find_entries(secret text, id text, hashes bigint[])
RETURNS TABLE (hash bigint, owner bigint, version text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    RETURN QUERY EXECUTE format(
        'SELECT DISTINCT ON (hash, owner) hash, owner, xmin::text FROM pg_neki.%I WHERE hash = ANY ($1)', id) USING hashes;
    IF NOT (pg_neki.is_as_seen(format('pg_neki.%I', id)::regclass) AND pg_neki.is_filled(id)) THEN
        RETURN NEXT;
    END IF;
EXCEPTION WHEN undefined_table THEN
    RETURN NEXT;
END $$;
CREATE FUNCTION __neki.call_key_silently(secret text, name text, argument jsonb) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica
AS 'SELECT __neki.call_key(secret, name, argument)';
CREATE FUNCTION __neki.install_keys(secret text, script text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica
SET default_tablespace = '' SET default_table_access_method = heap AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    EXECUTE script;
END $$;
CREATE FUNCTION __neki.installed_keys(secret text) RETURNS TABLE (id text, script text, placement text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    RETURN QUERY SELECT i.id, i.script, i.placement FROM pg_neki.installed i LEFT JOIN pg_neki.trigger_counts now ON now.id = i.id
    WHERE i.triggers = coalesce(now.triggers, 0) AND to_regproc(format('pg_neki.%I', i.id || '_scan')) IS NOT NULL
      AND (i.id LIKE 'f%' OR to_regclass(format('pg_neki.%I', i.id)) IS NOT NULL);
END $$;
CREATE FUNCTION __neki.exact_text(value anyelement) RETURNS text LANGUAGE plpgsql STABLE STRICT
SET search_path = pg_catalog, pg_temp SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
BEGIN
    RETURN format('%s', value);
END $$;
CREATE FUNCTION pg_neki.first_unseen(taken pg_snapshot) RETURNS xid8
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    first xid8 := (SELECT running FROM pg_snapshot_xip(taken) running WHERE pg_xact_status(running) = 'committed' ORDER BY 1 LIMIT 1);
    later bigint := pg_snapshot_xmax(taken)::text;
    bound bigint := pg_snapshot_xmax(pg_current_snapshot())::text;
BEGIN
    WHILE first IS NULL AND later < bound LOOP
        first := CASE WHEN pg_xact_status(later::text::xid8) = 'committed' THEN later::text::xid8 END;
        later := later + 1;
    END LOOP;
    RETURN first;
END $$;
CREATE FUNCTION pg_neki.look(name text, argument jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '2s' AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('SELECT pg_neki.%I($1)', name) INTO result USING argument;
    RAISE SQLSTATE 'NK000';
EXCEPTION WHEN SQLSTATE 'NK000' THEN
    RETURN result;
END $$;
CREATE FUNCTION pg_neki.tie(class regclass, object oid, anchor_class regclass, anchor oid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    link oid;
    link_name text := 'link_' || replace(gen_random_uuid()::text, '-', '');
BEGIN
    SELECT p.oid INTO link FROM pg_depend d JOIN pg_proc p ON (d.classid, d.objid) = ('pg_proc'::regclass, p.oid)
    WHERE (d.refclassid, d.refobjid, d.deptype) = (anchor_class, anchor, 'i') AND p.pronamespace = 'pg_neki'::regnamespace;
    IF link IS NULL THEN
        EXECUTE format('CREATE FUNCTION pg_neki.%I() RETURNS void LANGUAGE sql AS %L', link_name, '');
        link := format('pg_neki.%I', link_name)::regproc;
        INSERT INTO pg_depend VALUES ('pg_proc'::regclass, link, 0, anchor_class, anchor, 0, 'i');
    END IF;
    DELETE FROM pg_depend WHERE classid = class AND objid = object AND objsubid = 0
        AND (refobjsubid <> 0 OR (refclassid, refobjid) IN ((anchor_class, anchor), ('pg_proc'::regclass, link)));
    INSERT INTO pg_depend VALUES (class, object, 0, 'pg_proc'::regclass, link, 0, 'a');
END $$;
CREATE FUNCTION pg_neki.adopt(name text, runs_as regclass, anchor_class regclass, anchor oid) RETURNS void
LANGUAGE sql AS $$
    UPDATE pg_proc SET proacl = '{}', proowner = coalesce((SELECT relowner FROM pg_class WHERE oid = runs_as), proowner)
    WHERE oid = format('pg_neki.%I', name)::regproc;
    SELECT pg_neki.tie('pg_proc', format('pg_neki.%I', name)::regproc, anchor_class, anchor);
$$;
CREATE FUNCTION pg_neki.watch(
    watched regclass, name text, event text, condition text, function text, firing "char", timing oid,
    anchor_class regclass, anchor oid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    made oid;
BEGIN
    UPDATE pg_trigger SET tgisinternal = false, tgconstraint = 0 WHERE tgrelid = watched AND tgname = '__neki_' || name;
    EXECUTE format('CREATE OR REPLACE TRIGGER %I AFTER %s ON %s FOR EACH %s %s EXECUTE FUNCTION pg_neki.%I()',
        '__neki_' || name, event, watched, CASE event WHEN 'TRUNCATE' THEN 'STATEMENT' ELSE 'ROW' END,
        'WHEN (' || condition || ')', function);
    UPDATE pg_trigger SET tgisinternal = true, tgenabled = firing, tgconstraint = coalesce(c.oid, 0),
        tgdeferrable = c.oid IS NOT NULL, tginitdeferred = coalesce(c.condeferred, false)
    FROM (SELECT) one LEFT JOIN pg_constraint c ON c.oid = timing AND c.condeferrable
    WHERE tgrelid = watched AND tgname = '__neki_' || name
    RETURNING pg_trigger.oid INTO made;
    PERFORM pg_neki.tie('pg_trigger', made, anchor_class, anchor);
    PERFORM pg_neki.reload(watched);
END $$;
CREATE FUNCTION pg_neki.reload(changed regclass) RETURNS void
LANGUAGE sql AS 'UPDATE pg_class SET relname = relname WHERE oid = changed';
CREATE FUNCTION pg_neki.constraint_of(owner regclass, name text) RETURNS oid
LANGUAGE sql STABLE AS 'SELECT oid FROM pg_constraint WHERE conrelid = owner AND conname = name';
CREATE FUNCTION pg_neki.native_triggers(key oid) RETURNS SETOF pg_trigger LANGUAGE sql STABLE AS $$
    SELECT * FROM pg_trigger WHERE tgconstraint = key AND tgconstrrelid <> 0
$$;
CREATE FUNCTION pg_neki.silence(key oid, silent boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_trigger
    SET tgqual = (SELECT model.tgqual FROM pg_trigger model WHERE model.tgrelid = 'pg_neki.model'::regclass AND silent)
    WHERE oid IN (SELECT oid FROM pg_neki.native_triggers(key));
    SELECT pg_neki.reload(tgrelid) FROM pg_neki.native_triggers(key);
$$;
CREATE FUNCTION pg_neki.watch_foreign_key(id text, key oid, referrer_changed text, referenced_changed text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    native record;
    kept text[] := '{}';
BEGIN
    FOR native IN
        SELECT t.tgrelid, t.tgenabled, t.tgdeferrable,
            CASE WHEN t.tgfoid::regproc::text LIKE '%check%' THEN 'referrer' ELSE 'referenced' END AS side,
            CASE WHEN t.tgtype & 4 <> 0 THEN 'INSERT' WHEN t.tgtype & 8 <> 0 THEN 'DELETE' ELSE 'UPDATE' END AS event
        FROM pg_neki.native_triggers(key) t JOIN pg_class c ON c.oid = t.tgrelid AND c.relkind = 'r'
    LOOP
        kept := kept || format('__neki_%s_%s_%s', id, native.side, lower(native.event));
        PERFORM pg_neki.watch(
            native.tgrelid, format('%s_%s_%s', id, native.side, lower(native.event)), native.event,
            CASE WHEN native.event <> 'UPDATE' THEN NULL WHEN native.side = 'referrer' THEN referrer_changed ELSE referenced_changed END,
            id || '_' || native.side, native.tgenabled, CASE WHEN native.tgdeferrable THEN key END, 'pg_constraint', key);
    END LOOP;
    PERFORM pg_neki.unwatch(id, kept);
    PERFORM pg_neki.silence(key, true);
END $$;
CREATE FUNCTION pg_neki.unwatch(id text, kept text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stale record;
BEGIN
    FOR stale IN
        SELECT tgname, tgrelid::regclass FROM pg_trigger WHERE starts_with(tgname, '__neki_' || id || '_') AND tgname <> ALL (kept)
    LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', stale.tgname, stale.tgrelid);
    END LOOP;
END $$;
CREATE FUNCTION pg_neki.register(made text, fingerprint text, placed text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO pg_neki.installed
    VALUES (made, fingerprint, placed, coalesce((SELECT triggers FROM pg_neki.trigger_counts WHERE id = made), 0))
    ON CONFLICT (id) DO UPDATE SET script = excluded.script, placement = excluded.placement, triggers = excluded.triggers
$$;
CREATE FUNCTION pg_neki.forget(gone text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stale regproc;
BEGIN
    PERFORM pg_neki.silence(link.refobjid, false)
    FROM pg_depend helper JOIN pg_depend link ON (link.classid, link.objid) = (helper.refclassid, helper.refobjid)
    WHERE helper.classid = 'pg_proc'::regclass AND helper.objid = to_regproc(format('pg_neki.%I', gone || '_scan'))
      AND link.refclassid = 'pg_constraint'::regclass;
    PERFORM pg_neki.unwatch(gone, '{}');
    FOR stale IN SELECT oid FROM pg_proc WHERE pronamespace = 'pg_neki'::regnamespace AND starts_with(proname, gone || '_') LOOP
        EXECUTE format('DROP FUNCTION %s', stale);
    END LOOP;
    IF to_regclass(format('pg_neki.%I', gone)) IS NOT NULL THEN
        EXECUTE format('DROP TABLE pg_neki.%I', gone);
    END IF;
    DELETE FROM pg_neki.installed WHERE id = gone;
    DELETE FROM pg_neki.changes WHERE id = gone;
    DELETE FROM pg_neki.unfilled WHERE id = gone;
END $$;
CREATE FUNCTION pg_neki.clear(id jsonb) RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('read committed', 'read uncommitted') THEN
        BEGIN
            EXECUTE format('LOCK TABLE pg_neki.%I NOWAIT', id ->> 0);
        EXCEPTION WHEN lock_not_available THEN
            EXECUTE format('DELETE FROM pg_neki.%I', id ->> 0);
            RETURN NULL;
        END;
    END IF;
    EXECUTE format('TRUNCATE pg_neki.%I', id ->> 0);
    RETURN NULL;
END $$;
CREATE FUNCTION pg_neki.list_unfilled(given jsonb) RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM pg_neki.unfilled WHERE id = given ->> 0;
    EXECUTE format('INSERT INTO pg_neki.unfilled SELECT $1, row_number() OVER (), key FROM pg_neki.%I()', given ->> 0 || '_scan')
    USING given ->> 0;
    RETURN NULL;
END $$;
CREATE FUNCTION pg_neki.take_unfilled(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
DECLARE
    keys jsonb;
    first bigint;
    locked jsonb;
BEGIN
    SELECT jsonb_agg(key), min(position) INTO keys, first
    FROM (SELECT * FROM pg_neki.unfilled WHERE id = given ->> 0 ORDER BY position LIMIT 1000) next;
    IF keys IS NULL THEN
        RETURN NULL;
    END IF;
    -- The rows are found by the shard's own index, which is whole, and which only this transaction sees as valid.
    PERFORM pg_neki.mark_index((given ->> 1)::regclass, true);
    EXECUTE format('SELECT pg_neki.%I($1)', given ->> 0 || '_lock') INTO locked USING keys;
    PERFORM pg_neki.mark_index((given ->> 1)::regclass, false);
    DELETE FROM pg_neki.unfilled WHERE id = given ->> 0 AND position >= first AND position < first + (locked ->> 'taken')::int;
    RETURN locked -> 'entries';
END $$;
CREATE FUNCTION pg_neki.mark_index(marked regclass, valid boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_index SET indisvalid = valid WHERE indexrelid = marked;
    SELECT pg_neki.reload(indrelid) FROM pg_index WHERE indexrelid = marked;
$$;
CREATE FUNCTION pg_neki.mark_valid(key oid, valid boolean) RETURNS void LANGUAGE sql AS $$
    WITH RECURSIVE tree AS (SELECT key AS oid UNION ALL SELECT c.oid FROM pg_constraint c JOIN tree ON c.conparentid = tree.oid)
    UPDATE pg_constraint SET convalidated = valid WHERE oid IN (SELECT oid FROM tree)
$$;
CREATE FUNCTION pg_neki.keep_indexes_on() RETURNS void LANGUAGE sql AS $$
    WITH enabled AS (
        UPDATE pg_trigger SET tgenabled = 'A' WHERE starts_with(tgname, '__neki_u') AND tgenabled <> 'A' RETURNING tgrelid)
    SELECT pg_neki.reload(tgrelid) FROM enabled GROUP BY tgrelid
$$;
CREATE FUNCTION __neki.report(name text) RETURNS jsonb LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF coalesce(current_setting('__neki.report_' || name, true), '') = '' THEN
        RAISE feature_not_supported USING MESSAGE = format('__neki.%s is available only from the router', name),
            HINT = 'Name it, with its schema, in a SELECT of your own.';
    END IF;
    RETURN current_setting('__neki.report_' || name)::jsonb;
END $$;
CREATE FUNCTION __neki.request(request jsonb) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('__neki.report_requests', (__neki.report('requests') || jsonb_build_array(request))::text, true);
END $$;
CREATE FUNCTION __neki.get_data_topology() RETURNS json LANGUAGE sql STABLE
RETURN (__neki.report('get_data_topology') OPERATOR(pg_catalog.->>) 0)::json;
CREATE FUNCTION __neki.set_data_topology(topology json, overwrite boolean DEFAULT false) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'topology', 'document', topology::text, 'overwrite', overwrite));
CREATE FUNCTION __neki.shard_table("table" regclass, VARIADIC columns text[] DEFAULT '{}') RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'shard', 'table', "table"::oid, 'columns', columns));
CREATE FUNCTION __neki.reference_table("table" regclass) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'reference', 'table', "table"::oid));
CREATE FUNCTION __neki.list_shards() RETURNS TABLE (shard_uid text, authoritative boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM jsonb_to_recordset(__neki.report('list_shards')) AS s (shard_uid text, authoritative boolean);
END;
CREATE VIEW __neki.tables AS
SELECT * FROM jsonb_to_recordset(__neki.report('tables')) AS t (
    schema_name text, table_name text, placement text, shard_index text, shard_key text[], shards text[],
    rows bigint, rows_per_shard jsonb, global_indexes text[], problem text);
GRANT SELECT ON __neki.tables TO PUBLIC;
CREATE VIEW __neki.servers AS
SELECT * FROM jsonb_to_recordset(__neki.report('servers')) AS s (
    shard_uid text, spare boolean, server text, role text, timeline bigint, synchronous boolean, lag_seconds numeric,
    pool_size integer, pool_in_use integer, pool_waiting integer, problem text);
GRANT SELECT ON __neki.servers TO PUBLIC;
CREATE VIEW __neki.skew AS
SELECT * FROM jsonb_to_recordset(__neki.report('skew')) AS t (
    schema_name text, table_name text, sharded boolean, rows bigint, rows_per_shard jsonb, skew numeric(8, 2));
GRANT SELECT ON __neki.skew TO PUBLIC;
CREATE FUNCTION __neki.switchover(shard text, server text DEFAULT NULL) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object('kind', 'switchover', 'shard', shard, 'server', server));
CREATE FUNCTION __neki.verify() RETURNS TABLE (problem text, relation text, shard text, detail text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM jsonb_to_recordset(__neki.report('verify')) AS p (problem text, relation text, shard text, detail text);
END;
CREATE FUNCTION __neki.describe_schema(secret text) RETURNS TABLE (relation text, object text, definition text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT __neki.require_router(secret);
    WITH schemas AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '__neki')),
    relations AS (
        SELECT c.*, s.nspname || '.' || c.relname AS name FROM pg_class c JOIN schemas s ON s.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'p', 'v', 'm', 'S', 'c'))
    SELECT NULL, 'the topology', md5(topology::jsonb::text) FROM __neki.state
    UNION ALL SELECT NULL, format('schema %I', nspname), '' FROM schemas
    UNION ALL SELECT NULL, format('extension %I', extname), extversion FROM pg_extension
    UNION ALL
    SELECT name, 'relation', concat_ws(' ', relkind, pg_get_userbyid(relowner), relrowsecurity, relforcerowsecurity,
        (SELECT string_agg(item::text, ',' ORDER BY item::text) FROM unnest(relacl) item),
        pg_get_expr(relpartbound, oid), CASE WHEN relkind = 'v' THEN md5(pg_get_viewdef(oid)) END)
    FROM relations
    UNION ALL
    SELECT name, format('column %I', attname), concat_ws(' ', format_type(atttypid, atttypmod),
        'COLLATE ' || nullif(nullif(attcollation, 0), 100)::regcollation, CASE WHEN attnotnull THEN 'NOT NULL' END,
        'DEFAULT ' || pg_get_expr(adbin, adrelid), 'at', row_number() OVER (PARTITION BY r.oid ORDER BY attnum))
    FROM relations r JOIN pg_attribute ON attrelid = r.oid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT name, format('constraint %I', conname), pg_get_constraintdef(c.oid)
    FROM relations r JOIN pg_constraint c ON conrelid = r.oid WHERE contype <> 'n'
    UNION ALL
    SELECT name, format('index %s', indexrelid::regclass), pg_get_indexdef(indexrelid) || CASE WHEN indisvalid THEN '' ELSE ' INVALID' END
    FROM relations r JOIN pg_index ON indrelid = r.oid
    UNION ALL
    SELECT name, format('trigger %I', tgname), concat_ws(' ', CASE WHEN NOT tgisinternal THEN pg_get_triggerdef(t.oid) END, tgenabled)
    FROM relations r JOIN pg_trigger t ON tgrelid = r.oid WHERE NOT tgisinternal OR starts_with(tgname, '__neki_')
    UNION ALL
    SELECT name, format('policy %I', polname), concat_ws(' ', polcmd, polpermissive, polroles::regrole[],
        pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
    FROM relations r JOIN pg_policy ON polrelid = r.oid
    UNION ALL
    SELECT NULL, format('function %s', p.oid::regprocedure), concat_ws(' ', prorettype::regtype, provolatile, prosecdef, proconfig,
        md5(coalesce(pg_get_function_sqlbody(p.oid), prosrc)))
    FROM pg_proc p JOIN schemas s ON s.oid = pronamespace
    UNION ALL
    SELECT NULL, format('type %s', t.oid::regtype), concat_ws(' ', typtype, nullif(typbasetype, 0)::regtype,
        (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
        (SELECT string_agg(pg_get_constraintdef(oid), ' ' ORDER BY conname) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'))
    FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype IN ('d', 'e', 'r')
$$;
CREATE VIEW __neki.clients AS
SELECT * FROM jsonb_to_recordset(__neki.report('clients')) AS c (
    pid integer, database text, role text, application_name text, client_addr inet, client_port integer,
    connected_at timestamptz, state text, state_change timestamptz, transaction_start timestamptz, shards text[],
    query text);
CREATE VIEW __neki.pools AS
SELECT * FROM jsonb_to_recordset(__neki.report('pools')) AS p (
    shard text, pool text, capacity integer, open integer, idle integer, waiting integer, loans bigint, waits bigint,
    wait_ms float8, timeouts bigint, opened bigint, evicted bigint);
CREATE VIEW __neki.waits AS
SELECT * FROM jsonb_to_recordset(__neki.report('waits')) AS w (
    pid integer, shard text, waits_for text, waited_ms float8, detail text, blocked_by integer[]);
CREATE VIEW __neki.statements AS
SELECT database, role, query, calls, errors, total_ms, total_ms / nullif(calls, 0) AS mean_ms, max_ms, rows,
    shards::float8 / nullif(calls, 0) AS fanout, multi_shard_calls
FROM jsonb_to_recordset(__neki.report('statements')) AS s (
    database text, role text, query text, calls bigint, errors bigint, total_ms float8, max_ms float8, rows bigint,
    shards bigint, multi_shard_calls bigint);
CREATE FUNCTION __neki.reset_statements() RETURNS void LANGUAGE sql
RETURN __neki.request('{"kind": "reset_statements"}');
GRANT SELECT ON __neki.clients, __neki.pools, __neki.waits, __neki.statements TO PUBLIC;
CREATE FUNCTION __neki.pg_backend_pid() RETURNS integer LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'pid')::integer;
CREATE FUNCTION __neki.inet_client_addr() RETURNS inet LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'address')::inet;
CREATE FUNCTION __neki.inet_client_port() RETURNS integer LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'port')::integer;
CREATE FUNCTION __neki.inet_server_addr() RETURNS inet LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'server_address')::inet;
CREATE FUNCTION __neki.inet_server_port() RETURNS integer LANGUAGE sql STABLE
RETURN (__neki.report('session') ->> 'server_port')::integer;
CREATE FUNCTION __neki."system_user"() RETURNS text LANGUAGE sql STABLE
RETURN 'scram-sha-256:' || (__neki.report('session') ->> 'role');
CREATE FUNCTION __neki.current_query() RETURNS text LANGUAGE sql STABLE
RETURN __neki.report('current_query') ->> 0;
CREATE FUNCTION __neki.pg_listening_channels() RETURNS SETOF text LANGUAGE sql STABLE
RETURN jsonb_array_elements_text(__neki.report('pg_listening_channels'));
CREATE FUNCTION __neki.current_setting(name text, missing_ok boolean DEFAULT false) RETURNS text LANGUAGE sql STABLE STRICT
RETURN coalesce(__neki.report('session') -> 'settings' ->> lower(name), current_setting(name, missing_ok));
CREATE FUNCTION __neki.pg_client_encoding() RETURNS name LANGUAGE sql STABLE
RETURN __neki.current_setting('client_encoding')::name;
CREATE FUNCTION __neki.pg_blocking_pids(pid integer) RETURNS integer[] LANGUAGE sql STABLE STRICT
RETURN ARRAY(SELECT jsonb_array_elements_text(__neki.report('pg_blocking_pids') -> pid::text)::integer);
CREATE FUNCTION __neki.signal(pid integer, terminate boolean) RETURNS boolean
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
CREATE FUNCTION __neki.pg_cancel_backend(pid integer) RETURNS boolean LANGUAGE sql STRICT
RETURN coalesce(__neki.signal(pid, false), pg_cancel_backend(pid));
CREATE FUNCTION __neki.pg_terminate_backend(pid integer, timeout bigint DEFAULT 0) RETURNS boolean LANGUAGE sql STRICT
RETURN coalesce(__neki.signal(pid, true), pg_terminate_backend(pid, timeout));
CREATE VIEW __neki.pg_stat_activity AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_stat_activity, __neki.report('pg_stat_activity'));
CREATE VIEW __neki.pg_stat_ssl AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_stat_ssl, __neki.report('pg_stat_ssl'));
CREATE VIEW __neki.pg_locks AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_locks, __neki.report('pg_locks'));
CREATE VIEW __neki.pg_prepared_statements WITH (security_invoker) AS
SELECT * FROM jsonb_populate_recordset(
    jsonb_populate_record(NULL::pg_prepared_statements, '{"generic_plans": 0, "custom_plans": 0}'),
    __neki.report('pg_prepared_statements'))
UNION ALL SELECT * FROM pg_prepared_statements WHERE from_sql;
CREATE VIEW __neki.pg_cursors WITH (security_invoker) AS
SELECT * FROM jsonb_populate_recordset(NULL::pg_cursors, __neki.report('pg_cursors'))
UNION ALL SELECT * FROM pg_cursors WHERE name <> '' AND NOT starts_with(name, '__neki_');
CREATE VIEW __neki.pg_settings WITH (security_invoker) AS
SELECT name, coalesce(own -> 'timeouts' ->> name, own -> 'settings' ->> name, setting) AS setting, unit, category,
    short_desc, extra_desc, context, vartype, source, min_val, max_val, enumvals, boot_val, reset_val, sourcefile,
    sourceline, pending_restart
FROM __neki.report('session') AS own, pg_settings;
GRANT SELECT ON __neki.pg_stat_activity, __neki.pg_locks, __neki.pg_prepared_statements, __neki.pg_cursors,
    __neki.pg_settings, __neki.pg_stat_ssl TO PUBLIC;
CREATE FUNCTION __neki.pg_relation_size(others jsonb, relation regclass, fork text DEFAULT 'main') RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_relation_size(relation, fork) + coalesce((others ->> (relation::oid || fork))::bigint, 0);
CREATE FUNCTION __neki.pg_table_size(others jsonb, relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_table_size(relation) + coalesce((others ->> relation::oid::text)::bigint, 0);
CREATE FUNCTION __neki.pg_indexes_size(others jsonb, relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_indexes_size(relation) + coalesce((others ->> relation::oid::text)::bigint, 0);
CREATE FUNCTION __neki.pg_total_relation_size(others jsonb, relation regclass) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_total_relation_size(relation) + coalesce((others ->> relation::oid::text)::bigint, 0);
CREATE FUNCTION __neki.pg_database_size(others jsonb, wanted name) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_database_size(wanted) + coalesce((others ->> wanted::text)::bigint, 0);
CREATE FUNCTION __neki.pg_database_size(others jsonb, wanted oid) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_database_size(wanted) + coalesce((others ->> (SELECT datname::text FROM pg_database WHERE oid = wanted))::bigint, 0);
CREATE FUNCTION __neki.pg_tablespace_size(others jsonb, wanted name) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_tablespace_size(wanted) + coalesce((others ->> wanted::text)::bigint, 0);
CREATE FUNCTION __neki.pg_tablespace_size(others jsonb, wanted oid) RETURNS bigint LANGUAGE sql STABLE STRICT
RETURN pg_tablespace_size(wanted) + coalesce((others ->> (SELECT spcname::text FROM pg_tablespace WHERE oid = wanted))::bigint, 0);
CREATE FUNCTION __neki.check_foreign_options(options text[], catalog oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF catalog IN ('pg_foreign_server'::regclass, 'pg_user_mapping'::regclass)
            AND NOT EXISTS (
            SELECT FROM pg_roles WHERE rolsuper AND rolname = current_user OR rolname = 'neki_operator' AND pg_has_role(oid, 'USAGE')) THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied to define a foreign server or a user mapping',
            DETAIL = 'Only superusers and members of the role neki_operator may.';
    END IF;
    IF catalog <> 'pg_user_mapping'::regclass AND EXISTS (
            SELECT FROM unnest(options) o WHERE o ~* '^password=|^url=.*(password\d*=|://[^/?]*@)') THEN
        RAISE fdw_invalid_attribute_value USING MESSAGE = 'every role can read these options, so they must hold no credentials',
            HINT = 'Give user and password in CREATE USER MAPPING.';
    END IF;
    IF catalog = 'pg_attribute'::regclass AND EXISTS (SELECT FROM unnest(options) o WHERE o !~ '^column_name=') THEN
        RAISE fdw_invalid_option_name USING MESSAGE = 'the only option of a column is column_name';
    END IF;
END $$;
CREATE FUNCTION __neki.ensure_wrapper(secret text, wrapper text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    IF NOT EXISTS (SELECT FROM pg_foreign_data_wrapper WHERE fdwname = wrapper) THEN
        EXECUTE format('CREATE FOREIGN DATA WRAPPER %I VALIDATOR __neki.check_foreign_options', wrapper);
        EXECUTE format('GRANT USAGE ON FOREIGN DATA WRAPPER %I TO PUBLIC', wrapper);
    END IF;
END $$;
CREATE FUNCTION __neki.run_unlogged(secret text, statement text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    PERFORM __neki.require_router(secret);
    EXECUTE statement;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    -- The error's context would quote the statement.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    CASE
        WHEN pg_catalog.texteq(detail, '') AND pg_catalog.texteq(hint, '') THEN RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM;
        WHEN pg_catalog.texteq(detail, '') THEN RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = hint;
        ELSE RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = detail, HINT = hint;
    END CASE;
END $$;
CREATE FUNCTION __neki.mute_log(secret text, muted boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    quiet jsonb := '{"log_statement": "none", "log_min_error_statement": "panic", "log_error_verbosity": "terse",
        "log_min_duration_statement": "-1", "log_min_duration_sample": "-1", "log_parameter_max_length": "0"}';
BEGIN
    PERFORM __neki.require_router(secret);
    IF muted THEN
        PERFORM set_config('__neki.unmuted_log', jsonb_object_agg(name, current_setting(name))::text, true)
        FROM jsonb_object_keys(quiet) name;
    END IF;
    PERFORM set_config(key, CASE WHEN muted THEN value ELSE current_setting('__neki.unmuted_log')::jsonb ->> key END, true)
    FROM jsonb_each_text(quiet);
END $$;
CREATE FUNCTION __neki.options_as_json(options text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(option_name, option_value), '{}') FROM pg_options_to_table(options)
$$;
CREATE FUNCTION __neki.foreign_source(secret text, server name, reader name) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    RETURN (
        SELECT jsonb_build_object(
            'connector', w.fdwname, 'options', __neki.options_as_json(s.srvoptions),
            'credentials', __neki.options_as_json((
                SELECT umoptions FROM pg_user_mapping
                WHERE umserver = s.oid AND umuser IN (0, (SELECT oid FROM pg_roles WHERE rolname = reader))
                ORDER BY umuser DESC LIMIT 1)))
        FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
        WHERE s.srvname = server AND w.fdwhandler = 0 AND starts_with(w.fdwname, 'neki_'));
END $$;
CREATE FUNCTION __neki.foreign_table(secret text, relation oid, reader name, named text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    IF NOT has_any_column_privilege(reader, relation, 'SELECT') OR EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = relation AND attname = ANY (named)
                AND NOT has_column_privilege(reader, relation, attnum, 'SELECT')) THEN
        RAISE insufficient_privilege USING MESSAGE =
            'permission denied for foreign table ' || (SELECT relname FROM pg_class WHERE oid = relation);
    END IF;
    RETURN (
        SELECT jsonb_build_object(
            'source', __neki.foreign_source(secret, s.srvname, reader), 'schema', n.nspname, 'name', r.relname,
            'options', __neki.options_as_json(f.ftoptions),
            'columns', ARRAY(
                SELECT jsonb_build_object(
                    'name', coalesce(__neki.options_as_json(a.attfdwoptions) ->> 'column_name', a.attname),
                    'type', CASE WHEN t.typtype = 'd' THEN format_type(t.typbasetype, t.typtypmod)
                                 ELSE format_type(a.atttypid, a.atttypmod) END,
                    'notNull', a.attnotnull)
                FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
                WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum))
        FROM pg_foreign_table f JOIN pg_foreign_server s ON s.oid = f.ftserver
        JOIN pg_class r ON r.oid = f.ftrelid JOIN pg_namespace n ON n.oid = r.relnamespace
        WHERE f.ftrelid = relation);
END $$;
CREATE FUNCTION __neki.store_foreign_estimates(secret text, relation regclass, total real, keys jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry record;
BEGIN
    PERFORM __neki.require_router(secret);
    FOR entry IN SELECT * FROM jsonb_each_text(keys) LOOP
        EXECUTE format('ALTER FOREIGN TABLE %s ALTER COLUMN %I SET (n_distinct = %s)', relation, entry.key, entry.value::bigint);
    END LOOP;
    UPDATE pg_class SET reltuples = total WHERE oid = relation;
END $$;
CREATE TABLE __neki.workflow_log (
    id bigint PRIMARY KEY,
    format integer NOT NULL,
    goal jsonb,
    state jsonb NOT NULL,
    all_databases boolean NOT NULL,
    hold_until timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE UNIQUE INDEX one_workflow_at_a_time ON __neki.workflow_log ((true)) WHERE finished_at IS NULL;
CREATE TABLE __neki.move_state (
    revision bigint NOT NULL,
    copies jsonb NOT NULL,
    switched_by text NOT NULL,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO __neki.move_state VALUES (0, '{}', '');
SET LOCAL allow_system_table_mods = on;
CREATE SCHEMA pg_neki_move;
SET LOCAL allow_system_table_mods = off;
GRANT USAGE ON SCHEMA pg_neki_move TO PUBLIC;
CREATE TABLE __neki.shadows (
    name text PRIMARY KEY,
    original oid NOT NULL,
    shadow oid NOT NULL,
    owner oid NOT NULL,
    insertion text NOT NULL,
    removal text NOT NULL,
    finder text,
    shape text,
    swapped boolean NOT NULL DEFAULT false
);
CREATE UNLOGGED TABLE __neki.changes (shadow text NOT NULL, sign integer NOT NULL, literal text COLLATE "C" NOT NULL);
CREATE TABLE __neki.logged_rows (source oid NOT NULL, added boolean NOT NULL, literal text NOT NULL);
ALTER TABLE __neki.logged_rows REPLICA IDENTITY FULL;
ALTER TABLE __neki.workflow_log ENABLE ROW LEVEL SECURITY;
ALTER TABLE __neki.move_state ENABLE ROW LEVEL SECURITY;
ALTER TABLE __neki.shadows ENABLE ROW LEVEL SECURITY;
ALTER TABLE __neki.changes ENABLE ROW LEVEL SECURITY;
ALTER TABLE __neki.logged_rows ENABLE ROW LEVEL SECURITY;
CREATE FUNCTION __neki.log_row() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres SET TimeZone = UTC SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET quote_all_identifiers = off AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        INSERT INTO __neki.logged_rows VALUES (TG_RELID, false, format('%s', OLD));
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO __neki.logged_rows VALUES (TG_RELID, true, format('%s', NEW));
    END IF;
    RETURN NULL;
END $$;
REVOKE EXECUTE ON FUNCTION __neki.log_row FROM PUBLIC;
CREATE FUNCTION __neki.log_by_trigger(source regclass, publication name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '300ms' SET deadlock_timeout = '10ms' AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = source AND pubname = publication) THEN
        EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', publication, source);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = source AND tgname = 'neki_move') THEN
        EXECUTE format('CREATE TRIGGER neki_move AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION __neki.log_row()', source);
    END IF;
    UPDATE pg_trigger SET tgisinternal = true, tgenabled = 'A' WHERE tgrelid = source AND tgname = 'neki_move' AND tgenabled <> 'A';
    PERFORM pg_neki.reload(source);
END $$;
CREATE FUNCTION __neki.drop_log_triggers() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '300ms' SET deadlock_timeout = '10ms' AS $$
DECLARE
    source regclass;
BEGIN
    FOR source IN SELECT tgrelid FROM pg_trigger WHERE tgfoid = '__neki.log_row'::regproc LOOP
        EXECUTE format('DROP TRIGGER neki_move ON %s', source);
    END LOOP;
END $$;
CREATE FUNCTION __neki.shape(relation oid) RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT encode(sha256(convert_to(ROW(c.relfilenode, c.relowner,
        ARRAY(SELECT ROW(attname, atttypid, atttypmod, attcollation, attgenerated)::text
              FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT ROW(indexrelid, indisvalid)::text FROM pg_index WHERE indrelid = c.oid ORDER BY indexrelid)
    )::text, 'UTF8')), 'hex')
    FROM pg_class c WHERE c.oid = relation
$$;
CREATE FUNCTION __neki.row_hash(anyelement) RETURNS bigint LANGUAGE sql IMMUTABLE
AS 'SELECT pg_catalog.hashtextextended($1::pg_catalog.text COLLATE pg_catalog."C", 0)';
CREATE FUNCTION __neki.create_row_type(name text, model regclass, columns text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('DROP TYPE IF EXISTS pg_neki_move.%I; CREATE TYPE pg_neki_move.%1$I AS (%2$s)', name, (
        SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod),
            ' COLLATE ' || nullif(attcollation, 0)::regcollation), ', ' ORDER BY array_position(columns, attname::text))
        FROM pg_attribute WHERE attrelid = model AND attname = ANY (columns)));
END $$;
CREATE FUNCTION __neki.create_shadow(name text, original regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shadow text := format('pg_neki_move.%I', name);
    literal text := format('pg_neki_move.%I', name || '_row');
    base pg_class := (SELECT c FROM pg_class c WHERE c.oid = original);
    stored text;
    plain_columns text[];
    alterations text;
    written text;
    own text;
    same text;
    finder text;
    readers text;
BEGIN
    PERFORM __neki.drop_shadow(name);
    SELECT string_agg(definition, ', ' ORDER BY attnum),
        array_agg(attname ORDER BY attnum) FILTER (WHERE plain),
        string_agg(alteration, '' ORDER BY attnum),
        string_agg(quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE plain),
        string_agg('s.' || quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE plain)
    INTO stored, plain_columns, alterations, written, own
    FROM (
        SELECT attnum, attname, NOT attisdropped AND attgenerated = '' AS plain,
            CASE WHEN attisdropped THEN format('%I boolean', attname)
            ELSE format('%I %s', attname, format_type(atttypid, atttypmod))
                || coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation, '')
                || CASE WHEN attgenerated = '' THEN '' ELSE format(' GENERATED ALWAYS AS (%s) %s',
                    (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum),
                    CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) END
            END AS definition,
            CASE WHEN attisdropped THEN format('DROP COLUMN %I, ', attname)
            ELSE format('ALTER COLUMN %I SET STORAGE %s, ', attname,
                CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END)
                || CASE WHEN attcompression = 'l' THEN format('ALTER COLUMN %I SET COMPRESSION lz4, ', attname) ELSE '' END
            END AS alteration
        FROM pg_attribute WHERE attrelid = original AND attnum > 0) columns;
    PERFORM set_config('default_tablespace', coalesce((SELECT spcname FROM pg_tablespace WHERE oid = base.reltablespace), ''), true);
    EXECUTE format('CREATE TABLE %s (%s) USING %I WITH (%s)', shadow, stored,
        (SELECT amname FROM pg_am WHERE oid = base.relam),
        array_to_string(ARRAY(SELECT option FROM unnest(base.reloptions) option WHERE option LIKE 'fillfactor=%')
            || 'autovacuum_enabled=off'::text, ', '));
    EXECUTE format('ALTER TABLE %s %s REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY, OWNER TO %s', shadow, alterations, base.relowner::regrole);
    SELECT string_agg(DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), ', ') INTO readers
    FROM pg_class, aclexplode(relacl) WHERE oid = shadow::regclass AND grantee <> relowner;
    IF readers IS NOT NULL THEN
        EXECUTE format('REVOKE ALL ON %s FROM %s', shadow, readers);
    END IF;
    PERFORM __neki.create_row_type(name || '_row', original, plain_columns);
    SELECT string_agg(format('s.%I OPERATOR(%s.%s) (gone.r).%1$I', a.attname, o.oprnamespace::regnamespace, o.oprname), ' AND ')
    INTO same
    FROM pg_index i, generate_series(0, i.indnkeyatts - 1) part
    JOIN LATERAL (SELECT * FROM pg_attribute WHERE attrelid = original AND attnum = i.indkey[part]) a ON true
    LEFT JOIN LATERAL (SELECT p.* FROM pg_opclass c JOIN pg_amop m ON m.amopfamily = c.opcfamily JOIN pg_operator p ON p.oid = m.amopopr
        WHERE c.oid = i.indclass[part] AND c.opcmethod = 403 AND m.amopstrategy = 3
        AND m.amoplefttype = c.opcintype AND m.amoprighttype = c.opcintype) o ON true
    WHERE i.indrelid = original AND i.indisprimary
    HAVING bool_and(a.attgenerated = '' AND o.oid IS NOT NULL);
    IF same IS NULL THEN
        same := format('__neki.row_hash(ROW(%s)::%s) = __neki.row_hash(gone.r) AND ROW(%1$s)::text = gone.r::text COLLATE "C"', own, literal);
        finder := format('CREATE INDEX ON %s (__neki.row_hash(ROW(%s)::%s))', shadow, written, literal);
    END IF;
    INSERT INTO __neki.shadows (name, original, shadow, owner, finder, insertion, removal) VALUES (
        name, original, shadow::regclass, base.relowner, finder,
        format('WITH written AS (INSERT INTO %s %s SELECT * FROM unnest($1::%s[]) RETURNING 1) SELECT count(*) FROM written',
            shadow, '(' || written || ')', literal),
        format('WITH written AS (DELETE FROM %s WHERE ctid = ANY (ARRAY(SELECT found.place'
            ' FROM (SELECT x::%s AS r, count(*) AS copies FROM unnest($1) x GROUP BY x) gone,'
            ' LATERAL (SELECT s.ctid AS place FROM %1$s s WHERE %3$s LIMIT gone.copies) found)) RETURNING 1)'
            ' SELECT count(*) FROM written', shadow, literal, same));
END $$;
CREATE FUNCTION __neki.index_shadow(wanted text) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pair __neki.shadows := (SELECT s FROM __neki.shadows s WHERE s.name = wanted);
    model record;
BEGIN
    FOR model IN
        SELECT c.oid, i.indisvalid, i.indisunique AND NOT i.indisexclusion AS is_unique, t.spcname,
            substr(pg_get_indexdef(c.oid), 1 + length(format('CREATE %sINDEX %I ON %s ',
                CASE WHEN i.indisunique THEN 'UNIQUE ' END, c.relname, pair.original::regclass))) AS definition
        FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
        WHERE i.indrelid = pair.original
    LOOP
        IF NOT model.indisvalid THEN
            RAISE object_in_use USING MESSAGE = format('index %s is not valid', model.oid::regclass);
        END IF;
        PERFORM set_config('default_tablespace', coalesce(model.spcname, ''), true);
        EXECUTE format('CREATE %s INDEX %I ON %s %s', CASE WHEN model.is_unique THEN 'UNIQUE' END,
            wanted || '_' || model.oid, pair.shadow::regclass, model.definition);
    END LOOP;
    EXECUTE concat(pair.finder || '; ', 'ANALYZE ', pair.shadow::regclass);
    UPDATE __neki.shadows SET shape = __neki.shape(original) || __neki.shape(shadow) WHERE name = wanted;
END $$;
CREATE FUNCTION __neki.drop_shadow(wanted text) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped regclass;
BEGIN
    DELETE FROM __neki.shadows WHERE name = wanted RETURNING (SELECT oid FROM pg_class WHERE oid = shadow) INTO dropped;
    IF dropped IS NOT NULL THEN
        EXECUTE format('DROP TABLE %s CASCADE', dropped);
    END IF;
    EXECUTE format('DROP TYPE IF EXISTS pg_neki_move.%I CASCADE', wanted || '_row');
END $$;
CREATE FUNCTION __neki.fitting_shadows() RETURNS SETOF text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS 'SELECT name FROM __neki.shadows WHERE shape = __neki.shape(original) || __neki.shape(shadow)';
CREATE FUNCTION __neki.run_as(owner oid, query text, literals text[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    result text;
BEGIN
    IF (SELECT rolsuper FROM pg_roles WHERE oid = owner) THEN
        EXECUTE query INTO result USING literals;
    ELSE
        CREATE FUNCTION pg_neki_move.as_owner(text, text[]) RETURNS text LANGUAGE plpgsql SECURITY DEFINER
        AS 'DECLARE result text; BEGIN EXECUTE $1 INTO result USING $2; RETURN result; END';
        EXECUTE format('ALTER FUNCTION pg_neki_move.as_owner OWNER TO %s', owner::regrole);
        EXECUTE 'SELECT pg_neki_move.as_owner($1, $2)' INTO result USING query, literals;
        DROP FUNCTION pg_neki_move.as_owner;
        -- The owner's code may have set it for the session.
        SET search_path = pg_catalog;
    END IF;
    RETURN result;
END $$;
CREATE FUNCTION __neki.write_shadow(wanted text, adds boolean, literals text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pair __neki.shadows := (SELECT s FROM __neki.shadows s WHERE s.name = wanted);
BEGIN
    IF __neki.run_as(pair.owner, CASE WHEN adds THEN pair.insertion ELSE pair.removal END, literals) <> cardinality(literals)::text THEN
        RAISE data_corrupted USING MESSAGE = format('the copy of table %s lacks rows that the table has had', pair.original::regclass);
    END IF;
END $$;
CREATE FUNCTION __neki.drop_unused_entries() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unused pg_class;
BEGIN
    FOR unused IN
        SELECT * FROM pg_class WHERE relnamespace = 'pg_neki_move'::regnamespace AND relkind = 'c'
        OR relnamespace = 'pg_neki'::regnamespace AND relname ~ '^u[0-9a-f]{32}$' AND relname NOT IN (SELECT id FROM pg_neki.installed)
    LOOP
        EXECUTE format('DROP %s %s', CASE unused.relkind WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END, unused.oid::regclass);
    END LOOP;
END $$;
CREATE FUNCTION __neki.apply_changes() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    batch record;
BEGIN
    FOR batch IN
        WITH taken AS (DELETE FROM __neki.changes RETURNING *),
        net AS (SELECT shadow, literal, sum(sign) AS copies FROM taken GROUP BY shadow, literal),
        parts AS (
            SELECT shadow, literal, copies > 0 AS adds,
                sum(octet_length(literal) + 32) OVER (PARTITION BY shadow, copies > 0 ROWS UNBOUNDED PRECEDING) / 4000000 AS part
            FROM net, generate_series(1, abs(copies)))
        SELECT shadow, adds, array_agg(literal) AS literals FROM parts GROUP BY adds, shadow, part ORDER BY adds
    LOOP
        PERFORM __neki.write_shadow(batch.shadow, batch.adds, batch.literals);
    END LOOP;
    IF pg_relation_size('__neki.changes') > 1000000 THEN
        TRUNCATE __neki.changes;
    END IF;
END $$;
CREATE FUNCTION __neki.swap_files(one oid, other oid) RETURNS void LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    UPDATE pg_depend d SET refobjid = CASE d.refobjid WHEN one THEN other ELSE one END
    WHERE d.classid = 'pg_class'::regclass AND d.refclassid = 'pg_class'::regclass AND d.deptype = 'i'
    AND d.objid = ANY (ARRAY(SELECT reltoastrelid FROM pg_class WHERE oid IN (one, other) AND reltoastrelid <> 0));
    UPDATE pg_class SET reloptions = (SELECT t.reloptions FROM pg_class c JOIN pg_class t ON t.oid = c.reltoastrelid WHERE c.oid = one)
    WHERE oid = (SELECT reltoastrelid FROM pg_class WHERE oid = other);
    UPDATE pg_class c SET relfilenode = o.relfilenode, reltablespace = o.reltablespace, reltoastrelid = o.reltoastrelid,
        relfrozenxid = o.relfrozenxid, relminmxid = o.relminmxid,
        relpages = o.relpages, reltuples = o.reltuples, relallvisible = o.relallvisible
    FROM pg_class o WHERE c.oid IN (one, other) AND o.oid IN (one, other) AND o.oid <> c.oid;
$$;
CREATE FUNCTION __neki.swap_shadows(names text[]) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pair __neki.shadows;
BEGIN
    FOR pair IN UPDATE __neki.shadows SET swapped = true WHERE name = ANY (names) RETURNING * LOOP
        EXECUTE format('LOCK TABLE ONLY %s, ONLY %s', pair.original::regclass, pair.shadow::regclass);
        IF pair.shape IS DISTINCT FROM __neki.shape(pair.original) || __neki.shape(pair.shadow) THEN
            RAISE object_in_use USING MESSAGE = format('table %s has changed', pair.original::regclass);
        END IF;
        PERFORM __neki.swap_files(indexrelid, format('pg_neki_move.%I', pair.name || '_' || indexrelid)::regclass)
        FROM pg_index WHERE indrelid = pair.original;
        PERFORM __neki.swap_files(pair.original, pair.shadow);
    END LOOP;
END $$;
CREATE FUNCTION __neki.reshard(shards text[], shard_group text DEFAULT NULL, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'reshard', 'shards', shards, 'group', shard_group, 'wait', wait, 'auto_switch', auto_switch));
CREATE FUNCTION __neki.move_range(
    range_start text, range_end text, shard text, shard_group text DEFAULT NULL, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'move_range', 'start', range_start, 'end', range_end, 'shard', shard, 'group', shard_group, 'wait', wait, 'auto_switch', auto_switch));
CREATE FUNCTION __neki.move_tenant("table" regclass, key text[], shard text, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'move_tenant', 'table', "table"::oid, 'key', key, 'shard', shard, 'wait', wait, 'auto_switch', auto_switch));
CREATE FUNCTION __neki.change_shard_key("table" regclass, columns text[], wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'change_shard_key', 'table', "table"::oid, 'columns', columns, 'wait', wait, 'auto_switch', auto_switch));
CREATE FUNCTION __neki.move_to_topology(topology json, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'move_to_topology', 'document', topology::text, 'wait', wait, 'auto_switch', auto_switch));
CREATE FUNCTION __neki.import_schema(url text, trusted_certificate text DEFAULT NULL) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object('kind', 'import_schema', 'url', url, 'trusted', trusted_certificate));
CREATE FUNCTION __neki.import_rows(url text, trusted_certificate text DEFAULT NULL, wait boolean DEFAULT true, auto_switch boolean DEFAULT false)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'import_rows', 'url', url, 'trusted', trusted_certificate, 'wait', wait, 'auto_switch', auto_switch));
CREATE FUNCTION __neki.switch_workflow(max_pause interval DEFAULT NULL, wait boolean DEFAULT true) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object(
    'kind', 'switch_workflow', 'max_pause_ms', (extract(epoch FROM max_pause) * 1000)::bigint, 'wait', wait));
CREATE FUNCTION __neki.cancel_workflow(wait boolean DEFAULT true) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object('kind', 'cancel_workflow', 'wait', wait));
CREATE VIEW __neki.workflows AS
SELECT * FROM jsonb_to_recordset(__neki.report('workflows')) AS w (
    id bigint, description text, stage text, database text, tables_copied integer, tables integer, rows_copied bigint,
    rows_expected bigint, changes_applied bigint, lag_ms bigint, pause_ms bigint, waiting_for text, error text,
    started_at timestamptz, finished_at timestamptz);
GRANT SELECT ON __neki.workflows TO PUBLIC;
CREATE FUNCTION __neki.create_restore_point(name text) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'create_restore_point', 'name', name));
CREATE VIEW __neki.advice AS
SELECT * FROM jsonb_to_recordset(__neki.report('advice')) AS a (
    rank integer, schema_name text, table_name text, placement text, shard_key text[], is_current boolean, gain bigint,
    calls bigint, single_shard_calls bigint, colocated_calls bigint, local_foreign_keys integer, skew numeric(8, 2));
GRANT SELECT ON __neki.advice TO PUBLIC;
CREATE FUNCTION __neki.require_superuser() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for table ' || TG_TABLE_NAME;
    END IF;
    RETURN NULL;
END $$;
DO $$
DECLARE
    guarded text;
BEGIN
    FOREACH guarded IN ARRAY '{__neki.state, __neki.workflow_log, __neki.move_state, __neki.shadows, pg_neki.installed}'::text[] LOOP
        EXECUTE format('CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE ON %s EXECUTE FUNCTION __neki.require_superuser()', guarded);
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER guard', guarded);
        -- Tools that list a database's triggers skip the internal ones.
        UPDATE pg_catalog.pg_trigger SET tgisinternal = true WHERE tgrelid = guarded::regclass AND tgname = 'guard';
    END LOOP;
END $$;
DO $$
DECLARE
    member record;
BEGIN
    FOR member IN
        SELECT (pg_catalog.pg_identify_object(d.classid, d.objid, 0)).*
        FROM pg_catalog.pg_depend d
        WHERE d.refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass
            AND d.refobjid = '__neki'::pg_catalog.regnamespace
    LOOP
        EXECUTE pg_catalog.format('ALTER EXTENSION plpgsql ADD %s %s', member.type, member.identity);
    END LOOP;
END $$;
ALTER EXTENSION plpgsql ADD SCHEMA __neki;
CREATE FUNCTION information_schema._neki_needs_plpgsql() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';

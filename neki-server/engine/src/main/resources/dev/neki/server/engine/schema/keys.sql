-- Keys that span shards. The router makes functions in pg_neki for each, and for an index a table of entries in __neki.

-- The keys that open transactions have changed. The router takes a transaction's rows before it commits.
CREATE UNLOGGED TABLE IF NOT EXISTS __neki.key_changes (
    writer xid8 NOT NULL DEFAULT pg_current_xact_id(),
    id text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    weight integer NOT NULL,
    key text[] COLLATE "C",
    new_key text[] COLLATE "C",
    hashed bytea,
    shard_key bytea
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
-- The transaction's step, which is 0 unless the database has a publication; see __neki.mark_step.
ALTER TABLE __neki.key_changes ADD COLUMN IF NOT EXISTS write_step bigint NOT NULL
    DEFAULT ('0' || split_part(current_setting('backtrace_functions'), ',step', 2))::bigint;
CREATE INDEX IF NOT EXISTS key_changes_writer ON __neki.key_changes (writer);

-- The fingerprint of the script that made each key's helpers, how an index's entries are placed, and how many hidden
-- triggers it has.
CREATE TABLE IF NOT EXISTS __neki.key_helpers (id text PRIMARY KEY, script text NOT NULL, placement text NOT NULL, triggers bigint NOT NULL);

-- The keys of the rows that a concurrent build has yet to give their entries. Meanwhile the index has no placement.
CREATE TABLE IF NOT EXISTS __neki.unfilled_keys (id text COLLATE "C", position bigint, key text[], PRIMARY KEY (id, position));

CREATE OR REPLACE VIEW pg_neki.trigger_counts AS
SELECT split_part(tgname, '_', 4) AS id, count(*) AS triggers FROM pg_trigger WHERE starts_with(tgname, '__neki_') GROUP BY 1;

-- Its trigger has the condition that silences a foreign key's own triggers.
CREATE TABLE IF NOT EXISTS __neki.model_trigger (unused integer);
DROP TRIGGER IF EXISTS never ON __neki.model_trigger;
CREATE TRIGGER never BEFORE UPDATE ON __neki.model_trigger FOR EACH ROW WHEN (false)
EXECUTE FUNCTION suppress_redundant_updates_trigger();
UPDATE pg_trigger SET tgisinternal = true WHERE tgrelid = '__neki.model_trigger'::regclass;

-- Removes and returns this transaction's changes, in the order in which the router acts on them. An index's come step by
-- step, as the change stream has their rows, and what it has both gained and lost in one step cancels out. For the deferrable
-- indexes, whose notes are made later than their rows change, all is one step.
DROP FUNCTION IF EXISTS __neki.take_changes(text, boolean);
CREATE OR REPLACE FUNCTION __neki.take_changes(permit text, entries_only boolean, deferrable_ids text[] DEFAULT '{}')
RETURNS TABLE (step text, id text, kind text, weight bigint, key text, new_key text, hashed bytea, shard_key bytea)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN QUERY
    WITH taken AS (
        DELETE FROM __neki.key_changes
        WHERE writer = pg_current_xact_id_if_assigned() AND (kind = 'ENTRY' OR NOT entries_only)
        RETURNING ctid AS place, *, CASE WHEN kind = 'ENTRY' AND id <> ALL (deferrable_ids) THEN write_step ELSE 0 END AS turn)
    SELECT CASE WHEN kind = 'TRUNCATED' THEN '0' || id
                WHEN kind = 'ENTRY' THEN '1' || id || lpad(turn::text, 19, '0') || (sum(weight) > 0)::int
                WHEN kind IN ('DELETED', 'UPDATED') THEN '2' || id || kind
                ELSE '3' || id || kind END COLLATE "default",
        id COLLATE "default", kind COLLATE "default", sum(weight), to_json(key)::text COLLATE "default",
        to_json(new_key)::text COLLATE "default", hashed, shard_key
    FROM taken
    GROUP BY id, kind, turn, key, new_key, hashed, shard_key
    HAVING sum(weight) <> 0
    ORDER BY CASE WHEN kind = 'TRUNCATED' THEN 0 WHEN kind = 'ENTRY' THEN 1 WHEN kind IN ('DELETED', 'UPDATED') THEN 2 ELSE 3 END,
        taken.id, taken.kind, turn, sum(weight) > 0, min(place);
END $$;

-- Calls one of a key's functions, which read values from text. It leaves the search path alone, for the triggers that an action
-- sets off.
CREATE OR REPLACE FUNCTION __neki.call_key(permit text, name text, argument jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET array_nulls = on AS $$
DECLARE
    result pg_catalog.jsonb;
BEGIN
    PERFORM __neki.require_permit(permit);
    EXECUTE pg_catalog.format('SELECT pg_neki.%I($1)', name) INTO result USING argument;
    RETURN result;
END $$;

-- Returns what one of a key's scans gives, in the caller's snapshot.
CREATE OR REPLACE FUNCTION __neki.scan_key(permit text, name text) RETURNS TABLE (key text, hashed bytea, shard_key bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN QUERY EXECUTE format('SELECT to_json(key)::text, hashed, shard_key FROM pg_neki.%I()', name);
END $$;

-- Whether the caller's snapshot shows the storage that a table has now, and so the rows that it had then.
CREATE OR REPLACE FUNCTION pg_neki.is_as_seen(entries regclass) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_class WHERE oid = entries AND relfilenode = pg_relation_filenode(entries));
END $$;

-- Whether every row had its entry by the caller's snapshot.
CREATE OR REPLACE FUNCTION pg_neki.is_filled(wanted text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM __neki.key_helpers WHERE id = wanted AND placement <> '');
END $$;

DROP FUNCTION IF EXISTS __neki.find_entries(text, text, bigint[]);

-- Returns where the rows with these hashes of a key are. A row of nulls says that the index cannot tell, because it has
-- been built or dropped since the caller's snapshot.
-- A permit that a cursor passes on, as under a held snapshot, must be for these very arguments.
CREATE OR REPLACE FUNCTION __neki.find_entries(permit text, id text, hashes bigint[], is_held boolean DEFAULT false)
RETURNS TABLE (hash bigint, owner bigint, version text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM __neki.require_permit(permit, CASE WHEN is_held THEN concat_ws(' ', 'entries', id, hashes) ELSE '' END);
    RETURN QUERY EXECUTE format(
        'SELECT DISTINCT ON (hash, owner) hash, owner, xmin::text FROM __neki.%I WHERE hash = ANY ($1)', id) USING hashes;
    IF NOT (pg_neki.is_as_seen(format('__neki.%I', id)::regclass) AND pg_neki.is_filled(id)) THEN
        RETURN NEXT;
    END IF;
EXCEPTION WHEN undefined_table THEN
    RETURN NEXT;
END $$;

-- Returns a domain or a composite type inside a table's columns whose owner lacks the rights of the table's owner. That
-- role chooses checks that run whenever a row is read from text.
CREATE OR REPLACE FUNCTION pg_neki.type_of_another_role(relation regclass) RETURNS regtype LANGUAGE sql STABLE SET jit = off AS $$
    WITH RECURSIVE types (type) AS (
        SELECT reltype FROM pg_class WHERE oid = relation
        UNION
        SELECT part FROM types, LATERAL (
            SELECT typelem FROM pg_type WHERE oid = type
            UNION ALL SELECT typbasetype FROM pg_type WHERE oid = type
            UNION ALL SELECT rngsubtype FROM pg_range WHERE type IN (rngtypid, rngmultitypid)
            UNION ALL SELECT atttypid FROM pg_attribute JOIN pg_type t ON t.typrelid = attrelid WHERE t.oid = type
        ) AS parts (part) WHERE part >= 16384)
    SELECT oid FROM types JOIN pg_type ON oid = type
    WHERE typtype IN ('d', 'c') AND NOT pg_has_role(typowner, (SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE')
    LIMIT 1
$$;

-- Calls one of a key's functions that moves rows of a table which, to the client, stay as they are. It runs as the table's
-- owner and with triggers off, where Postgres would run the checks of an update as the client and with triggers on.
CREATE OR REPLACE FUNCTION __neki.call_key_silently(permit text, name text, argument jsonb, written regclass) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica SET array_nulls = on AS $$
DECLARE
    result jsonb;
    writes text;
    untrusted regtype;
BEGIN
    PERFORM __neki.require_permit(permit);
    untrusted := pg_neki.type_of_another_role(written);
    IF untrusted IS NOT NULL THEN
        RAISE feature_not_supported
            USING MESSAGE = format('ON CONFLICT DO UPDATE cannot move a row of %s to another shard: type %s belongs to another role', written, untrusted),
            HINT = 'Leave the shard key out of the SET list, or give the type to the table''s owner.';
    END IF;
    writes := pg_neki.writes_outside(written);
    EXECUTE format('SELECT pg_neki.%I($1)', name) INTO result USING argument;
    PERFORM pg_neki.require_no_writes_outside(written, writes);
    RETURN result;
END $$;

-- Runs a script that makes or removes helpers.
CREATE OR REPLACE FUNCTION __neki.install_keys(permit text, script text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    PERFORM pg_neki.run_script(script);
END $$;

-- Returns the keys whose helpers are here. DDL that drops a key's index or constraint takes its helpers along.
CREATE OR REPLACE FUNCTION __neki.installed_keys(permit text) RETURNS TABLE (id text, script text, placement text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN QUERY SELECT i.id, i.script, i.placement FROM __neki.key_helpers i LEFT JOIN pg_neki.trigger_counts now ON now.id = i.id
    WHERE i.triggers = coalesce(now.triggers, 0) AND to_regproc(format('pg_neki.%I', i.id || '_scan')) IS NOT NULL
      AND (i.id LIKE 'f%' OR to_regclass(format('__neki.%I', i.id)) IS NOT NULL);
END $$;

-- Returns a value as text that reads back as the same value under any settings.
CREATE OR REPLACE FUNCTION __neki.exact_text(value anyelement) RETURNS text LANGUAGE plpgsql STABLE STRICT
SET search_path = pg_catalog, pg_temp SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
BEGIN
    RETURN format('%s', value);
END $$;

-- Returns the first transaction that has committed and that a snapshot does not show, if there is one.
CREATE OR REPLACE FUNCTION pg_neki.first_unseen(taken pg_snapshot) RETURNS xid8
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

-- Calls one of a key's functions on a connection of the router's own, and undoes whatever a user's code does to that
-- connection. A wait is for a table lock, which may be held by the client that asks.
CREATE OR REPLACE FUNCTION pg_neki.look(name text, argument jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '2s' AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('SELECT pg_neki.%I($1)', name) INTO result USING argument;
    RAISE SQLSTATE 'NK000';
EXCEPTION WHEN SQLSTATE 'NK000' THEN
    RETURN result;
END $$;

-- Makes an object go, silently, when its anchor does, and stand in the way of no change to a column. It hangs on a
-- function that is a part of the anchor. pg_dump does not see that one, and so finds no table that must follow an index.
CREATE OR REPLACE FUNCTION pg_neki.tie(class regclass, object oid, anchor_class regclass, anchor oid) RETURNS void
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
        PERFORM pg_neki.hand_over(link, NULL);
        INSERT INTO pg_depend VALUES ('pg_proc'::regclass, link, 0, anchor_class, anchor, 0, 'i');
    END IF;
    DELETE FROM pg_depend WHERE classid = class AND objid = object AND objsubid = 0
        AND (refobjsubid <> 0 OR (refclassid, refobjid) IN ((anchor_class, anchor), ('pg_proc'::regclass, link)));
    INSERT INTO pg_depend VALUES (class, object, 0, 'pg_proc'::regclass, link, 0, 'a');
END $$;

-- Finishes a function. Those that may set off a user's code run as the owner of a table, as Postgres's own checks do.
-- They start with a test of that role's rights, which gets the role's OID here.
CREATE OR REPLACE FUNCTION pg_neki.adopt(name text, runs_as regclass, anchor_class regclass, anchor oid) RETURNS void
LANGUAGE sql AS $$
    SELECT pg_neki.hand_over(format('pg_neki.%I', name)::regproc, (SELECT relowner FROM pg_class WHERE oid = runs_as));
    UPDATE pg_proc SET prosrc = regexp_replace(prosrc, '''owner''', quote_literal(proowner))
    WHERE oid = format('pg_neki.%I', name)::regproc AND runs_as IS NOT NULL;
    SELECT pg_neki.tie('pg_proc', format('pg_neki.%I', name)::regproc, anchor_class, anchor);
$$;

-- Makes a hidden trigger, deferred with a constraint if one is given. It keeps the OID of one that is there, which may
-- have events pending.
CREATE OR REPLACE FUNCTION pg_neki.watch(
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

-- Makes every session read a table's triggers again, which a change to pg_trigger alone does not.
CREATE OR REPLACE FUNCTION pg_neki.reload(changed regclass) RETURNS void
LANGUAGE sql AS 'UPDATE pg_class SET relname = relname WHERE oid = changed';

CREATE OR REPLACE FUNCTION pg_neki.constraint_of(owner regclass, name text) RETURNS oid
LANGUAGE sql STABLE AS 'SELECT oid FROM pg_constraint WHERE conrelid = owner AND conname = name';

CREATE OR REPLACE FUNCTION pg_neki.native_triggers(key oid) RETURNS SETOF pg_trigger LANGUAGE sql STABLE AS $$
    SELECT * FROM pg_trigger WHERE tgconstraint = key AND tgconstrrelid <> 0
$$;

-- Silences a foreign key's own triggers, or lets them fire again. They stay in the catalog, and as enabled as they were.
CREATE OR REPLACE FUNCTION pg_neki.silence(key oid, silent boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_trigger
    SET tgqual = (SELECT model.tgqual FROM pg_trigger model WHERE model.tgrelid = '__neki.model_trigger'::regclass
                  AND model.tgname = 'never' AND silent)
    WHERE oid IN (SELECT oid FROM pg_neki.native_triggers(key));
    SELECT pg_neki.reload(tgrelid) FROM pg_neki.native_triggers(key);
$$;

-- Puts a hidden trigger in the place of each of a foreign key's own.
CREATE OR REPLACE FUNCTION pg_neki.watch_foreign_key(id text, key oid, referrer_changed text, referenced_changed text) RETURNS void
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

CREATE OR REPLACE FUNCTION pg_neki.unwatch(id text, kept text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stale record;
BEGIN
    FOR stale IN
        SELECT tgname, tgrelid::regclass FROM pg_trigger WHERE starts_with(tgname, '__neki_' || id || '_') AND tgname <> ALL (kept)
    LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', stale.tgname, stale.tgrelid);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION pg_neki.register(made text, fingerprint text, placed text) RETURNS void LANGUAGE sql AS $$
    INSERT INTO __neki.key_helpers
    VALUES (made, fingerprint, placed, coalesce((SELECT triggers FROM pg_neki.trigger_counts WHERE id = made), 0))
    ON CONFLICT (id) DO UPDATE SET script = excluded.script, placement = excluded.placement, triggers = excluded.triggers
$$;

-- Removes whatever is left of a key's helpers. A foreign key that is still there is the shard's own again.
CREATE OR REPLACE FUNCTION pg_neki.forget(gone text) RETURNS void LANGUAGE plpgsql AS $$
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
    IF to_regclass(format('__neki.%I', gone)) IS NOT NULL THEN
        EXECUTE format('DROP TABLE __neki.%I', gone);
    END IF;
    DELETE FROM __neki.key_helpers WHERE id = gone;
    DELETE FROM __neki.key_changes WHERE id = gone;
    DELETE FROM __neki.unfilled_keys WHERE id = gone;
END $$;

-- Gives an index whose id has changed the entries that it had, which bear this comment.
CREATE OR REPLACE FUNCTION pg_neki.claim_entries(new_id text, label text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    former text := (SELECT min(id) FROM __neki.key_helpers WHERE obj_description(to_regclass('__neki.' || id), 'pg_class') = label);
BEGIN
    IF former IS NOT NULL AND to_regclass('__neki.' || new_id) IS NULL THEN
        EXECUTE format('ALTER TABLE __neki.%1$s RENAME TO %2$s; ALTER INDEX __neki.%1$s_key RENAME TO %2$s_key', former, new_id);
        UPDATE __neki.key_helpers SET id = new_id WHERE id = former;
        UPDATE __neki.unfilled_keys SET id = new_id WHERE id = former;
    END IF;
END $$;

-- Empties an index. A lookup may hold its lock while it waits for the caller's table, so this waits for none.
CREATE OR REPLACE FUNCTION pg_neki.clear(id jsonb) RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('read committed', 'read uncommitted') THEN
        BEGIN
            EXECUTE format('LOCK TABLE __neki.%I NOWAIT', id ->> 0);
        EXCEPTION WHEN lock_not_available THEN
            EXECUTE format('DELETE FROM __neki.%I', id ->> 0);
            RETURN NULL;
        END;
    END IF;
    EXECUTE format('TRUNCATE __neki.%I', id ->> 0);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION pg_neki.list_unfilled(given jsonb) RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM __neki.unfilled_keys WHERE id = given ->> 0;
    EXECUTE format('INSERT INTO __neki.unfilled_keys SELECT $1, row_number() OVER (), key FROM pg_neki.%I()', given ->> 0 || '_scan')
    USING given ->> 0;
    RETURN NULL;
END $$;

-- Takes some keys off the list, and returns the entries of their rows, which it locks. It returns null at the list's end.
CREATE OR REPLACE FUNCTION pg_neki.take_unfilled(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
DECLARE
    keys jsonb;
    first bigint;
    locked jsonb;
BEGIN
    SELECT jsonb_agg(key), min(position) INTO keys, first
    FROM (SELECT * FROM __neki.unfilled_keys WHERE id = given ->> 0 ORDER BY position LIMIT 1000) next;
    IF keys IS NULL THEN
        RETURN NULL;
    END IF;
    -- The rows are found by the shard's own index, which is whole, and which only this transaction sees as valid.
    PERFORM pg_neki.mark_index((given ->> 1)::regclass, true);
    EXECUTE format('SELECT pg_neki.%I($1)', given ->> 0 || '_lock') INTO locked USING keys;
    -- The index's expressions may have changed it.
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM pg_neki.mark_index((given ->> 1)::regclass, false);
    DELETE FROM __neki.unfilled_keys WHERE id = given ->> 0 AND position >= first AND position < first + (locked ->> 'taken')::int;
    RETURN locked -> 'entries';
END $$;

CREATE OR REPLACE FUNCTION pg_neki.mark_index(marked regclass, valid boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_index SET indisvalid = valid WHERE indexrelid = marked;
    SELECT pg_neki.reload(indrelid) FROM pg_index WHERE indexrelid = marked;
$$;

-- Marks a foreign key as valid or not, with those that stand for it on partitions.
CREATE OR REPLACE FUNCTION pg_neki.mark_valid(key oid, valid boolean) RETURNS void LANGUAGE sql AS $$
    WITH RECURSIVE tree AS (SELECT key AS oid UNION ALL SELECT c.oid FROM pg_constraint c JOIN tree ON c.conparentid = tree.oid)
    UPDATE pg_constraint SET convalidated = valid WHERE oid IN (SELECT oid FROM tree)
$$;

-- DISABLE TRIGGER ALL does not switch a unique index off.
CREATE OR REPLACE FUNCTION pg_neki.keep_indexes_on() RETURNS void LANGUAGE sql AS $$
    WITH enabled AS (
        UPDATE pg_trigger SET tgenabled = 'A' WHERE starts_with(tgname, '__neki_u') AND tgenabled <> 'A' RETURNING tgrelid)
    SELECT pg_neki.reload(tgrelid) FROM enabled GROUP BY tgrelid
$$;

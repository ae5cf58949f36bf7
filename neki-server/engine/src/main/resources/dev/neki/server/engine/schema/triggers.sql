-- Triggers that the router runs. The shard still decides which triggers fire, and for which rows. But each trigger
-- function in PL/pgSQL starts with the prologue that TriggerPrologue has. While the router asks for it, the prologue
-- diverts the call: it notes the event here and returns, and the router takes the event and runs the body.
--
-- The router asks with words at the end of the setting that has its time, which no client can write (see clock.sql):
--
--   triggers_STATEMENT_ROUND   divert AFTER and statement triggers, until the events are next taken
--   before_row                 BEFORE ROW and INSTEAD OF triggers too
--   deferred_NAME              divert this deferrable trigger whenever it fires, until the transaction ends

-- The events of open transactions, which the router takes before it commits. A row with an answer goes the other way: it
-- tells what a BEFORE ROW trigger has returned in the router.
CREATE UNLOGGED TABLE IF NOT EXISTS __neki.trigger_events (
    writer xid8 NOT NULL DEFAULT pg_current_xact_id(),
    statement bigint NOT NULL,
    round bigint NOT NULL,
    position bigint NOT NULL DEFAULT 0,
    relation oid NOT NULL,
    name name NOT NULL,
    operation text NOT NULL,
    is_answer boolean NOT NULL DEFAULT false,
    role name,
    old_row text,
    new_row text,
    old_table text[],
    new_table text[]
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
CREATE INDEX IF NOT EXISTS trigger_events_writer ON __neki.trigger_events (writer, statement, round, position);

-- All that a trigger pays while nothing is diverted. Only the router's words have an underscore.
CREATE OR REPLACE FUNCTION __neki.diverts_triggers() RETURNS boolean LANGUAGE sql STABLE
RETURN current_setting('backtrace_functions') LIKE 'neki,%\_%';

-- A trigger at a greater depth belongs to a statement in code that the shard runs, and so stays there.
CREATE OR REPLACE FUNCTION __neki.diverts_trigger(schema name, relation name, name name, timing text, level text) RETURNS boolean
LANGUAGE sql STABLE
RETURN CASE WHEN pg_trigger_depth() = 1 AND strpos(current_setting('backtrace_functions'), ',triggers_') > 0
    THEN timing = 'AFTER' OR level = 'STATEMENT' OR strpos(current_setting('backtrace_functions'), ',before_row') > 0
    ELSE strpos(current_setting('backtrace_functions') || ',', ',deferred_' || encode(convert_to(
        CASE WHEN starts_with(schema, 'pg_temp_') THEN 'pg_temp' ELSE schema END || '.' || relation || '.' || name, 'UTF8'), 'hex') || ',') > 0 END;

-- Returns the query for a trigger's transition tables, which only its own function can run, or null if it has none. For a row
-- trigger the router puts them together from the calls.
CREATE OR REPLACE FUNCTION __neki.transition_query(relation oid, name name) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rows CONSTANT text := 'ARRAY(SELECT pg_catalog.format(''%s'', ROW(r.*)) FROM ';
BEGIN
    RETURN (SELECT concat('SELECT ', coalesce(rows || quote_ident(tgoldtable) || ' r)', 'NULL'), ', ', coalesce(rows || quote_ident(tgnewtable) || ' r)', 'NULL'))
            FROM pg_trigger WHERE tgrelid = relation AND tgname = name AND num_nonnulls(tgoldtable, tgnewtable) > 0 AND tgtype & 1 = 0);
END $$;

-- Returns the router's answer to a trigger's call. If there is none, it notes the event and returns null, which skips the
-- row of a BEFORE trigger. The router lets no shard run other code that calls this.
CREATE OR REPLACE FUNCTION __neki.divert_trigger(
    operation text, relation oid, name name, role name, old_row text, new_row text, old_table text[], new_table text[])
RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    words text := current_setting('backtrace_functions');
    numbers text[] := CASE WHEN pg_trigger_depth() = 1 THEN regexp_match(words, ',triggers_(\d+)_(\d+)') END;
    statement bigint := coalesce(numbers[1], '0');
    round bigint := coalesce(numbers[2], '0');
    writer xid8 := pg_current_xact_id();
    answer text;
    latest bigint;
BEGIN
    IF pg_trigger_depth() = 0 OR NOT __neki.diverts_triggers() THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a trigger that the router runs may call this function';
    END IF;
    IF strpos(words, ',before_row') > 0 THEN
        DELETE FROM __neki.trigger_events e
        WHERE (e.writer, e.statement, e.round) = (writer, statement, round) AND e.is_answer
          AND (e.relation, e.name, e.operation, e.old_row) = (relation, name, operation, old_row)
        RETURNING e.new_row INTO answer;
        IF FOUND THEN
            RETURN answer;
        END IF;
    END IF;
    -- A sequence would do, but for changing lastval.
    SELECT e.position INTO latest FROM __neki.trigger_events e
    WHERE (e.writer, e.statement, e.round) = (writer, statement, round) ORDER BY e.position DESC LIMIT 1;
    INSERT INTO __neki.trigger_events (statement, round, position, relation, name, operation, role, old_row, new_row, old_table, new_table)
    VALUES (statement, round, coalesce(latest, 0) + 1, relation, name, operation, role, old_row, new_row, old_table, new_table);
    RETURN NULL;
END $$;

-- Keeps answers for the next write. Each is an array of a table, a trigger, an operation, the old row and the returned row.
CREATE OR REPLACE FUNCTION __neki.answer_triggers(permit text, statement bigint, round bigint, answers jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    INSERT INTO __neki.trigger_events (statement, round, is_answer, relation, name, operation, old_row, new_row)
    SELECT statement, round, true, (answer ->> 0)::regclass, answer ->> 1, answer ->> 2, answer ->> 3, answer ->> 4
    FROM jsonb_array_elements(answers) answer;
END $$;

-- Removes and returns a statement's events from a round on, with the answers that no trigger has used, and stops diverting.
-- The statement 0 has the events of deferred triggers. Code may have run RESET ALL, so it checks for the router's words.
CREATE OR REPLACE FUNCTION __neki.take_trigger_events(permit text, statement bigint, round bigint, words text) RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
BEGIN
    PERFORM __neki.require_permit(permit);
    IF strpos(current_setting('backtrace_functions'), words) = 0 THEN
        RAISE feature_not_supported USING MESSAGE = 'code has reset all settings in a write whose triggers the router runs',
            HINT = 'Reset the settings one by one.';
    END IF;
    PERFORM set_config('backtrace_functions',
        regexp_replace(current_setting('backtrace_functions'), ',(triggers_\w+|before_row|key_\w+|policies_\w+)', '', 'g'), true);
    RETURN QUERY
    WITH taken AS (
        DELETE FROM __neki.trigger_events e
        WHERE e.writer = pg_current_xact_id_if_assigned() AND e.statement = statement AND e.round >= round RETURNING e.*)
    SELECT json_build_object(
        'schema', CASE c.relpersistence WHEN 't' THEN 'pg_temp' ELSE (SELECT nspname FROM pg_namespace n WHERE n.oid = c.relnamespace) END,
        'table', c.relname, 'name', name, 'operation', operation, 'answer', is_answer, 'role', role,
        'old', old_row, 'new', new_row, 'oldTable', old_table, 'newTable', new_table, 'oldName', tgoldtable, 'newName', tgnewtable)::text
    FROM taken LEFT JOIN pg_class c ON c.oid = relation LEFT JOIN pg_trigger ON (tgrelid, tgname) = (relation, name)
    ORDER BY taken.round, position;
END $$;

-- Replaces the body of a trigger's function, if it is still the given one. CREATE OR REPLACE would check the function's SET
-- clauses anew, and as a superuser.
CREATE OR REPLACE FUNCTION pg_neki.replace_trigger_body(schema name, function name, former text, body text) RETURNS void
LANGUAGE sql AS $$
    UPDATE pg_proc SET prosrc = body
    WHERE proname = function AND pronamespace = to_regnamespace(quote_ident(schema)) AND prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) AND prosrc = former
$$;

-- What the function of the extension moddatetime does, with the router's time instead of the shard's.
CREATE OR REPLACE FUNCTION __neki.moddatetime() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN pg_catalog.jsonb_populate_record(NEW, pg_catalog.jsonb_build_object(TG_ARGV[0], __neki.now(pg_catalog.now())));
END $$;

-- Gives a trigger that function or the extension's. It goes on depending on the extension's.
CREATE OR REPLACE FUNCTION pg_neki.use_moddatetime(relation regclass, name name, own boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_trigger SET tgfoid = CASE WHEN own THEN '__neki.moddatetime'::regproc::oid ELSE p.oid END
    FROM pg_proc p JOIN pg_extension e ON e.extnamespace = p.pronamespace
    WHERE tgrelid = relation AND tgname = name AND e.extname = 'moddatetime' AND p.proname = 'moddatetime' AND p.pronargs = 0;
    SELECT pg_neki.reload(relation);
$$;

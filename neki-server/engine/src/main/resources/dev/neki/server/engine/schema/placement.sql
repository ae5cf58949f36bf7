-- Makes a shard reject a row that stored code writes there and that belongs to another. PlacementGuards is the router's side.

-- Whether a function or a trigger runs the current statement, and not the router. Then the context has a second line, which
-- is neither about the portal or COPY nor from a helper that runs the router's own statements. It is declared IMMUTABLE so
-- that a trigger's condition computes it once for each statement, and rows that the router has placed cost nothing.
CREATE OR REPLACE FUNCTION __neki.is_code_writing() RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    callers pg_catalog.text;
    caller pg_catalog.text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    caller := pg_catalog.split_part(callers, pg_catalog.chr(10), 2);
    IF caller OPERATOR(pg_catalog.=) '' THEN
        RETURN false;
    END IF;
    -- Code can imitate those lines, so the last test decides. It takes longer than a write.
    RETURN NOT (caller OPERATOR(pg_catalog.^@) ANY ('{"COPY ","unnamed portal ","portal "}'::pg_catalog.text[])
        OR pg_catalog.strpos(pg_catalog.left(caller, 48), '/*neki ') OPERATOR(pg_catalog.>) 0
        OR pg_catalog.strpos(caller, '__neki.call_fetch(') OPERATOR(pg_catalog.>) 0
        OR pg_catalog.pg_trigger_depth() OPERATOR(pg_catalog.=) 0
        AND pg_catalog.strpos(callers, '__neki.call_key') OPERATOR(pg_catalog.>) 0)
        OR __neki.is_code_running();
END $$;

-- Gives a table's guard a body and an event, or takes the guard away if they are null. A new body needs no lock, so a guard
-- never has old ranges. The trigger does, and the DDL that calls this may not concern the table. So if the table is
-- in use, the trigger is left to a later change of the schema.
CREATE OR REPLACE FUNCTION pg_neki.set_guard(guarded regclass, body text, event text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    name text := format('pg_neki.%I', 'placement_' || guarded::oid);
    wanted text := coalesce(body, 'BEGIN RETURN NULL; END');
    definition text := format('CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS %L', name, wanted);
    present pg_trigger := (SELECT t FROM pg_trigger t WHERE tgrelid = guarded AND tgname = 'neki_placement' AND tgisinternal);
    made oid;
BEGIN
    IF (SELECT prosrc <> wanted FROM pg_proc WHERE oid = to_regproc(name)) THEN
        EXECUTE definition;
    END IF;
    -- The trigger's argument is its event.
    IF present.tgargs IS NOT DISTINCT FROM convert_to(event, getdatabaseencoding()) || decode('00', 'hex')
        OR present.oid IS NULL AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = guarded AND tgname = 'neki_placement')
    THEN
        RETURN;
    END IF;
    BEGIN
        EXECUTE format('LOCK TABLE ONLY %s IN %s MODE NOWAIT', guarded,
            CASE WHEN event IS NULL THEN 'ACCESS EXCLUSIVE' ELSE 'SHARE ROW EXCLUSIVE' END);
    EXCEPTION WHEN lock_not_available THEN
        RETURN;
    END;
    IF event IS NULL THEN
        EXECUTE format('DROP FUNCTION %s CASCADE', name);
        RETURN;
    END IF;
    EXECUTE definition;
    PERFORM pg_neki.hand_over(name::regproc, NULL);
    UPDATE pg_trigger SET tgisinternal = false WHERE oid = present.oid;
    EXECUTE format('CREATE OR REPLACE TRIGGER neki_placement AFTER %1$s ON %2$s FOR EACH ROW WHEN (__neki.is_code_writing())'
        ' EXECUTE FUNCTION %3$s(%1$L)', event, guarded, name);
    -- Tools skip an internal trigger. It must not stand in the way of a change to a column.
    UPDATE pg_trigger SET tgisinternal = true WHERE tgrelid = guarded AND tgname = 'neki_placement' RETURNING oid INTO made;
    DELETE FROM pg_depend WHERE (classid, objid) = ('pg_trigger'::regclass, made) AND refobjsubid <> 0;
    PERFORM pg_neki.reload(guarded);
END $$;

-- Makes the guards as listed, each an array of a table, a body and an event, and takes all others away.
CREATE OR REPLACE FUNCTION pg_neki.keep_guards(guards jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    listed oid[] := ARRAY(SELECT to_regclass(guard ->> 0) FROM jsonb_array_elements(guards) guard);
    stale record;
BEGIN
    PERFORM pg_neki.set_guard(to_regclass(guard ->> 0), guard ->> 1, guard ->> 2) FROM jsonb_array_elements(guards) guard
    WHERE to_regclass(guard ->> 0) IS NOT NULL;
    FOR stale IN
        SELECT p.oid::regproc AS function, tgrelid FROM pg_proc p LEFT JOIN pg_trigger ON tgfoid = p.oid
        WHERE proname LIKE 'placement\_%' AND pronamespace = 'pg_neki'::regnamespace
          AND (tgrelid = ANY (listed)) IS NOT TRUE AND to_regproc(format('pg_neki.%I', proname)) IS NOT NULL
    LOOP
        IF stale.tgrelid IS NULL THEN
            EXECUTE format('DROP FUNCTION %s', stale.function);
        ELSE
            PERFORM pg_neki.set_guard(stale.tgrelid, NULL, NULL);
        END IF;
    END LOOP;
END $$;

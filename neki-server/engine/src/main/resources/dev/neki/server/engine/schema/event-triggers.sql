-- Event triggers that the router runs. Each such function in PL/pgSQL starts with the prologue that TriggerPrologue has. While
-- the router asks for it with the word "events_STATEMENT" (see triggers.sql), the prologue notes the event and returns. The
-- router takes the events once all shards have run the statement, and runs the bodies. Under the word "no_events" the prologue
-- only returns: that is for the later steps of a statement that the router has split.

-- Notes an event and returns true, if the router asks for that. The router lets no shard run other code that calls this.
--
-- A function does not know which trigger has called it. So each call notes the functions of all triggers that fire for the event,
-- and the router skips as many calls.
CREATE OR REPLACE FUNCTION __neki.divert_event(event text, tag text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    statement bigint := substring(current_setting('backtrace_functions') FROM '^neki,.*,events_(\d+)');
    objects jsonb;
BEGIN
    IF current_setting('backtrace_functions') ~ '^neki,.*,no_events' THEN
        RETURN true;
    ELSIF statement IS NULL OR event NOT IN ('sql_drop', 'ddl_command_end') THEN
        RETURN false;
    ELSIF event = 'sql_drop' THEN
        -- The helpers of keys are dropped with their tables, and are not the client's.
        WITH dropped AS (SELECT * FROM pg_event_trigger_dropped_objects() WITH ORDINALITY),
        own AS (SELECT * FROM dropped WHERE schema_name IN ('__neki', 'pg_neki') OR starts_with(address_names[3], '__neki'))
        SELECT jsonb_agg(dropped ORDER BY ordinality) INTO objects FROM dropped
        WHERE (classid, objid) NOT IN (SELECT classid, objid FROM own)
          AND NOT EXISTS (SELECT FROM own WHERE dropped.schema_name = 'pg_toast' AND split_part(dropped.object_name, '_', 3) = own.objid::text);
    ELSE
        SELECT jsonb_agg(done) INTO objects
        FROM (SELECT classid, objid, objsubid, command_tag, object_type, schema_name, object_identity, in_extension
              FROM pg_event_trigger_ddl_commands()) done;
    END IF;
    INSERT INTO __neki.trigger_events (statement, round, position, relation, name, operation, new_row, new_table)
    SELECT -statement, 0, count(*), 0, tag, event, coalesce(objects, '[]'), ARRAY(
        SELECT evtfoid::text FROM pg_event_trigger JOIN pg_proc p ON p.oid = evtfoid
        WHERE evtevent = event AND coalesce(tag = ANY (evttags), true) AND strpos(prosrc, :event_prologue) > 0
          AND evtenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char")
        ORDER BY evtname)
    FROM __neki.trigger_events e WHERE (e.writer, e.statement) = (pg_current_xact_id(), -statement);
    RETURN true;
END $$;

-- Removes and returns a statement's events, and stops diverting.
CREATE OR REPLACE FUNCTION __neki.take_events(permit text, statement bigint)
RETURNS TABLE (event text, tag text, objects text, functions text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM __neki.require_permit(permit);
    PERFORM set_config('backtrace_functions', regexp_replace(current_setting('backtrace_functions'), ',events_\d+', ''), true);
    RETURN QUERY
    WITH taken AS (
        DELETE FROM __neki.trigger_events e
        WHERE (e.writer, e.statement) = (pg_current_xact_id_if_assigned(), -statement) RETURNING e.*)
    SELECT operation, name::text, new_row, array_to_string(new_table, ',') FROM taken ORDER BY position;
END $$;

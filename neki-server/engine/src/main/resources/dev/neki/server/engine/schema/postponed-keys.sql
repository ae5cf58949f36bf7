-- Lets the router check a foreign key that the shards usually check themselves, for one statement of the client's that runs
-- as several here. Each of the key's own triggers gets a condition. That is true, unless the router has put a word in the
-- setting that has its time (see clock.sql); then it notes the change as the triggers of a key across shards do (see keys.sql).
--
--   key_ID              note the rows that come to refer to others
--   key_ID_referenced   also the referenced rows that are deleted or get another key

-- Postgres takes a condition only from CREATE TRIGGER, whose lock would stop all writers. So the condition is made on a table
-- with the same columns, and copied.
CREATE OR REPLACE FUNCTION pg_neki.add_postponing_condition(id text, key oid, native pg_trigger) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    model text := format('pg_neki.%I', 'model_' || pg_backend_pid());
    side text := CASE WHEN native.tgfoid::regproc::text LIKE '%check%' THEN 'referrer' ELSE 'referenced' END;
    event text := CASE WHEN native.tgtype & 4 <> 0 THEN 'INSERT' WHEN native.tgtype & 8 <> 0 THEN 'DELETE' ELSE 'UPDATE' END;
    numbers smallint[] := (SELECT CASE side WHEN 'referrer' THEN conkey ELSE confkey END FROM pg_constraint WHERE oid = key);
    arguments text;
BEGIN
    EXECUTE format('CREATE TABLE %s (%s)', model, (
        SELECT string_agg(format('c%s %s', attnum, CASE WHEN attnum = ANY (numbers) THEN format_type(atttypid, atttypmod) ELSE 'integer' END),
            ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = native.tgrelid AND attnum > 0 AND attnum <= ANY (numbers)));
    SELECT string_agg(CASE WHEN event = absent THEN 'NULL' ELSE format('%s.c%s', version, number) END, ', ' ORDER BY version DESC, position)
    INTO arguments
    FROM (VALUES ('OLD', 'INSERT'), ('NEW', 'DELETE')) AS versions (version, absent), unnest(numbers) WITH ORDINALITY AS parts (number, position);
    EXECUTE format('CREATE TRIGGER model AFTER %s ON %s FOR EACH ROW WHEN (pg_neki.%I(%1$L, %4$s)) '
        'EXECUTE FUNCTION suppress_redundant_updates_trigger()', event, model, id || '_postpone_' || side, arguments);
    UPDATE pg_trigger SET tgqual = (SELECT made.tgqual FROM pg_trigger made WHERE made.tgrelid = model::regclass) WHERE oid = native.oid;
    EXECUTE format('DROP TABLE %s', model);
    PERFORM pg_neki.reload(native.tgrelid);
END $$;

-- Returns the triggers of a key that still lack that condition. Those of a partitioned table fire only when a row changes its partition.
CREATE OR REPLACE FUNCTION pg_neki.unconditional_triggers(key oid) RETURNS SETOF pg_trigger LANGUAGE sql STABLE AS $$
    SELECT t.* FROM pg_neki.native_triggers(key) t JOIN pg_class c ON c.oid = t.tgrelid AND c.relkind = 'r' WHERE t.tgqual IS NULL
$$;

-- Runs the script of a key's helpers and adds the conditions, unless that has been done. Its lock keeps out DDL, and no writer.
CREATE OR REPLACE FUNCTION pg_neki.make_postponable(id text, key oid, tables text, script text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    marked text := format('pg_neki.%I', id || '_postpone_referrer');
    fingerprint text := encode(sha256(convert_to(script, 'UTF8')), 'hex');
    locked boolean;
BEGIN
    FOREACH locked IN ARRAY ARRAY[false, true] LOOP
        IF locked THEN
            EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', tables);
        END IF;
        IF obj_description(to_regproc(marked), 'pg_proc') = fingerprint AND NOT EXISTS (SELECT FROM pg_neki.unconditional_triggers(key)) THEN
            RETURN;
        END IF;
    END LOOP;
    EXECUTE script;
    PERFORM pg_neki.add_postponing_condition(id, key, native) FROM pg_neki.unconditional_triggers(key) native;
    EXECUTE format('COMMENT ON FUNCTION %s IS %L', marked, fingerprint);
END $$;

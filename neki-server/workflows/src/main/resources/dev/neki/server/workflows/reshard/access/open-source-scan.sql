-- Does on an import's source, which has none of our functions, what pg_neki.open_scan does on a shard. It opens a cursor
-- for the query in the setting __neki.query, in which the name source stands for the table in __neki.table, and leaves the
-- cursor's name in __neki.cursor.
--
-- Planning runs the table's index and statistics expressions, so the table's owner does it: with triggers on, and while a
-- materialized view is filled, where Postgres lets code leave nothing behind in the session. The owner reads through a
-- superuser's view, which passes row security and lends no rights to any code. Nothing that is made here outlasts the block.
DO $$
DECLARE
    query text := 'WITH source AS (SELECT * FROM pg_temp.neki_rows OFFSET 0) ' || current_setting('__neki.query');
    result text := 'information_schema._neki_opened_' || pg_backend_pid();
    facts pg_class;
    opened text;
BEGIN
    EXECUTE 'CREATE TEMPORARY VIEW neki_rows AS SELECT * FROM ONLY ' || current_setting('__neki.table');
    -- This is the relation that the view has locked, whatever has the name by now. Locking its row fails if the snapshot
    -- shows a former owner, and that lock is given back at once.
    SELECT * INTO facts FROM pg_class WHERE oid IN (
        SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
        WHERE ev_class = 'pg_temp.neki_rows'::regclass AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class);
    IF facts.relkind IS DISTINCT FROM 'r' THEN
        RAISE object_in_use USING MESSAGE = format('table %s has changed', current_setting('__neki.table'));
    END IF;
    BEGIN
        PERFORM FROM pg_class WHERE oid = facts.oid AND xmax::text <> '0' FOR SHARE;
        RAISE SQLSTATE 'NK000';
    EXCEPTION WHEN SQLSTATE 'NK000' THEN
    END;

    CREATE FUNCTION pg_temp.neki_open(query text) RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS $open$
    DECLARE
        opened refcursor;
    BEGIN
        OPEN opened NO SCROLL FOR EXECUTE query;
        RETURN opened;
    END $open$;
    EXECUTE format('ALTER FUNCTION pg_temp.neki_open(text) OWNER TO %1$s; GRANT SELECT ON pg_temp.neki_rows TO %1$s', facts.relowner::regrole);
    EXECUTE format($fill$
        CREATE MATERIALIZED VIEW %s USING heap AS SELECT pg_temp.neki_open(%L) AS opened
        FROM set_config('session_replication_role', 'origin', true) AS triggers, set_config('cursor_tuple_fraction', '1', true) AS whole
        $fill$, result, query);
    EXECUTE 'SELECT opened FROM ' || result INTO opened;
    EXECUTE format('DROP MATERIALIZED VIEW %s; DROP FUNCTION pg_temp.neki_open(text); DROP VIEW pg_temp.neki_rows', result);
    PERFORM set_config('__neki.cursor', opened, true);
END $$

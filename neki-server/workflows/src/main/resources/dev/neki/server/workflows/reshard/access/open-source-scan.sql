-- Does on an import's source, which has none of our functions, what pg_neki.open_scan does on a shard. It opens a cursor
-- for the query in the setting __neki.query, in which the name source stands for the table in __neki.table, and leaves the
-- cursor's name in __neki.cursor.
--
-- Planning runs the table's index and statistics expressions, so the table's owner does it: with triggers on, and while a
-- materialized view is filled, where Postgres lets code leave nothing behind in the session. The owner reads through the
-- importing role's view, which lends that role's right to the rows, and none to any code. Nothing that is made here outlasts
-- the block.
DO $$
DECLARE
    query text := 'WITH source AS (SELECT * FROM pg_temp.neki_rows OFFSET 0) ' || current_setting('__neki.query');
    scratch text := quote_ident('neki_' || gen_random_uuid());
    own_xid bigint := pg_current_xact_id()::text::bigint;
    replacer bigint;
    facts pg_class;
    opened text;
BEGIN
    EXECUTE 'CREATE TEMPORARY VIEW neki_rows AS SELECT * FROM ONLY ' || current_setting('__neki.table');
    -- This is the relation that the view has locked, whatever has the name by now.
    SELECT * INTO facts FROM pg_class WHERE oid IN (
        SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
        WHERE ev_class = 'pg_temp.neki_rows'::regclass AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class);
    IF facts.relkind IS DISTINCT FROM 'r' THEN
        RAISE object_in_use USING MESSAGE = format('table %s has changed', current_setting('__neki.table'));
    END IF;
    -- The snapshot may show a former owner if a later transaction has replaced the table's row in pg_class. Only a superuser
    -- could find that out by locking the row. So xmax is widened to 64 bits, as the nearest such id to this transaction's.
    SELECT own_xid + (xmax::text::bigint - own_xid)::bit(32)::int INTO replacer FROM pg_class WHERE oid = facts.oid AND xmax::text <> '0';
    IF replacer >= pg_snapshot_xmin(pg_current_snapshot())::text::bigint THEN
        IF pg_xact_status(replacer::text::xid8) = 'committed' THEN
            RAISE serialization_failure USING MESSAGE = format('table %s has changed', current_setting('__neki.table'));
        END IF;
    END IF;

    CREATE FUNCTION pg_temp.neki_open(query text) RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS $open$
    DECLARE
        opened refcursor;
    BEGIN
        OPEN opened NO SCROLL FOR EXECUTE query;
        RETURN opened;
    END $open$;
    -- A superuser's code gains nothing from the importing role, which may be unable to give it a function.
    IF NOT (SELECT rolsuper FROM pg_roles WHERE oid = facts.relowner) THEN
        EXECUTE format('ALTER FUNCTION pg_temp.neki_open(text) OWNER TO %1$s; GRANT SELECT ON pg_temp.neki_rows TO %1$s', facts.relowner::regrole);
    END IF;
    EXECUTE 'CREATE SCHEMA ' || scratch;
    EXECUTE format($fill$
        CREATE MATERIALIZED VIEW %s.result USING heap AS SELECT pg_temp.neki_open(%L) AS opened
        FROM set_config('cursor_tuple_fraction', '1', true) AS whole %s
        $fill$, scratch, query,
        CASE WHEN current_setting('is_superuser')::boolean THEN $on$, set_config('session_replication_role', 'origin', true) AS triggers$on$ END);
    EXECUTE format('SELECT opened FROM %s.result', scratch) INTO opened;
    EXECUTE format('DROP MATERIALIZED VIEW %1$s.result; DROP SCHEMA %1$s; DROP FUNCTION pg_temp.neki_open(text); DROP VIEW pg_temp.neki_rows', scratch);
    PERFORM set_config('__neki.cursor', opened, true);
END $$

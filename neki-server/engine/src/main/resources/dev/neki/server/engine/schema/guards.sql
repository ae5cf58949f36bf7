-- What these tables hold is trusted, and some of it is run as a superuser. Neither privileges nor row security keep out
-- every member of pg_write_all_data, and a trigger does.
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

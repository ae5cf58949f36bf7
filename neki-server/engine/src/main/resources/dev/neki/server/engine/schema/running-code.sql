-- Keeps a role from redefining names under code that the router has analyzed, and that has yet to run. RunningCode and
-- OutdatedStatements are the router's side.

-- Whether this transaction has a cursor, or may have a deferred trigger pending.
CREATE OR REPLACE FUNCTION __neki.has_unfinished_code() RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_cursors WHERE name <> '' AND creation_time < statement_timestamp()) OR EXISTS (
        SELECT FROM pg_trigger JOIN pg_locks ON relation = tgrelid
        WHERE tgdeferrable AND NOT tgisinternal AND pid = pg_backend_pid() AND mode = 'RowExclusiveLock');
END $$;

-- Returns whether all transactions of other ordinary roles' connections have ended within a moment. Until the caller's own
-- ends, later statements wait at the check of their epoch, and are then planned again.
CREATE OR REPLACE FUNCTION __neki.outwait_transactions(permit text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
DECLARE
    fenced_at timestamptz;
BEGIN
    PERFORM __neki.require_permit(permit);
    LOCK TABLE __neki.epoch_fence;
    fenced_at := clock_timestamp();
    LOOP
        PERFORM pg_stat_clear_snapshot();
        -- A server that tracks no activity gives no time.
        PERFORM FROM pg_stat_activity JOIN pg_roles ON oid = usesysid
        WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND NOT rolsuper
          AND (xact_start <= fenced_at OR state = 'disabled');
        EXIT WHEN NOT FOUND OR clock_timestamp() > fenced_at + interval '250 ms';
        PERFORM pg_sleep(0.005);
    END LOOP;
    RETURN NOT FOUND;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- Returns a call of the function of each deferred trigger that this backend may have pending, or else that the others may.
CREATE OR REPLACE FUNCTION __neki.pending_triggers(own boolean) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT format('SELECT %s', tgfoid::regprocedure) FROM pg_trigger
    WHERE tgdeferrable AND NOT tgisinternal AND tgrelid IN (
        SELECT relation FROM pg_locks JOIN pg_database ON oid = database
        WHERE (pid = pg_backend_pid()) = own AND mode = 'RowExclusiveLock' AND granted AND datname = current_database());
END $$;

-- Makes later statements wait at the check of their epoch until the caller's transaction ends. Returns false if it cannot.
CREATE OR REPLACE FUNCTION __neki.hold_statements(permit text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    LOCK TABLE __neki.epoch_fence;
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

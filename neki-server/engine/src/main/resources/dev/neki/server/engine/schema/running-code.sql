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

-- Returns a call of the function of each deferred trigger that a backend may have pending.
CREATE OR REPLACE FUNCTION __neki.pending_triggers(backend integer) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT format('SELECT %s', tgfoid::regprocedure) FROM pg_trigger
    WHERE tgdeferrable AND NOT tgisinternal AND tgrelid IN (
        SELECT relation FROM pg_locks JOIN pg_database ON oid = database
        WHERE pid = backend AND mode = 'RowExclusiveLock' AND granted AND datname = current_database());
END $$;

-- Makes later statements wait at the check of their epoch until the caller's transaction ends, and returns those that other
-- backends may have begun. The text is null where it is not known. The table is one that the backend waits for, while it has
-- locked none of that name.
--
-- An active backend that waits for its sidecar has bound a statement and is held at that check, unless it takes a COPY. The
-- pause gives a statement that has passed the check the time to start.
CREATE OR REPLACE FUNCTION __neki.running_statements(permit text) RETURNS TABLE (statement text, awaited_table name)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' SET jit = off AS $$
DECLARE
    -- A text that was cut off may end up to one character short of the limit.
    longest integer := pg_size_bytes(current_setting('track_activity_query_size')) - 5;
BEGIN
    PERFORM __neki.require_permit(permit);
    LOCK TABLE __neki.epoch_fence;
    PERFORM pg_stat_clear_snapshot();
    PERFORM FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND state <> 'idle';
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM pg_sleep(0.05), pg_stat_clear_snapshot();
    RETURN QUERY
    WITH locks AS MATERIALIZED (SELECT pid, relation, granted FROM pg_locks),
    others AS (
        SELECT pid, state, wait_event, query FROM pg_stat_activity
        WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND state <> 'idle')
    SELECT CASE WHEN state = 'active' AND octet_length(query) < longest THEN query END, (
        SELECT relname FROM locks JOIN pg_class ON oid = relation WHERE locks.pid = others.pid
        GROUP BY relname HAVING NOT bool_or(granted) LIMIT 1)
    FROM others
    WHERE CASE state
        WHEN 'active' THEN wait_event IS DISTINCT FROM 'ClientRead' OR pid IN (SELECT pid FROM pg_stat_progress_copy)
        WHEN 'disabled' THEN pid IN (SELECT pid FROM locks) END
    UNION SELECT __neki.pending_triggers(pid), NULL FROM others;
EXCEPTION WHEN lock_not_available THEN
    RETURN NEXT;
END $$;

-- Only the authoritative shard's sequences give values. On the other shards these make a sequence stand at its bound,
-- so that a call which has missed the router fails, and put it back at its start for DDL that checks its position.
-- After DDL, only the sequences that the transaction has locked can have left their bounds.
CREATE OR REPLACE FUNCTION __neki.exhaust_sequences(permit text, only_locked boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    disabled record;
BEGIN
    PERFORM __neki.require_permit(permit);
    FOR disabled IN
        SELECT s.seqrelid::regclass AS name, s.seqcycle, CASE WHEN s.seqincrement > 0 THEN s.seqmax ELSE s.seqmin END AS bound
        FROM (SELECT seqrelid FROM pg_sequence WHERE NOT only_locked
              UNION SELECT relation FROM pg_locks WHERE only_locked AND pid = pg_backend_pid() AND mode <> 'AccessShareLock') wanted,
            LATERAL (SELECT * FROM pg_sequence WHERE seqrelid = wanted.seqrelid OFFSET 0) s
        WHERE (SELECT relpersistence <> 't' FROM pg_class WHERE oid = s.seqrelid)
    LOOP
        IF disabled.seqcycle THEN
            PERFORM pg_neki.run_script(format('ALTER SEQUENCE %s NO CYCLE', disabled.name));
        END IF;
        IF pg_sequence_last_value(disabled.name) IS DISTINCT FROM disabled.bound THEN
            PERFORM setval(disabled.name, disabled.bound);
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION __neki.restart_sequence(permit text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    EXECUTE format('ALTER SEQUENCE %s RESTART', name::regclass);
END $$;

-- No statement can write to a materialized view, so for as long as the router fills one, it is a table. The caller
-- holds its exclusive lock. No publication may take it for one.
CREATE OR REPLACE FUNCTION __neki.open_materialized_view(permit text, view oid, open boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    UPDATE pg_class
    SET relkind = CASE WHEN open THEN 'r' ELSE 'm' END::"char", relhasrules = NOT open, relispopulated = true
    WHERE oid = view;
    PERFORM pg_neki.skip_decoding(view, open);
END $$;

-- Returns the users' functions that indexes call, by themselves or behind an operator.
CREATE OR REPLACE FUNCTION __neki.calls_of_indexes() RETURNS TABLE (index name, schema name, function name)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT c.relname, n.nspname, p.proname
    FROM pg_depend d JOIN pg_class c ON (c.tableoid, c.oid) = (d.classid, d.objid)
    LEFT JOIN pg_operator o ON (o.tableoid, o.oid) = (d.refclassid, d.refobjid)
    JOIN pg_proc p ON p.oid = coalesce(o.oprcode::oid, d.refobjid) JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE d.classid = 'pg_class'::regclass AND d.refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
      AND d.deptype = 'n' AND c.relkind = 'i' AND c.relpersistence <> 't';
END $$;

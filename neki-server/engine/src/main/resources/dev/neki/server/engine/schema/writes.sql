-- How many transactions have moved rows of a table away from this shard: the sum of the table's rows here. Each mover
-- adds a row of its own, so that none waits for another, and folds the older rows into it.
CREATE TABLE IF NOT EXISTS __neki.movers (relation oid NOT NULL, mover xid8 NOT NULL, moves bigint NOT NULL, PRIMARY KEY (relation, mover));

CREATE OR REPLACE FUNCTION __neki.note_move(permit text, moved oid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    IF NOT EXISTS (SELECT FROM __neki.movers WHERE relation = moved AND mover = pg_current_xact_id()) THEN
        WITH folded AS (
            DELETE FROM __neki.movers
            WHERE current_setting('transaction_isolation') = 'read committed' AND relation = moved
              AND mover IN (SELECT mover FROM __neki.movers WHERE relation = moved FOR UPDATE SKIP LOCKED)
            RETURNING moves)
        INSERT INTO __neki.movers SELECT moved, pg_current_xact_id(), 1 + coalesce(sum(moves), 0) FROM folded;
    END IF;
END $$;

-- Returns that count, without the caller's own transaction.
CREATE OR REPLACE FUNCTION __neki.moves(moved oid) RETURNS numeric
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT coalesce(sum(moves), 0) - count(*) FILTER (WHERE mover = pg_current_xact_id_if_assigned())
            FROM __neki.movers WHERE relation = moved);
END $$;

-- Whether a row's xmin is that of a committed transaction, and not older than the given one.
CREATE OR REPLACE FUNCTION __neki.committed_since(writer xid, oldest xid8) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    whole xid8 := (oldest::text::bigint + ((writer::text::bigint - oldest::text::bigint) & 4294967295))::text::xid8;
BEGIN
    RETURN CASE WHEN whole < pg_snapshot_xmax(pg_current_snapshot()) THEN pg_xact_status(whole) = 'committed' ELSE false END;
END $$;

-- Returns currval of each sequence that the transaction has used on this connection, and whether it is lastval.
CREATE OR REPLACE FUNCTION __neki.drawn(permit text) RETURNS TABLE (sequence oid, value bigint, latest boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    FOR sequence IN
        SELECT DISTINCT relation FROM pg_locks JOIN pg_sequence ON seqrelid = relation
        WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'
    LOOP
        value := NULL;
        latest := false;
        BEGIN
            value := currval(sequence);
            latest := value = lastval();
        EXCEPTION WHEN object_not_in_prerequisite_state THEN
        END;
        RETURN NEXT;
    END LOOP;
END $$;

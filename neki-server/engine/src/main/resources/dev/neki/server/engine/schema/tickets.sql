-- SERIALIZABLE across shards. Postgres finds the conflicts on each shard, and the ticket makes all shards agree on the order
-- of the transactions that span them.
CREATE TABLE IF NOT EXISTS __neki.ticket (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    taken bigint NOT NULL DEFAULT 0
);

-- It takes a permit, since a role that held the ticket would fail everybody else's commits. It sets off no user's code.
CREATE OR REPLACE FUNCTION __neki.take_ticket(permit text, writes boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_neki.check_permit(permit, 'ticket');
    IF writes THEN
        PERFORM FROM __neki.ticket FOR NO KEY UPDATE NOWAIT;
        UPDATE __neki.ticket SET taken = taken + 1;
    ELSE
        PERFORM taken FROM __neki.ticket;
    END IF;
END $$;

-- The change stream. Only the slots and the cuts of the maintenance database on the authoritative shard are used.

-- A replication slot of the cluster. Each shard has a logical slot for it, neki_stream_ID.
CREATE TABLE IF NOT EXISTS __neki.stream_slots (
    name text PRIMARY KEY,
    format integer NOT NULL,
    id bigint NOT NULL UNIQUE,
    database oid NOT NULL,
    temporary boolean NOT NULL,
    two_phase boolean NOT NULL,
    failover boolean NOT NULL,
    -- The position that the consumer has confirmed, and the last cut that is not after it. Both are 0 while the slot is made.
    confirmed bigint NOT NULL DEFAULT 0,
    cut bigint NOT NULL DEFAULT 0,
    -- For each shard as of that cut: the LSN from which its log is needed, and its copies of reference tables.
    resume jsonb NOT NULL DEFAULT '{}',
    copies jsonb NOT NULL DEFAULT '{}',
    publications jsonb,
    -- The lease of the session that uses the slot. It has the session's process id in its low 32 bits.
    holder bigint NOT NULL,
    held_until timestamptz NOT NULL,
    -- A slot starts from a cut of its own. While it is being made, only new slots may store a cut before this time.
    next_cut_until timestamptz
);

-- One snapshot of all shards of a database. Each cut names the one before it, so two routers cannot both add the next.
CREATE TABLE IF NOT EXISTS __neki.stream_cuts (
    database oid NOT NULL,
    number bigint NOT NULL,
    previous bigint NOT NULL,
    -- Whether rows have moved since the previous cut. Only then can it have other shards.
    moved boolean NOT NULL,
    cut jsonb NOT NULL,
    PRIMARY KEY (database, number),
    UNIQUE (database, previous)
);
CREATE INDEX IF NOT EXISTS stream_cuts_after_moves ON __neki.stream_cuts (database, number) WHERE moved;

-- Tells the stream how to take a shard's next changes. A row lists the OIDs of tables, or for a STEP or a COMMIT has its
-- number. Rows matter only in the WAL. They are text, which reads the same in pgoutput's binary mode.
CREATE TABLE IF NOT EXISTS __neki.stream_marks (kind text NOT NULL, tables text NOT NULL);
ALTER TABLE __neki.stream_marks REPLICA IDENTITY FULL;

CREATE OR REPLACE FUNCTION pg_neki.log_mark(kind text, numbers text) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    place tid;
BEGIN
    INSERT INTO __neki.stream_marks VALUES (kind, numbers) RETURNING ctid INTO place;
    DELETE FROM __neki.stream_marks WHERE ctid = place;
END $$;

-- Takes the tables' names as a JSON array. A table's changes may be published under the name of a partitioned ancestor, a
-- partition or an inheritance child, so a move is marked for all of those.
CREATE OR REPLACE FUNCTION __neki.mark_stream(permit text, kind text, tables text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    marked oid[];
BEGIN
    PERFORM __neki.require_permit(permit);
    marked := ARRAY(SELECT json_array_elements_text(tables::json)::regclass::oid);
    IF kind = 'MOVING' THEN
        marked := ARRAY(
            WITH RECURSIVE family (oid) AS (
                SELECT coalesce(pg_partition_root(moved)::oid, moved) FROM unnest(marked) moved
                UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
            TABLE family);
    END IF;
    PERFORM pg_neki.log_mark(kind, array_to_string(marked, ' '));
END $$;

-- Logs that a transaction's next changes on this shard follow all that it has made under a lower number on any shard. The
-- notes in __neki.key_changes take the number from the word stepNUMBER, which stays last in the setting that no client can write
-- (see clock.sql).
CREATE OR REPLACE FUNCTION __neki.mark_step(permit text, number bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    words text := split_part(current_setting('backtrace_functions'), ',step', 1);
BEGIN
    PERFORM __neki.require_permit(permit);
    IF current_setting('transaction_read_only') = 'off' THEN
        words := set_config('backtrace_functions', CASE WHEN starts_with(words, 'neki,') THEN words ELSE 'neki,,' END || ',step' || number, true);
        PERFORM pg_neki.log_mark('STEP', number::text);
    END IF;
END $$;

-- Logs the time by which a transaction is ordered among those of other shards.
CREATE OR REPLACE FUNCTION __neki.mark_commit(permit text, micros bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    IF current_setting('transaction_read_only') = 'off' THEN
        PERFORM pg_neki.log_mark('COMMIT', micros::text);
    END IF;
END $$;

CREATE OR REPLACE VIEW __neki.replication_slots AS
SELECT * FROM jsonb_to_recordset(__neki.report('replication_slots')) AS s (
    slot_name text, database text, active boolean, shard_uid text, retained_bytes bigint, problem text);

-- The router puts the following in the place of Postgres's own.

-- The slot is made when the statement has run, so the position at which it starts is not known yet.
CREATE OR REPLACE FUNCTION __neki.pg_create_logical_replication_slot(
    slot_name name, plugin name, "temporary" boolean DEFAULT false, twophase boolean DEFAULT false, failover boolean DEFAULT false,
    OUT slot_name name, OUT lsn pg_lsn) LANGUAGE sql STRICT
BEGIN ATOMIC
    SELECT $1, NULL::pg_lsn FROM __neki.request(jsonb_build_object(
        'kind', 'create_slot', 'name', $1, 'plugin', $2, 'temporary', $3, 'two_phase', $4, 'failover', $5));
END;

CREATE OR REPLACE FUNCTION __neki.pg_drop_replication_slot(name) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'drop_slot', 'name', $1));

CREATE OR REPLACE FUNCTION __neki.pg_current_wal_lsn() RETURNS pg_lsn LANGUAGE sql STABLE
RETURN (__neki.report('stream_position') ->> 0)::pg_lsn;

CREATE OR REPLACE FUNCTION __neki.pg_current_wal_flush_lsn() RETURNS pg_lsn LANGUAGE sql STABLE RETURN __neki.pg_current_wal_lsn();
CREATE OR REPLACE FUNCTION __neki.pg_current_wal_insert_lsn() RETURNS pg_lsn LANGUAGE sql STABLE RETURN __neki.pg_current_wal_lsn();

-- Consumers name it beside those, for the case that they have reached a standby. A cluster never is one.
CREATE OR REPLACE FUNCTION __neki.pg_last_wal_receive_lsn() RETURNS pg_lsn LANGUAGE sql STABLE RETURN NULL::pg_lsn;

-- A subscriber asks it which tables to copy. Its parameters depend on the server's version, which pg_upgrade may have changed.
DROP FUNCTION IF EXISTS __neki.pg_get_publication_tables;
DO $$
BEGIN
    EXECUTE (
        SELECT format($create$
            CREATE FUNCTION __neki.pg_get_publication_tables(%s) RETURNS SETOF record LANGUAGE sql STABLE STRICT
            SET search_path = pg_catalog, pg_temp AS $body$
                SELECT * FROM pg_get_publication_tables(%s $1) WHERE relid NOT IN (
                    SELECT oid FROM pg_class WHERE relnamespace IN ('__neki'::regnamespace, 'pg_neki_move'::regnamespace))
            $body$ $create$, pg_get_function_arguments(oid), CASE WHEN provariadic <> 0 THEN 'VARIADIC' END)
        FROM pg_proc WHERE oid = 'pg_catalog.pg_get_publication_tables'::regproc);
END $$;

-- Format 1 of the schema __neki, which every database has on every shard.
CREATE SCHEMA __neki;
GRANT USAGE ON SCHEMA __neki TO PUBLIC;

-- One row. The secret is the same on all shards, and proves to a helper that a router calls it. Some roles can read
-- every table, so it is kept masked, and checked by its hash. The database is the one that the topology was written
-- for, which a copy or a rename leaves behind.
CREATE TABLE __neki.state (
    format integer NOT NULL,
    masked_secret text NOT NULL,
    secret_hash bytea NOT NULL,
    database name NOT NULL,
    topology text NOT NULL,
    moves bigint NOT NULL DEFAULT 0,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);

-- Its lock makes changes of the schema commit one at a time.
CREATE TABLE __neki.epoch_lock ();

-- The outcome of each commit that spans shards and that this shard decides.
CREATE TABLE __neki.decisions (
    key text COLLATE "C" PRIMARY KEY,
    committed boolean NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    writer xid8 NOT NULL DEFAULT pg_current_xact_id()
);

-- Without a policy, this keeps out the roles that may read or write all data.
ALTER TABLE __neki.state ENABLE ROW LEVEL SECURITY;
ALTER TABLE __neki.decisions ENABLE ROW LEVEL SECURITY;

-- Whoever reads the epoch waits for its lock, which a workflow takes while it switches.
CREATE TABLE __neki.epoch_fence ();
GRANT SELECT ON __neki.epoch_fence TO PUBLIC;

-- A function and not a row, since Postgres reads the latest definition whatever the transaction's snapshot.
CREATE FUNCTION __neki.epoch() RETURNS bigint LANGUAGE sql
AS 'SELECT ''1''::pg_catalog.int8 FROM (SELECT pg_catalog.count(*) FROM __neki.epoch_fence) AS fence';

-- Counts the commits that have moved rows between shards.
CREATE FUNCTION __neki.moves() RETURNS bigint LANGUAGE sql AS 'SELECT 0::pg_catalog.int8';

-- Masks 64 hex digits, or unmasks them. The mask comes from the random nonce in the server's control file, which its
-- standbys and base backups share and no table shows. These bytes lie inside the nonce in Postgres 15 to 18.
CREATE FUNCTION __neki.mask(digits text) RETURNS text LANGUAGE sql STRICT
RETURN encode(substr(varbit_send(('x' || digits)::bit(256)
    # ('x' || encode(sha256(pg_read_binary_file('global/pg_control', 260, 24)), 'hex'))::bit(256)), 5), 'hex');

CREATE FUNCTION __neki.secret() RETURNS text LANGUAGE sql
RETURN (SELECT __neki.mask(masked_secret) FROM __neki.state);

REVOKE ALL ON FUNCTION __neki.mask, __neki.secret FROM PUBLIC;

CREATE FUNCTION __neki.require_router(secret text) RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF sha256(convert_to(secret, 'UTF8')) IS DISTINCT FROM (SELECT secret_hash FROM __neki.state) THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a router may call this function';
    END IF;
END $$;

-- Starts an epoch, which is returned: the given one, or else the next. Epochs follow the clock, so that a database that
-- is dropped and made again never goes back to an old one. No event trigger hears of it.
CREATE FUNCTION __neki.advance_epoch(secret text, given bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
DECLARE
    started bigint;
BEGIN
    PERFORM __neki.require_router(secret);
    LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
    started := coalesce(given, greatest(__neki.epoch() + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint));
    EXECUTE format('CREATE OR REPLACE FUNCTION __neki.epoch() RETURNS bigint LANGUAGE sql AS %L',
        format('SELECT %L::pg_catalog.int8 FROM (SELECT pg_catalog.count(*) FROM __neki.epoch_fence) AS fence', started));
    RETURN started;
END $$;

CREATE FUNCTION __neki.note_move(secret text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    LOCK TABLE __neki.epoch_lock IN EXCLUSIVE MODE;
    UPDATE __neki.state SET moves = moves + 1;
    EXECUTE format('CREATE OR REPLACE FUNCTION __neki.moves() RETURNS bigint LANGUAGE sql AS %L',
        format('SELECT %s::pg_catalog.int8', (SELECT moves FROM __neki.state)));
END $$;

CREATE FUNCTION __neki.snapshot_shows_moves() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT moves = __neki.moves() FROM __neki.state';

CREATE FUNCTION __neki.topology() RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT topology FROM __neki.state';

-- Replaces the topology, if it is still the expected one or none is expected.
CREATE FUNCTION __neki.store_topology(secret text, document text, expected text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    UPDATE __neki.state SET topology = document WHERE topology::jsonb = coalesce(nullif(expected, ''), topology)::jsonb;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'another transaction has changed the topology',
            HINT = 'The transaction might succeed if retried.';
    END IF;
END $$;

-- Sets, until the transaction ends, a setting that only a superuser may.
CREATE FUNCTION __neki.set_local(secret text, name text, value text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_router(secret);
    PERFORM set_config(name, value, true);
END $$;

-- Has the caller's COMMIT or PREPARE wait for the disk and for the synchronous standbys. If that wait is cancelled,
-- Postgres only warns, and the router must hear the warning.
CREATE FUNCTION __neki.make_durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_catalog.current_setting('synchronous_commit') OPERATOR(pg_catalog.=) ANY ('{off,local}'::pg_catalog.text[]) THEN
        PERFORM pg_catalog.set_config('synchronous_commit', 'on', true);
    END IF;
    IF pg_catalog.current_setting('client_min_messages') OPERATOR(pg_catalog.=) 'error' THEN
        PERFORM pg_catalog.set_config('client_min_messages', 'warning', true);
    END IF;
END $$;

-- Makes the caller's commit the commit of the transaction whose key is the token's hash, and makes that commit durable.
-- Every commit across shards runs it. So it assigns, which needs no executor, where it could PERFORM.
CREATE FUNCTION __neki.decide(token text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unused text;
BEGIN
    INSERT INTO __neki.decisions (key, committed) VALUES (encode(sha256(convert_to(token, 'UTF8')), 'hex'), true)
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'the commit took so long that recovery has rolled it back',
            HINT = 'The transaction might succeed if retried.';
    END IF;
    -- Recovery waits for this row, so a router that stalls must not keep it pending for longer than a gate's lease.
    unused := set_config('idle_in_transaction_session_timeout', '4s', true);
    unused := __neki.make_durable();
END $$;

-- Returns whether a transaction has committed, and if it has not, keeps it from ever doing so. It always writes: a
-- decision may be visible here and not yet on a standby, and only a commit of our own waits for that.
CREATE FUNCTION __neki.settle(wanted text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
BEGIN
    PERFORM __neki.make_durable();
    INSERT INTO __neki.decisions AS known (key, committed) VALUES (wanted, false)
    ON CONFLICT (key) DO UPDATE SET committed = known.committed;
    RETURN (SELECT committed FROM __neki.decisions WHERE key = wanted);
END $$;

-- Tells the router that the calling statement has its snapshot. No setting holds back a notice of this level.
CREATE FUNCTION __neki.started() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE INFO USING ERRCODE = 'NK001', MESSAGE = 'started';
    RETURN true;
END $$;

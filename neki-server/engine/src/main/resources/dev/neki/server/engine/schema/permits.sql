-- How a SECURITY DEFINER helper knows that a router calls it.
--
--   key    = sha256(salt, nonce)                 made here; routers read it as a query's result, which no log shows
--   grant  = mac(key, 'permit ' || subject)      made by the router, and sent only as far as the sidecar
--   permit = mac(grant, backend || statement)    made by the sidecar, and sent to the shard as a parameter
--
-- So a permit that is found in a log holds only for the same text on the same backend. The only way to that backend is
-- through its sidecar, which lets no client's statement have that text. A statement that has a client's own expressions
-- beside a helper's call could still use it, so such a helper must put pg_neki.transaction_start() into its subject.

-- One row. Routers hear of a new key within seconds, and the former one holds meanwhile.
CREATE TABLE IF NOT EXISTS __neki.key_salts (
    salt bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()),
    former_salt bytea,
    rotated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);

-- Some roles can read every table, so the salt is not the key. The other part is the random nonce in the server's control
-- file, which its standbys and base backups share and no table shows. These bytes lie inside it in Postgres 15 to 18.
CREATE OR REPLACE FUNCTION pg_neki.key(salt bytea) RETURNS bytea LANGUAGE sql
RETURN sha256(salt || pg_read_binary_file('global/pg_control', 260, 24));

-- The key has a fixed length, and so has the hash after it, which rules out length extension.
CREATE OR REPLACE FUNCTION pg_neki.mac(key bytea, message text) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(key || sha256(convert_to(message, 'UTF8')));

-- Returns the keys that hold: the current one, and for a minute after a rotation the former one.
CREATE OR REPLACE FUNCTION pg_neki.keys() RETURNS bytea[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    salts record;
BEGIN
    SELECT salt, former_salt, rotated_at > statement_timestamp() - interval '1 minute' AS is_recent
    INTO salts FROM __neki.key_salts;
    RETURN ARRAY[pg_neki.key(salts.salt)]
        || CASE WHEN salts.is_recent AND salts.former_salt IS NOT NULL THEN ARRAY[pg_neki.key(salts.former_salt)] END;
END $$;

-- Whether a router has signed a message for this shard and database, with ShardKey.sign. Start each kind of message with a
-- word of its own. Keys are used only in simple expressions, here and below, since logs can show the parameters of queries.
CREATE OR REPLACE FUNCTION pg_neki.is_signed(message text, signature text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    key bytea;
BEGIN
    FOREACH key IN ARRAY pg_neki.keys() LOOP
        IF encode(pg_neki.mac(key, message), 'hex') = signature THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END $$;

-- Returns a value with a signature for one purpose, this backend and this transaction, to be kept in a setting.
CREATE OR REPLACE FUNCTION pg_neki.seal(purpose text, value text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN encode(pg_neki.mac((pg_neki.keys())[1], pg_neki.sealed_message(purpose, value)), 'hex') || value;
END $$;

-- Returns the value again, or null if it has not been sealed so.
CREATE OR REPLACE FUNCTION pg_neki.unseal(purpose text, sealed text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN pg_neki.is_signed(pg_neki.sealed_message(purpose, substr(sealed, 65)), left(sealed, 64)) THEN substr(sealed, 65) END;
END $$;

-- Tells this transaction from the backend's others.
CREATE OR REPLACE FUNCTION pg_neki.transaction_start() RETURNS text LANGUAGE sql STABLE
RETURN extract(epoch FROM transaction_timestamp());

CREATE OR REPLACE FUNCTION pg_neki.sealed_message(purpose text, value text) RETURNS text LANGUAGE sql STABLE
RETURN concat_ws(' ', 'sealed', purpose, pg_backend_pid(), pg_neki.transaction_start(), value);

-- Tells this backend from all that the server has had. It is IMMUTABLE so that a backend's cached plans keep the answer, since
-- finding it copies the state of every backend.
CREATE OR REPLACE FUNCTION pg_neki.backend() RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (SELECT pid || ' ' || extract(epoch FROM backend_start) FROM pg_stat_get_activity(pg_backend_pid()));
END $$;

-- Throws unless the permit is for this subject, this backend and the statement that it is running. A client's code must not
-- have changed the encoding, or the helper's arguments and results would not be the router's text.
CREATE OR REPLACE FUNCTION pg_neki.check_permit(permit text, subject text) RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
    backend text := pg_neki.backend();
    key bytea;
BEGIN
    IF pg_client_encoding() <> 'UTF8' THEN
        PERFORM __neki.unless_encoding('client_encoding');
    END IF;
    FOREACH key IN ARRAY pg_neki.keys() LOOP
        IF encode(pg_neki.mac(pg_neki.mac(key, 'permit ' || subject), backend || ' ' || current_query()), 'hex') = permit THEN
            RETURN;
        END IF;
    END LOOP;
    IF current_setting('transaction_isolation') NOT LIKE 'read %' AND (SELECT xmax::text <> '0' FROM __neki.key_salts) THEN
        RAISE serialization_failure USING MESSAGE = 'the keys have been rotated since the transaction took its snapshot',
            HINT = 'The transaction might succeed if retried.';
    END IF;
    RAISE insufficient_privilege USING MESSAGE = 'only a router may call this function';
END $$;

-- Every helper with more rights than its caller starts with PERFORM of this. The statement itself must call the helper,
-- since a user's code that it sets off runs under the same text on the same backend. The context then has three lines:
-- this function, the PERFORM's query, and the helper. Under some settings the statement's parameters follow.
CREATE OR REPLACE FUNCTION __neki.require_permit(permit text, subject text DEFAULT '') RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers text;
    unused text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF strpos(callers, 'call_fetch(') > 0 THEN
        IF pg_neki.is_passed_permit(permit, subject, callers) THEN
            RETURN;
        END IF;
    END IF;
    unused := pg_neki.check_permit(CASE WHEN split_part(callers, chr(10), 4) ~ '^($|unnamed portal |portal ")' THEN permit END, subject);
END $$;

CREATE OR REPLACE FUNCTION __neki.rotate_key(permit text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    UPDATE __neki.key_salts SET former_salt = salt, salt = DEFAULT, rotated_at = DEFAULT;
END $$;

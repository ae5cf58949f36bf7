-- Accounts with a global unique key, entries that refer to them across shards, and two tables whose triggers need other shards.
CREATE TABLE accounts (id bigint PRIMARY KEY, email text UNIQUE, balance int DEFAULT 0);
CREATE TABLE entries (id bigint PRIMARY KEY, account bigint REFERENCES accounts ON DELETE CASCADE);
CREATE INDEX ON entries (account);
CREATE TABLE plain (id bigint PRIMARY KEY, value int);
CREATE TABLE audited (id bigint PRIMARY KEY, value int);
CREATE TABLE audit (id bigserial PRIMARY KEY, what text, at timestamptz DEFAULT now());
CREATE TABLE counted (id bigint PRIMARY KEY, counter int);
CREATE TABLE counters (id int PRIMARY KEY, total int);
\if :sharded
SELECT format('SELECT __neki.shard_table(%L, ''id'')', name)
FROM unnest('{accounts, entries, plain, audited, audit, counted, counters}'::text[]) name \gexec
\endif
INSERT INTO counters SELECT i, 0 FROM generate_series(0, 99) i;

CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit (what) VALUES (TG_OP || ' ' || to_jsonb(NEW));
    RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT OR UPDATE ON audited FOR EACH ROW EXECUTE FUNCTION audit();

CREATE FUNCTION add_to_counter() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE counters SET total = total + 1 WHERE id = NEW.counter;
    RETURN NEW;
END $$;
CREATE TRIGGER add_to_counter BEFORE INSERT ON counted FOR EACH ROW EXECUTE FUNCTION add_to_counter();

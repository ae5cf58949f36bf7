-- setup: setup.sql

-- # functions
CREATE FUNCTION stamp(int) RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN now(); END $$;
CREATE FUNCTION stamp_sql(int) RETURNS timestamp LANGUAGE sql AS 'SELECT 1; SELECT localtimestamp(6)';
CREATE FUNCTION stamp_tree(n int, at timestamptz DEFAULT now()) RETURNS boolean RETURN at = current_timestamp AND at = stamp(n);
CREATE FUNCTION begun(int) RETURNS timestamptz LANGUAGE plpgsql AS $$ BEGIN RETURN statement_timestamp(); END $$;
CREATE FUNCTION named() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT string_agg(key, ' ') FROM (SELECT now()::date, current_time) t, json_each(to_json(t))); END $$;
SELECT count(DISTINCT stamp(id)), bool_and(stamp(id) = now()), bool_and(stamp_sql(id) = localtimestamp) FROM accounts;
SELECT id, stamp_tree(id), begun(id) = statement_timestamp(), named() FROM accounts;
SELECT stamp(id) = now() FROM accounts WHERE id IN ($1, $2); -- [1, 6]
CREATE TABLE stamps (id int PRIMARY KEY, at timestamptz DEFAULT stamp(1));
SELECT __neki.shard_table('stamps');
BEGIN;
INSERT INTO stamps VALUES (1);
SAVEPOINT s;
SELECT stamp(id) = now() FROM accounts WHERE id = 6;
ROLLBACK TO s;
INSERT INTO stamps VALUES (6);
INSERT INTO stamps SELECT id, stamp(id) FROM accounts WHERE id NOT IN (1, 6);
SELECT count(*), bool_and(at = now()), bool_and(begun(id) = statement_timestamp()) FROM stamps;
SELECT stamp(1) = now();
COMMIT;

-- # policies
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE TABLE offers (id int PRIMARY KEY, at timestamptz DEFAULT now() CHECK (at < now() + '1 day'));
SELECT __neki.shard_table('offers');
GRANT ALL ON offers TO placed_clerk;
ALTER TABLE offers ENABLE ROW LEVEL SECURITY;
CREATE POLICY fresh ON offers USING (at = now());
SET ROLE placed_clerk;
INSERT INTO offers VALUES (20);
BEGIN;
INSERT INTO offers SELECT generate_series(1, 8);
SELECT id FROM offers;
SELECT id FROM offers WHERE id = 6;
UPDATE offers SET at = at WHERE id = 2;
COPY (SELECT count(*) FROM offers) TO STDOUT;
COMMIT;
SELECT id FROM offers;

-- # a default inside a function
CREATE TABLE notes (account int, at timestamptz DEFAULT now());
SELECT __neki.shard_table('notes', 'account');
CREATE FUNCTION note(who int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO notes (account) VALUES (who); END $$;
SELECT note(6);
BEGIN;
INSERT INTO notes VALUES (1);
SELECT note(1);
SELECT note(1);
SELECT account FROM notes WHERE at = now();
COMMIT;

CREATE TABLE settings (name text); CREATE TABLE audit (name text, at timestamptz DEFAULT now());
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit (name) VALUES (NEW.name); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER INSERT ON settings FOR EACH ROW EXECUTE FUNCTION audit();
BEGIN;
SELECT count(*) FROM accounts WHERE id = 6 AND now() > '2000-01-01';
INSERT INTO settings VALUES ('a');
INSERT INTO settings SELECT name FROM accounts;
COPY settings FROM STDIN; -- "b\n"
DO $$ BEGIN INSERT INTO audit VALUES ('c', now()); END $$;
SELECT count(*), bool_and(at = now()) FROM audit;
COMMIT;

-- # currval
CREATE TABLE logs (id serial, line text); CREATE SEQUENCE numbers;
CREATE FUNCTION current(regclass) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN currval($1); END $$;
SELECT current('numbers');
COPY logs (line) FROM STDIN; -- "a\nb\n"
SELECT currval('logs_id_seq'), lastval();
BEGIN;
SELECT nextval('numbers');
INSERT INTO logs (line) VALUES ('c');
SELECT current('logs_id_seq');
CREATE FUNCTION draw() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('numbers'); END $$;
DECLARE c CURSOR FOR SELECT draw();
FETCH 1 FROM c;
SELECT currval('numbers');
DECLARE wide CURSOR FOR SELECT repeat('x', 1000), draw() > 0 FROM generate_series(1, 5000);
MOVE 1 IN wide;
MOVE ALL IN wide;
SELECT currval('numbers');
COMMIT;
DISCARD SEQUENCES;
SELECT current('logs_id_seq');

-- # refused
CREATE TABLE logs (id serial, line text);
CREATE FUNCTION latest() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN lastval(); END $$;
CREATE SEQUENCE numbers START 100;
BEGIN;
INSERT INTO logs (line) VALUES ('a');
SELECT nextval('numbers');
SELECT latest();

CREATE TABLE notes (account int, at timestamptz DEFAULT now());
SELECT __neki.shard_table('notes', 'account');
CREATE FUNCTION note(who int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO notes (account) VALUES (who); END $$;
BEGIN;
SELECT note(1);
SELECT note(6);

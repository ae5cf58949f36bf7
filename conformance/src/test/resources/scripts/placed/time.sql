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

-- # code reads back as written
CREATE FUNCTION spelled() RETURNS text LANGUAGE plpgsql AS $$ DECLARE now timestamptz := NOW ( /* now() */ ); BEGIN RETURN concat('now()', 2*extract(day FROM pg_catalog."now"()), CURRENT_TIMESTAMP (3), localtime, (SELECT 1 current_date)); END $$;
CREATE FUNCTION tree(at timestamptz DEFAULT now(), day date DEFAULT current_date) RETURNS text RETURN concat('__neki.now(now())', current_time(2), statement_timestamp()::date, localtimestamp);
CREATE PROCEDURE atomic() BEGIN ATOMIC SELECT now(), current_date FROM transaction_timestamp(); END;
CREATE FUNCTION plain() RETURNS timestamptz LANGUAGE sql AS 'SELECT now FROM now()';
CREATE POLICY fresh ON accounts USING (now() > '2000-01-01' AND name <> 'it''s') WITH CHECK (current_timestamp(0)::date >= current_date - 1);
SELECT proname, prosrc, pg_get_functiondef(p.oid), pg_get_function_sqlbody(p.oid), pg_get_function_arguments(p.oid), pg_get_function_arg_default(p.oid, 2), pg_get_expr(proargdefaults, 0), p.tableoid::regclass FROM pg_proc p WHERE pronamespace = 'public'::regnamespace ORDER BY 1;
SELECT to_jsonb(p) -> 'prosrc' FROM pg_catalog.pg_proc p WHERE proname = 'spelled';
SELECT prosrc FROM (SELECT * FROM pg_proc) p WHERE prosrc LIKE '%FROM now()' AND proname = 'plain';
SELECT p.prosrc, count(*) FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = 'public' GROUP BY p.oid ORDER BY proname;
SELECT routine_name, routine_definition, parameter_default FROM information_schema.routines LEFT JOIN information_schema.parameters USING (specific_name) WHERE routine_schema = 'public' ORDER BY 1, 3;
SELECT pg_catalog.pg_proc.prosrc FROM pg_catalog.pg_proc WHERE proname = 'plain';
SELECT * FROM pg_policies;
SELECT pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid, true) FROM pg_policy;
SET quote_all_identifiers = on;
SELECT pg_get_functiondef('tree'::regproc), pg_get_functiondef('atomic'::regproc), qual FROM pg_policies;
PREPARE source (name) AS SELECT prosrc FROM pg_proc WHERE proname = $1;
EXECUTE source ('spelled');
COPY (SELECT prosrc FROM pg_proc WHERE proname = 'plain') TO STDOUT;

-- # wrapped calls keep their meaning
CREATE TABLE moments (at timestamptz(3));
CREATE FUNCTION rounded(int) RETURNS SETOF moments LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN QUERY SELECT current_timestamp(3); END $$;
CREATE FUNCTION listed(int) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT now FROM now()); END $$;
CREATE FUNCTION days(int) RETURNS text STABLE RETURN concat(current_date, localtime(1), current_time(2), localtimestamp(3));
SELECT DISTINCT (rounded(id)).at = current_timestamp(3), listed(id) = now(), days(id) = concat(current_date, localtime(1), current_time(2), localtimestamp(3)) FROM accounts;
CREATE FUNCTION public.now() RETURNS timestamptz LANGUAGE sql STABLE AS $$ SELECT timestamptz '2001-02-03 UTC' $$;
SET search_path = public, pg_catalog;
SELECT DISTINCT listed(id) FROM accounts;

-- # a warning from parsing comes once each time
SELECT localtime = localtime(7);
SELECT localtime = localtime(7);
SELECT count(*) FROM accounts WHERE now() = now()::timestamptz(7);

-- # triggers
CREATE TABLE parents (id int PRIMARY KEY, at timestamptz); CREATE TABLE far (id int PRIMARY KEY, parent int, at timestamptz);
SELECT __neki.shard_table('parents'), __neki.shard_table('far');
ALTER TABLE far ADD FOREIGN KEY (parent) REFERENCES parents ON DELETE SET NULL;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.at := now(); RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON far FOR EACH ROW EXECUTE FUNCTION touch();
INSERT INTO parents SELECT generate_series(1, 8);
INSERT INTO far SELECT g, 9 - g FROM generate_series(1, 8) g RETURNING at = now();
UPDATE far SET id = id WHERE id = 6 RETURNING at = now();
DELETE FROM parents WHERE id < 5;
SELECT count(DISTINCT at) FROM far WHERE parent IS NULL;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SAVEPOINT s;
UPDATE far SET at = NULL WHERE id = 1;
ROLLBACK TO s;
UPDATE far SET at = NULL WHERE id = 1;
UPDATE far SET at = NULL WHERE id = 6;
INSERT INTO far VALUES (20);
COPY far (id) FROM STDIN; -- "21\n22\n23\n"
DELETE FROM parents;
SELECT id FROM far WHERE at = now();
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
-- # unwrapped
CREATE TABLE notes (account int, at timestamptz DEFAULT now());
SELECT __neki.shard_table('notes', 'account');
CREATE FUNCTION note(who int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO notes (account) VALUES (who); END $$;
SELECT note(6);
SELECT note(g) FROM generate_series(1, 6) g;
SELECT count(*), bool_and(at = now()) FROM notes;
COMMIT;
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

CREATE TABLE logs (id serial, line text);
CREATE FUNCTION latest() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN lastval(); END $$;
CREATE SEQUENCE numbers START 100;
BEGIN;
INSERT INTO logs (line) VALUES ('a');
SELECT nextval('numbers');
SELECT latest();
COMMIT;

-- # unwrapped
CREATE TABLE notes (account int, at timestamptz DEFAULT now());
SELECT __neki.shard_table('notes', 'account');
CREATE FUNCTION note(who int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO notes (account) VALUES (who); END $$;
BEGIN;
SELECT note(1);
SELECT note(6);
SELECT note(g) FROM generate_series(1, 6) g;
SELECT count(*), bool_and(at = now()) FROM notes;
COMMIT;

CREATE FUNCTION stamp(who int) RETURNS timestamptz LANGUAGE plpgsql AS $$ DECLARE word text := 'now'; at timestamptz; BEGIN PERFORM FROM accounts WHERE id = who; at := word; RETURN at; END $$;
UPDATE accounts SET name = ' NOW ';
BEGIN;
SELECT now() > '2000-01-01';
SELECT stamp(1) = now(), stamp(6) = now();
SELECT count(*) FROM accounts WHERE name::timestamptz = now() AND name::time = localtime AND 'now'::text::timestamp = localtimestamp;
SELECT name::timestamptz = now(), age(current_date::timestamp) FROM accounts WHERE id = 6;
SELECT $1::timestamptz = now() FROM accounts WHERE id = 6; -- ["now"]
SELECT count(*) FROM accounts WHERE lower('[now,)'::tstzrange) = now() AND ('{epoch, "now", NOW}'::timestamp[])[3] = localtimestamp;
SELECT count(*) FROM accounts WHERE upper(('(,' || name || ']')::tstzrange) = now() AND lower('{[now,)}'::text::tsmultirange) = localtimestamp;
SELECT lower($1::tstzrange) = now() FROM accounts WHERE id = 6; -- ["[now,infinity)"]
SELECT 'never'::text::date, name::date FROM accounts WHERE id = 6;
ROLLBACK;

-- # check
CREATE DOMAIN present AS timestamptz CHECK (VALUE = now());
CREATE TABLE passes (id int PRIMARY KEY, issued timestamptz DEFAULT now() CHECK (issued >= now()), seen present DEFAULT now(), code int UNIQUE);
SELECT __neki.shard_table('passes');
DO $$ BEGIN ALTER TABLE passes ADD CONSTRAINT recent CHECK (issued::date <= CURRENT_DATE AND issued <= CURRENT_TIMESTAMP); END $$;
INSERT INTO passes (id) VALUES (20);
BEGIN;
INSERT INTO passes (id) VALUES (1);
INSERT INTO passes (id, code) SELECT g, g FROM generate_series(2, 8) g;
COPY passes (id) FROM STDIN; -- "11\n16\n"
UPDATE passes SET id = id + 100 WHERE id < 20;
COMMIT;
UPDATE passes SET code = 0 WHERE id = 106;
SELECT conname, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE contype = 'c' AND connamespace = 'public'::regnamespace ORDER BY 1;
SELECT check_clause FROM information_schema.check_constraints WHERE constraint_name IN ('recent', 'present_check') ORDER BY 1;

-- # now in text that a check or a policy casts, and in a parameter of a user's type
CREATE TABLE visits (id int PRIMARY KEY, said jsonb CHECK (jsonb_extract_path_text(said, 'at')::timestamptz = now()), note varchar CHECK (note::timestamp = localtimestamp AND note::time = localtime));
SELECT __neki.shard_table('visits');
CREATE POLICY as_of ON visits USING ((note || '')::timetz IS NOT NULL AND (now() - interval '1 day')::timestamptz < current_setting('app.at')::timestamptz);
CREATE TYPE stamp AS (note text, at timestamptz, span tsrange);
CREATE DOMAIN moment AS timestamptz;
BEGIN;
INSERT INTO visits SELECT id, '{"at": "now"}', 'now' FROM accounts;
SELECT (s).note, (s).at = now(), lower((s).span) = localtimestamp FROM accounts, CAST($1 AS stamp) s; -- ["(now, now,\"[now,)\")"]
SELECT ($1::stamp[])[2].at = now(), $2::moment = now() FROM accounts; -- ["{NULL,\"(a,now,)\"}", "now"]
COMMIT;
SELECT pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE contype = 'c' AND conrelid = 'visits'::regclass ORDER BY 1;
SELECT qual, pg_get_expr(polqual, polrelid, true) FROM pg_policies, pg_policy;

-- # now and its kin from an operator, and cast to a date, a range or a type with a precision
CREATE TABLE holds (id int PRIMARY KEY, doc jsonb CHECK ((doc ->> 'at')::timestamptz = now()) CHECK ((doc ->> 'at')::timestamptz(3) = now()::timestamptz(3)) CHECK ((doc ->> 'day')::date = current_date + 1 AND date(doc ->> 'at') = current_date) CHECK (lower((doc ->> 'span')::text::tstzrange) = now()), word text CHECK (('no' || word)::timestamp = localtimestamp AND (doc -> 'in' ->> 'at')::time = localtime), n int CHECK (to_timestamp(n)::date > '1960-01-01'));
SELECT __neki.shard_table('holds');
CREATE POLICY due ON holds USING ((doc #>> '{at}')::timestamptz = now() AND EXISTS (SELECT word::date) AND (id::text || ':00')::time IS NOT NULL);
INSERT INTO holds SELECT i, '{"at": "now", "day": "tomorrow", "span": "[now,)", "in": {"at": "NOW"}}', 'w', i FROM generate_series(1, 9) i;
SELECT pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE contype = 'c' AND conrelid = 'holds'::regclass ORDER BY conname;
SELECT pg_get_expr(polqual, polrelid), pg_get_expr(polqual, polrelid, true) FROM pg_policy WHERE polname = 'due';

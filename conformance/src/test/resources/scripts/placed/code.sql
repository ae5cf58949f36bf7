-- setup: setup.sql
-- after: contents.sql

-- # trigger
CREATE FUNCTION keep_balance() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET balance = (SELECT sum(amount) FROM entries e WHERE e.account = coalesce(NEW.account, OLD.account)) WHERE id = coalesce(NEW.account, OLD.account); RETURN NULL; END $$;
CREATE TRIGGER keep_balance AFTER INSERT OR UPDATE OR DELETE ON entries FOR EACH ROW EXECUTE FUNCTION keep_balance();
INSERT INTO entries SELECT g, 100, g FROM generate_series(1, 8) g;
UPDATE entries SET amount = amount + 1 WHERE n < 7;
UPDATE entries SET account = $1, amount = 5 WHERE account = $1; -- [6]
DELETE FROM entries WHERE n IN (SELECT id FROM accounts WHERE id > 5);

CREATE FUNCTION open_entry() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO entries VALUES (NEW.id, 0, extract(microseconds FROM now())); RETURN NEW; END $$;
CREATE TRIGGER open_entry AFTER INSERT ON accounts FOR EACH ROW EXECUTE FUNCTION open_entry();
ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts ON DELETE CASCADE;
INSERT INTO accounts SELECT generate_series(20, 27);
SELECT count(*), count(DISTINCT amount) FROM entries WHERE n = 0;
UPDATE entries SET amount = 0 WHERE n = 0;

CREATE TABLE trail (n serial, op text, was jsonb, at timestamptz DEFAULT now());
SELECT __neki.shard_table('trail');
ALTER TABLE trail ADD id uuid PRIMARY KEY DEFAULT gen_random_uuid();
CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO trail (n, op, was, at) SELECT 0, TG_OP, to_jsonb(OLD), now(); RETURN NULL; END $$;
CREATE TRIGGER record AFTER INSERT OR UPDATE OR DELETE ON entries FOR EACH ROW EXECUTE FUNCTION record();
UPDATE entries SET amount = 0 WHERE n < 9;
INSERT INTO entries VALUES (6, 50, 1);
DELETE FROM entries WHERE account = 1;
SELECT op, was FROM trail;
SELECT op, count(DISTINCT at), bool_and(EXISTS (SELECT FROM trail t WHERE t.id = trail.id)) FROM trail GROUP BY op;

CREATE FUNCTION recount(note text, who bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET name = note, balance = (SELECT count(*) FROM entries WHERE account = who) WHERE id = who; END $$;
CREATE FUNCTION changed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM recount(TG_OP, NEW.account), recount(who => OLD.account, note => 'was'); RETURN NULL; END $$;
CREATE TRIGGER changed AFTER INSERT OR DELETE ON entries FOR EACH ROW EXECUTE FUNCTION changed();
INSERT INTO entries SELECT g, 100, g FROM generate_series(1, 8) g;
DELETE FROM entries WHERE n < 5;

-- # policy
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
GRANT ALL ON accounts, entries TO placed_clerk;
CREATE FUNCTION is_early(who int) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public AS $$ SELECT EXISTS (SELECT FROM accounts WHERE id = who AND name < 'a7') $$;
ALTER TABLE entries ENABLE ROW LEVEL SECURITY; ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON entries USING (is_early(account));
CREATE POLICY busy ON accounts USING (id IN (SELECT account FROM entries WHERE n > 8));
SET ROLE placed_clerk;
SELECT * FROM entries;
SELECT * FROM accounts;
UPDATE accounts SET balance = 1;
DELETE FROM entries WHERE n < 4;
INSERT INTO entries VALUES (1, 50, 1), (7, 50, 1);

DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
GRANT ALL ON accounts, entries TO placed_clerk;
ALTER TABLE entries ENABLE ROW LEVEL SECURITY;
CREATE POLICY named ON entries USING (EXISTS (SELECT FROM accounts a WHERE a.id = entries.account AND a.name < 'a5'));
SET ROLE placed_clerk;
UPDATE entries SET amount = 0;
INSERT INTO entries VALUES (1, 50, 1), (6, 50, 1);
INSERT INTO entries VALUES (1, 50, 1), (2, 50, 1);
SELECT count(*) FROM entries;

-- # function
CREATE FUNCTION book(who bigint, how_much int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE total int; BEGIN INSERT INTO entries VALUES (who, (SELECT max(n) + 1 FROM entries WHERE account = who), how_much); UPDATE accounts SET balance = balance + how_much WHERE id = who RETURNING balance INTO total; RETURN total; END $$;
CREATE PROCEDURE close_account(note text, who int) LANGUAGE sql AS $$ DELETE FROM entries WHERE account = $2; UPDATE accounts SET name = note WHERE id = who $$;
SELECT book(1, 5);
SELECT book(6, 5);
SELECT * FROM book(how_much => $1, who => $2); -- [7, 6]
BEGIN;
SELECT book(2, 1);
CALL close_account('closed', 1);
CALL close_account(who => $1, note => 'too'); -- [6]
COMMIT;

CREATE FUNCTION total(who bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(amount) FROM entries WHERE account = who); END $$;
SELECT name, total(id) FROM accounts;
SELECT name FROM accounts WHERE total(id) > 90 ORDER BY total(id), id LIMIT 3;
SELECT total(id) FROM accounts WHERE id = $1; -- [6]
SELECT sum(total(account)), count(DISTINCT total(a.id)) FROM accounts a LEFT JOIN entries ON account = id AND n > 9;

CREATE FUNCTION among(who int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM generate_series(1, 3) g, unnest(ARRAY[1, 2]) u, (SELECT 1) s, entries WHERE account = who $$;
SELECT among(6);

-- # block
DO $$ DECLARE t record; BEGIN FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP EXECUTE format('CREATE INDEX ON %I ((1))', t.tablename); EXECUTE 'COMMENT ON TABLE ' || quote_ident(t.tablename) || ' IS ' || quote_literal(t.tablename); END LOOP; END $$;
SELECT indexname, obj_description(tablename::regclass) FROM pg_indexes WHERE schemaname = 'public';
DROP INDEX accounts_expr_idx;
CREATE TABLE notes (id serial, note text);
DO $$ BEGIN INSERT INTO notes (note) VALUES ('a'), ('b'); END $$;
SELECT currval('notes_id_seq'), lastval();

-- # interpreted
CREATE FUNCTION shifted(who int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN who := who + 1; DELETE FROM entries WHERE account = who; END $$;
SELECT shifted(1);

DO $$ BEGIN EXECUTE 'CREATE TABLE copied AS TABLE accounts'; END $$;
TABLE copied;

DO $$ BEGIN EXECUTE format('CREATE TABLE %I ()', gen_random_uuid()); END $$;

CREATE FUNCTION shadowed(account int) RETURNS void LANGUAGE sql AS 'DELETE FROM entries WHERE account = account';
SELECT shadowed(1);

CREATE FUNCTION cleared(who int) RETURNS void LANGUAGE sql AS 'DELETE FROM entries WHERE account = who';
SELECT cleared(g) FROM generate_series(1, 6) g;

CREATE FUNCTION hidden(who int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM generate_series(1, 8) who, entries WHERE account = who $$;
SELECT hidden(6);

CREATE FUNCTION hidden(generate_series int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM generate_series(1, 8), entries WHERE account = generate_series $$;
SELECT hidden(6);

CREATE FUNCTION hidden(ordinality int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM generate_series(1, 8) WITH ORDINALITY, entries WHERE account = ordinality $$;
SELECT hidden(6);

CREATE FUNCTION hidden(who int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM (SELECT who UNION SELECT 1) s, entries WHERE account = who $$;
SELECT hidden(6);

CREATE FUNCTION hidden(column1 int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM (VALUES (1)) v, entries WHERE account = column1 $$;
SELECT hidden(6);

CREATE FUNCTION hidden(id int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM unnest(ARRAY[jsonb_populate_record(NULL::accounts, '{"id": 1}')]), entries WHERE account = id $$;
SELECT hidden(6);

CREATE FUNCTION hidden(who int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM JSON_TABLE('[0]', '$[*]' COLUMNS (who FOR ORDINALITY)), entries WHERE account = who $$;
SELECT hidden(6);

CREATE FUNCTION everyone(OUT who int) RETURNS SETOF int LANGUAGE sql IMMUTABLE AS 'SELECT generate_series(1, 8)';
CREATE FUNCTION hidden(who int) RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT count(*) FROM everyone(), entries WHERE account = who $$;
SELECT hidden(6);

CREATE FUNCTION total(who bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(amount) FROM entries WHERE account = who); END $$;
SELECT total(n) FROM entries;

CREATE FUNCTION total(who bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(amount) FROM entries WHERE account = who); END $$;
SELECT sum(total(id)) OVER (ORDER BY name) FROM accounts;

-- # trigger in the router
CREATE FUNCTION stray() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET balance = 1 WHERE id = NEW.account OR id = 1; RETURN NULL; END $$;
CREATE TRIGGER stray AFTER INSERT ON entries FOR EACH ROW EXECUTE FUNCTION stray();
INSERT INTO entries VALUES (6, 50, 1);

CREATE FUNCTION stray() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.account := 1; UPDATE accounts SET balance = 1 WHERE id = NEW.account; RETURN NULL; END $$;
CREATE TRIGGER stray AFTER INSERT ON entries FOR EACH ROW EXECUTE FUNCTION stray();
INSERT INTO entries VALUES (6, 50, 1);

CREATE FUNCTION former() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET balance = 1 WHERE id = OLD.account; RETURN NULL; END $$;
CREATE TRIGGER former AFTER UPDATE ON entries FOR EACH ROW EXECUTE FUNCTION former();
UPDATE entries SET amount = 1;
UPDATE entries SET account = 6 WHERE account = 1;

CREATE FUNCTION wipe(who int) RETURNS void LANGUAGE sql AS 'DELETE FROM accounts WHERE id = who';
CREATE FUNCTION stray() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM wipe(NEW.account), wipe(NEW.n); RETURN NULL; END $$;
CREATE TRIGGER stray AFTER INSERT ON entries FOR EACH ROW EXECUTE FUNCTION stray();
INSERT INTO entries VALUES (6, 1, 1);

CREATE FUNCTION stray() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.amount := (NEW.account IN (SELECT id FROM accounts ORDER BY name LIMIT 1))::int; RETURN NEW; END $$;
CREATE TRIGGER stray BEFORE INSERT ON entries FOR EACH ROW EXECUTE FUNCTION stray();
INSERT INTO entries VALUES (6, 50, 1);

CREATE TABLE trail (n serial, op text); CREATE TABLE kinds (kind text PRIMARY KEY);
SELECT __neki.shard_table('trail'), __neki.reference_table('kinds');
CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO trail (n, op) VALUES (0, TG_OP); RETURN NULL; END $$;
CREATE TRIGGER record AFTER INSERT ON kinds FOR EACH ROW EXECUTE FUNCTION record();
INSERT INTO kinds VALUES ('a');

CREATE TABLE trail (n serial, op text);
SELECT __neki.shard_table('trail');
CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO trail (n, op) VALUES (DEFAULT, TG_OP); RETURN NULL; END $$;
CREATE TRIGGER record AFTER INSERT ON entries FOR EACH ROW EXECUTE FUNCTION record();
INSERT INTO entries VALUES (6, 50, 1);

-- # refused
CREATE TABLE log (n int);
CREATE RULE logged AS ON UPDATE TO accounts DO ALSO NOTIFY changed;
UPDATE accounts SET balance = 1;

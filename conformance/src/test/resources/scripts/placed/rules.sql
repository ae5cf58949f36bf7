-- setup: depot.sql
-- after: depot-contents.sql

-- # also
CREATE RULE added AS ON INSERT TO parts DO ALSO INSERT INTO log (what, part, qty) VALUES ('added ' || NEW.name, NEW.id, NEW.qty); CREATE RULE changed AS ON UPDATE TO parts WHERE NEW.qty <> OLD.qty OR NEW.id <> OLD.id DO ALSO (INSERT INTO log (what, part, qty) VALUES (OLD::text, OLD.id, DEFAULT), (NEW::text, NEW.id, NEW.qty); UPDATE bins SET part = NEW.id WHERE part = OLD.id); CREATE RULE gone AS ON DELETE TO parts DO ALSO (DELETE FROM bins WHERE part = OLD.id; INSERT INTO log (what) VALUES ('it''s DO done'));
INSERT INTO parts VALUES (20, 'bolt') RETURNING *;
INSERT INTO parts (id, qty) VALUES ($1, DEFAULT), ($2, 5) RETURNING id, qty; -- [21, 22]
INSERT INTO parts SELECT 30 + part, min(place), sum(qty) FROM bins GROUP BY part;
INSERT INTO parts VALUES (40, 'too long a name');
INSERT INTO parts VALUES (41), (1);
UPDATE parts SET qty = qty + $1 WHERE id = $2 RETURNING old.qty, new.qty; -- [3, 2]
UPDATE parts SET qty = (SELECT max(qty) FROM bins WHERE part = id) WHERE id < 8;
UPDATE parts SET id = id + 100, qty = DEFAULT FROM units WHERE id <= factor AND factor > 1 AND id > 3;
UPDATE parts SET name = 'same';
DELETE FROM parts USING bins WHERE part = id AND place = 'b1' RETURNING id;
COPY parts (id) FROM STDIN; -- "50\n51\n"
SELECT rulename, definition FROM pg_rules WHERE tablename = 'parts';
SELECT pg_get_ruledef(oid), pg_get_ruledef(oid, true) FROM pg_rewrite WHERE ev_class = 'parts'::regclass;
SET session_replication_role = replica;
DELETE FROM parts WHERE id = 1;
ALTER TABLE parts ENABLE ALWAYS RULE added; ALTER TABLE parts DISABLE RULE changed;
INSERT INTO parts VALUES (60);
RESET session_replication_role;
UPDATE parts SET qty = 0;
BEGIN ISOLATION LEVEL REPEATABLE READ; DELETE FROM parts WHERE id > 104; COMMIT;
CREATE PROCEDURE clear(above int) LANGUAGE plpgsql AS $$ DECLARE gone int; BEGIN DELETE FROM parts WHERE id > above; GET DIAGNOSTICS gone = ROW_COUNT; RAISE NOTICE '%', gone; END $$;
CALL clear(33);

-- # instead
CREATE RULE big AS ON INSERT TO parts WHERE NEW.qty > 100 DO INSTEAD INSERT INTO bins VALUES (NEW.name, NEW.id); CREATE RULE none AS ON INSERT TO parts WHERE EXISTS (SELECT FROM bins WHERE part + 20 = NEW.id) DO INSTEAD NOTHING; CREATE RULE soft AS ON DELETE TO parts DO INSTEAD UPDATE parts SET qty = 0 WHERE id = OLD.id; CREATE RULE fixed AS ON UPDATE TO parts WHERE OLD.id = 1 OR NEW.qty > 8 DO INSTEAD NOTHING;
INSERT INTO parts VALUES (30, 'big', 101);
INSERT INTO parts VALUES (31, 'null', NULL);
INSERT INTO parts VALUES (21), (26), (27);
INSERT INTO parts SELECT 40 + g, 'g' || g, g * 40 FROM generate_series(1, 4) g;
INSERT INTO parts VALUES (50) RETURNING id;
DELETE FROM parts WHERE id < 4;
UPDATE parts SET qty = (SELECT max(qty) FROM bins WHERE part = id);
CREATE RULE total AS ON INSERT TO units DO INSTEAD INSERT INTO log (what, qty) SELECT NEW.factor::text, count(*) + sum(NEW.factor) FROM bins WHERE qty < NEW.factor GROUP BY NEW.factor ORDER BY 2 LIMIT 2; CREATE RULE noted AS ON UPDATE TO units DO ALSO UPDATE bins SET qty = qty * NEW.factor WHERE qty = OLD.factor; CREATE RULE once AS ON DELETE TO bins DO INSTEAD INSERT INTO log (what) VALUES ('once');
INSERT INTO units VALUES ('a', 3), ('b', 5), ('c', 7);
UPDATE units SET factor = factor + 1 RETURNING *;
DELETE FROM bins;
DELETE FROM bins WHERE qty > 6;
CREATE FUNCTION filled(int) RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM bins WHERE qty > $1); END $$; CREATE RULE counted AS ON INSERT TO bins DO ALSO (INSERT INTO log (what, qty) VALUES ('after', filled(0)); UPDATE parts SET sizes = ARRAY[filled(0)] WHERE id = NEW.part);
INSERT INTO bins VALUES ('f1', 2, filled(0)), ('f2', 3, filled(0));
CREATE RULE spread AS ON INSERT TO log DO ALSO INSERT INTO bins VALUES ('n' || NEW.n, NEW.part);
INSERT INTO log (part) VALUES (1), (2);
SELECT * FROM log WHERE what IS NULL;

-- # view
CREATE VIEW stock AS SELECT id, name, place, bins.qty FROM parts JOIN bins ON part = id; ALTER VIEW stock ALTER qty SET DEFAULT 3; CREATE VIEW low AS SELECT place AS bin, id, qty FROM stock WHERE qty < 5;
CREATE RULE put AS ON INSERT TO stock DO INSTEAD (INSERT INTO parts VALUES (NEW.id, NEW.name) ON CONFLICT (id) DO UPDATE SET qty = parts.qty + 1; INSERT INTO bins VALUES (NEW.place, NEW.id, NEW.qty) RETURNING part, (SELECT name FROM parts WHERE id = part), place, qty + 0); CREATE RULE set AS ON UPDATE TO stock DO INSTEAD UPDATE bins SET qty = NEW.qty, place = NEW.place WHERE place = OLD.place RETURNING part, OLD.name, place, qty; CREATE RULE take AS ON DELETE TO stock DO INSTEAD DELETE FROM bins WHERE place = OLD.place RETURNING part, OLD.name, place, coalesce(qty, 0);
INSERT INTO stock (id, name, place) VALUES (20, 'new', 'x'), (2, 'known', 'y') RETURNING *, old.qty, new.qty;
INSERT INTO low VALUES ($1, $2) RETURNING low; -- ["z", 21]
UPDATE stock SET qty = qty + factor FROM units WHERE factor > 1 AND id = 3 RETURNING stock.*, factor, old.qty;
UPDATE low SET bin = bin || '!', qty = DEFAULT RETURNING *;
WITH taken AS (DELETE FROM low WHERE id < 3 RETURNING bin, new.qty, old.qty AS had) INSERT INTO log (what, part, qty) SELECT * FROM taken;
WITH chosen AS MATERIALIZED (SELECT id FROM parts WHERE qty > 40) DELETE FROM stock WHERE id IN (TABLE chosen) AND stock IS NOT NULL;
CREATE VIEW named AS SELECT id, name FROM parts WHERE qty > 0 WITH CHECK OPTION; CREATE RULE noted AS ON INSERT TO named DO ALSO INSERT INTO log (what, part) VALUES (NEW.name, NEW.id);
INSERT INTO named VALUES (30, DEFAULT), (31, 'given') RETURNING *;
CREATE VIEW places AS SELECT place, qty FROM bins; CREATE RULE split AS ON DELETE TO units DO ALSO INSERT INTO places VALUES (OLD.name, DEFAULT), (OLD.name, OLD.factor);
DELETE FROM units WHERE factor > 1;

-- # rights
CREATE RULE changed AS ON UPDATE TO parts DO ALSO INSERT INTO bins VALUES (current_user, OLD.id); CREATE RULE kept AS ON DELETE TO parts DO INSTEAD NOTHING; GRANT SELECT ON parts TO placed_clerk; GRANT INSERT ON bins TO placed_clerk;
ALTER TABLE parts ADD COLUMN number serial; ALTER TABLE parts DROP COLUMN number;
SET ROLE placed_clerk;
UPDATE parts SET qty = 0;
DELETE FROM parts;
RESET ROLE;
GRANT UPDATE ON parts TO placed_clerk; ALTER TABLE parts ENABLE ROW LEVEL SECURITY; CREATE POLICY even ON parts USING (id % 2 = 0);
SET ROLE placed_clerk;
UPDATE parts SET qty = 0 WHERE id > 2;

-- # kinds of table
CREATE TABLE ev (id int GENERATED ALWAYS AS IDENTITY, k int, v text DEFAULT 'd', g int GENERATED ALWAYS AS (k * 2) STORED, at timestamptz DEFAULT now()) PARTITION BY RANGE (k); CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (10); CREATE TABLE ev2 PARTITION OF ev DEFAULT;
CREATE RULE i AS ON INSERT TO ev DO ALSO INSERT INTO log (what, part, qty) VALUES (NEW.v || (NEW.at = now()), NEW.id, NEW.k); CREATE RULE u AS ON UPDATE TO ev DO ALSO INSERT INTO log (what, part, qty) VALUES (OLD.v, OLD.g, NEW.k); CREATE RULE d AS ON DELETE TO ev1 DO INSTEAD NOTHING;
SELECT __neki.shard_table('ev', 'k');
INSERT INTO ev (k) VALUES (1);
INSERT INTO ev VALUES (DEFAULT, 2, 'x', DEFAULT), (DEFAULT, 12, DEFAULT, DEFAULT) RETURNING id, g;
INSERT INTO ev OVERRIDING USER VALUE VALUES (77, 3);
INSERT INTO ev (k) SELECT generate_series(4, 6);
UPDATE ev SET k = k + 7 RETURNING id, k, g;
INSERT INTO ev1 (k) VALUES (5);
COPY ev1 (k) FROM STDIN; -- "6\n"
DELETE FROM ev1;
UPDATE ev1 SET k = k - 1;
DELETE FROM ev WHERE k < 8;
SELECT id, k, v, g FROM ev;
CREATE RULE g AS ON UPDATE TO ev DO ALSO INSERT INTO log (qty) VALUES (NEW.g);
UPDATE ev SET k = 50 WHERE k = 19 RETURNING g;

-- # in code and transactions
CREATE RULE u AS ON UPDATE TO parts DO ALSO INSERT INTO bins VALUES ('u' || NEW.qty, OLD.id); CREATE RULE i AS ON INSERT TO bins WHERE NEW.part = 3 DO ALSO INSERT INTO log (what) VALUES (NEW.place);
BEGIN;
UPDATE parts SET qty = 1 WHERE id = 3;
SAVEPOINT a;
UPDATE parts SET qty = 2 WHERE id = 3;
ROLLBACK TO a;
UPDATE parts SET qty = 1 / (id - 3);
ROLLBACK TO a;
PREPARE p (int) AS UPDATE parts SET qty = $1 WHERE id = $1 RETURNING *;
EXECUTE p (3);
EXECUTE p (4);
COMMIT;
CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'UPDATE parts SET qty = qty + 1 WHERE id = $1 RETURNING qty';
SELECT f(3), f(5);
SELECT f(3);
CREATE FUNCTION t() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE parts SET qty = 99 WHERE id = 3; RETURN NEW; END $$; CREATE TRIGGER t AFTER INSERT ON units FOR EACH ROW EXECUTE FUNCTION t();
INSERT INTO units VALUES ('x', 1);
CREATE FUNCTION n() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % % %', TG_TABLE_NAME, TG_WHEN, TG_LEVEL, (SELECT count(*) FROM bins); RETURN NEW; END $$; CREATE TRIGGER n BEFORE UPDATE ON parts FOR EACH ROW EXECUTE FUNCTION n(); CREATE TRIGGER s AFTER UPDATE ON parts EXECUTE FUNCTION n(); CREATE TRIGGER m AFTER INSERT ON bins FOR EACH ROW EXECUTE FUNCTION n();
UPDATE parts SET qty = 7 WHERE id < 4;
ALTER FUNCTION f SECURITY DEFINER; GRANT ALL ON ALL TABLES IN SCHEMA public TO placed_clerk; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO placed_clerk;
SET ROLE placed_clerk;
SELECT f(3);
UPDATE parts SET qty = 8 WHERE id = 3;
RESET ROLE;
BEGIN READ ONLY; UPDATE parts SET qty = 8;
ROLLBACK;
DROP TRIGGER n ON parts; DROP TRIGGER s ON parts;
BEGIN; DECLARE c CURSOR FOR SELECT * FROM parts WHERE id = 3 FOR UPDATE; FETCH c;
UPDATE parts SET qty = 123 WHERE CURRENT OF c;
COMMIT;
TRUNCATE parts;
MERGE INTO parts USING bins ON false WHEN NOT MATCHED THEN DO NOTHING;
INSERT INTO parts VALUES (1) ON CONFLICT DO NOTHING;

-- # copy and with
CREATE RULE i AS ON INSERT TO parts DO INSTEAD INSERT INTO bins VALUES (NEW.name, NEW.id, NEW.qty) RETURNING part, place::varchar(8), qty, NULL::int[]; CREATE RULE d AS ON DELETE TO parts DO INSTEAD WITH x AS (DELETE FROM bins WHERE qty = 1 RETURNING qty) INSERT INTO log (qty) SELECT qty FROM x;
COPY (INSERT INTO parts VALUES (30), (31) RETURNING id) TO STDOUT;
WITH a AS (INSERT INTO parts VALUES (40), (41) RETURNING *), b AS (INSERT INTO parts SELECT id + 100 FROM a) SELECT * FROM a;
DELETE FROM parts;
CREATE TABLE made AS WITH a AS (INSERT INTO parts VALUES (50) RETURNING id) TABLE a;
TABLE made;
INSERT INTO parts VALUES ($1) RETURNING $2::int; -- [60, 3]
INSERT INTO parts (id, sizes[1]) VALUES (70, 1);
CREATE OR REPLACE RULE d AS ON DELETE TO parts DO INSTEAD UPDATE parts SET qty = 0 WHERE id = OLD.id RETURNING *;
DELETE FROM parts WHERE id = 1;
WITH d AS (DELETE FROM parts WHERE id < 4 RETURNING id, qty) TABLE d;

-- # refused
CREATE RULE changed AS ON UPDATE TO parts DO ALSO INSERT INTO bins VALUES ('x', OLD.id); GRANT ALL ON parts TO placed_clerk;
SET ROLE placed_clerk;
UPDATE parts SET qty = 0;

CREATE RULE counted AS ON DELETE TO parts DO ALSO INSERT INTO log (qty) SELECT count(*) FROM bins;
DELETE FROM parts WHERE id = 1;

CREATE RULE gone AS ON DELETE TO bins DO ALSO INSERT INTO log (part) VALUES (OLD.part); ALTER TABLE bins ADD FOREIGN KEY (part) REFERENCES parts ON DELETE CASCADE;
DELETE FROM parts WHERE id = 1;

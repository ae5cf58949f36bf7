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

-- # refused
CREATE RULE changed AS ON UPDATE TO parts DO ALSO INSERT INTO bins VALUES ('x', OLD.id); GRANT ALL ON parts TO placed_clerk;
SET ROLE placed_clerk;
UPDATE parts SET qty = 0;

CREATE RULE counted AS ON DELETE TO parts DO ALSO INSERT INTO log (qty) SELECT count(*) FROM bins;
DELETE FROM parts WHERE id = 1;

CREATE RULE gone AS ON DELETE TO bins DO ALSO INSERT INTO log (part) VALUES (OLD.part); ALTER TABLE bins ADD FOREIGN KEY (part) REFERENCES parts ON DELETE CASCADE;
DELETE FROM parts WHERE id = 1;

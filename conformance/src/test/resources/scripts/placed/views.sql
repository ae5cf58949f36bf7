-- setup: depot.sql
-- after: depot-contents.sql

-- # defaults
CREATE SEQUENCE numbers START 20; CREATE VIEW inner_view AS SELECT qty AS amount, id AS code, name, sizes, coalesce(qty, -1) AS known, ctid AS address FROM parts; ALTER VIEW inner_view ALTER code SET DEFAULT nextval('numbers'); CREATE VIEW outer_view AS SELECT code, amount, name, sizes, known FROM inner_view v WHERE amount > 0; ALTER VIEW outer_view ALTER amount SET DEFAULT 99;
INSERT INTO outer_view DEFAULT VALUES RETURNING *, old.known, new.known, old, new;
INSERT INTO outer_view VALUES (DEFAULT, 5, DEFAULT), (40, DEFAULT, 'given') RETURNING outer_view;
INSERT INTO inner_view (name, sizes[2], sizes[1]) SELECT 's', g, 0 FROM generate_series(1, 3) g RETURNING code, amount, sizes;
INSERT INTO outer_view (code) VALUES (1), (50) ON CONFLICT (code) DO UPDATE SET name = left(excluded::text, 8), amount = DEFAULT RETURNING code, old.known;
UPDATE outer_view SET amount = DEFAULT, name = DEFAULT, code = code + 100 WHERE code IN (2, 3) RETURNING *;
UPDATE inner_view SET amount = DEFAULT WHERE code = 4;
DELETE FROM outer_view USING bins WHERE code = part AND place = 'b4' RETURNING old.known, new.known;
MERGE INTO outer_view USING (VALUES (4), (6), (60)) given (id) ON code = id AND id > 4 WHEN MATCHED THEN UPDATE SET amount = DEFAULT WHEN NOT MATCHED AND id > 4 THEN INSERT (code, name) VALUES (id, DEFAULT) WHEN NOT MATCHED BY SOURCE AND code < 8 THEN DELETE RETURNING merge_action(), code, old.known, new.known;

-- # barrier
CREATE VIEW stored WITH (security_barrier) AS SELECT * FROM parts WHERE qty > 20 AND EXISTS (SELECT FROM bins WHERE part = id) WITH CHECK OPTION; CREATE FUNCTION peek(text) RETURNS boolean LANGUAGE plpgsql COST 0.001 AS $$ BEGIN IF $1 IN ('p1', 'p2', 'p8') THEN RAISE 'saw %', $1; END IF; RETURN true; END $$;
UPDATE stored SET qty = qty + 1 WHERE peek(name) AND id <> 4 RETURNING id;
UPDATE stored SET qty = 0 WHERE id = 3;
UPDATE stored SET id = 30 WHERE id = 3;
INSERT INTO stored VALUES (31, 'new', 50);
DELETE FROM stored WHERE 100 / (qty - 10) > 3;

-- # trigger beneath
CREATE VIEW pairs AS SELECT place, part, name FROM bins JOIN parts ON id = part; CREATE VIEW first_pairs AS SELECT part AS id, place FROM pairs WHERE part < 4 WITH CHECK OPTION;
CREATE FUNCTION pair() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM bins WHERE place = OLD.place; IF TG_OP = 'DELETE' THEN RETURN OLD; END IF; INSERT INTO bins VALUES (NEW.place, NEW.part); RETURN NEW; END $$;
CREATE TRIGGER pair INSTEAD OF INSERT OR UPDATE OR DELETE ON pairs FOR EACH ROW EXECUTE FUNCTION pair(); CREATE RULE noted AS ON UPDATE TO pairs DO ALSO INSERT INTO log (what, part) VALUES (OLD.name, NEW.part);
INSERT INTO first_pairs VALUES (1, 'x'), (2, 'y') RETURNING *;
INSERT INTO first_pairs VALUES (5, 'z');
UPDATE first_pairs SET id = id + 1 WHERE id = 1 RETURNING *;
UPDATE first_pairs SET id = 5 WHERE place = 'y';
UPDATE pairs SET part = part + 1 WHERE length(pairs::text) > 9 AND part = 4 RETURNING pairs, old.part, new.part, old, new;
DELETE FROM first_pairs WHERE id = 3 RETURNING place, old, new, new.id;
DROP RULE noted ON pairs;
MERGE INTO pairs USING (VALUES ('b4', 1), ('b8', 2), ('x', 3), ('new', 4), ('none', 5)) given (place, n) ON pairs.place = given.place WHEN MATCHED AND n = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET part = n WHEN NOT MATCHED AND n = 5 THEN DO NOTHING WHEN NOT MATCHED THEN INSERT (place, part) VALUES (given.place, n) WHEN NOT MATCHED BY SOURCE AND part = 1 THEN UPDATE SET part = 8 RETURNING merge_action(), n, pairs.*, old.part, new.part;
MERGE INTO first_pairs USING parts ON false WHEN NOT MATCHED AND parts.id = 7 THEN INSERT VALUES (parts.id, name);
CREATE VIEW entries AS SELECT what, part FROM log; CREATE FUNCTION entry() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE log SET qty = NEW.part WHERE what = OLD.what; RETURN NEW; END $$; CREATE TRIGGER entry INSTEAD OF UPDATE ON entries FOR EACH ROW EXECUTE FUNCTION entry();
UPDATE entries SET part = qty FROM parts WHERE name = what;

-- # rights
CREATE VIEW few AS SELECT id, qty FROM parts WHERE qty < 50 WITH CHECK OPTION; GRANT ALL ON parts TO placed_clerk; GRANT UPDATE ON few TO placed_clerk;
SET ROLE placed_clerk;
UPDATE few SET qty = 1 WHERE id = 1;
UPDATE few SET qty = 2;

-- # the owner's rights
CREATE SEQUENCE numbers START 20; ALTER TABLE parts ADD secret text DEFAULT 'kept', ADD at timestamptz DEFAULT now(), ALTER id SET DEFAULT nextval('numbers'); UPDATE parts SET secret = 'hidden' WHERE id = 2;
CREATE VIEW listed WITH (security_barrier) AS SELECT qty AS amount, id AS code, name, at, length(secret) AS letters FROM parts WHERE secret <> 'hidden' AND qty < 100 WITH CHECK OPTION; GRANT ALL ON listed, numbers TO placed_clerk; GRANT SELECT ON bins TO placed_clerk; ALTER TABLE parts ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON parts USING (qty < 0);
SET ROLE placed_clerk;
INSERT INTO listed (name) VALUES ('a'), ('b'), ('c') RETURNING code, amount, letters, at = now();
INSERT INTO listed (code, amount, at) SELECT 30 + qty, qty * 12, NULL FROM bins;
INSERT INTO listed (code, amount) SELECT qty * 3, qty FROM bins ON CONFLICT (code) DO UPDATE SET amount = listed.amount + excluded.amount + excluded.letters RETURNING code, old.amount, new.amount;
BEGIN;
UPDATE listed SET at = now(), amount = amount + letters WHERE code IN ($1, $2) AND 1 / (code - 2) < 5 RETURNING code, amount, at = now(); -- [1, 2]
WITH gone AS (DELETE FROM listed WHERE amount > 60 AND at <= now() RETURNING *) SELECT count(*), sum(letters) FROM gone;
COMMIT;
UPDATE listed SET amount = 100 WHERE code = 1 AND at <= now();
RESET ROLE;
REVOKE UPDATE ON listed FROM placed_clerk;
SET ROLE placed_clerk;
UPDATE listed SET at = now();
RESET ROLE;
DROP VIEW listed; ALTER TABLE parts DROP at;

-- # a key that the role may not name
CREATE FUNCTION own_place() RETURNS text LANGUAGE sql STABLE AS $$ SELECT current_setting('application_name') $$; ALTER TABLE bins ALTER place SET DEFAULT own_place(), ADD UNIQUE (qty); CREATE VIEW own AS SELECT part, qty FROM bins WHERE place = own_place();
GRANT SELECT, INSERT (part, qty), UPDATE (part) ON bins TO placed_clerk; GRANT ALL ON own TO placed_clerk; GRANT SELECT ON parts TO placed_clerk;
SET ROLE placed_clerk; SET application_name = 'b1';
INSERT INTO bins (part, qty) VALUES (1, 20), (DEFAULT, 21) RETURNING *;
INSERT INTO bins (place, qty) VALUES ('x', 22);
INSERT INTO own VALUES (2, 23);
SET application_name = 'c';
INSERT INTO bins (qty) SELECT qty + 20 FROM parts;
INSERT INTO bins (part, qty) VALUES (9, 20), (9, 24) ON CONFLICT (qty) DO UPDATE SET part = excluded.part RETURNING *;
INSERT INTO own SELECT id, id + 200 FROM parts RETURNING *;
INSERT INTO bins DEFAULT VALUES;
MERGE INTO bins USING parts ON bins.qty = parts.qty WHEN NOT MATCHED THEN INSERT (qty) VALUES (parts.qty + 300);
SELECT * FROM bins WHERE place IN ('b1', 'c');

-- # refused
CREATE VIEW listed AS SELECT id, name FROM parts; GRANT ALL ON listed TO placed_clerk;
SET ROLE placed_clerk;
UPDATE listed SET id = id + 100;

CREATE VIEW listed AS SELECT id, name FROM parts; GRANT ALL ON listed TO placed_clerk; ALTER TABLE parts ADD at timestamptz DEFAULT now();
SET ROLE placed_clerk;
INSERT INTO listed VALUES (20), (21);

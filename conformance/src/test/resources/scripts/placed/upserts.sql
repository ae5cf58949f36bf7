-- setup: depot.sql
-- after: depot-contents.sql

-- # assignments that need other shards
CREATE SEQUENCE versions; ALTER TABLE parts ADD UNIQUE (name); CREATE FUNCTION stocked(int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(qty) FROM bins WHERE part = $1) + (SELECT count(*) FROM parts); END $$;
INSERT INTO parts VALUES (2, 'a'), (20, 'b'), (3, 'c'), (4, 'd') ON CONFLICT (id) DO UPDATE SET qty = nextval('versions'), name = excluded.name WHERE parts.id <> 3 RETURNING *, old.qty;
INSERT INTO parts VALUES ($1, 'e'), (21, 'f'), (5, 'g') ON CONFLICT ON CONSTRAINT parts_pkey DO UPDATE SET qty = stocked(parts.id) + excluded.qty, sizes[(SELECT count(*) FROM bins WHERE part = parts.id)] = 1 RETURNING *; -- [1]
INSERT INTO parts VALUES (30, 'p6'), (31, 'p7'), (32, 'new') ON CONFLICT (name) DO UPDATE SET (qty, sizes) = (SELECT count(*), ARRAY[length(excluded::text), length(parts::text)] FROM parts other WHERE other.id > parts.id) WHERE NOT EXISTS (SELECT FROM bins WHERE qty = parts.id AND part = 2) RETURNING *;
INSERT INTO parts VALUES (40, 'x'), (40, 'y') ON CONFLICT (id) DO UPDATE SET qty = nextval('versions');
INSERT INTO parts VALUES (1, 'x') ON CONFLICT (id) DO UPDATE SET name = (SELECT string_agg(place, ', ') FROM bins WHERE qty > parts.id);
WITH gone AS (DELETE FROM bins WHERE part = 1 RETURNING *) INSERT INTO parts SELECT DISTINCT part, 'w' FROM gone ON CONFLICT (id) DO UPDATE SET qty = (SELECT sum(qty) FROM gone WHERE part = parts.id) + (SELECT count(*) FROM bins WHERE part = parts.id) RETURNING qty;
INSERT INTO units VALUES ('one', 2), ('pair', 2) ON CONFLICT (name) DO UPDATE SET factor = (SELECT max(qty) FROM bins WHERE part = excluded.factor) + 0 * random();
CREATE FUNCTION double() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', TG_OP, NEW; NEW.qty := NEW.qty * 2; RETURN CASE WHEN NEW.id <> 8 THEN NEW END; END $$;
CREATE TRIGGER double BEFORE INSERT OR UPDATE ON parts FOR EACH ROW EXECUTE FUNCTION double();
INSERT INTO parts VALUES (7, 'h'), (8, 'i'), (50, 'j') ON CONFLICT (id) DO UPDATE SET qty = excluded.qty + nextval('versions') RETURNING *;
CREATE TABLE tags (id int, tag text, live boolean DEFAULT true, uses bigint); SELECT __neki.shard_table('tags', 'id'); CREATE UNIQUE INDEX ON tags (lower(tag)) WHERE live; INSERT INTO tags VALUES (1, 'A', false), (2, 'a', true);
INSERT INTO tags VALUES (3, 'A') ON CONFLICT (lower(tag)) WHERE live DO UPDATE SET uses = stocked(tags.id) RETURNING *;

-- # policies that read other shards
GRANT ALL ON parts, bins TO placed_clerk; ALTER TABLE parts ENABLE ROW LEVEL SECURITY; CREATE POLICY seen ON parts FOR SELECT USING (id <> 4); CREATE POLICY added ON parts FOR INSERT WITH CHECK (qty IN (SELECT qty FROM bins)); CREATE POLICY changed ON parts FOR UPDATE USING (id IN (SELECT part FROM bins)) WITH CHECK (qty > (SELECT min(qty) FROM bins)); CREATE POLICY "not two" ON parts AS RESTRICTIVE FOR UPDATE USING (id <> 2) WITH CHECK (name <> 'bad'); CREATE POLICY removed ON parts FOR DELETE USING (id > (SELECT max(part) FROM bins));
SET ROLE placed_clerk;
INSERT INTO parts VALUES (1), (20) ON CONFLICT (id) DO UPDATE SET qty = parts.qty + excluded.qty RETURNING *;
INSERT INTO parts VALUES (1, 'x', 100) ON CONFLICT (id) DO UPDATE SET qty = 5;
INSERT INTO parts VALUES (1) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty;
INSERT INTO parts VALUES (1) ON CONFLICT (id) DO UPDATE SET name = 'bad';
INSERT INTO parts VALUES (2) ON CONFLICT (id) DO UPDATE SET qty = 5;
INSERT INTO parts VALUES (4) ON CONFLICT (id) DO UPDATE SET qty = 5;
INSERT INTO parts VALUES (7) ON CONFLICT (id) DO UPDATE SET qty = parts.name::int;
INSERT INTO parts VALUES (7) ON CONFLICT (id) DO UPDATE SET qty = 5 WHERE parts.qty = 0;
MERGE INTO parts USING (VALUES (1), (3), (6), (21)) given (n) ON id = n WHEN MATCHED AND id < 5 THEN UPDATE SET qty = qty + n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n, 'merged', 2) RETURNING merge_action(), *;
MERGE INTO parts USING (VALUES (7)) given (n) ON id = n WHEN MATCHED THEN UPDATE SET qty = 9;
MERGE INTO parts USING (VALUES (2)) given (n) ON id = n WHEN MATCHED THEN UPDATE SET qty = 9;
MERGE INTO parts USING (VALUES (1)) given (n) ON id = n WHEN MATCHED THEN UPDATE SET qty = 0;
MERGE INTO parts USING (VALUES (1)) given (n) ON id = n WHEN MATCHED THEN UPDATE SET id = 30;
MERGE INTO parts USING (VALUES (3)) given (n) ON id = n WHEN MATCHED THEN DELETE;
MERGE INTO parts USING (VALUES (4), (22)) given (n) ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n, 'merged', n);
MERGE INTO parts USING (VALUES (22)) given (n) ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n, 'merged', n);
MERGE INTO parts USING (VALUES (3)) given (n) ON id = n WHEN NOT MATCHED BY SOURCE AND id > 20 THEN DELETE WHEN MATCHED THEN DO NOTHING;

-- # separate policies that each shard applies
GRANT ALL ON parts, bins TO placed_clerk; ALTER TABLE parts ENABLE ROW LEVEL SECURITY; CREATE POLICY seen ON parts FOR SELECT USING (id <> 4); CREATE POLICY added ON parts FOR INSERT WITH CHECK (id > 10); CREATE POLICY changed ON parts FOR UPDATE USING (id < 3); CREATE POLICY removed ON parts FOR DELETE USING (id > 2);
SET ROLE placed_clerk;
MERGE INTO parts USING (VALUES (1), (6), (21)) given (n) ON id = n WHEN MATCHED AND id < 5 THEN UPDATE SET qty = 0 WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n) RETURNING merge_action(), *;
MERGE INTO parts USING (VALUES (3), (22)) given (n) ON id = n WHEN MATCHED THEN UPDATE SET qty = 0 WHEN NOT MATCHED THEN INSERT VALUES (n);
MERGE INTO parts USING bins ON id = part AND place = 'b1' WHEN MATCHED THEN DELETE;
INSERT INTO parts VALUES (21) ON CONFLICT (id) DO UPDATE SET qty = (SELECT count(*) FROM bins WHERE part = parts.id);
DELETE FROM parts WHERE id IN (SELECT part FROM bins) RETURNING id;

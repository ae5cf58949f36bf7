-- setup: depot.sql
-- after: depot-contents.sql

-- # new values of a shard key
ALTER TABLE parts ADD UNIQUE (name); ALTER TABLE bins ADD FOREIGN KEY (part) REFERENCES parts; CREATE TABLE notes (part int REFERENCES parts ON DELETE CASCADE, note text); SELECT __neki.shard_table('notes', 'part'); INSERT INTO notes SELECT id, name FROM parts WHERE id < 7;
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'fired'; END $$; CREATE TRIGGER tell AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION tell();
ALTER TABLE parts ALTER id TYPE bigint USING CASE WHEN id > 6 THEN id * 10 ELSE id END;
ALTER TABLE bins ALTER place TYPE int USING qty * 3;
ALTER TABLE notes ALTER part TYPE int USING 7 - part;
SELECT * FROM parts WHERE name IN ('p7', 'p8');
SELECT * FROM bins WHERE place IN (3, 6, 9);
SELECT * FROM notes JOIN parts ON id = part;
INSERT INTO parts VALUES (90, 'p8');
DELETE FROM parts WHERE id = 1;
DELETE FROM parts WHERE id = 6;
TABLE notes;

-- # no shard key left
ALTER TABLE bins ADD UNIQUE (qty); CREATE TABLE crates (kind int) INHERITS (bins); INSERT INTO crates VALUES ('c1', 1, 20, 1), ('c2', 2, 21, 2); ALTER TABLE bins OWNER TO placed_clerk; ALTER TABLE crates OWNER TO placed_clerk;
SET ROLE placed_clerk;
ALTER TABLE bins DROP place;
INSERT INTO bins VALUES (1, 1);
INSERT INTO bins VALUES (1, 30), (2, 31);
UPDATE bins SET qty = qty + 100 WHERE part = 1;
TABLE crates;
RESET ROLE;
DROP TABLE crates; ALTER TABLE bins ADD place text; SELECT __neki.shard_table('bins', 'place');
CREATE TABLE shapes (id int, n int); SELECT __neki.shard_table('shapes', 'id'); INSERT INTO shapes SELECT g, g FROM generate_series(1, 5) g;
ALTER TABLE shapes ALTER id TYPE point USING point(id, n);
INSERT INTO shapes VALUES ('(0,0)', 0);
TABLE shapes;
DROP TABLE shapes;

-- # a materialized view of another role
GRANT SELECT ON parts, bins TO placed_clerk; ALTER TABLE parts ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON parts USING (id > 2);
CREATE MATERIALIZED VIEW totals AS SELECT name, sum(bins.qty), current_user::text AS who FROM parts JOIN bins ON part = id GROUP BY name; ALTER MATERIALIZED VIEW totals OWNER TO placed_clerk;
REFRESH MATERIALIZED VIEW totals;
SELECT *, current_user = session_user FROM totals;
REVOKE SELECT ON bins FROM placed_clerk;
REFRESH MATERIALIZED VIEW totals;
TABLE totals;

-- # the first reason to deny access
ALTER TABLE parts ENABLE ROW LEVEL SECURITY; CREATE POLICY stored ON parts USING (id IN (SELECT part FROM bins));
SET ROLE placed_clerk;
TABLE parts;
SET row_security = off;
COPY parts TO STDOUT;
COPY parts FROM STDIN; -- ""

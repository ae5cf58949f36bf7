-- # every kind of write
CREATE TABLE a (id int PRIMARY KEY, k text UNIQUE, n int);
INSERT INTO a VALUES (1, 'x'), (2, 'y "quoted", \ (z)'), (6, NULL), (32, NULL);
INSERT INTO a VALUES (3, 'x') RETURNING id;
INSERT INTO a VALUES ($1, $2); -- [7, "y \"quoted\", \\ (z)"]
INSERT INTO a VALUES (40, 'twice'), (41, 'twice'), (42, 'twice');
INSERT INTO a SELECT id + 100, k FROM a WHERE id = 1;
UPDATE a SET k = 'x' WHERE id = 6;
UPDATE a SET k = 'was x' WHERE id = 1;
UPDATE a SET k = 'x' WHERE id = 6;
COPY a (id, k) FROM STDIN; -- "50\tnew\n51\tx\n"
COPY a (id, k) FROM STDIN; -- "50\tnew\n51\t\n"
MERGE INTO a USING (VALUES (60, 'new')) v (id, k) ON a.id = v.id WHEN NOT MATCHED THEN INSERT VALUES (v.id, v.k);
WITH gone AS (DELETE FROM a WHERE k = 'new' RETURNING k) INSERT INTO a SELECT 61, k FROM gone;
UPDATE a SET id = id + 1000;
SELECT id FROM a WHERE k = 'x';
SELECT id FROM a WHERE k = $1; -- [""]
SELECT count(*), max(id) FROM a WHERE k IN ('x', 'new', 'none');
SELECT count(*) FROM a WHERE k = 'none';
SELECT id FROM a WHERE k IS NOT DISTINCT FROM $1; -- [null]
UPDATE a SET n = 1 WHERE k = 'x' RETURNING id;
UPDATE a SET id = 2, n = 2 WHERE k = 'x' RETURNING id;
DELETE FROM a WHERE k = 'none';
DELETE FROM a WHERE k = 'x' RETURNING id;
TRUNCATE a;
INSERT INTO a VALUES (1, 'new');
TABLE a;

-- # savepoints and own writes
CREATE TABLE a (id int PRIMARY KEY, k int UNIQUE);
BEGIN;
INSERT INTO a VALUES (1, 1);
SAVEPOINT s;
INSERT INTO a VALUES (2, 2);
SELECT id FROM a WHERE k = 2;
INSERT INTO a VALUES (6, 1);
ROLLBACK TO s;
SELECT id FROM a WHERE k = 2;
INSERT INTO a VALUES (6, 2);
TRUNCATE a;
INSERT INTO a VALUES (32, 1), (2, 3);
COMMIT;
BEGIN ISOLATION LEVEL REPEATABLE READ;
DELETE FROM a WHERE k = 1;
INSERT INTO a VALUES (1, 1);
SELECT id FROM a WHERE k = 1;
COMMIT;
BEGIN READ ONLY;
SELECT id FROM a WHERE k = 3;
COMMIT;

-- # equality of many types
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TYPE pair AS (x numeric, y text);
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0) DEFAULT 1;
CREATE EXTENSION citext;
CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE a (id int, n numeric UNIQUE, f float8 UNIQUE, c char(4) UNIQUE, i interval UNIQUE, j jsonb UNIQUE, m mood UNIQUE,
    p pair UNIQUE, l numeric[] UNIQUE, e citext UNIQUE, b text COLLATE blind UNIQUE, t timestamptz UNIQUE, r int4range UNIQUE,
    v bit(3) UNIQUE, o name UNIQUE, y bytea UNIQUE, d positive, u inet, UNIQUE (d, u));
INSERT INTO a VALUES (1, 1.0, 0.1::float8 + 0.2, 'a', '1 mon', '{"x": 1.0}', 'calm', (1.0, NULL), '{1.0,NULL}', 'Ab', 'é',
    '2026-02-03 04:05:06.7+00', '[1,2]', '101', 'n', '\x00ff', 1, '10.0.0.1');
INSERT INTO a (id, n) VALUES (2, 1.000);
INSERT INTO a (id, c) VALUES (2, 'a  ');
INSERT INTO a (id, i) VALUES (2, '720 hours');
INSERT INTO a (id, j) VALUES (2, '{"x": 1}');
INSERT INTO a (id, m) VALUES (2, 'calm');
INSERT INTO a (id, p) VALUES (2, (1, NULL));
INSERT INTO a (id, l) VALUES (2, '{1,NULL}');
INSERT INTO a (id, e) VALUES (2, 'aB');
INSERT INTO a (id, b) VALUES (2, 'E');
INSERT INTO a (id, r) VALUES (2, '(0,3)');
INSERT INTO a (id, v) VALUES (2, '101');
INSERT INTO a (id, o) VALUES (2, 'n');
INSERT INTO a (id, y) VALUES (2, '\x00ff');
INSERT INTO a (id, u) VALUES (2, '10.0.0.1/32');
SET extra_float_digits = -5;
SET DateStyle = 'SQL, DMY';
SET IntervalStyle = sql_standard;
SET TimeZone = 'Asia/Kolkata';
INSERT INTO a (id, t) VALUES (2, '2026-02-03 04:05:06.7+00');
INSERT INTO a (id, f, i, p) VALUES (2, 0.3, '-1 day +2 hours', (NULL, NULL));
INSERT INTO a (id, p) VALUES (6, (NULL, NULL));
UPDATE a SET n = 1.00, e = 'AB', b = 'É' WHERE id = 1;
SELECT id FROM a WHERE n = 1;
SELECT id FROM a WHERE c = 'a ';
SELECT id FROM a WHERE e = 'ab';
SELECT id FROM a WHERE b = 'e';
SELECT id FROM a WHERE i = '30 days';
RESET ALL;
UPDATE a SET id = 32 WHERE id = 2;
DELETE FROM a WHERE id = 1;
ALTER TYPE mood RENAME VALUE 'cross' TO 'glad';
INSERT INTO a (id, m, e) VALUES (6, 'glad', 'ab');

-- # expressions, predicates, nulls and generated columns
CREATE FUNCTION inverse(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 100 / n';
CREATE TABLE a (id int PRIMARY KEY, email varchar(20), n int, live bool, x int, y int, twice int GENERATED ALWAYS AS (n * 2) STORED);
CREATE UNIQUE INDEX by_email ON a (lower(email)) WHERE live;
CREATE UNIQUE INDEX by_inverse ON a (inverse(n)) WHERE n <> 0;
CREATE UNIQUE INDEX by_both ON a (x, y) INCLUDE (n) NULLS NOT DISTINCT WHERE live IS NULL;
CREATE UNIQUE INDEX by_pattern ON a (email varchar_pattern_ops DESC, twice);
INSERT INTO a VALUES (1, 'A@x', 0, true), (2, 'a@X', 0, false), (6, NULL, 60, NULL);
UPDATE a SET live = true WHERE id = 2;
INSERT INTO a VALUES (32, 'b', 70, false);
INSERT INTO a (id) VALUES (32);
INSERT INTO a VALUES (32, 'A@x', 1, false);
UPDATE a SET n = 0 WHERE id = 32;
SELECT id FROM a WHERE lower(email) = 'a@x' AND live;
SELECT id FROM a WHERE lower(email) = 'a@x';
SELECT id FROM a WHERE x IS NULL AND y IS NULL AND live IS NULL;
UPDATE a SET live = NOT live;
ALTER FUNCTION inverse RENAME TO share;
ALTER TABLE a RENAME email TO "new";
INSERT INTO a VALUES (7, 'A@X', 2, true);
INSERT INTO a VALUES (7, 'c', 70, true);
CREATE FUNCTION whole(a) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1.id';
CREATE UNIQUE INDEX ON a (whole(a)) /* refused */;

-- # deferrable
CREATE TABLE a (id int PRIMARY KEY, k int CONSTRAINT late UNIQUE DEFERRABLE INITIALLY DEFERRED, n int CONSTRAINT soon UNIQUE DEFERRABLE);
INSERT INTO a VALUES (1, 1, 1), (2, 2, 2), (6, 3, 3);
UPDATE a SET n = n + 1;
BEGIN;
UPDATE a SET k = 2 WHERE id = 1;
SELECT id FROM a WHERE k = 2;
UPDATE a SET k = 1, id = 32 WHERE id = 2;
COMMIT;
BEGIN;
UPDATE a SET k = 3 WHERE id = 1;
COMMIT;
BEGIN;
SET CONSTRAINTS soon DEFERRED;
INSERT INTO a VALUES (2, 9, 2);
SAVEPOINT s;
SET CONSTRAINTS soon IMMEDIATE;
ROLLBACK TO s;
DELETE FROM a WHERE id = 1;
COMMIT;
INSERT INTO a VALUES (1, 9, 9);
INSERT INTO a VALUES (1, 10, 2);
TABLE a;

-- # adding, changing and dropping
CREATE TABLE a (id int PRIMARY KEY, k int, n int);
INSERT INTO a VALUES (1, 1, 1), (2, 1, 2), (6, 3, 3);
ALTER TABLE a ADD UNIQUE (k);
CREATE UNIQUE INDEX CONCURRENTLY by_n ON a (n);
ALTER TABLE a ADD CONSTRAINT one_n UNIQUE USING INDEX by_n;
INSERT INTO a VALUES (32, 4, 1);
DELETE FROM a WHERE id = 2;
DO $$ BEGIN ALTER TABLE a ADD CONSTRAINT one_k UNIQUE (k); CREATE UNIQUE INDEX again ON a (k); END $$;
ALTER TABLE a RENAME CONSTRAINT one_k TO only_k;
ALTER TABLE a RENAME k TO key;
INSERT INTO a VALUES (32, 1, 4);
ALTER TABLE a DROP CONSTRAINT only_k;
INSERT INTO a VALUES (32, 1, 4);
ALTER TABLE a ALTER key TYPE int USING 0;
ALTER TABLE a ALTER key TYPE text USING 'k' || key, ALTER id TYPE bigint;
INSERT INTO a VALUES (32, 'k3', 4);
REINDEX TABLE a;
CREATE UNIQUE INDEX twin ON a (key);
REINDEX INDEX CONCURRENTLY again;
DROP INDEX twin;
CREATE SCHEMA other;
ALTER TABLE a SET SCHEMA other;
INSERT INTO other.a VALUES (32, 'k3', 4);
ALTER TABLE other.a SET SCHEMA public;
BEGIN;
DROP INDEX again;
INSERT INTO a VALUES (32, 'k3', 4);
ROLLBACK;
INSERT INTO a VALUES (32, 'k3', 4);
ALTER TABLE a DROP n;
DROP INDEX CONCURRENTLY again;
INSERT INTO a VALUES (32, 'k3');
ALTER TABLE a ADD number serial UNIQUE, ADD same int DEFAULT 1;
ALTER TABLE a ADD UNIQUE (same);

-- # triggers and roles
DO $$ BEGIN CREATE ROLE key_owner; CREATE ROLE key_writer; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
SET ROLE key_owner;
CREATE FUNCTION as_owner(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT n / (current_user <> ''postgres'')::int';
CREATE TABLE a (id int PRIMARY KEY, k int, name text);
GRANT INSERT ON a TO key_writer;
INSERT INTO a VALUES (1, 1), (6, 6);
ALTER TABLE a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY nothing ON a USING (false) WITH CHECK (true);
CREATE UNIQUE INDEX ON a (as_owner(k));
INSERT INTO a VALUES (2, 1);
ALTER TABLE a DISABLE ROW LEVEL SECURITY, DISABLE TRIGGER ALL;
INSERT INTO a VALUES (2, 1);
CREATE FUNCTION derive() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.k := length(NEW.name); RETURN NEW; END $$;
CREATE TRIGGER derive BEFORE UPDATE ON a FOR EACH ROW EXECUTE FUNCTION derive();
UPDATE a SET name = 'x' WHERE id = 6;
SET ROLE key_writer;
INSERT INTO a VALUES (2, 1);
INSERT INTO a VALUES (2, 2);
RESET ROLE;
CREATE TABLE b (id int, k int UNIQUE DEFERRABLE, n int UNIQUE);
ALTER TABLE b DISABLE TRIGGER ALL;
SET session_replication_role = replica;
INSERT INTO b VALUES (1, 1, 1), (2, 2, 1);
RESET session_replication_role;
DROP OWNED BY key_owner, key_writer;
DROP ROLE key_owner, key_writer;

-- # partitions and keyless tables
CREATE TABLE a (id int, k int, UNIQUE (k)) PARTITION BY RANGE (k);
CREATE TABLE low PARTITION OF a FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF a FOR VALUES FROM (10) TO (20);
INSERT INTO a VALUES (1, 1), (2, 11);
INSERT INTO a VALUES (6, 1);
INSERT INTO high VALUES (6, 11);
UPDATE a SET k = 11 WHERE id = 1;
UPDATE a SET k = 12 WHERE id = 1;
INSERT INTO a VALUES (6, 1), (32, 12), (7, 1) ON CONFLICT (k) DO NOTHING;
TRUNCATE high;
INSERT INTO a VALUES (32, 12);
SELECT id FROM a WHERE k = 12;
DROP TABLE low;
CREATE TABLE keyless (k int UNIQUE);
INSERT INTO keyless SELECT generate_series(1, 20);
INSERT INTO keyless VALUES (7);
DELETE FROM keyless WHERE k < 8;
INSERT INTO keyless VALUES (7);
INSERT INTO keyless VALUES (7), (6), (6), (30) ON CONFLICT DO NOTHING;

-- # exclusion
CREATE EXTENSION btree_gist;
CREATE TABLE a (id int, during int4range, EXCLUDE USING gist (id WITH =, during WITH &&));
INSERT INTO a VALUES (1, '[1,5)'), (2, '[1,5)');
INSERT INTO a VALUES (1, '[4,6)');
ALTER TABLE a ADD EXCLUDE USING gist (id WITH <>, during WITH -|-);
INSERT INTO a VALUES (1, '[10,12)'), (1, '[12,14)');
INSERT INTO a VALUES (6, '[14,16)');

-- # exclusion across shards
CREATE EXTENSION btree_gist;
CREATE TABLE a (id int PRIMARY KEY, room text, first date, last date, canceled bool DEFAULT false,
    CONSTRAINT once EXCLUDE USING gist (lower(room) WITH =, daterange(first, last) WITH &&) WHERE (NOT canceled));
INSERT INTO a VALUES (1, 'a', '2030-01-01', '2030-01-05'), (2, 'A', '2030-01-05', '2030-01-09'), (3, 'b', '2030-01-01', '2030-01-09');
INSERT INTO a VALUES (6, 'a', '2030-01-02', '2030-01-03');
INSERT INTO a VALUES (6, 'a', '2030-01-02', '2030-01-03', true), (7, NULL, NULL, NULL, false), (8, 'a', '2030-01-02', '2030-01-02', false), (32, 'a', '2030-01-02', '2030-01-02', false);
UPDATE a SET canceled = false WHERE id = 6;
UPDATE a SET last = '2030-01-06' WHERE id = 1;
UPDATE a SET id = 40 WHERE id = 1;
DELETE FROM a WHERE id IN (8, 40);
UPDATE a SET canceled = false WHERE id = 6;
INSERT INTO a SELECT n, 'c', date '2030-01-01' + n, date '2030-01-03' + n FROM generate_series(10, 19) n ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO a SELECT n, 'b', '2030-01-08', '2030-01-10' FROM generate_series(20, 24) n ON CONFLICT ON CONSTRAINT once DO NOTHING;
INSERT INTO a VALUES (25, 'b', '2030-01-08', '2030-01-10') ON CONFLICT (id) DO NOTHING;
COPY a (id, room, first, last) FROM STDIN; -- "26\tb\t2030-01-08\t2030-01-10\n"
SELECT * FROM a;
CREATE TABLE b (id int PRIMARY KEY, centre point);
INSERT INTO b VALUES (1, '(0,0)'), (2, '(1,1)');
ALTER TABLE b ADD CONSTRAINT apart EXCLUDE USING gist (circle(centre, 0.5) WITH &&) DEFERRABLE INITIALLY DEFERRED;
BEGIN;
INSERT INTO b VALUES (6, '(0,0.1)');
UPDATE b SET centre = '(9,9)' WHERE id = 1;
COMMIT;
INSERT INTO b VALUES (32, '(9,9.5)');
TRUNCATE b;
INSERT INTO b VALUES (32, '(9,9.5)');
CREATE FUNCTION gap(time, time) RETURNS float8 LANGUAGE sql IMMUTABLE RETURN extract(epoch FROM $1 - $2);
CREATE TYPE hours AS RANGE (subtype = time, subtype_diff = gap);
CREATE TABLE c (id int, during hours, EXCLUDE USING gist (during WITH &&)) /* refused */;

-- # exclusion of equal values
CREATE TABLE a (id int PRIMARY KEY, k int, EXCLUDE (k WITH =));
INSERT INTO a VALUES (1, 1);
INSERT INTO a VALUES (2, 2);
INSERT INTO a VALUES (6, 1);
DELETE FROM a WHERE k = 1;
INSERT INTO a VALUES (6, 1);
CREATE TABLE b (id int, name text, EXCLUDE USING hash (lower(name) WITH =));
INSERT INTO b VALUES (1, 'Ann'), (2, 'Bo');
INSERT INTO b VALUES (6, 'ANN');
ALTER TABLE b ADD EXCLUDE USING gist (int4multirange(int4range(id, id + 1)) WITH &&) /* refused */;

-- # keys without overlaps in Postgres 18
CREATE EXTENSION btree_gist;
CREATE TABLE a (id int, item int, valid int4range);
INSERT INTO a VALUES (1, 1, '[1,5)'), (2, 1, '[5,9)');
ALTER TABLE a ADD UNIQUE (item, valid WITHOUT OVERLAPS);
INSERT INTO a VALUES (6, 1, '[8,10)');
INSERT INTO a VALUES (6, 2, '[8,10)');
ALTER TABLE a DROP COLUMN item;

-- # changes of placement
CREATE TABLE people (id int PRIMARY KEY, team int, email text UNIQUE);
CREATE TABLE notes (id int PRIMARY KEY, person int REFERENCES people ON DELETE CASCADE);
INSERT INTO people SELECT n, n % 3, 'p' || n FROM generate_series(1, 20) n;
INSERT INTO notes SELECT n, 21 - n FROM generate_series(1, 20) n;
SELECT __neki.shard_table('people');
INSERT INTO people VALUES (21, 0, 'p1');
INSERT INTO notes VALUES (21, 21);
SELECT __neki.shard_table('notes', 'person');
INSERT INTO notes VALUES (1, 2);
INSERT INTO notes VALUES (21, 21);
DELETE FROM people WHERE id < 3;
SELECT __neki.shard_table('people', 'team');
INSERT INTO people VALUES (3, 1, 'new');
DELETE FROM people WHERE id = 3;
SELECT __neki.reference_table('people');
INSERT INTO notes VALUES (21, 21);
DELETE FROM people WHERE id = 4;
INSERT INTO notes VALUES (17, 5);
TABLE notes;

-- # a shard key of citext
CREATE EXTENSION citext;
CREATE TABLE people (name citext PRIMARY KEY, n int UNIQUE);
CREATE TABLE pets (id int PRIMARY KEY, owner citext REFERENCES people ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE visits (id int PRIMARY KEY, guest citext REFERENCES people ON DELETE SET NULL);
INSERT INTO people VALUES ('Ann', 1), ('KIM', 2), ('Émile', 3), ('Пётр', 4), ('李明', 5), ('ΟΔΥΣΣΕΑ', 6), ('', 7);
SELECT __neki.shard_table('people'), __neki.shard_table('pets', 'owner'), __neki.shard_table('visits');
INSERT INTO people SELECT 'User' || g, g FROM generate_series(10, 40) g;
INSERT INTO people VALUES ('aNN', 50);
INSERT INTO people VALUES (U&'\212Aim', 50);
INSERT INTO people VALUES ($1, 50); -- ["пЁТР"]
INSERT INTO people VALUES ('éMILE', 50), ('USER11', 51), ('new', 52) ON CONFLICT (name) DO UPDATE SET n = excluded.n;
COPY pets FROM STDIN; -- "1\tANN\n2\tann\n3\tПЁТР\n4\tuser12\n5\t\\N\n"
INSERT INTO visits SELECT n, upper(name) FROM people WHERE n BETWEEN 10 AND 20;
INSERT INTO visits VALUES (1, 'nobody');
SELECT n FROM people WHERE name = 'kIm';
SELECT n FROM people WHERE name = $1; -- ["uSER17"]
SELECT n FROM people WHERE name IN ('USER18', 'user19', 'ÉMILE', '李明') ORDER BY 1;
SELECT n FROM people WHERE name = ANY ($1) ORDER BY 1; -- ["{USER18,user19}"]
SELECT n FROM people WHERE name = 'user18'::text;
SELECT n FROM people WHERE name = lower('USER18')::citext;
SELECT n, id FROM people JOIN pets ON owner = name ORDER BY id;
SELECT n, id FROM people JOIN pets ON owner::text = name::text ORDER BY id;
SELECT n, id FROM people JOIN visits ON guest = name ORDER BY id;
SELECT lower(owner), count(*) FROM pets GROUP BY owner ORDER BY 2, 1;
CREATE FUNCTION adopt(who citext, pet int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN INSERT INTO pets VALUES (pet, who); RETURN (SELECT count(*) FROM pets WHERE owner = who); END $$;
SELECT adopt('aNn', 6), adopt('USER20', 7), adopt('пётр', 8);
UPDATE people SET name = 'Anna' WHERE name = 'ANN';
UPDATE people SET name = upper(name) WHERE n < 15;
DELETE FROM people WHERE name = 'user12';
SELECT id, owner FROM pets ORDER BY id;
SELECT id, guest FROM visits ORDER BY id;
DROP FUNCTION adopt;
DROP TABLE visits, pets;
ALTER TABLE people ALTER name TYPE text;
SELECT n FROM people WHERE name = 'User21';
ALTER TABLE people ALTER name TYPE citext;
SELECT n FROM people WHERE name = 'user21';

-- setup: setup.sql
-- after: contents.sql

-- # matched
UPDATE entries SET amount = e.amount * 2 FROM entries e JOIN accounts a ON a.id = e.n WHERE a.name <> 'a3' AND entries.ctid = e.ctid;
UPDATE entries SET amount = e.amount + 1 FROM entries e JOIN accounts a ON a.id = e.account WHERE entries.ctid = e.ctid;
UPDATE accounts SET id = a.id + 20 FROM accounts a WHERE a.id < 3 AND a.ctid = accounts.ctid;
DELETE FROM entries WHERE ctid IN (SELECT ctid FROM entries ORDER BY amount LIMIT 2) RETURNING n;
DELETE FROM entries WHERE ctid = ANY (ARRAY(SELECT ctid FROM entries ORDER BY n DESC LIMIT 2));
WITH batch AS (SELECT ctid FROM entries ORDER BY n LIMIT 2 FOR UPDATE) DELETE FROM entries e USING batch WHERE e.ctid = batch.ctid;
DELETE FROM entries WHERE ctid NOT IN (SELECT place FROM (SELECT ctid AS place, n FROM entries) e WHERE n <> 7);
DELETE FROM accounts WHERE EXISTS (SELECT FROM accounts a JOIN entries e ON e.n = a.id WHERE a.ctid = accounts.ctid);

CREATE TABLE kinds (id int PRIMARY KEY, n int);
SELECT __neki.reference_table('kinds');
INSERT INTO kinds SELECT g, g FROM generate_series(1, 9) g;
UPDATE kinds SET n = e.amount FROM kinds k JOIN entries e ON e.n = k.id WHERE k.id > 2 AND kinds.ctid = k.ctid;
DELETE FROM kinds WHERE ctid IN (SELECT ctid FROM kinds ORDER BY id LIMIT 2);
SELECT * FROM kinds;

-- # duplicates in a table without a primary key
CREATE TABLE visits (page int, day int);
SELECT __neki.shard_table('visits', 'page');
INSERT INTO visits SELECT nullif(g % 7, 0), g % 2 FROM generate_series(1, 56) g;
DELETE FROM visits WHERE ctid IN (SELECT ctid FROM visits WHERE day = 1 AND coalesce(page, 0) < 2 LIMIT 100);
DELETE FROM visits a USING visits b WHERE a.ctid < b.ctid AND a.page = b.page AND a.day = 0 AND b.day = 0;
DELETE FROM visits WHERE ctid IN (SELECT ctid FROM (SELECT ctid, row_number() OVER (PARTITION BY page, day) AS n FROM visits) v WHERE n > 1);
SELECT * FROM visits;
UPDATE visits SET day = 2 WHERE EXISTS (SELECT FROM visits v WHERE v.ctid <> visits.ctid AND v.day = 1);
DELETE FROM visits a USING visits b WHERE a.ctid > b.ctid;
SELECT count(*) FROM visits;

-- # ordered and grouped
CREATE TABLE visits (page int, day int);
SELECT __neki.shard_table('visits', 'page');
INSERT INTO visits SELECT nullif(g % 5, 0), g % 5 FROM generate_series(1, 20) g;
DELETE FROM visits WHERE ctid NOT IN (SELECT min(ctid) FROM visits GROUP BY day);
INSERT INTO visits TABLE visits RETURNING ctid IS NULL;
DELETE FROM visits WHERE ctid IN (SELECT ctid FROM (SELECT ctid, rank() OVER (PARTITION BY day ORDER BY ctid) AS n FROM visits) v WHERE n > 1);
INSERT INTO visits TABLE visits;
DELETE FROM visits a WHERE a.ctid <> (SELECT max(b.ctid) FROM visits b WHERE b.day = a.day);
INSERT INTO visits TABLE visits;
DELETE FROM visits a USING (SELECT min(ctid) AS ctid, day FROM visits GROUP BY day) b WHERE a.day = b.day AND a.ctid <> b.ctid;
INSERT INTO visits TABLE visits;
WITH v AS MATERIALIZED (SELECT ctid AS own, max(ctid) OVER (PARTITION BY day) AS last FROM visits) DELETE FROM visits USING v WHERE ctid = own AND own <> last;
SELECT * FROM visits;
DELETE FROM visits WHERE ctid IN (SELECT ctid FROM visits WHERE day = 1 UNION SELECT ctid FROM visits WHERE day = 2);
DELETE FROM visits WHERE ctid NOT IN (SELECT max(ctid) FROM visits);

-- # the table of a written row
CREATE TABLE origins (id int, place regclass, number oid);
SELECT __neki.shard_table('origins', 'id');
INSERT INTO origins SELECT id + 1, tableoid, tableoid FROM accounts;
SELECT id, place, number = 'accounts'::regclass FROM origins;
UPDATE accounts SET balance = 1 RETURNING tableoid::regclass, (SELECT count(*) FROM entries);
WITH changed AS (UPDATE accounts SET balance = 2 RETURNING tableoid AS number) SELECT number::regclass FROM changed;
UPDATE accounts SET name = (SELECT relname FROM pg_class WHERE oid = accounts.tableoid) WHERE tableoid = 'accounts'::regclass;
UPDATE accounts SET balance = a.id FROM accounts a WHERE a.id = accounts.id + 1 AND a.tableoid = accounts.tableoid;

CREATE TEMP TABLE skew (a int); DROP TABLE skew; CREATE TABLE marks (id int PRIMARY KEY, n int); CREATE TABLE chosen (rel regclass);
SELECT __neki.shard_table('marks');
INSERT INTO marks SELECT g, 0 FROM generate_series(1, 12) g; INSERT INTO chosen VALUES ('marks');
UPDATE marks SET n = 1 FROM chosen WHERE marks.tableoid = chosen.rel RETURNING id, marks.tableoid = chosen.rel;
UPDATE marks SET n = 2 WHERE tableoid = (SELECT rel FROM chosen);
SELECT (SELECT count(*) FROM marks WHERE marks.tableoid = chosen.rel) FROM chosen;
SELECT count(*) FROM marks WHERE tableoid = (SELECT rel FROM chosen);
CREATE FUNCTION by_number(statement text) RETURNS bigint LANGUAGE plpgsql AS $$ DECLARE n bigint; BEGIN EXECUTE format(statement, 'marks'::regclass::oid) USING 'marks'::regclass::oid; GET DIAGNOSTICS n = ROW_COUNT; RETURN n; END $$;
SELECT by_number('SELECT id FROM marks WHERE tableoid = $1::regclass');
SELECT by_number('SELECT id FROM marks WHERE tableoid = %s::regclass');
SELECT by_number('SELECT id FROM marks WHERE tableoid::regclass = %L');
SELECT by_number('UPDATE marks SET n = 3 WHERE tableoid = $1::regclass');
SELECT by_number('UPDATE marks SET n = 4 WHERE tableoid::regclass = %s::regclass');
UPDATE marks SET n = 5 WHERE tableoid = $1::regclass; -- ["marks"]
DELETE FROM marks USING chosen WHERE marks.tableoid = chosen.rel;

-- # unequal rows of a reference table
CREATE TABLE kinds (id int PRIMARY KEY, n int);
SELECT __neki.reference_table('kinds');
INSERT INTO kinds VALUES (2, 0), (10, 0), (11, 1);
DELETE FROM kinds a USING kinds b WHERE a.n = b.n AND a.ctid <> b.ctid;
SELECT * FROM kinds;

-- # in queries
CREATE TABLE visits (page int, day int);
SELECT __neki.shard_table('visits', 'page');
INSERT INTO visits SELECT nullif(g % 5, 0), g % 3 FROM generate_series(1, 30) g;
SELECT count(*), count(ctid), count(DISTINCT ctid) FROM visits;
SELECT day FROM visits WHERE ctid IN (SELECT min(ctid) FROM visits GROUP BY day);
SELECT a.day, count(*) FROM visits a JOIN visits b ON a.day = b.day AND a.ctid < b.ctid GROUP BY a.day;
SELECT count(*) FROM visits WHERE ctid = ANY (ARRAY(SELECT ctid FROM visits LIMIT 5));
SELECT page FROM visits WHERE ctid <> ALL (ARRAY(SELECT ctid FROM visits WHERE day > 0));
SELECT count(*) FROM (SELECT ctid FROM visits WHERE day = 1 UNION SELECT ctid FROM visits WHERE page < 3) v;
SELECT count(b.ctid) FROM visits a LEFT JOIN visits b ON a.ctid = b.ctid AND b.day = 1;
TRUNCATE visits; INSERT INTO visits SELECT 1, g FROM generate_series(1, 300) g;
SELECT a.ctid, b.ctid, a.day FROM visits a LEFT JOIN visits b ON a.ctid < b.ctid AND b.day = a.day + 1 WHERE a.day % 100 = 0;

-- # refused
CREATE TABLE kinds (id int PRIMARY KEY, n int);
SELECT __neki.reference_table('kinds');
INSERT INTO kinds VALUES (2, 0), (10, 0), (11, 1);
DELETE FROM kinds WHERE ctid NOT IN (SELECT min(ctid) FROM kinds GROUP BY n);

CREATE TABLE kinds (id int PRIMARY KEY, n int);
SELECT __neki.reference_table('kinds');
INSERT INTO kinds VALUES (2, 0), (10, 0), (11, 1);
DELETE FROM kinds WHERE ctid IN (SELECT ctid FROM kinds ORDER BY ctid LIMIT 1);

DELETE FROM entries WHERE ctid = '(0,1)';

DELETE FROM entries USING accounts WHERE entries.ctid = accounts.ctid;

DELETE FROM entries WHERE ctid::text IN (SELECT min(ctid)::text FROM entries);

CREATE TABLE log (line text);
SELECT __neki.shard_table('log');
DELETE FROM log WHERE ctid IN (SELECT ctid FROM log LIMIT 1);

SELECT count(*) FROM entries JOIN accounts ON entries.ctid = accounts.ctid;

SELECT array_agg(ctid) FROM entries;

-- setup: setup.sql
-- after: contents.sql

-- # sequences in correlated queries and outer joins
CREATE SEQUENCE s;
SELECT id, (SELECT nextval('s') FROM entries WHERE account = id % 8 + 1 LIMIT 1) > 0, currval('s') > 0 FROM accounts ORDER BY id;
SELECT currval('s');
SELECT count(*), count(DISTINCT e.number) FROM accounts a, LATERAL (SELECT nextval('s') AS number FROM entries WHERE n > a.id) e;
SELECT currval('s');
SELECT count(*) FROM accounts a WHERE EXISTS (SELECT FROM entries WHERE n = a.id + 6 AND nextval('s') + n > a.id);
SELECT a.id, e.n FROM accounts a LEFT JOIN entries e ON e.n = a.id + 6 AND nextval('s') + e.n > a.id ORDER BY 1;
SELECT a.id, e.n FROM accounts a FULL JOIN entries e ON e.n = a.id + 6 AND nextval('s') + e.n > a.id ORDER BY 1, 2;
SELECT a.id, e.n FROM accounts a RIGHT JOIN entries e ON e.n = a.id + 6 AND nextval('s') + e.n > a.id ORDER BY 1, 2;
SELECT sum(id) OVER (ORDER BY id ROWS sign(nextval('s'))::int PRECEDING) FROM accounts;
SELECT setval('s', 100);
SELECT count(CASE WHEN random() < 2 AND id < 4 THEN nextval('s') END), currval('s') FROM accounts;
SELECT count(nextval('s')) FILTER (WHERE id < 3) OVER () FROM accounts;
SELECT currval('s');
WITH RECURSIVE up AS (SELECT 1 AS id, nextval('s') AS number UNION ALL SELECT a.id, nextval('s') FROM up JOIN accounts a ON a.id = up.id * 2) TABLE up;
SELECT * FROM ROWS FROM (nextval('s'), generate_series(1, (SELECT count(*) FROM accounts) / 4));
SELECT id FROM accounts ORDER BY id LIMIT CASE WHEN random() < 2 THEN nextval('s') % 5 + 1 END;
UPDATE accounts a SET balance = (SELECT sign(nextval('s')) FROM entries WHERE n = a.id + 8);
INSERT INTO entries SELECT id, (SELECT nextval('s') FROM accounts b WHERE b.id = a.id + 7) FROM accounts a WHERE id = 1;
SELECT id, (SELECT nextval('s') FROM entries WHERE n = id + 100) FROM accounts ORDER BY id;
SELECT currval('s');

-- # windows that nothing uses
CREATE SEQUENCE s;
SELECT id FROM accounts WINDOW w AS (PARTITION BY lower(name) ORDER BY id + 1 ROWS nextval('s') PRECEDING) ORDER BY id;
SELECT DISTINCT id % 2 FROM accounts WINDOW w AS (ORDER BY nextval('s')) ORDER BY 1;
SELECT currval('s');
SELECT 1 FROM accounts WINDOW w AS (ORDER BY count(*));
SELECT account FROM entries GROUP BY account WINDOW w AS (ORDER BY sum(amount), (SELECT max(id) FROM accounts)) ORDER BY 1 LIMIT 3;
SELECT id, rank() OVER v FROM accounts WINDOW v AS (ORDER BY id), w AS (ORDER BY -id) ORDER BY 1;

-- # the fields of a subquery's whole row
SELECT (r).id, (r).name, (r).* FROM (SELECT a AS r FROM (SELECT id, name::varchar(5), ARRAY[id] AS ids FROM accounts) a ORDER BY id LIMIT 3) top;
SELECT (r).parity, count(*), to_json(r) FROM (SELECT DISTINCT a AS r FROM (SELECT id % 2 AS parity FROM accounts) a) kinds JOIN entries ON n % 2 = (r).parity GROUP BY r ORDER BY 1;
SELECT n, (r).name, r IS NULL FROM entries LEFT JOIN (SELECT id, a AS r FROM (SELECT id, upper(name) COLLATE "C" AS name FROM accounts) a) named ON id = n ORDER BY (r).name DESC, n;
WITH boxed AS MATERIALIZED (SELECT a AS r FROM (SELECT account, sum(amount) AS total FROM entries GROUP BY 1) a) SELECT sum((r).total) FROM boxed WHERE (r).account > 2;
UPDATE accounts SET balance = (r).amount FROM (SELECT e AS r FROM (SELECT n, amount FROM entries) e OFFSET 0) given WHERE (r).n = id;

-- # an upsert at a subscript that needs other shards
ALTER TABLE accounts ADD marks int[];
CREATE SEQUENCE s;
INSERT INTO accounts (id, marks[(SELECT count(*) FROM entries)]) SELECT g, g FROM generate_series(6, 12) g ON CONFLICT (id) DO UPDATE SET marks = excluded.marks RETURNING id, marks;
INSERT INTO accounts (id, marks[nextval('s')]) SELECT g, g FROM generate_series(11, 16) g ON CONFLICT DO NOTHING RETURNING id, marks;
INSERT INTO accounts (id, marks[nextval('s')]) SELECT g, g FROM generate_series(17, 20) g RETURNING id, marks;
INSERT INTO accounts (id, marks[(SELECT max(n) FROM entries WHERE n > 99)]) VALUES (30, 1) ON CONFLICT DO NOTHING;

-- # a volatile subquery that sets several columns
CREATE SEQUENCE s;
BEGIN;
UPDATE accounts SET (name, balance) = (SELECT n, amount FROM entries ORDER BY random() LIMIT 1);
SELECT count(DISTINCT name), bool_and(name::int * 10 = balance) FROM accounts;
UPDATE accounts a SET (name, balance) = (SELECT n, amount FROM entries WHERE n > a.id ORDER BY random() LIMIT 1) RETURNING name::int * 10 = balance;
UPDATE accounts a SET (balance, name) = (SELECT amount, n FROM entries WHERE account = a.id AND now() > '2000-01-01' ORDER BY random() LIMIT 1) RETURNING name::int * 10 = balance;
UPDATE accounts a SET (id, name, balance) = (SELECT 100 * a.id + n, n, n FROM entries WHERE n > a.id ORDER BY random() LIMIT 1) RETURNING id % 100 = balance, name = balance::text;
ROLLBACK;
UPDATE accounts a SET (name, balance) = (SELECT nextval('s'), nextval('s') + a.id) WHERE id = 3;
UPDATE accounts a SET (name, balance) = (SELECT nextval('s'), nextval('s') FROM entries WHERE n = a.id + 100) WHERE id < 3;
UPDATE accounts a SET (name, balance) = (SELECT random(), random() FROM entries WHERE n > a.id);
MERGE INTO accounts a USING entries e ON e.n = a.id WHEN MATCHED AND n = 5 THEN UPDATE SET (name, balance) = (SELECT nextval('s'), nextval('s') + e.n) WHEN MATCHED THEN UPDATE SET balance = n;
INSERT INTO accounts VALUES (6), (20) ON CONFLICT (id) DO UPDATE SET (name, balance) = (SELECT nextval('s'), nextval('s') + excluded.id);
BEGIN;
INSERT INTO accounts SELECT generate_series(1, 8) ON CONFLICT (id) DO UPDATE SET (name, balance) = (SELECT g, g FROM generate_series(accounts.id, 99) g ORDER BY random() LIMIT 1) RETURNING name = balance::text;
ROLLBACK;
CREATE VIEW shown AS SELECT * FROM accounts;
CREATE FUNCTION store() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE accounts SET name = NEW.name, balance = NEW.balance WHERE id = OLD.id; RETURN NEW; END';
CREATE TRIGGER store INSTEAD OF UPDATE ON shown FOR EACH ROW EXECUTE FUNCTION store();
UPDATE shown SET (name, balance) = (SELECT nextval('s'), nextval('s') FROM entries WHERE n = id) WHERE id = 7;
SELECT currval('s');

-- # a type with its own casts from and to text
CREATE TYPE region AS ENUM ('north', 'south', 'east', 'west');
CREATE FUNCTION always_west(text) RETURNS region LANGUAGE sql IMMUTABLE RETURN 'west'::region;
CREATE FUNCTION always_east(region) RETURNS text LANGUAGE sql IMMUTABLE RETURN 'east';
CREATE CAST (text AS region) WITH FUNCTION always_west; CREATE CAST (region AS text) WITH FUNCTION always_east;
CREATE TABLE offices (id int PRIMARY KEY, region region UNIQUE); CREATE TABLE staff (id int, region region REFERENCES offices (region) ON UPDATE CASCADE);
SELECT __neki.shard_table('offices'), __neki.shard_table('staff', 'region');
INSERT INTO offices VALUES (1, 'north');
INSERT INTO staff VALUES (1, 'north'), (2, 'north'), (3, NULL);
INSERT INTO staff SELECT id + 3, region FROM offices RETURNING *;
UPDATE offices SET region = 'south';
SELECT * FROM staff WHERE region = 'south';
UPDATE offices SET region = 'east';
SELECT * FROM staff WHERE region = 'east';
SELECT s.id, array_agg(o.region ORDER BY o.id), json_agg(s.region) FROM staff s JOIN offices o ON o.id <= s.id GROUP BY 1 ORDER BY 1;
WITH moved AS (UPDATE offices SET id = 6 RETURNING region) SELECT region, region::text FROM moved;
INSERT INTO offices VALUES (7, 'east'), (8, 'south') ON CONFLICT (region) DO UPDATE SET id = offices.id + (SELECT count(*) FROM staff WHERE region = excluded.region) RETURNING *;

-- # passwords hashed with MD5
SET client_min_messages = error;
BEGIN;
CREATE ROLE placed_restored LOGIN PASSWORD 'md5cd3578025fe2c3d7ed1b9a9b26238b70';
SET LOCAL password_encryption = md5;
CREATE ROLE placed_hashed PASSWORD 'secret';
SELECT rolname, rolpassword FROM pg_authid WHERE rolname IN ('placed_restored', 'placed_hashed');
ROLLBACK;

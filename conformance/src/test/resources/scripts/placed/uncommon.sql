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

-- setup: parts-setup.sql

-- # a reader gets each row before the next is written
WITH new AS (INSERT INTO a SELECT generate_series(1, 4) RETURNING id) SELECT id, in_a() FROM new;
WITH new AS (INSERT INTO a SELECT generate_series(5, 8) RETURNING id) INSERT INTO b SELECT id, in_a() FROM new RETURNING *;
WITH new AS (INSERT INTO a SELECT generate_series(9, 12) RETURNING id) INSERT INTO counted SELECT id FROM new WHERE id <> 10 RETURNING *;
WITH new AS (INSERT INTO a SELECT g, in_b() FROM generate_series(13, 15) g RETURNING *) INSERT INTO b TABLE new RETURNING *;
WITH new AS (INSERT INTO a SELECT generate_series(16, 18) RETURNING id), more AS (INSERT INTO b SELECT id, (SELECT count(*) FROM b) FROM new RETURNING *)
  INSERT INTO counted SELECT id + v * 100 FROM more RETURNING *, in_b();
WITH numbered AS (SELECT g, in_a() FROM generate_series(20, 23) g) INSERT INTO a TABLE numbered RETURNING *;
WITH numbered AS MATERIALIZED (SELECT g, in_a() FROM generate_series(24, 26) g) INSERT INTO a SELECT * FROM numbered WHERE g <> 25 RETURNING *;
WITH new AS (INSERT INTO a SELECT generate_series(30, 32) RETURNING id) INSERT INTO counted SELECT id * 1000 + g FROM new, LATERAL generate_series(id, id + 1) g RETURNING *;
WITH new AS (INSERT INTO a SELECT generate_series(34, 36) RETURNING id) INSERT INTO counted SELECT 50 + id / 2 FROM new ON CONFLICT (id) DO UPDATE SET v = 0;
WITH new AS (INSERT INTO a SELECT generate_series(40, 39) RETURNING id) INSERT INTO counted SELECT id FROM new RETURNING *;
WITH new AS (INSERT INTO a SELECT generate_series(41, 43) RETURNING id), seen AS (SELECT id, in_a() AS n FROM new) SELECT sum(n), (SELECT max(n) FROM seen) FROM seen;
WITH new AS (INSERT INTO a SELECT generate_series(44, 46) RETURNING id), more AS (INSERT INTO counted SELECT id FROM new) SELECT 1;
WITH new AS (INSERT INTO a SELECT generate_series(50, 53) RETURNING id) SELECT id % 2, sum(in_a()) FROM new GROUP BY 1;
WITH gone AS (DELETE FROM a WHERE id >= 50 RETURNING id) SELECT array_agg(n ORDER BY n) FROM (SELECT in_a() AS n FROM gone) AS seen;
SELECT * FROM counted;

-- # a part that is read to its end first
WITH new AS (INSERT INTO a SELECT generate_series(1, 3) RETURNING id) SELECT count(*), in_a() FROM new;
WITH new AS (INSERT INTO a SELECT generate_series(4, 6) RETURNING id) SELECT id, in_a() FROM new ORDER BY id DESC;
WITH new AS (INSERT INTO a SELECT generate_series(7, 9) RETURNING id) INSERT INTO counted SELECT id FROM new ORDER BY id RETURNING *;
WITH new AS (INSERT INTO a SELECT generate_series(10, 12) RETURNING id) SELECT (SELECT count(*) FROM new), in_a();
WITH new AS (INSERT INTO a VALUES (20) RETURNING id) INSERT INTO counted SELECT id FROM new LIMIT 1 RETURNING *;
WITH new AS (UPDATE a SET v = 1 WHERE id = 1 RETURNING id) INSERT INTO counted SELECT 21 WHERE EXISTS (TABLE new) RETURNING *;
WITH old AS (UPDATE a SET v = 2 WHERE id < 4 RETURNING id) INSERT INTO counted SELECT 22 WHERE NOT EXISTS (TABLE old) RETURNING *;
WITH one AS (UPDATE b SET v = 1 RETURNING id), two AS (UPDATE b SET v = 2 RETURNING id) SELECT (SELECT count(*) FROM two), count(*) FROM one;
WITH one AS (UPDATE b SET v = 1 RETURNING id), two AS (UPDATE b SET v = 2 RETURNING id) SELECT (SELECT count(*) FROM two), (SELECT count(*) FROM one);
WITH gone AS (DELETE FROM b WHERE id = 101) SELECT count(*), min(in_b()) FROM b;
WITH gone AS (DELETE FROM b WHERE id = 102 RETURNING id) SELECT (SELECT count(*) FROM gone), b.id, in_b() FROM b;
WITH seen AS (INSERT INTO a SELECT 100, min(in_b()) FROM b) DELETE FROM b WHERE id = 103;
SELECT v FROM a WHERE id = 100;

-- # two parts that change a reference table
CREATE TABLE rates (code int PRIMARY KEY, rate int);
SELECT __neki.reference_table('rates');
INSERT INTO rates SELECT g, g FROM generate_series(1, 6) g;
WITH same AS (UPDATE rates SET rate = rate WHERE code < 3 RETURNING code) UPDATE rates SET rate = 10 + (SELECT count(*) FROM same) RETURNING *;
WITH gone AS (DELETE FROM rates WHERE code = 1 RETURNING *), back AS (INSERT INTO rates TABLE gone RETURNING code) DELETE FROM rates WHERE code <= 1 + (TABLE back) RETURNING *;
WITH kept AS (INSERT INTO rates VALUES (3, 0), (9, 9) ON CONFLICT (code) DO UPDATE SET rate = 7 RETURNING code) DELETE FROM rates WHERE code NOT IN (TABLE kept) AND code <> 6;
WITH one AS (UPDATE rates SET rate = 1 WHERE code < 9), two AS (UPDATE rates SET rate = 2 FROM b WHERE b.id = code + 100) SELECT 1;
SELECT * FROM rates;

-- # what is never read does not run
SELECT (SELECT nextval('s')) FROM b LIMIT 0;
SELECT * FROM b WHERE id = (SELECT nextval('s')) LIMIT $1; -- [0]
SELECT (SELECT nextval('s')) FROM b LIMIT $1; -- [1]
SELECT * FROM (SELECT nextval('s')) AS drawn, b WHERE (SELECT count(*) FROM b) = 0;
SELECT * FROM (SELECT logged()) AS drawn, b WHERE (SELECT count(*) FROM b) = 0;
WITH d AS (SELECT nextval('s')) SELECT * FROM d, b WHERE false;
WITH d AS (SELECT nextval('s') AS n) SELECT count(CASE WHEN id > 200 THEN (TABLE d) WHEN id > 150 THEN (SELECT n + 1 FROM d) END) FROM b;
WITH d AS (SELECT nextval('s') AS n) SELECT max(CASE WHEN id > 200 THEN (TABLE d) WHEN id > 105 THEN (SELECT n + 1 FROM d) END) FROM b;
WITH d AS (SELECT nextval('s') AS n FROM b) SELECT coalesce(v, (SELECT max(n) FROM d WHERE n > id)) FROM b;
WITH d AS (SELECT logged()), e AS MATERIALIZED (TABLE d) SELECT (TABLE e) FROM b WHERE v < 0;
WITH RECURSIVE d AS (SELECT nextval('s') AS n UNION ALL SELECT n FROM d WHERE false) SELECT coalesce(v, (TABLE d)) FROM b;
WITH d AS (SELECT * FROM nextval('s')) UPDATE b SET v = coalesce(v, (TABLE d));
WITH d AS (SELECT logged() AS n) UPDATE b SET v = (SELECT max(n) FROM d) WHERE v < 0;
WITH d AS (SELECT nextval('s')), u AS (UPDATE b SET v = coalesce(v, (TABLE d)) RETURNING v) SELECT count(*) FROM u;
WITH d AS (SELECT nextval('s')), u AS (DELETE FROM b WHERE v < 0 RETURNING v) INSERT INTO counted SELECT (TABLE d) FROM u;
WITH d AS (SELECT nextval('s')), u AS (DELETE FROM b WHERE id = 108 RETURNING v) INSERT INTO counted SELECT (TABLE d) FROM u RETURNING id;
WITH d AS (SELECT nextval('s')) MERGE INTO b USING (VALUES (101), (102)) AS given (id) ON b.id = given.id WHEN NOT MATCHED THEN INSERT VALUES (given.id, (TABLE d));
WITH d AS (SELECT nextval('s')) MERGE INTO b USING (VALUES (101), (110)) AS given (id) ON b.id = given.id WHEN NOT MATCHED THEN INSERT VALUES (given.id, (TABLE d)) RETURNING v;
SELECT nextval('s'), in_a();

-- # refused
ALTER TABLE b ADD parent int REFERENCES b ON DELETE CASCADE;
CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', (SELECT count(*) FROM gone); RETURN NULL; END $$;
CREATE TRIGGER say AFTER DELETE ON b REFERENCING OLD TABLE gone FOR EACH ROW EXECUTE FUNCTION say();
DELETE FROM b WHERE id = 101;

WITH new AS (INSERT INTO a SELECT generate_series(1, 3) RETURNING id) SELECT sum(in_a()) FILTER (WHERE id > 1) FROM new;

WITH new AS (INSERT INTO a SELECT generate_series(1, 3) RETURNING id) INSERT INTO counted SELECT 1 WHERE EXISTS (TABLE new);

WITH new AS (INSERT INTO a SELECT generate_series(1, 3) RETURNING id) SELECT in_a(), (SELECT count(*) FROM new);

WITH one AS (UPDATE b SET v = 3 RETURNING id) UPDATE b SET v = CASE WHEN id > 200 THEN (SELECT count(*) FROM one) ELSE 4 END;

WITH one AS (UPDATE b SET v = 3 RETURNING id), two AS (UPDATE b SET v = 4) SELECT count(*) FROM (TABLE one LIMIT 1) AS head;

WITH one AS (INSERT INTO b VALUES (101) ON CONFLICT (id) DO UPDATE SET v = 1 RETURNING v) INSERT INTO b VALUES (101) ON CONFLICT (id) DO UPDATE SET v = (TABLE one);

WITH d AS (SELECT nextval('s')) INSERT INTO b VALUES (1), (2) ON CONFLICT (id) DO UPDATE SET v = (TABLE d);

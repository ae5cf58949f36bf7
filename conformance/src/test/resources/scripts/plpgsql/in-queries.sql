-- Functions that no shard can run, in every place of a query. The first case makes the schema, and the others leave it as it is.

CREATE TYPE stage AS ENUM ('sent', 'held', 'lost');
CREATE TABLE depots (id int PRIMARY KEY, town text, opened date);
CREATE TABLE parcels (id int PRIMARY KEY, depot int, weight numeric(6, 1), stage stage, labels text[], at timestamptz);
CREATE TABLE scans (no serial PRIMARY KEY, note text);
SELECT __neki.shard_table('depots');
SELECT __neki.shard_table('parcels');
SELECT __neki.shard_table('scans');
INSERT INTO depots SELECT i, 'town' || i % 4, date '2020-01-01' + i FROM generate_series(1, 6) i;
INSERT INTO parcels SELECT i, nullif(i % 6, 0), i * 1.5, (enum_range(NULL::stage))[i % 3 + 1], ARRAY['l' || i, 'a b'], timestamptz '2024-05-01 10:00Z' + i * interval '1 hour' FROM generate_series(1, 20) i;
CREATE FUNCTION load(wanted int) RETURNS numeric LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(weight) FROM parcels WHERE depot = wanted); END $$;
CREATE FUNCTION scan(what text) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN INSERT INTO scans (note) VALUES (what); RAISE NOTICE 'scan %', what; RETURN (SELECT count(*) FROM scans); END $$;
CREATE FUNCTION scanned() RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM scans); END $$;
CREATE FUNCTION scanned_by_now() RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM scans $$;
CREATE FUNCTION scans_so_far() RETURNS SETOF bigint LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT count(*) + i FROM scans, generate_series(0, 100, 100) i GROUP BY i ORDER BY i; END $$;
CREATE FUNCTION heaviest(wanted int, n int DEFAULT 2) RETURNS SETOF parcels LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN QUERY SELECT * FROM parcels WHERE depot = wanted ORDER BY weight DESC LIMIT n; END $$;
CREATE FUNCTION ids(wanted int) RETURNS SETOF int LANGUAGE plpgsql STABLE STRICT AS $$ BEGIN RETURN QUERY SELECT id FROM parcels WHERE depot = wanted ORDER BY id; END $$;
CREATE FUNCTION bounds(wanted int, OUT low int, OUT high numeric) LANGUAGE plpgsql STABLE STRICT AS $$ BEGIN SELECT min(id), max(weight) INTO low, high FROM parcels WHERE depot = wanted; END $$;
CREATE FUNCTION share(n int) RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM parcels) / n; END $$;

-- # select lists and conditions
SELECT id, load(id), load(id) > 40 AS heavy, to_char(load(id + 1), '990.0') FROM depots ORDER BY id;
SELECT id FROM depots WHERE load(id) > 45 AND town <> 'town0' ORDER BY id;
SELECT id FROM depots WHERE id = 1 OR load(id) > 70 ORDER BY id;
SELECT id FROM depots ORDER BY load(id) DESC NULLS LAST, id LIMIT 3;
SELECT DISTINCT load(id) > 50 FROM depots ORDER BY 1;
SELECT DISTINCT ON (load(id) > 50) id FROM depots ORDER BY load(id) > 50, id;
SELECT id FROM parcels WHERE id = share(4);
SELECT id FROM parcels ORDER BY id LIMIT share(10) OFFSET share(20);
SELECT load(load(1)::int / 20), load(NULL), (SELECT load(2));
SELECT id, load(id), stage, labels, at FROM parcels WHERE id < $1 ORDER BY id; -- [4]

-- # a call that is not reached is not made
SELECT id, CASE WHEN id > 1 THEN share(id - 1) ELSE -1 END FROM depots ORDER BY id;
SELECT id, coalesce(nullif(id, 3), share(id - 2)) FROM depots ORDER BY id;
SELECT id, id = 2 OR share(id - 2) > 5, id <> 2 AND share(id - 2) > 5 FROM depots ORDER BY id;
SELECT CASE id WHEN 1 THEN 0 WHEN share(id - 1) THEN 1 ELSE 2 END FROM depots ORDER BY id;
SELECT sum(share(id - 1)) FILTER (WHERE id > 1) FROM depots;
SELECT id, CASE WHEN id > 9 THEN (SELECT share(id - id) FROM parcels LIMIT 1) END FROM depots ORDER BY id;
SELECT share(id - 1) FROM depots WHERE id > 9;
SELECT share(id - 3) FROM depots ORDER BY id;

-- # aggregates and windows
SELECT town, sum(load(id)), count(*) FILTER (WHERE load(id) > 50), string_agg(DISTINCT load(id)::text, ',' ORDER BY load(id)::text) FROM depots GROUP BY 1 ORDER BY 1;
SELECT load(id) > 50, count(*) FROM depots GROUP BY 1 HAVING count(*) < share(2) ORDER BY 1;
SELECT load(id) > 50, grouping(load(id) > 50), count(*) FROM depots GROUP BY ROLLUP (1) ORDER BY 2, 1;
SELECT id, sum(load(id)) OVER (ORDER BY id), rank() OVER (PARTITION BY load(id) > 50 ORDER BY id) FROM depots ORDER BY id;
SELECT depot, share(count(*)::int) FROM parcels GROUP BY 1 ORDER BY 1;

-- # FROM and LATERAL
SELECT * FROM heaviest(1);
SELECT * FROM heaviest(n => 1, wanted => 3) WITH ORDINALITY;
SELECT d.id, h.id, h.stage, h.labels, h.at FROM depots d, heaviest(d.id) h ORDER BY 1, 2;
SELECT d.id, h.id FROM depots d LEFT JOIN heaviest(d.id, 3) h ON h.weight > 15 ORDER BY 1, 2;
SELECT d.id, h FROM depots d JOIN LATERAL (SELECT max(i) AS top FROM ids(d.id) i JOIN parcels p ON p.id = i + 1) h ON true ORDER BY 1;
SELECT p.id, p.weight FROM ids(2) i JOIN parcels p ON p.id = i ORDER BY 1;
SELECT * FROM bounds(1), bounds(NULL) b, load(3);
SELECT * FROM ROWS FROM (ids(1), ids(4), generate_series(1, share(10)), load(1));
SELECT * FROM generate_series(1, share(7)), unnest(ARRAY[load(1)]);
SELECT * FROM (VALUES (1, load(1)), (2, 0), (3, 0), (share(5), load(4))) v;
SELECT * FROM heaviest($1); -- [2]

-- # sets and records in a select list
SELECT ids(1);
SELECT id, ids(id) + 100 FROM depots WHERE id > 4 ORDER BY 1, 2;
SELECT ids(1), ids(4), generate_series(1, 2);
SELECT ids(ids(1) % 3 + 1);
SELECT load(generate_series(1, 3));
SELECT (heaviest(2)).id, heaviest(2);
SELECT bounds(1), bounds(NULL), to_json(bounds(2));
SELECT id, (bounds(id)).* FROM depots ORDER BY id;
SELECT id, (b).*, b FROM (SELECT id, bounds(nullif(id, 2)) AS b FROM depots) s ORDER BY id;
SELECT id, load((b).low) FROM (SELECT id, bounds(id) AS b FROM depots OFFSET 0) s WHERE (b).low > 2 ORDER BY id;
SELECT id, sum(id) OVER (ORDER BY id ROWS share(12) PRECEDING) FROM depots ORDER BY id;
SELECT percentile_disc(share(4) / 10.0) WITHIN GROUP (ORDER BY load(id)) FROM depots;
SELECT bounds($1); -- [2]

-- # joins
SELECT d.id, p.id FROM depots d JOIN parcels p ON p.id = share(d.id) ORDER BY 1;
SELECT d.id, p.id FROM depots d JOIN parcels p ON p.id < 4 AND share(d.id + p.id) = 4 ORDER BY 1, 2;
SELECT d.id, p.id FROM depots d LEFT JOIN parcels p ON p.depot = d.id AND share(d.id + p.id) = 2 ORDER BY 1, 2;
SELECT d.id, p.id FROM depots d FULL JOIN (SELECT * FROM parcels WHERE id < 7) p ON p.id = share(d.id) ORDER BY 1, 2;

-- # subqueries and WITH
SELECT id FROM parcels WHERE id IN (SELECT ids(2)) ORDER BY id;
SELECT id FROM depots WHERE id NOT IN (SELECT depot FROM heaviest(1)) ORDER BY id;
SELECT id FROM depots d WHERE EXISTS (SELECT FROM parcels p WHERE p.depot = d.id AND load(p.id) > 60) ORDER BY id;
SELECT id, (SELECT max(load(p.depot) + d.id) FROM parcels p WHERE p.id > d.id * 3), ARRAY(SELECT ids(d.id)), d.id + 6 IN (SELECT ids(d.id)) FROM depots d ORDER BY id;
SELECT id, (SELECT count(*) FROM heaviest(p.depot, 9) h WHERE h.stage = p.stage AND h.at > p.at AND h.labels[2] = p.labels[2]) FROM parcels p WHERE id < 7 ORDER BY id;
SELECT id, (SELECT ids(d.id)) FROM depots d ORDER BY id;
WITH loads AS (SELECT id, load(id) AS total FROM depots) SELECT a.id, b.id FROM loads a JOIN loads b ON a.total < b.total AND share(a.id + b.id) > 3 ORDER BY 1, 2;
WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 3) SELECT n, load(n) FROM up;
WITH RECURSIVE down (id, path, stage) AS (SELECT id, ARRAY[id], stage FROM parcels WHERE id = share(10) UNION ALL SELECT p.id, path || p.id, p.stage FROM down JOIN parcels p ON p.depot = down.id AND p.id > down.id AND share(p.id) > 0) SELECT * FROM down ORDER BY path;
WITH RECURSIVE ring (n) AS (VALUES (1), (1), (7) UNION SELECT share(n) FROM ring) SELECT n FROM ring ORDER BY n;
WITH RECURSIVE endless (n) AS (SELECT 1 UNION ALL SELECT n + share(20) FROM endless) SELECT n FROM endless LIMIT 3;
SELECT load(id) FROM depots UNION SELECT share(id) FROM depots ORDER BY 1;

-- # volatile functions are called in order, and see the calls before them
BEGIN;
SELECT scan('a' || i), scanned_by_now(), upper(to_char(scan('b' || i), '99')) FROM generate_series(1, 3) i;
SELECT id, scan(town) FROM depots ORDER BY id LIMIT 2;
SELECT i FROM generate_series(1, 9) i WHERE scan('f' || i) % 2 = 0 LIMIT 2;
SELECT i, CASE WHEN i = 2 THEN scan('only') END, (SELECT scan('once')) FROM generate_series(1, 3) i;
WITH each AS (SELECT scan('w' || i) AS n FROM generate_series(1, 9) i) SELECT n FROM each LIMIT 2;
WITH each AS (SELECT scan('m' || i) AS n FROM generate_series(1, 2) i) SELECT * FROM each a, each b ORDER BY 1, 2;
SELECT scan('left') + scans_so_far(), scan('right');
SELECT scan('x'), currval('scans_no_seq') - (SELECT max(no) FROM scans);
SELECT count(*), max(scan(note)) FROM (SELECT * FROM scans WHERE note LIKE 'a%' ORDER BY no) s;
SELECT note FROM scans ORDER BY no;
ROLLBACK;

-- # stable functions see their statement's snapshot
BEGIN;
SELECT scan('a' || i), scanned(), scanned_by_now() FROM generate_series(1, 3) i;
SELECT id, scan('d'), (SELECT count(*) + share(d.id) FROM scans) FROM depots d ORDER BY id LIMIT 3;
SELECT scanned();
ROLLBACK;

-- # a failure undoes all the calls of its statement
SELECT scan('lost' || i), 1 / (3 - i) FROM generate_series(1, 4) i;
SELECT count(*) FROM scans;

-- # exception blocks beside an open scan
CREATE FUNCTION careful(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN UPDATE parcels SET weight = weight + 1 WHERE depot = n; RETURN 10 / (n % 2); EXCEPTION WHEN division_by_zero THEN RETURN 'undone'; END $$;
BEGIN;
SELECT id, careful(depot), weight FROM parcels WHERE id < 9 ORDER BY id;
SELECT id, weight FROM parcels ORDER BY id;
ROLLBACK;

-- # inside other statements
BEGIN;
CREATE TABLE loads AS SELECT id, load(id) FROM depots;
SELECT * FROM loads ORDER BY id;
CREATE VIEW busy AS SELECT id, load(id) FROM depots WHERE load(id) > 50;
SELECT * FROM busy ORDER BY id;
PREPARE one (int) AS SELECT load($1);
EXECUTE one(2);
DEALLOCATE one;
DECLARE lazy CURSOR FOR SELECT scan('c' || i) FROM generate_series(1, 5) i;
FETCH 2 lazy;
SELECT count(*) FROM scans;
FETCH lazy;
SELECT id, load(id) FROM depots WHERE id < 3 ORDER BY id FOR UPDATE;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT id, load(id) AS total FROM depots WHERE load(id) > 60 ORDER BY id LOOP RAISE NOTICE '%', r; END LOOP; END $$;
ROLLBACK;

-- # operators, casts, defaults and field notation
BEGIN;
CREATE FUNCTION between_count(int, int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM parcels WHERE id BETWEEN $1 AND $2); END $$;
CREATE OPERATOR <-> (leftarg = int, rightarg = int, function = between_count);
CREATE FUNCTION held(depots) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM parcels WHERE depot = $1.id); END $$;
CREATE CAST (depots AS bigint) WITH FUNCTION held(depots);
CREATE FUNCTION plus(a int, b int DEFAULT share(2)) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN a + b; END $$;
SELECT id <-> 10, d.held, d::bigint, plus(id) FROM depots d ORDER BY id;
ROLLBACK;

-- # polymorphic, variadic and record types
BEGIN;
CREATE FUNCTION repeated(item anyelement) RETURNS anyarray LANGUAGE plpgsql AS $$ DECLARE result ALIAS FOR $0; one item%TYPE := item; BEGIN FOR i IN 1 .. share(10) LOOP result := result || one; END LOOP; RETURN result; END $$;
SELECT repeated(1.5), repeated(stage), repeated(at) FROM parcels WHERE id = 1;
CREATE FUNCTION ends(VARIADIC items anyarray, OUT head anyelement, OUT n int) LANGUAGE plpgsql AS $$ BEGIN head := items[1]; n := cardinality(items) + share(1); END $$;
SELECT * FROM ends('a'::text, 'b'), ends(VARIADIC ARRAY[1, 2, 3]) e;
CREATE FUNCTION any_rows(query text) RETURNS SETOF record LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE query; END $$;
SELECT * FROM any_rows('SELECT id, town FROM depots ORDER BY 1') AS (id int, town text);
CREATE FUNCTION first_depot() RETURNS record LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN SELECT id, town INTO r FROM depots ORDER BY 1; RETURN r; END $$;
SELECT first_depot();
SELECT * FROM first_depot() AS (n int, name text);
CREATE FUNCTION id_of(r record) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN r.id + share(1); END $$;
SELECT id_of(d) FROM depots d ORDER BY 1;
CREATE FUNCTION sorts_first(a text, b text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN RETURN a < b AND share(1) > 0; END $$;
SELECT sorts_first('a', 'B' COLLATE "C"), sorts_first('a', 'B' COLLATE "unicode");
CREATE FUNCTION which(int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN 'int' || share(1); END $$;
CREATE FUNCTION which(numeric) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN 'numeric' || share(1); END $$;
SELECT which(1), which(1::int8), which(1.5);
SELECT * FROM any_rows('SELECT id, town FROM depots') AS (id text, town text);
ROLLBACK;

-- # SQL functions
BEGIN;
CREATE FUNCTION hold(depot int, n int) RETURNS SETOF parcels LANGUAGE sql AS $$ INSERT INTO scans (note) VALUES ('hold ' || n); UPDATE parcels SET stage = 'held' WHERE id IN (SELECT id FROM parcels WHERE depot = hold.depot ORDER BY id LIMIT n) RETURNING * $$;
SELECT id, stage FROM hold(1, 2) ORDER BY id;
SELECT (p).id FROM hold(2, 1) p;
CREATE FUNCTION logged_count(OUT n int, OUT word varchar) LANGUAGE sql BEGIN ATOMIC INSERT INTO scans (note) VALUES ('count'); SELECT count(*), 'rows' FROM scans; END;
SELECT * FROM logged_count();
CREATE FUNCTION logged_depot(int) RETURNS depots LANGUAGE sql AS $$ DELETE FROM scans WHERE note = 'count'; SELECT d FROM depots d WHERE id >= $1 ORDER BY id $$;
SELECT logged_depot(2), logged_depot(99) IS NULL;
SELECT * FROM logged_depot(99);
CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS $$ DELETE FROM scans $$;
SELECT wipe();
CREATE PROCEDURE note_twice(what text, OUT total bigint, VARIADIC more int[]) LANGUAGE sql AS $$ INSERT INTO scans (note) VALUES (what), (more::text); SELECT count(*) FROM scans $$;
CALL note_twice('x', NULL, 1, share(2));
SELECT note FROM scans ORDER BY no;
CREATE FUNCTION fails(n int) RETURNS int LANGUAGE sql AS $$ DELETE FROM scans; SELECT id / n FROM depots $$;
SELECT fails(0);
ROLLBACK;

-- # rights
BEGIN;
REVOKE EXECUTE ON FUNCTION load FROM PUBLIC;
GRANT SELECT ON depots, parcels TO plpgsql_clerk;
SET ROLE plpgsql_clerk;
SELECT share(id) FROM depots ORDER BY id;
SELECT load(id) FROM depots WHERE id > 99;
ROLLBACK;

BEGIN;
GRANT SELECT ON depots, parcels TO plpgsql_clerk;
ALTER TABLE depots ENABLE ROW LEVEL SECURITY;
CREATE POLICY busy ON depots USING (load(id) > 50 OR id IN (SELECT ids(1)));
SET ROLE plpgsql_clerk;
SELECT id FROM depots ORDER BY id;
SELECT count(*) FROM depots d JOIN parcels p ON p.depot = d.id;
ROLLBACK;

-- # locks beneath policies
BEGIN;
GRANT SELECT, UPDATE ON depots, parcels TO plpgsql_clerk;
ALTER TABLE depots ENABLE ROW LEVEL SECURITY;
CREATE POLICY busy ON depots USING (load(id) > 50 OR id IN (SELECT ids(1)));
SET ROLE plpgsql_clerk;
SELECT town FROM depots ORDER BY id FOR UPDATE;
SELECT town FROM depots WHERE id = 2 FOR SHARE NOWAIT;
UPDATE depots SET town = 'first' WHERE id = (SELECT id FROM depots ORDER BY opened DESC LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id;
RESET ROLE;
REVOKE UPDATE ON depots FROM plpgsql_clerk;
SET ROLE plpgsql_clerk;
SELECT town FROM depots FOR UPDATE;
ROLLBACK;

BEGIN;
GRANT SELECT, UPDATE ON depots, parcels TO plpgsql_clerk;
ALTER TABLE depots ENABLE ROW LEVEL SECURITY;
CREATE POLICY seen ON depots FOR SELECT USING (true);
CREATE POLICY busy ON depots FOR UPDATE USING (load(id) > 50);
CREATE FUNCTION locked_town(wanted int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT town FROM depots WHERE id = wanted FOR UPDATE); END $$;
SET ROLE plpgsql_clerk;
SELECT id FROM depots ORDER BY id FOR UPDATE;
SELECT locked_town(1);
SELECT locked_town(2);
SELECT locked_town(3);
ROLLBACK;

-- # a loop reads its query as it goes
BEGIN;
CREATE FUNCTION first_scans() RETURNS void LANGUAGE plpgsql AS $$ DECLARE n bigint; BEGIN FOR n IN SELECT scan('loop' || i) FROM generate_series(1, 30) i LOOP RAISE NOTICE 'turn %', n; EXIT WHEN n = 2; END LOOP; END $$;
SELECT first_scans();
DO $$ DECLARE r record; n bigint := 0; BEGIN FOR r IN SELECT repeat('x', 1000000) AS wide FROM parcels, generate_series(1, 4) LOOP n := n + 1; BEGIN UPDATE depots SET town = 'none' WHERE n < 3 AND id / (n - n) = 1; EXCEPTION WHEN division_by_zero THEN NULL; END; END LOOP; RAISE NOTICE '%', n; END $$;
ROLLBACK;
DO $$ DECLARE r record; n bigint := 0; BEGIN FOR r IN SELECT repeat('x', 200000) AS wide FROM parcels LOOP n := n + 1; PERFORM FROM depots; ROLLBACK; END LOOP; RAISE NOTICE '%', n; END $$;

-- # cursors that other code has opened
BEGIN;
CREATE FUNCTION next_of(c refcursor) RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN FETCH c INTO n; RETURN n; END $$;
CREATE FUNCTION numbers(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$ BEGIN OPEN c FOR SELECT generate_series(7, 9); RETURN c; END $$;
DECLARE spread CURSOR FOR SELECT id FROM parcels ORDER BY id;
SELECT next_of('spread'), next_of('spread');
DO $$ DECLARE c refcursor := 'spread'; BEGIN MOVE c; END $$;
DO $$ DECLARE n int; BEGIN EXECUTE 'FETCH spread' INTO n; RAISE NOTICE '%', n; END $$;
FETCH spread;
SELECT next_of(numbers('few'));
SELECT next_of('few');
FETCH few;
ROLLBACK;

-- A function cannot change a table that the query around it is using.
CREATE TABLE in_use (id int PRIMARY KEY, note text);
SELECT __neki.shard_table('in_use');
INSERT INTO in_use VALUES (1, 'kept'), (2, 'kept');
CREATE VIEW over_in_use AS SELECT id FROM in_use;
CREATE FUNCTION change_schema(command text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE command; RETURN 1; END $$;
SELECT change_schema('TRUNCATE in_use') FROM in_use;
SELECT change_schema('DROP TABLE in_use CASCADE') FROM over_in_use;
UPDATE in_use SET note = change_schema('ALTER TABLE in_use ADD more int');
INSERT INTO in_use VALUES (3, change_schema('CREATE INDEX ON in_use (note)'));
WITH in_use AS (SELECT 1) SELECT change_schema('CREATE INDEX ON public.in_use (note)') FROM in_use;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM in_use LOOP PERFORM change_schema('TRUNCATE in_use'); END LOOP; END $$;
BEGIN;
DECLARE reading CURSOR FOR SELECT * FROM in_use ORDER BY id;
SAVEPOINT before;
TRUNCATE in_use;
ROLLBACK TO before;
CLOSE reading;
TRUNCATE in_use;
ROLLBACK;
SELECT * FROM in_use ORDER BY id;
CREATE FOREIGN DATA WRAPPER no_handler;
CREATE SERVER IF NOT EXISTS twice FOREIGN DATA WRAPPER no_handler;
CREATE SERVER IF NOT EXISTS twice FOREIGN DATA WRAPPER no_handler;
DROP SERVER twice;
DROP FOREIGN DATA WRAPPER no_handler;
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM in_use ORDER BY id;
BEGIN;
DECLARE forgotten CURSOR FOR SELECT * FROM in_use;
DECLARE also_held CURSOR WITH HOLD FOR SELECT * FROM in_use ORDER BY id;
FETCH 1 FROM also_held;
COMMIT;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM in_use LOOP EXIT; END LOOP; BEGIN FOR r IN SELECT * FROM in_use LOOP RAISE division_by_zero; END LOOP; EXCEPTION WHEN OTHERS THEN TRUNCATE in_use; END; END $$;
SELECT 1 / (count(*) * 0) FROM in_use;
ALTER TABLE in_use ADD more int;
FETCH ALL FROM held;
CLOSE ALL;
DROP VIEW over_in_use;
DROP TABLE in_use;

-- EXISTS does not compute its select list.
BEGIN;
SELECT EXISTS (SELECT scan('never') FROM parcels), EXISTS (SELECT scan(stage::text), id FROM parcels WHERE id < 0);
SELECT id FROM depots d WHERE EXISTS (SELECT scan(town) FROM parcels WHERE depot = d.id) ORDER BY id;
SELECT EXISTS (SELECT scan('once'), count(*) FROM parcels);
SELECT count(*) FROM scans;
ROLLBACK;

-- A cursor that has failed cannot go on after a savepoint.
BEGIN;
DECLARE failing CURSOR WITH HOLD FOR SELECT 100 / (id - 3) FROM parcels ORDER BY id;
SAVEPOINT before;
FETCH 5 FROM failing;
ROLLBACK TO before;
FETCH 5 FROM failing;
ROLLBACK TO before;
COMMIT;
FETCH failing;

-- A record variable takes the fields of a function's OUT parameters.
DO $$ DECLARE r record; BEGIN r := bounds(1); RAISE NOTICE '% % % %', r.low, r.high * 2, r, to_jsonb(r); r := bounds(99); RAISE NOTICE '% %', r.low IS NULL, r; END $$;

-- # the fields of a record from WITH
WITH w AS (SELECT bounds(i) AS b FROM generate_series(1, 3) i) SELECT (b).* FROM w;
WITH w AS MATERIALIZED (SELECT i, bounds(nullif(i, 2)) AS b FROM generate_series(1, 3) i) SELECT i, (b).*, b, b IS NULL FROM w;
WITH w AS MATERIALIZED (SELECT i, bounds(i) AS b FROM generate_series(1, 4) i)
SELECT p.stage, (x.b).low, (y.b).high, to_json(y.b) FROM w x JOIN w y ON x.i = y.i + 1 JOIN parcels p ON p.id = (x.b).low ORDER BY 2;
WITH w AS MATERIALIZED (SELECT bounds(i) AS b FROM generate_series(1, 3) i) SELECT p.weight FROM w JOIN parcels p ON p.id = (b).low ORDER BY 1;
WITH w AS MATERIALIZED (SELECT bounds(i) AS b FROM generate_series(1, 3) i), v AS MATERIALIZED (SELECT b FROM w) SELECT sum((b).high) FROM v;
WITH w AS MATERIALIZED (SELECT bounds(i) AS b FROM generate_series(1, 3) i)
SELECT id, (SELECT max((b).high) FROM w WHERE (b).low > id) FROM depots ORDER BY 1;

-- # calls that Postgres drops or shares when it plans
BEGIN;
SELECT scan('or') > 0 OR true, scan('and') > 0 AND 1 = 2, scan('null') + NULL, scan('kept') > 0 OR random() < 2;
SELECT scan('sorted'), scan('sorted') + 1 ORDER BY 1;
SELECT a = b FROM (SELECT random() AS a, random() AS b FROM parcels ORDER BY 1 LIMIT 2) s;
ROLLBACK;

-- # sequence functions that may be skipped
BEGIN;
CREATE SEQUENCE skipped;
SELECT CASE WHEN random() < 2 THEN nextval('skipped') END, coalesce(nullif(random() * 0, 0), nextval('skipped')), n > 0 AND lastval() > 4
FROM generate_series(0, 2) n;
SELECT n > 5 AND lastval() > 0, random() > 2 OR nextval('skipped') > 0 FROM generate_series(0, 2) n;
SELECT nextval('skipped');
ROLLBACK;

-- # deep recursion
CREATE FUNCTION countdown(n int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN IF n = 0 THEN RETURN (SELECT count(*) FROM parcels); END IF; RETURN 1 + countdown(n - 1); END $$;
SELECT countdown(300);

-- # a materialized view's functions have a search path of their own
CREATE FUNCTION qualified_load(wanted int) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN current_setting('search_path') || (SELECT sum(weight) FROM public.parcels WHERE depot = wanted); END $$;
CREATE MATERIALIZED VIEW loads AS SELECT id, qualified_load(id) FROM depots;
BEGIN;
REFRESH MATERIALIZED VIEW loads;
SELECT *, current_setting('search_path') FROM loads ORDER BY id;
DROP MATERIALIZED VIEW loads;
COMMIT;

-- # renaming an object whose regclass the code holds, and does not use again
BEGIN;
CREATE TABLE "Old one" (id int);
CREATE FUNCTION rotate(t regclass) RETURNS text LANGUAGE plpgsql AS $$ DECLARE name text := t; BEGIN PERFORM FROM parcels; EXECUTE format('ALTER TABLE %s RENAME TO older', t); EXECUTE format('CREATE TABLE %s (LIKE older)', name); RETURN name; END $$;
SELECT rotate('"Old one"');
DO $$ DECLARE r record; BEGIN PERFORM FROM parcels; FOR r IN SELECT oid::regclass AS t, relname FROM pg_class WHERE relname IN ('older', 'Old one') ORDER BY 2 LOOP RAISE NOTICE '%', r.t; EXECUTE format('ALTER TABLE %s RENAME TO %I', r.t, r.relname || '_1'); END LOOP; END $$;
ROLLBACK;

-- # outer joins that match by a function, and subqueries that run once
BEGIN;
CREATE FUNCTION after_it(n int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM accounts WHERE id > n); END $$;
CREATE FUNCTION asking() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'asked'; RETURN 2; END $$;
CREATE FUNCTION pay_all() RETURNS int LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET balance = balance + 1; RETURN 3; END $$;
SELECT a.id, b.id FROM accounts a FULL JOIN accounts b ON a.id = b.id + 1 AND a.id + b.id > 2 * after_it(a.id) ORDER BY 1, 2;
SELECT a.id, b.id FROM accounts a LEFT JOIN (SELECT id, random() FROM accounts) b ON a.id + b.id = after_it(a.id) AND random < 2 ORDER BY 1, 2;
SELECT id, (SELECT count(*) FROM accounts b WHERE after_it(b.id) > a.id AND b.id = (SELECT asking())) FROM accounts a ORDER BY 1;
SELECT id, CASE WHEN id < 0 THEN id IN (SELECT pay_all()) END FROM accounts ORDER BY 1;
SELECT id, CASE WHEN id > 2 THEN id NOT IN (SELECT pay_all()) END FROM accounts ORDER BY 1;
SELECT sum(balance) FROM accounts;
ROLLBACK;

-- # an operator under ANY, ALL, NULLIF and IS DISTINCT FROM
CREATE FUNCTION is_owned_by(who int, name text) RETURNS boolean LANGUAGE plpgsql STABLE STRICT AS $$ BEGIN RETURN (SELECT id = who FROM accounts WHERE owner = name); END $$;
CREATE OPERATOR = (LEFTARG = int, RIGHTARG = text, FUNCTION = is_owned_by);
SELECT id, id = ANY ('{bo,NULL}'::text[]), id = ALL (ARRAY['ann', 'ann']), id = ANY (NULL::text[]), id = ALL ('{}'::text[]) FROM accounts WHERE id < 4 ORDER BY 1;
SELECT id, nullif(id, 'bo'::text), id IS DISTINCT FROM 'ann'::text, id IS DISTINCT FROM NULL::text, id NOT IN (SELECT owner FROM accounts WHERE id = 3) FROM accounts WHERE id < 4 ORDER BY 1;
DROP OPERATOR = (int, text);

-- # a volatile condition on one side of a join
CREATE FUNCTION announces(who int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', (SELECT count(*) FROM accounts WHERE id < who); RETURN true; END $$;
SELECT count(*) FROM accounts a LEFT JOIN accounts b ON b.id > a.id WHERE a.id = 2 AND announces(a.id);

-- # the functions of an aggregate
CREATE FUNCTION add_balance(sum numeric, name text, times int) RETURNS numeric LANGUAGE plpgsql STRICT AS $$ BEGIN RETURN sum * 2 + times * (SELECT balance / id FROM accounts WHERE owner = name); END $$;
CREATE AGGREGATE weighed(text, int) (SFUNC = add_balance, STYPE = numeric, INITCOND = ' 01');
SELECT id % 2, count(*), weighed(nullif(owner, 'cy'), id ORDER BY id DESC), weighed(owner, 1) FILTER (WHERE id = 2) FROM accounts WHERE id < 6 GROUP BY 1 ORDER BY 1;
SELECT weighed(owner, 1) FILTER (WHERE false), weighed(DISTINCT owner, 3) FROM accounts, generate_series(1, 2) WHERE id < 3;
SELECT id, weighed(owner, 1) OVER (ORDER BY id ROWS 1 PRECEDING), (SELECT weighed(b.owner, 1) FROM accounts b WHERE b.id = a.id - 1) FROM accounts a WHERE id < 4 ORDER BY 1;
CREATE FUNCTION among_all(anyarray, anyelement) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN format('%s of %s, %s', $1, (SELECT count(*) FROM accounts), pg_typeof($2)); END $$;
CREATE FUNCTION appended(anyarray, anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT $1 || $2';
CREATE AGGREGATE listed(anyelement) (SFUNC = appended, STYPE = anyarray, FINALFUNC = among_all, FINALFUNC_EXTRA);
SELECT listed(nullif(id, 2) ORDER BY id), listed(ROW(id, '{"a b"}')::pair ORDER BY id) FROM accounts WHERE id < 3;
CREATE FUNCTION owner_of(who int) RETURNS text LANGUAGE sql STABLE RETURN (SELECT min(owner) FROM accounts WHERE id >= who);
CREATE AGGREGATE last_owner(int) (SFUNC = int4larger, STYPE = int, FINALFUNC = owner_of);
SELECT last_owner(nullif(id, 8)), last_owner(id) FILTER (WHERE false) FROM accounts;

-- # ROWS FROM with a set of records
CREATE FUNCTION first_owners(n int) RETURNS TABLE (who int, name text) LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN QUERY SELECT id, owner FROM accounts WHERE id <= n ORDER BY id DESC; END $$;
SELECT * FROM ROWS FROM (first_owners(2), generate_series(1, 3), first_owners(4)) WITH ORDINALITY;
SELECT id, r.* FROM accounts, ROWS FROM (generate_series(1, 2), first_owners(id)) r WHERE id IN (1, 3) ORDER BY 1, 2;

-- # transactions
CREATE TABLE batches (id int PRIMARY KEY, v int, at timestamptz DEFAULT now());
SELECT __neki.shard_table('batches');
INSERT INTO batches SELECT i FROM generate_series(1, 20) i;
CREATE PROCEDURE backfill(INOUT done int) LANGUAGE plpgsql AS $$ BEGIN LOOP UPDATE batches SET v = done, at = now() WHERE id IN (SELECT id FROM batches WHERE v IS NULL ORDER BY id LIMIT 6); EXIT WHEN NOT FOUND; done := done + 1; IF done = 3 THEN ROLLBACK; ELSE COMMIT; END IF; END LOOP; END $$;
CALL backfill(0);
SELECT v, count(*), count(DISTINCT at) FROM batches GROUP BY v ORDER BY v;
SELECT count(DISTINCT at) FROM batches;
UPDATE batches SET v = NULL;
CALL backfill($1); -- [10]
UPDATE batches SET v = NULL;
BEGIN;
CALL backfill(0);
ROLLBACK;
DO $$ DECLARE n int := 20; BEGIN CALL backfill(n); DELETE FROM batches; RAISE 'stops at %', n; END $$;
SELECT v, count(*) FROM batches GROUP BY v ORDER BY v;
DO $$ DECLARE r record; c CURSOR FOR SELECT id FROM batches WHERE id < 4 ORDER BY id; BEGIN FOR r IN SELECT id FROM batches WHERE id > 17 ORDER BY id LOOP DELETE FROM batches WHERE id = r.id; COMMIT; END LOOP; FOR q IN c LOOP DELETE FROM batches WHERE id = q.id; ROLLBACK; END LOOP; END $$;
SELECT count(*) FROM batches;
DO $$ BEGIN DELETE FROM batches; COMMIT; EXCEPTION WHEN division_by_zero THEN NULL; END $$;
DO $$ DECLARE i int; BEGIN FOR i IN DELETE FROM batches RETURNING id LOOP COMMIT; END LOOP; END $$;
DO $$ BEGIN COMMIT; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; PERFORM FROM batches; COMMIT AND CHAIN; RAISE NOTICE '%', current_setting('transaction_isolation'); COMMIT; RAISE NOTICE '%', current_setting('transaction_isolation'); END $$;
CREATE PROCEDURE stamp() LANGUAGE plpgsql AS $$ DECLARE t timestamptz := now(); BEGIN UPDATE batches SET at = now(); INSERT INTO batches VALUES (100); RAISE NOTICE '%', (SELECT bool_and(at = t) FROM batches); END $$;
CALL stamp();

-- # exception blocks
DO $$ DECLARE which text; BEGIN SET LOCAL app.step = 'outer'; BEGIN PERFORM set_config('app.step', 'in' || count(*), true) FROM accounts; RAISE NOTICE '%', (SELECT array_agg(DISTINCT current_setting('app.step') || left(owner, 0)) FROM accounts); INSERT INTO accounts VALUES (11, 'new', 0), (12, 'newer', 0); INSERT INTO accounts VALUES (13, 'ann', 0); EXCEPTION WHEN unique_violation THEN GET STACKED DIAGNOSTICS which = CONSTRAINT_NAME; END; RAISE NOTICE '% % %', which, current_setting('app.step'), (SELECT count(*) FROM accounts); END $$;
DO $$ BEGIN CREATE TABLE undone (id int); INSERT INTO undone SELECT id FROM accounts; RAISE 'back'; EXCEPTION WHEN raise_exception THEN RAISE NOTICE '%', to_regclass('undone'); END $$;

DO $$ BEGIN PERFORM FROM accounts; BEGIN PERFORM pg_cancel_backend(pg_backend_pid()); LOOP END LOOP; EXCEPTION WHEN query_canceled THEN RAISE NOTICE 'stopped'; END; END $$;

-- # DDL
DO $$ DECLARE n int; limit_to int := 5; BEGIN CREATE TEMP TABLE picked ON COMMIT DROP AS SELECT id FROM accounts WHERE id < limit_to; GET DIAGNOSTICS n = ROW_COUNT; CREATE TABLE people (id int PRIMARY KEY, name text); PERFORM __neki.shard_table('people'); INSERT INTO people SELECT id, owner FROM accounts JOIN picked USING (id); ALTER TABLE people ADD size int; UPDATE people SET size = length(name); EXECUTE format('ALTER TABLE %I ALTER size SET NOT NULL', 'people'); RAISE NOTICE '%', n; END $$;
SELECT * FROM people ORDER BY id;
SELECT to_regclass('picked');

DO $$ BEGIN PERFORM FROM accounts; CREATE ROLE plpgsql_secret PASSWORD 'never-logged'; EXECUTE 'ALTER ROLE plpgsql_secret
  PASSWORD ''never-logged'''; DROP ROLE plpgsql_secret; END $$;

-- # functions
CREATE FUNCTION transfer(a int, b int, amount numeric) RETURNS numeric LANGUAGE plpgsql AS $$ DECLARE rest numeric; BEGIN UPDATE accounts SET balance = balance + amount WHERE id = b; IF NOT FOUND THEN RAISE 'no account %', b; END IF; UPDATE accounts SET balance = balance - amount WHERE id = a RETURNING balance INTO STRICT rest; RETURN rest; END $$;
SELECT transfer(1, 2, 30);
SELECT transfer(1, 6, 500);
SELECT transfer(1, 99, 1);
DO $$ DECLARE rest numeric; BEGIN PERFORM transfer(2, 1, 10); rest := transfer(2, 1, 20); RAISE NOTICE '%', rest; END $$;
SELECT * FROM accounts ORDER BY id;
CREATE FUNCTION largest(n int DEFAULT 2) RETURNS TABLE (account int, running numeric) LANGUAGE plpgsql STABLE AS $$ DECLARE r record; BEGIN running := 0; FOR r IN SELECT * FROM accounts ORDER BY id DESC LIMIT n LOOP account := r.id; running := running + r.balance; RETURN NEXT; END LOOP; RETURN QUERY EXECUTE 'SELECT NULL::int, sum(balance) FROM accounts'; END $$;
SELECT largest();
SELECT * FROM largest(n => $1); -- [1]
BEGIN ISOLATION LEVEL REPEATABLE READ;
DECLARE kept CURSOR WITH HOLD FOR SELECT * FROM largest(3);
FETCH kept;
COMMIT;
FETCH ALL kept;
CLOSE kept;

-- # rights
CREATE PROCEDURE audit() LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', current_user; PERFORM count(*) FROM accounts; END $$;
SET ROLE plpgsql_clerk;
CALL audit();
RESET ROLE;
REVOKE EXECUTE ON PROCEDURE audit FROM PUBLIC;
REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC;
SET ROLE plpgsql_clerk;
CALL audit();
DO $$ BEGIN RAISE NOTICE 'never'; PERFORM FROM accounts; END $$;
RESET ROLE;

-- # no handler catches the cast of the value that is returned
CREATE FUNCTION too_large() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT sum(id) * 10000000000 FROM accounts); EXCEPTION WHEN OTHERS THEN RETURN -1; END $$;
SELECT too_large();

-- # the fields of an anonymous record that a function returns
CREATE FUNCTION summary(least_id int) RETURNS record LANGUAGE plpgsql STABLE AS $$ DECLARE r record; BEGIN SELECT count(*) AS n, max(owner) AS last INTO r FROM accounts WHERE id >= least_id; RETURN r; END $$;
CREATE FUNCTION passed_on() RETURNS record LANGUAGE plpgsql AS $$ BEGIN RETURN summary(7); END $$;
CREATE FUNCTION richest() RETURNS record LANGUAGE sql AS 'SELECT id, owner FROM accounts ORDER BY balance DESC, id LIMIT 1';
DO $$ DECLARE r record; BEGIN r := summary(3); RAISE NOTICE '% % %', r.n + 1, r.last, to_json(r); r := passed_on(); RAISE NOTICE '%', r.n; r := richest(); RAISE NOTICE '%', r.owner; END $$;
SELECT * FROM passed_on() AS (n bigint, last text);

-- # a row keeps its fields when its table is altered
BEGIN;
DO $$ DECLARE r accounts; BEGIN SELECT * INTO r FROM accounts WHERE id = 2; ALTER TABLE accounts DROP owner, ADD nick text; RAISE NOTICE '% %', r.id, r.balance; END $$;
ROLLBACK;

-- # code sees the catalog that the client sees
CREATE FUNCTION estimated(t regclass) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT reltuples FROM pg_class WHERE oid = t';
ANALYZE accounts;
SELECT estimated('accounts');

BEGIN;
CREATE TEMPORARY TABLE scratch (n int);
CREATE TABLE later (n int);
CREATE FUNCTION number_of(t regclass) RETURNS oid LANGUAGE sql STABLE AS 'SELECT t::oid';
SELECT bool_and(number_of('later')::int + id * 0 = (SELECT oid::int FROM pg_class WHERE relname = 'later')) FROM accounts;
CREATE FUNCTION with_scratch(wanted int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT owner || (to_regclass('pg_temp.scratch') IS NULL) FROM accounts WHERE id = wanted); END $$;
SELECT with_scratch(1);
SELECT with_scratch(2);
SELECT with_scratch(3);
ROLLBACK;

-- # a prepared CALL that goes to one shard again and again
CREATE TABLE tallies (id int PRIMARY KEY, n int, label text UNIQUE);
CREATE TABLE marks (id int, n int CHECK (n < 3));
SELECT FROM __neki.shard_table('tallies');
SELECT FROM __neki.shard_table('marks', 'id');
CREATE PROCEDURE mark(who int, other int, INOUT total int) LANGUAGE plpgsql AS $$ BEGIN SELECT count(*) INTO total FROM marks WHERE id = other; INSERT INTO marks VALUES (who, total); RAISE NOTICE 'had %', total; END $$;
CREATE PROCEDURE label(who int, word text) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO tallies VALUES (who, 0, word); END $$;
CALL mark($1, $2, NULL); -- [1, 1]
CALL mark($1, $2, NULL); -- [1, 1]
CALL mark($1, $2, NULL); -- [2, 1]
CALL mark($1, $2, NULL); -- [3, 1]
BEGIN;
CALL mark($1, $2, NULL); -- [4, 4]
CALL mark($1, $2, NULL); -- [4, 4]
ROLLBACK;
CALL mark($1, $2, NULL); -- [4, 4]
CALL label($1, $2); -- [1, "a"]
CALL label($1, $2); -- [2, "b"]
CALL label($1, $2); -- [3, "c"]
INSERT INTO tallies VALUES (4, 0, 'b');
INSERT INTO tallies VALUES (5, 0, 'c');
SELECT n FROM marks WHERE id = $1 AND n = (SELECT max(n) FROM marks WHERE id = $2); -- [1, 1]
SELECT n FROM marks WHERE id = $1 AND n > (SELECT max(n) FROM marks WHERE id = $2); -- [2, 1]
SELECT n FROM marks WHERE id = $1 AND n > (SELECT max(n) FROM marks WHERE id = $2); -- [3, 1]
SELECT n FROM marks WHERE id = $1 AND n > (SELECT max(n) FROM marks WHERE id = $2); -- [1, 4]
SELECT * FROM marks ORDER BY 1, 2;
DROP TABLE tallies, marks;

-- # one body whose names mean other variables from call to call
CREATE FUNCTION spread(a anyelement, b anyelement) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT concat(a + $1, pg_typeof(b), count(*)) FROM accounts) || (a - $2); END $$;
CREATE FUNCTION swapped(b int, a int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT concat(a + $1, pg_typeof(b), count(*)) FROM accounts) || (a - $2); END $$;
SELECT spread(1, 20), spread(2, 30), swapped(1, 20), spread(1.5, 2), spread(3, 40);

-- # a function sees the settings of its calls for other shards' rows
BEGIN;
CREATE FUNCTION counted() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN set_config('app.count', (current_setting('app.count')::int + 1)::text, true); END $$;
SET LOCAL app.count = 0;
SELECT count(DISTINCT n) FROM (SELECT counted() AS n FROM accounts OFFSET 0) numbered;
UPDATE accounts SET balance = counted();
SELECT count(DISTINCT balance) FROM accounts;
ROLLBACK;

-- # a key across shards fails where it is broken, even if the code mends it later
CREATE FUNCTION borrow_name(wanted int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET owner = 'ann' WHERE id = wanted; UPDATE accounts SET owner = 'other' WHERE id = wanted; END $$;
SELECT borrow_name(2);
SELECT borrow_name(3);
SELECT borrow_name(4);

-- # times in UTC read back under any DateStyle
BEGIN;
SET LOCAL TimeZone = UTC;
SET LOCAL DateStyle = 'SQL, DMY';
DO $$ DECLARE t timestamptz := timestamptz '2024-03-02 10:00Z' + max(id) * interval '1 day' FROM accounts; BEGIN RAISE NOTICE '% %', t, t + interval '1 month'; END $$;
ROLLBACK;

-- # a key across shards is checked after each statement of the code
CREATE TABLE mothers (id int PRIMARY KEY); CREATE TABLE kinds (id int PRIMARY KEY);
CREATE TABLE kittens (id int PRIMARY KEY, mother int REFERENCES mothers, kind int REFERENCES kinds); CREATE TABLE shows (mother int REFERENCES mothers);
SELECT __neki.shard_table('mothers'), __neki.shard_table('kittens');
INSERT INTO kinds VALUES (1); INSERT INTO kittens SELECT n, NULL, 1 FROM generate_series(100, 104) n;
CREATE FUNCTION litter(n int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO kittens VALUES (n, n); INSERT INTO mothers VALUES (n); END $$;
SELECT litter(1);
DO $$ BEGIN INSERT INTO shows VALUES (7); EXCEPTION WHEN foreign_key_violation THEN NULL; END $$;
DO $$ BEGIN DELETE FROM kinds; EXCEPTION WHEN foreign_key_violation THEN NULL; END $$;
DO $$ BEGIN DELETE FROM kinds; INSERT INTO kinds VALUES (1); END $$;
DO $$ BEGIN INSERT INTO shows VALUES (7); DELETE FROM shows; END $$;
DO $$ BEGIN INSERT INTO shows VALUES (7); RAISE NOTICE 'entered'; END $$;
DO $$ DECLARE name text; BEGIN FOREACH name IN ARRAY '{flo,ann}'::text[] LOOP UPDATE accounts SET owner = name WHERE id = 1; END LOOP; END $$;

-- # cursors for other statements than queries
BEGIN;
DO $$ DECLARE c refcursor; r record; BEGIN OPEN c FOR UPDATE accounts SET balance = 1 RETURNING 1; RAISE NOTICE '%', (SELECT sum(balance) FROM accounts); FETCH c INTO r; RAISE NOTICE '% %', r, (SELECT sum(balance) FROM accounts); CLOSE c; OPEN c FOR EXECUTE 'DELETE FROM accounts RETURNING *'; END $$;
DO $$ DECLARE c refcursor; r record; BEGIN OPEN c FOR WITH paid AS (UPDATE accounts SET balance = balance + id RETURNING balance) SELECT * FROM paid ORDER BY 1; FETCH c INTO r; RAISE NOTICE '%', r; CLOSE c; OPEN c FOR SHOW work_mem; FETCH c INTO r; RAISE NOTICE '%', r; END $$;
SELECT sum(balance) FROM accounts;
DO $$ DECLARE c refcursor; BEGIN OPEN c FOR UPDATE accounts SET balance = 0; END $$;
ROLLBACK;

-- # intervals with fields, and styles that change
DO $$ DECLARE m interval minute := '300'; h interval hour; a interval hour[]; t text := '7200'; BEGIN PERFORM FROM accounts; h := '2'; a[1] := '3'; RAISE NOTICE '% % %', m, h, a; h := t; RAISE NOTICE '%', h; END $$;
DO $$ DECLARE i interval := '-1 day +2 hours'; j interval := '-1 day -2 hours'; BEGIN PERFORM FROM accounts; SET LOCAL IntervalStyle = sql_standard; RAISE NOTICE '% % %', i, j, i + j; END $$;
CREATE FUNCTION in_german() RETURNS text LANGUAGE plpgsql SET DateStyle = German AS $$ DECLARE d date; BEGIN SELECT date '2026-01-02' + max(id) INTO d FROM accounts; RETURN d; END $$;
CREATE FUNCTION for_each(i interval) RETURNS interval LANGUAGE plpgsql SET IntervalStyle = iso_8601 AS $$ BEGIN RAISE NOTICE '%', i; RETURN i * (SELECT count(*) FROM accounts); END $$;
CREATE FUNCTION first_of(tables regclass[]) RETURNS regclass LANGUAGE plpgsql SET search_path = '' AS $$ BEGIN PERFORM FROM public.accounts; RAISE NOTICE '%', tables; RETURN tables[1]; END $$;
SELECT in_german(), for_each('-1 day +2 hours'), first_of('{accounts}');

-- # anonymous records in a query's columns keep their fields
DO $$ DECLARE r record; x record; BEGIN SELECT (id, (owner, balance)) AS k INTO x FROM accounts ORDER BY id; r := x.k; RAISE NOTICE '% %', r.f1, to_jsonb(x); x := (SELECT q FROM (SELECT max(id) AS m FROM accounts) q); RAISE NOTICE '%', x.m; END $$;
DO $$ DECLARE x record; c CURSOR FOR SELECT q FROM (SELECT id, owner FROM accounts) q WHERE id < 3 ORDER BY id; BEGIN FOR r IN c LOOP x := r.q; RAISE NOTICE '% %', x.owner, to_json(r.q); END LOOP; END $$;
CREATE FUNCTION summary() RETURNS record LANGUAGE sql AS $$ SELECT 1; SELECT q FROM (SELECT count(*), max(owner) FROM accounts) q $$;
SELECT * FROM summary() s (n bigint, owner varchar);
DO $$ DECLARE detail text; BEGIN PERFORM FROM summary() s (n int, owner text); EXCEPTION WHEN datatype_mismatch THEN GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL; RAISE NOTICE '% %', SQLERRM, detail; END $$;

-- # anonymous records as arguments, and after USING
CREATE FUNCTION share(r record) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN to_json(r) || ' of ' || (SELECT count(*) FROM accounts); END $$;
SELECT share(q), share(p) FROM (SELECT id FROM accounts) q, LATERAL (SELECT id AS other) p WHERE id < 3 ORDER BY id;
DO $$ DECLARE r record; j text; BEGIN SELECT count(*) AS n, max(owner) INTO r FROM accounts; EXECUTE 'SELECT $2 || row_to_json($1)' INTO j USING r, 'is '::text; RAISE NOTICE '% %', j, share(r); END $$;
SELECT query_to_xml('SELECT 1; SELECT count(*) FROM accounts', true, true, '');
DO $$ BEGIN RAISE NOTICE '%', (SELECT count(*) FROM ts_stat('SELECT 1; SELECT to_tsvector(owner) FROM accounts')); EXCEPTION WHEN invalid_cursor_definition THEN RAISE NOTICE '%', SQLERRM; END $$;

-- # a column's new type from a function that needs other shards
BEGIN;
CREATE TABLE badges (id int PRIMARY KEY, holder text, code text); CREATE TABLE titles (id int PRIMARY KEY, name text);
SELECT __neki.shard_table('badges');
INSERT INTO badges SELECT n, (ARRAY['ann', 'hal', NULL, '"x'])[n % 4 + 1], 'same' FROM generate_series(1, 9) n; INSERT INTO titles VALUES (1, 'bo');
CREATE FUNCTION id_of(name text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT id FROM accounts WHERE owner = name); END $$;
CREATE SEQUENCE codes;
ALTER TABLE badges ALTER holder TYPE bigint USING id_of(badges.holder), ALTER code TYPE text USING code || nextval('codes');
ALTER TABLE titles ALTER name TYPE numeric(3, 1) USING id_of(name);
CREATE FUNCTION deadline() RETURNS date LANGUAGE sql AS $$ SELECT date '2026-01-01' + max(id) FROM accounts $$;
ALTER TABLE badges ADD due int; ALTER TABLE badges ALTER due TYPE date USING deadline();
SELECT id, holder, due, (SELECT count(DISTINCT code) FROM badges), (SELECT name FROM titles) FROM badges ORDER BY 1;
ROLLBACK;

-- # variables in a conflict target and in GROUP BY, their collation, and commands that need no transaction
DO $$ DECLARE owner text; BEGIN INSERT INTO accounts VALUES (9, 'ann', 0) ON CONFLICT (owner) DO NOTHING; EXCEPTION WHEN ambiguous_column THEN RAISE NOTICE '%', SQLERRM; END $$;
DO $$ DECLARE balance int; BEGIN PERFORM a.balance FROM accounts a GROUP BY balance; EXCEPTION WHEN ambiguous_column THEN RAISE NOTICE '%', SQLERRM; END $$;
DO $$ DECLARE band int; BEGIN PERFORM id / 3 AS band FROM accounts GROUP BY band; RAISE NOTICE '%', found; END $$;
CREATE FUNCTION sorted_as(word text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE copy text := word; BEGIN PERFORM FROM accounts; RETURN collation for (copy); END $$;
SELECT sorted_as('a' COLLATE "C"), sorted_as('a');
DO $$ BEGIN PERFORM FROM accounts; VACUUM accounts; END $$;
DO $$ BEGIN PERFORM FROM accounts; VACUUM accounts; EXCEPTION WHEN OTHERS THEN RAISE NOTICE '%', SQLERRM; END $$;
DO $$ DECLARE q text; n int; BEGIN FOREACH q IN ARRAY ARRAY['SHOW work_mem', 'DECLARE moved CURSOR FOR TABLE accounts; MOVE moved', 'FETCH 2 moved', 'PREPARE touch AS UPDATE accounts SET balance = balance; EXECUTE touch', 'DEALLOCATE touch'] LOOP EXECUTE q; GET DIAGNOSTICS n = ROW_COUNT; RAISE NOTICE '%', n; END LOOP; END $$;

-- # assignment
DO $$ DECLARE i int := 2.5; n numeric(4, 1) := '1.25'; c char(3) := 'a'; f float8 := 0.1; d date := '2020-02-30'::text IS NULL; BEGIN END $$;
DO $$ DECLARE i int := 2.5; n numeric(4, 1) := '1.25'; c char(3) := 'a'; f float4 := 0.1; t text := true; b bool := 1; s timestamp(0) := '2020-01-01 10:00:00.7'; BEGIN RAISE NOTICE '% % [%] % % % % %', i, n, c, f, t, b, s, f::float8; END $$;
DO $$ DECLARE v varchar(2); t text := 'abc'; BEGIN v := 'a    '; RAISE NOTICE '[%]', v; v := t; END $$;
DO $$ DECLARE v varchar(2)[]; t text[] := '{a,abc}'; BEGIN v := t[1:1]; RAISE NOTICE '%', v; v := t; END $$;
DO $$ DECLARE v bit(2); t text := '101'; BEGIN v := t; END $$;
DO $$ DECLARE c code := 'ab'; t text := 'abcd'; BEGIN c := t; END $$;
DO $$ DECLARE c code; BEGIN END $$;
DO $$ DECLARE p positive := 1; BEGIN RAISE NOTICE '%', pg_typeof(p); p := p - 1; END $$;
DO $$ DECLARE i int NOT NULL := 1; BEGIN i := NULL; END $$;
DO $$ DECLARE i CONSTANT int := 1; BEGIN RAISE NOTICE 'never'; i := 2; END $$;
DO $$ BEGIN RAISE NOTICE 'never'; missing := 2; END $$;
DO $$ DECLARE m mood := 'calm'; t text := 'glad'; BEGIN RAISE NOTICE '% %', m, m < 'cross'; m := t; END $$;
DO $$ DECLARE i int := 2147483647; BEGIN i := i + 1; END $$;
DO $$ DECLARE i int; BEGIN i := 1 / 0; END $$;
DO $$ DECLARE i int; BEGIN i := id FROM accounts; END $$;
DO $$ DECLARE i int; BEGIN i := id, owner FROM accounts WHERE id = 1; END $$;
DO $$ DECLARE i int; BEGIN i := (SELECT 1 / (id - 1) FROM accounts WHERE id = 1); END $$;
DO $$ DECLARE i int; BEGIN i := nothing + 1; END $$;
DO $$ DECLARE t text COLLATE "C" := 'a'; BEGIN RAISE NOTICE '% %', t < 'B', collation for (t); END $$;

DO $$ <<top>> DECLARE x int := 1; y ALIAS FOR x; BEGIN DECLARE x int := x + 1; z top.x%TYPE := 7.6; BEGIN y := 5; top.x := top.x + x; RAISE NOTICE '% % %', x, top.x, z; END; END $$;
DO $$ DECLARE b accounts.balance%TYPE := 1.005; r accounts%ROWTYPE; all_ids accounts.id%TYPE[] := '{1}'; BEGIN RAISE NOTICE '% % % %', b, r, r.id, all_ids; r.balance := 2; RAISE NOTICE '%', r; END $$;
DO $$ DECLARE t timestamptz := '2020-06-01 12:00Z'; BEGIN SET LOCAL TIME ZONE 'Asia/Tokyo'; RAISE NOTICE '% %', t, t::date; END $$;
DO $$ DECLARE d date := '2020-06-01'; p pair; BEGIN SET LOCAL DateStyle = German; p.n := extract(day FROM d); RAISE NOTICE '% %', d::text, p; END $$;

-- # rows and arrays
DO $$ DECLARE r record; BEGIN RAISE NOTICE '% %', r, r IS NULL; SELECT 1 AS a, 'x y' AS b, NULL::date AS c INTO r; r.a := 2.6; RAISE NOTICE '% % % %', r, to_jsonb(r), r.a, r IS NOT NULL; r := ROW(r.b, 4); RAISE NOTICE '% %', r, r.f2; PERFORM (r).f2; END $$;
DO $$ DECLARE r record; BEGIN r.a := 1; END $$;
DO $$ DECLARE r record; BEGIN SELECT 1 AS a INTO r; r.b := 1; END $$;
DO $$ DECLARE r record; BEGIN SELECT 1 AS a INTO r; PERFORM r.b; END $$;
DO $$ DECLARE r record; BEGIN SELECT * INTO r FROM accounts WHERE false; RAISE NOTICE '% % %', r, r.id, row_to_json(r); END $$;
DO $$ DECLARE p pair := ROW(1.7, ARRAY['a"b', 'c\d', NULL, 'null', '']); q pair[]; BEGIN p.tags[7] := '{x}'; q[2] := p; q[2].n := 5; q[0].n := 1; RAISE NOTICE '% % % %', p, q, (q[2]).tags[1], p.tags[2]; p := '(3,)'; RAISE NOTICE '%', p; END $$;
DO $$ DECLARE a int[] := '{{1,2},{3,4}}'; s int[]; x int; BEGIN a[2][1] := 9; FOREACH s SLICE 1 IN ARRAY a LOOP RAISE NOTICE '%', s; END LOOP; FOREACH x IN ARRAY a LOOP RAISE NOTICE '%', x; END LOOP; a[3][1] := 0; END $$;
DO $$ DECLARE n int; t text[]; BEGIN FOREACH n, t IN ARRAY ARRAY[(1, '{a}'), (2, NULL)]::pair[] LOOP RAISE NOTICE '% %', n, t; END LOOP; FOREACH n IN ARRAY '{}'::int[] LOOP END LOOP; RAISE NOTICE '%', FOUND; FOREACH n IN ARRAY n LOOP END LOOP; END $$;
DO $$ DECLARE r accounts; q record; BEGIN SELECT * INTO r FROM accounts WHERE id = 2; r.id := 20; r.owner := 'new'; INSERT INTO accounts VALUES (r.*) RETURNING * INTO q; r := q; r.id := 21; r.owner := NULL; INSERT INTO accounts SELECT r.*; q := r; q.id := 22; INSERT INTO accounts SELECT (q).*; RAISE NOTICE '%', (SELECT array_agg(a ORDER BY id) FROM accounts a WHERE id > 8); ROLLBACK; END $$;

DO $$ DECLARE r record; BEGIN SELECT 1 AS a INTO r; PERFORM r.*; END $$;

-- # names
DO $$ DECLARE id int := 1; BEGIN PERFORM FROM accounts WHERE id = 2; END $$;
DO $$ DECLARE owner int := 1; n int := 2; BEGIN PERFORM FROM accounts WHERE owner = 2 AND n > 0; END $$;
DO $$ DECLARE id int := 1; n int; BEGIN SELECT count(*) INTO n FROM (SELECT a.id + 1 AS next FROM accounts a) s WHERE next > id + 4; RAISE NOTICE '%', n; SELECT a.id INTO n FROM accounts a ORDER BY id DESC; RAISE NOTICE '%', n; END $$;
DO $$ DECLARE x int := 1; BEGIN PERFORM x FROM (SELECT x) s; END $$;
DO $$ DECLARE id int := 30; owner text := 'zed'; r record; BEGIN INSERT INTO accounts (id, owner, balance) VALUES (id, owner, 0); SELECT * INTO r FROM accounts ORDER BY id DESC; RAISE NOTICE '%', r; SELECT id, owner::text INTO r; RAISE NOTICE '%', to_json(r); ROLLBACK; END $$;
DO $$ #variable_conflict use_column
DECLARE id int := 1; n int := 5; BEGIN RAISE NOTICE '%', (SELECT count(*) FROM accounts WHERE id > n); END $$;
DO $$ #variable_conflict use_variable
DECLARE id int := 3; BEGIN RAISE NOTICE '%', (SELECT owner FROM accounts a WHERE a.id = id); END $$;
DO $$ DECLARE a accounts; BEGIN PERFORM a.id FROM accounts a; END $$;
DO $$ DECLARE k int := 3; r record; BEGIN FOR r IN WITH g AS (SELECT id % k AS rest, count(*) FROM accounts GROUP BY id % k) SELECT * FROM g, generate_series(1, k - 2) ORDER BY 1 LOOP RAISE NOTICE '%', r; END LOOP; END $$;
DO $$ DECLARE k int := 3; j ALIAS FOR k; r record; BEGIN SELECT id / k AS a, id / j + 1 AS a INTO r FROM accounts GROUP BY id / k ORDER BY 1; RAISE NOTICE '% %', row_to_json(r), r.a; END $$;

-- # statements
DO $$ DECLARE i int; BEGIN SELECT id INTO STRICT i FROM accounts; END $$;
DO $$ DECLARE i int; BEGIN SELECT id INTO STRICT i FROM accounts WHERE id = 0; END $$;
DO $$ DECLARE i int; BEGIN UPDATE accounts SET balance = 1 RETURNING id INTO i; END $$;
DO $$ DECLARE i int; BEGIN UPDATE accounts SET balance = 1 INTO i; END $$;
DO $$ BEGIN SELECT 1; END $$;
DO $$ BEGIN SAVEPOINT s; END $$;
DO $$ DECLARE i int; BEGIN
  SELECT 1 / (id - 2) INTO i FROM accounts WHERE id = 2;
END $$;
DO $$ BEGIN
  PERFORM 1 / (id - 2) FROM accounts WHERE id = 2;
END $$;
DO $$ BEGIN PERFORM FROM nowhere; END $$;
DO $$ DECLARE i int; j int; BEGIN EXECUTE 'SELECT id FROM accounts WHERE id > $1 ORDER BY 1' INTO i, j USING 5; RAISE NOTICE '% % %', i, j, FOUND; GET DIAGNOSTICS i = ROW_COUNT; RAISE NOTICE '%', i; EXECUTE ''; EXECUTE 'SELECT 1; SELECT 2' INTO i; RAISE NOTICE '%', i; EXECUTE NULL; END $$;
DO $$ BEGIN EXECUTE 'SELECT $1 / 0' USING 1; END $$;
DO $$ BEGIN EXECUTE 'SELECT FROM FROM'; END $$;
DO $$ BEGIN EXECUTE 'COMMIT'; END $$;
DO $$ DECLARE t text; BEGIN SET LOCAL work_mem = '7MB'; SHOW work_mem INTO t; RAISE NOTICE '%', t; LOCK accounts; END $$;
DO $$ BEGIN CASE 3 WHEN 1, 2 THEN NULL; END CASE; END $$;
DO $$ BEGIN <<a>> FOR i IN 1..3 LOOP FOR j IN REVERSE 3..1 LOOP CONTINUE a WHEN j < i; EXIT a WHEN i = 3; RAISE NOTICE '% % %', i, j, a.i; END LOOP; END LOOP; FOR i IN 1..NULL LOOP END LOOP; END $$;
DO $$ DECLARE i int := 0; BEGIN FOR k IN 2147483646..2147483647 LOOP i := i + 1; END LOOP; LOOP i := i + 1; IF i > 4 THEN RAISE NOTICE '%', i; RETURN; END IF; END LOOP; END $$;

-- # messages
DO $$ BEGIN RAISE DEBUG 'a'; RAISE LOG 'b'; RAISE INFO 'c'; RAISE WARNING 'd %%' USING HINT = 1; SET LOCAL client_min_messages = error; RAISE WARNING 'e'; RAISE INFO 'f'; SET LOCAL client_min_messages = log; RAISE LOG 'g'; RAISE NOTICE SQLSTATE '22012'; RAISE unique_violation USING DETAIL = 'h'; END $$;
DO $$ BEGIN RAISE USING ERRCODE = 'AB123'; END $$;
DO $$ BEGIN RAISE 'a' USING MESSAGE = 'b'; END $$;
DO $$ BEGIN RAISE 'a %'; END $$;
DO $$ BEGIN RAISE; END $$;
DO $$ BEGIN BEGIN ASSERT false; EXCEPTION WHEN OTHERS THEN NULL; END; END $$;
DO $$ BEGIN SET LOCAL plpgsql.check_asserts = off; ASSERT false; END $$;
DO $$ DECLARE a text; b text; c text; BEGIN
  BEGIN
    UPDATE accounts SET balance = -1 WHERE id = 3;
  EXCEPTION WHEN integrity_constraint_violation THEN
    GET STACKED DIAGNOSTICS a = CONSTRAINT_NAME, b = TABLE_NAME, c = PG_EXCEPTION_CONTEXT;
    RAISE NOTICE '% % %', a, b, c;
    GET DIAGNOSTICS c = PG_CONTEXT;
    RAISE NOTICE '%', c;
    RAISE;
  END;
END $$;
DO $$ BEGIN RAISE feature_not_supported; EXCEPTION WHEN OTHERS THEN RAISE NOTICE '%', SQLERRM; END $$;

-- # cursors
DO $$ DECLARE c SCROLL CURSOR (low int, high int) FOR SELECT id FROM accounts WHERE id BETWEEN low AND high ORDER BY id; i int; BEGIN OPEN c(high := 6, low := 2); FETCH c INTO i; RAISE NOTICE '%', i; FETCH LAST FROM c INTO i; RAISE NOTICE '%', i; MOVE BACKWARD 2 IN c; FETCH RELATIVE 0 FROM c INTO i; RAISE NOTICE '%', i; MOVE FORWARD ALL IN c; GET DIAGNOSTICS i = ROW_COUNT; RAISE NOTICE '%', i; FETCH c INTO i; RAISE NOTICE '% %', i, FOUND; CLOSE c; FOR r IN c(7, 9) LOOP RAISE NOTICE '%', r.id; END LOOP; END $$;
DO $$ DECLARE c refcursor; i int; BEGIN FETCH c INTO i; END $$;
DO $$ DECLARE c refcursor := 'mine'; BEGIN OPEN c FOR SELECT * FROM accounts; OPEN c FOR SELECT 1; END $$;
DO $$ DECLARE c CURSOR FOR SELECT * FROM accounts WHERE id < 4 FOR UPDATE; BEGIN FOR r IN c LOOP UPDATE accounts SET balance = r.id WHERE CURRENT OF c; END LOOP; RAISE NOTICE '%', (SELECT sum(balance) FROM accounts); ROLLBACK; END $$;
BEGIN;
DO $$ DECLARE c refcursor := 'shared'; BEGIN OPEN c FOR EXECUTE 'SELECT id FROM accounts WHERE id > $1 ORDER BY 1' USING 5; END $$;
FETCH ALL shared;
COMMIT;

-- # calls
CREATE PROCEDURE shapes(a int, OUT total int, b text DEFAULT 'x', VARIADIC c numeric[] DEFAULT '{9}') LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % % %', $1, shapes.b, c, total; total := a + cardinality(c); END $$;
CALL shapes(1, NULL);
CALL shapes('2', 5, 'y', 1, 2.50);
CALL shapes(total => NULL, a => 3);
CALL shapes(1, NULL, 'z', VARIADIC ARRAY[1, 2, 3]);
CALL shapes($1, NULL, $2); -- [" 4", "w"]
DO $$ DECLARE n text; BEGIN CALL shapes(1, n); END $$;
DO $$ DECLARE p pair; BEGIN CALL shapes(1, p.n); RAISE NOTICE '%', p; CALL shapes(1, p.n + 1); END $$;
DO $$ DECLARE n smallint := 1; t text; BEGIN CALL twice(n, t); END $$;
DO $$ DECLARE n int := 1; t text := 'a'; BEGIN CALL twice(word => t, n => n); RAISE NOTICE '% %', n, t; END $$;
CREATE PROCEDURE fails(m mood, t timestamptz[]) LANGUAGE plpgsql AS $$ BEGIN RAISE 'no %', m; END $$;
CREATE PROCEDURE fails(m int, t int) LANGUAGE plpgsql AS $$ BEGIN
  CALL fails('calm'::mood, '{}'::timestamptz[]); END $$;
CALL fails(1, 2);

CREATE FUNCTION split(n int, OUT half int, OUT rest text) LANGUAGE plpgsql STRICT AS $$ BEGIN half := n / 2; rest := n % 2 || ' left'; END $$;
SELECT split(5);
SELECT * FROM split(5);
SELECT * FROM split(NULL);
SELECT * FROM split($1); -- [7]
CREATE FUNCTION rich(low int) RETURNS SETOF accounts LANGUAGE plpgsql STABLE AS $$ DECLARE r accounts; BEGIN RETURN QUERY SELECT * FROM accounts WHERE id > low ORDER BY id; r.id := FOUND::int; RETURN NEXT r; RETURN NEXT NULL; IF low = 0 THEN RETURN QUERY SELECT 1; END IF; END $$;
SELECT * FROM rich(6);
SELECT rich(7);
SELECT * FROM rich(0);
CREATE FUNCTION factorial_of(n int) RETURNS numeric LANGUAGE plpgsql AS $$ DECLARE below numeric; BEGIN IF n = 0 THEN RETURN 1; ELSIF n > 0 THEN below := factorial_of(n - 1); RETURN n * below; END IF; END $$;
SELECT factorial_of(60);
SELECT factorial_of(factorial_of(3)::int);
SELECT factorial_of(-1);
CREATE FUNCTION commits() RETURNS void LANGUAGE plpgsql AS $$ BEGIN COMMIT; END $$;
SELECT commits();
CREATE FUNCTION writes() RETURNS void LANGUAGE plpgsql STABLE AS $$ BEGIN DELETE FROM accounts; END $$;
SELECT writes();
CREATE FUNCTION no_rows(command text) RETURNS SETOF int LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE command; END $$;
SELECT * FROM no_rows('SELECT 1 INTO made');
SELECT * FROM no_rows('DELETE FROM accounts');

-- # slices and subscripts of other types
DO $$ DECLARE a int[] := '{1,2,3}'; b text[]; n int := 2; j jsonb; p pair; BEGIN a[n:n + 1] := ARRAY[8, 9]; a[:1] := '{7}'; b[2:3] := '{x,"y z"}'; j['k'][n] := '"v"'; j['m' || n] := to_jsonb(a); p.tags[1:2] := b; RAISE NOTICE '% % % %', a, b, j, p; END $$;
DO $$ DECLARE a int[] := '{1,2,3}'; BEGIN a[1:3] := ARRAY[1]; EXCEPTION WHEN array_subscript_error THEN RAISE NOTICE '%', SQLERRM; END $$;

-- # extra checks
SET plpgsql.extra_warnings = 'all';
DO $$ DECLARE x int; y int; p pair; BEGIN SELECT id INTO x FROM accounts ORDER BY id; SELECT 1 INTO x, y; SELECT 1, 2, 3 INTO x, y; SELECT 1 INTO p; SELECT 1, 2 INTO y WHERE false; RAISE NOTICE '%', x; END $$;
SET plpgsql.extra_errors = 'too_many_rows';
DO $$ DECLARE x int; BEGIN SELECT id INTO x FROM accounts; END $$;
RESET plpgsql.extra_errors;
RESET plpgsql.extra_warnings;
SET plpgsql.print_strict_params = on;
DO $$ DECLARE x int; name text := 'o''hara'; low int; BEGIN SELECT id INTO STRICT x FROM accounts WHERE id > low AND owner = name; END $$;
DO $$ DECLARE x int; BEGIN EXECUTE 'SELECT id FROM accounts WHERE id > $1' INTO STRICT x USING 2; END $$;
RESET plpgsql.print_strict_params;

-- # results of the wrong shape
CREATE FUNCTION misshapen(n int) RETURNS pair LANGUAGE plpgsql AS $$ BEGIN RETURN (n, '{}'); END $$;
SELECT misshapen(1);
CREATE FUNCTION misshapen_set() RETURNS SETOF int LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT 1.5; END $$;
SELECT misshapen_set();
SELECT * FROM misshapen_set();
DO $$ BEGIN COPY accounts TO STDOUT; END $$;

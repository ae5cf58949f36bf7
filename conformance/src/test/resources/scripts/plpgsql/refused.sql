-- The last statement of each case fails with the SQLSTATE that names its group.

-- # 0A000
CREATE FUNCTION touches_all() RETURNS int LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET balance = balance; RETURN 1; END $$;
SELECT CASE WHEN id < 0 THEN (id, id) IN (SELECT touches_all(), 1) END FROM accounts;

CREATE FUNCTION leaves_open() RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER AS $$ DECLARE c refcursor; BEGIN OPEN c FOR SELECT id, current_user FROM accounts; RETURN c; END $$;
CREATE FUNCTION without_triggers() RETURNS bigint LANGUAGE sql SECURITY DEFINER SET session_replication_role = replica AS 'SELECT count(*) FROM accounts';
BEGIN;
SET LOCAL ROLE plpgsql_clerk;
SELECT leaves_open();

BEGIN;
SET LOCAL ROLE plpgsql_clerk;
SELECT without_triggers();

CREATE FUNCTION total() RETURNS numeric LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(balance) FROM accounts); END $$;
DO $$ BEGIN PERFORM percentile_disc(id / total()) WITHIN GROUP (ORDER BY owner) FROM accounts GROUP BY id; EXCEPTION WHEN feature_not_supported THEN NULL; END $$;

CREATE FUNCTION deposit() RETURNS void LANGUAGE sql AS 'UPDATE accounts SET balance = balance + 1';
SELECT deposit(), generate_series(1, 2);

CREATE FUNCTION plus_total(sum numeric, id int) RETURNS numeric LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN sum + id + total(); END $$;
CREATE FUNCTION plus(sum numeric, id int) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN sum + id;
CREATE AGGREGATE moving(int) (sfunc = plus, stype = numeric, initcond = 0, msfunc = plus_total, minvfunc = plus, mstype = numeric, minitcond = 0);
SELECT moving(id) OVER (ORDER BY id ROWS 1 PRECEDING) FROM accounts;

CREATE FUNCTION plus_latest(sum numeric, id int) RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN RETURN sum + total(); END $$;
CREATE AGGREGATE watching(int) (sfunc = plus_latest, stype = numeric, initcond = 0);
WITH paid AS (UPDATE accounts SET balance = balance + 1 RETURNING id) SELECT watching(id) FROM paid;

SELECT watching(touches_all()) FROM accounts;

CREATE TYPE tint AS ENUM ('red');
CREATE FUNCTION tint_to_json(tint) RETURNS json LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN to_json(total()); END $$;
BEGIN;
CREATE CAST (tint AS json) WITH FUNCTION tint_to_json;
SELECT to_json(tinted) FROM (SELECT id, 'red'::tint FROM accounts) tinted;

BEGIN;
CREATE DOMAIN affordable AS numeric CHECK (VALUE < total());
SELECT pg_input_is_valid('500', 'affordable');

CREATE TYPE stamp AS (at timestamptz, note text);
SELECT id, '(now,seen)'::stamp FROM accounts;

SET DateStyle = German;
SET TimeZone = 'Europe/Dublin';
DO $$ DECLARE t timestamptz[] := ARRAY[now()]; BEGIN PERFORM FROM accounts; END $$;

SET extra_float_digits = 0;
DO $$ DECLARE f float8 := avg(id) FROM accounts; BEGIN END $$;

CREATE TABLE earlier (id int);
DO $$ DECLARE old regclass := 'earlier'; BEGIN PERFORM FROM accounts; ALTER TABLE earlier RENAME TO renamed; CREATE TABLE earlier (id int); EXECUTE format('DROP TABLE %s', old); END $$;

CREATE TABLE "Given one" (id int);
CREATE FUNCTION swap_out(t regclass) RETURNS text LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM accounts; ALTER TABLE "Given one" RENAME TO taken; CREATE TABLE "Given one" (id int); RETURN t; END $$;
SELECT swap_out('"Given one"');

SET IntervalStyle = sql_standard;
DO $$ DECLARE i interval := max(id) * interval '-1 day -2 hours' FROM accounts; BEGIN SET IntervalStyle = postgres; RAISE NOTICE '%', i; END $$;

SELECT query_to_xml('DELETE FROM accounts RETURNING id', true, true, '');

CREATE TABLE twins (n int); CREATE SEQUENCE twin_numbers;
SELECT __neki.shard_table('twins', 'n');
INSERT INTO twins VALUES (1), (1);
ALTER TABLE twins ALTER n TYPE bigint USING nextval('twin_numbers');

-- # 23514
CREATE DOMAIN above_zero AS int CHECK (VALUE > 0);
CREATE FUNCTION negated() RETURNS SETOF above_zero LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT -id FROM accounts; END $$;
SELECT * FROM negated();

-- # 54001
CREATE PROCEDURE endless() LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM accounts LIMIT 0; IF true THEN BEGIN CALL endless(); EXCEPTION WHEN OTHERS THEN NULL; END; END IF; END $$;
CALL endless();

-- # 57014
SET statement_timeout = '100ms';
DO $$ BEGIN LOOP BEGIN PERFORM 1 / (id - 1) FROM accounts; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END $$;

SET statement_timeout = '100ms';
DO $$ BEGIN LOOP COMMIT; END LOOP; END $$;

-- SET clauses, and SECURITY DEFINER routines of an ordinary role that another calls.

-- case: a bank whose tables only its banker may use
DO $$ BEGIN CREATE ROLE plpgsql_banker; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE SCHEMA plpgsql_banker AUTHORIZATION plpgsql_banker;
CREATE TABLE plpgsql_banker.safes (id int PRIMARY KEY, label text UNIQUE, gold int NOT NULL CHECK (gold >= 0), opened_by name DEFAULT current_user);
CREATE TABLE plpgsql_banker.visits (id serial PRIMARY KEY, safe int REFERENCES plpgsql_banker.safes, note text);
CREATE TABLE plpgsql_banker.notes (line text);
SELECT __neki.shard_table('plpgsql_banker.safes');
SELECT __neki.shard_table('plpgsql_banker.visits');
ALTER TABLE plpgsql_banker.safes OWNER TO plpgsql_banker;
ALTER TABLE plpgsql_banker.visits OWNER TO plpgsql_banker;
ALTER TABLE plpgsql_banker.notes OWNER TO plpgsql_banker;
INSERT INTO plpgsql_banker.safes SELECT i, 's' || i, i, 'nobody' FROM generate_series(1, 300) i;
INSERT INTO plpgsql_banker.notes VALUES ('a'), ('b'), ('c');
CREATE FUNCTION banker_runs(statement text) RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    affected bigint;
BEGIN
    EXECUTE statement;
    GET DIAGNOSTICS affected = ROW_COUNT;
    RETURN affected || ' as ' || current_user;
END $$;
CREATE FUNCTION banker_reads(query text) RETURNS SETOF text LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    found_row record;
BEGIN
    FOR found_row IN EXECUTE query LOOP
        RETURN NEXT found_row::text;
    END LOOP;
END $$;
ALTER FUNCTION banker_runs OWNER TO plpgsql_banker;
ALTER FUNCTION banker_reads OWNER TO plpgsql_banker;

-- case: the body reads with its owner's rights and names
SET SESSION AUTHORIZATION plpgsql_clerk;
SELECT banker_reads('SELECT current_user, session_user, current_schemas(false), sum(gold) FROM safes'), current_user;
SELECT count(*), max(line) FROM banker_reads('SELECT * FROM safes a JOIN safes b ON a.gold = b.id + 1') line;
SELECT * FROM banker_reads('SELECT id, current_user FROM safes WHERE label = ''s17''');
SELECT banker_reads('SELECT count(*) FROM accounts');
SELECT banker_reads('SELECT missing FROM safes');
SELECT banker_reads((SELECT 'SELECT ' || max(gold) FROM plpgsql_banker.safes));
SELECT sum(gold) FROM safes;
BEGIN READ ONLY;
SELECT banker_reads('SELECT to_json(s) FROM (SELECT max(gold), 1 + 1 FROM safes) s');
ROLLBACK;
RESET SESSION AUTHORIZATION;

-- case: and with no more, when a superuser calls it
SELECT banker_reads('SELECT count(*) FROM accounts');
SELECT banker_runs('DELETE FROM accounts');
SELECT banker_runs('CREATE TABLE public.not_here (id int)');
SELECT banker_runs('SET ROLE plpgsql_clerk');
SELECT banker_runs('RESET ROLE');
SELECT banker_runs('SET SESSION AUTHORIZATION plpgsql_clerk');
SELECT banker_runs('SELECT set_config(''role'', ''none'', true)');
SELECT banker_runs('SELECT set_config(''role'', ''none'', true) FROM safes');
SELECT banker_runs('SET session_replication_role = replica');
SELECT banker_runs('SELECT pg_read_file(''PG_VERSION'')');

-- case: the body writes
SET SESSION AUTHORIZATION plpgsql_clerk;
BEGIN;
SELECT banker_runs('INSERT INTO safes (id, label, gold) SELECT id + 1000, label || ''x'', gold FROM safes WHERE id < 6');
SELECT banker_runs('UPDATE safes SET gold = gold + 1');
SELECT banker_runs('UPDATE safes SET gold = gold + 1 WHERE id % 100 = 0 RETURNING id');
SELECT banker_runs('UPDATE safes SET id = id + 1000 WHERE id > 1000');
SELECT banker_runs('UPDATE safes a SET gold = b.gold FROM safes b WHERE b.id = a.id + 1 AND a.id < 9');
SELECT banker_runs('INSERT INTO safes VALUES (400, ''s4'', 0) ON CONFLICT (label) DO UPDATE SET gold = 44');
SELECT banker_runs('INSERT INTO visits (safe, note) VALUES (1, ''a''), (2, ''b''), (3, ''c'')');
SELECT banker_runs('WITH gone AS (DELETE FROM safes WHERE id BETWEEN 20 AND 29 RETURNING gold) INSERT INTO notes SELECT sum(gold) FROM gone');
SELECT banker_runs('MERGE INTO safes USING visits ON safes.id = safe WHEN MATCHED THEN UPDATE SET gold = 0');
SELECT banker_runs('SELECT FROM safes WHERE gold < 10 ORDER BY id LIMIT 3 FOR UPDATE');
SELECT banker_reads('SELECT * FROM safes WHERE id < 9 OR id > 299 ORDER BY id');
SELECT banker_reads('SELECT *, currval(''visits_id_seq''), (SELECT max(line) FROM notes WHERE line < ''a'') FROM visits ORDER BY id');
SELECT nextval('plpgsql_banker.visits_id_seq');
ROLLBACK;
SELECT banker_runs('INSERT INTO safes VALUES (500, ''s5'', 0)');
SELECT banker_runs('INSERT INTO safes VALUES (5, ''other'', 0)');
SELECT banker_runs('UPDATE safes SET gold = -1 WHERE id = 5');
SELECT banker_runs('INSERT INTO visits (safe) VALUES (999)');
RESET SESSION AUTHORIZATION;

-- case: the body changes the schema
SET SESSION AUTHORIZATION plpgsql_clerk;
BEGIN;
SELECT banker_runs('CREATE TABLE copied AS SELECT id, gold FROM safes WHERE id < 10');
SELECT banker_runs('ALTER TABLE safes ADD COLUMN since date DEFAULT ''2020-02-02''');
SELECT banker_runs('CREATE INDEX ON safes (gold)');
SELECT banker_runs('DROP TABLE IF EXISTS never_made');
SELECT banker_runs('CREATE TEMP TABLE scratch ON COMMIT DROP AS SELECT max(since) FROM safes');
SELECT banker_runs('TRUNCATE visits');
SELECT banker_reads('SELECT * FROM scratch, (SELECT sum(gold) FROM copied) c');
SELECT relname, relowner::regrole FROM pg_class WHERE relname IN ('copied', 'scratch', 'safes_gold_idx') ORDER BY 1;
ROLLBACK;
RESET SESSION AUTHORIZATION;

-- case: calls nest, and errors give the rights back
CREATE FUNCTION whoever() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN current_user || (SELECT count(*) FROM plpgsql_banker.safes); END $$;
CREATE FUNCTION root_counts() RETURNS text LANGUAGE sql SECURITY DEFINER AS $$ SELECT whoever() || ' ' || count(*) FROM accounts $$;
CREATE FUNCTION loud(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% as %', n, current_user; RETURN 1 / n; END $$;
CREATE PROCEDURE on_a_shard(INOUT who text) LANGUAGE plpgsql AS $$ BEGIN who := who || current_user; END $$;
SET SESSION AUTHORIZATION plpgsql_clerk;
SELECT banker_reads('SELECT whoever(), root_counts(), whoever(), loud(1)');
SELECT banker_runs('SELECT loud(id - 3) FROM safes WHERE id = 3');
SELECT banker_runs('DO $b$ DECLARE w text := ''I am ''; BEGIN CALL on_a_shard(w); RAISE NOTICE ''% %'', w, whoever(); END $b$');
DO $$
BEGIN
    PERFORM banker_runs('UPDATE safes SET gold = 1 / (gold - 100)');
EXCEPTION WHEN division_by_zero THEN
    RAISE NOTICE '% %', current_user, (SELECT banker_reads('SELECT sum(gold) FROM safes'));
    PERFORM whoever();
END $$;
RESET SESSION AUTHORIZATION;

-- case: policies bind the owner
CREATE TABLE letters (id int PRIMARY KEY, reader name, safe int);
SELECT __neki.shard_table('letters');
INSERT INTO letters SELECT i, CASE WHEN i % 3 = 0 THEN 'plpgsql_banker' ELSE 'plpgsql_clerk' END, i * 20 FROM generate_series(1, 30) i;
GRANT ALL ON letters TO PUBLIC;
ALTER TABLE letters ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON letters USING (reader = current_user);
CREATE VIEW balances AS SELECT a.id, b.balance FROM accounts a JOIN accounts b ON b.id = a.id + 1;
GRANT SELECT ON balances TO plpgsql_banker;
SET ROLE plpgsql_clerk;
SELECT count(*), (SELECT banker_reads('SELECT count(*), min(reader) FROM letters')) FROM letters;
SELECT banker_runs('UPDATE letters SET safe = safe + 1');
SELECT banker_runs('INSERT INTO letters VALUES (40, ''plpgsql_clerk'')');
SELECT banker_reads('SELECT sum(balance), max(gold) FROM balances JOIN safes USING (id)');
RESET ROLE;

-- case: cursors
CREATE FUNCTION banker_opens(opened refcursor, query text) RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    OPEN opened FOR EXECUTE query;
    MOVE opened;
    RAISE NOTICE '%', FOUND;
    RETURN opened;
END $$;
ALTER FUNCTION banker_opens OWNER TO plpgsql_banker;
CREATE FUNCTION cursors_on_shard(int) RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM pg_cursors WHERE statement LIKE '%safes%' $$;
SET SESSION AUTHORIZATION plpgsql_clerk;
BEGIN;
SELECT banker_opens('spread', 'SELECT id, gold FROM safes ORDER BY id LIMIT 3'), banker_opens('here', 'SELECT line, current_user FROM notes');
FETCH ALL FROM spread;
FETCH ALL FROM here;
CLOSE spread;
SELECT banker_reads('SELECT id FROM safes ORDER BY id LIMIT 1');
SELECT max(cursors_on_shard(id)) FROM letters;
ROLLBACK;
RESET SESSION AUTHORIZATION;

-- case: no COMMIT
CREATE PROCEDURE commits() LANGUAGE plpgsql AS $$ BEGIN PERFORM count(*) FROM accounts; COMMIT; END $$;
CREATE PROCEDURE definer_commits() LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN CALL commits(); END $$;
CREATE PROCEDURE clause_commits() LANGUAGE plpgsql SET work_mem = '1MB' AS $$ BEGIN PERFORM count(*) FROM accounts; COMMIT; END $$;
CALL definer_commits();
CALL clause_commits();

-- case: SET clauses end with the call, unless the body has a plain SET
CREATE FUNCTION with_clauses(statement text) RETURNS text LANGUAGE plpgsql SET search_path = plpgsql_banker, public SET work_mem = 1024 SET app.step = inside AS $$
BEGIN
    EXECUTE statement;
    RETURN (SELECT string_agg(DISTINCT concat_ws(' ', current_setting('search_path'), current_setting('work_mem'), current_setting('app.step'), gold * 0), ',') FROM safes);
END $$;
CREATE VIEW shown AS SELECT DISTINCT current_setting('search_path') AS path, current_setting('work_mem') AS memory, current_setting('app.step', true) AS step, current_setting('lock_timeout') AS wait, id * 0 AS zero FROM accounts;
SELECT with_clauses('SELECT');
TABLE shown;
BEGIN;
SET LOCAL work_mem = '3MB';
SELECT with_clauses('SET LOCAL work_mem = ''2MB''; SET LOCAL lock_timeout = ''9s''');
TABLE shown;
SELECT with_clauses('SET app.step = lasting');
TABLE shown;
SAVEPOINT s;
SELECT with_clauses('SELECT 1 / 0 FROM safes');
ROLLBACK TO s;
TABLE shown;
SELECT with_clauses('RESET work_mem');
TABLE shown;
COMMIT;
TABLE shown;
RESET ALL;

-- case: a result is printed under the caller's settings
CREATE FUNCTION in_tokyo(at timestamptz, OUT shown text, OUT same timestamptz) LANGUAGE plpgsql SET timezone = 'Asia/Tokyo' AS $$
BEGIN
    SELECT at::text, at + count(*) * interval '1 hour' INTO shown, same FROM accounts;
END $$;
SELECT * FROM in_tokyo('2020-01-01 00:00+00');
SELECT in_tokyo('2020-01-01 00:00+00');
CREATE FUNCTION as_clerk() RETURNS text LANGUAGE sql SET role = plpgsql_clerk AS $$ SELECT current_user || count(*) FROM letters $$;
SELECT as_clerk(), count(*) FROM letters;

-- case: a regclass means the same table under the routine's search path
CREATE TABLE public.visits (id int PRIMARY KEY);
SELECT __neki.shard_table('public.visits');
INSERT INTO public.visits SELECT generate_series(1, 5);
CREATE FUNCTION rows_in(source regclass) RETURNS text LANGUAGE plpgsql SET search_path = plpgsql_banker AS $$
DECLARE
    total bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s', source) INTO total;
    RETURN source || ' ' || total;
END $$;
SELECT rows_in('visits'), rows_in('plpgsql_banker.visits');

-- case: a role is no harder to drop for having owned one
CREATE ROLE plpgsql_passing;
BEGIN;
CREATE FUNCTION passing() RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN RETURN current_user || (SELECT count(*) FROM letters); END $$;
ALTER FUNCTION passing OWNER TO plpgsql_passing;
SELECT passing();
COMMIT;
ALTER ROLE plpgsql_passing RENAME TO plpgsql_passed;
SELECT passing();
DROP OWNED BY plpgsql_passed;
DROP ROLE plpgsql_passed;

-- case: a function writes for each row that a policy over other shards lets through
BEGIN;
CREATE TABLE crews (ship int PRIMARY KEY, sailor name);
CREATE TABLE cargo (id int PRIMARY KEY, ship int, checks int DEFAULT 0);
SELECT __neki.shard_table('crews');
SELECT __neki.shard_table('cargo');
INSERT INTO crews VALUES (1, 'plpgsql_clerk'), (2, 'nobody'), (3, 'plpgsql_clerk');
INSERT INTO cargo SELECT n, n % 4 FROM generate_series(1, 12) n;
CREATE FUNCTION my_ships() RETURNS SETOF int LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT ship FROM crews WHERE sailor = 'plpgsql_clerk' $$;
CREATE FUNCTION inspect(item int) RETURNS int LANGUAGE sql AS $$ UPDATE cargo SET checks = checks + 1 WHERE id IN (item, item + 1, item + 2); SELECT sum(checks) FROM cargo $$;
ALTER TABLE cargo ENABLE ROW LEVEL SECURITY;
CREATE POLICY aboard ON cargo USING (ship IN (SELECT my_ships()));
GRANT ALL ON cargo TO plpgsql_clerk;
COMMIT;
SET ROLE plpgsql_clerk;
SELECT id, checks, inspect(id) FROM cargo ORDER BY id;
RESET ROLE;
SELECT * FROM cargo ORDER BY id;

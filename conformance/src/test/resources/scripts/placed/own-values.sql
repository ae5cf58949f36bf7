-- setup: setup.sql

-- # OIDs
CREATE TEMP TABLE skew (a int); DROP TABLE skew; CREATE TYPE mood AS ENUM ('a', 'b');
ALTER TABLE accounts ADD mood mood DEFAULT 'a', ADD own oid DEFAULT 'entries'::regclass, ADD seen oid;
CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.seen := TG_RELID; RETURN NEW; END $$; CREATE TRIGGER see BEFORE UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION see();
INSERT INTO accounts SELECT generate_series(20, 28);
UPDATE accounts SET own = 'entries'::regclass WHERE id % 2 = 0;
SELECT count(DISTINCT own), count(DISTINCT hashenum(mood)), bool_and(seen = (SELECT 'accounts'::regclass::oid)) FROM accounts;

CREATE TEMP TABLE skew (a int); DROP TABLE skew; CREATE TABLE named (); CREATE TYPE mood AS ENUM ('a', 'b');
ALTER TABLE accounts ADD rel regclass DEFAULT 'named', ADD own oid;
UPDATE accounts SET name = 'mood'::regtype::oid, own = rel RETURNING rel::oid = own;
SELECT DISTINCT name::regtype::text, to_regtype(name)::text, (ARRAY[own]::regclass[])::text, format_type(name::oid, NULL) FROM accounts;
INSERT INTO accounts SELECT generate_series(1, 8) ON CONFLICT (id) DO UPDATE SET name = accounts.tableoid::regclass, own = 'entries'::regclass;
SELECT DISTINCT name, own::regclass::text FROM accounts;
DO $$ BEGIN FOR id IN 20..27 LOOP EXECUTE format('INSERT INTO accounts (id, rel) VALUES (%s, %L)', id, 'named'::regclass::oid); END LOOP; END $$;
SELECT DISTINCT rel::text FROM accounts;
CREATE FUNCTION named(number oid) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN number::regclass; END $$;
SELECT DISTINCT named(own) FROM accounts;
COPY accounts (id, rel) FROM STDIN; -- "31\tentries\n32\t1259\n"
SELECT id, rel FROM accounts ORDER BY id;

-- # the time in definitions, and estimates
ALTER TABLE accounts ADD first timestamptz DEFAULT 'now', ADD second timestamp;
ALTER TABLE accounts ALTER second SET DEFAULT 'now';
INSERT INTO accounts SELECT generate_series(20, 28);
SELECT count(DISTINCT first), count(DISTINCT second) FROM accounts;
ANALYZE accounts;
SELECT relname, reltuples FROM pg_class WHERE relname IN ('accounts', 'accounts_pkey');
SELECT wanted.* FROM pg_class AS c (a, name, c, d, e, f, g, h, i, j, estimate), LATERAL (SELECT estimate) AS wanted WHERE name = 'accounts';
BEGIN;
SELECT pg_current_xact_id_if_assigned() IS NULL;
UPDATE accounts SET balance = 1 WHERE id = 2;
SELECT pg_current_xact_id_if_assigned() IS NULL, txid_current_if_assigned() = txid_current();
ROLLBACK;

-- # the statistics of columns
CREATE TYPE size AS ENUM ('small', 'medium', 'large'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
ALTER TABLE accounts ADD size size, ADD label text, ADD rank positive, ADD extra json DEFAULT '{}';
DELETE FROM entries; DELETE FROM accounts;
INSERT INTO accounts (id, size, label, rank) SELECT n, (enum_range(NULL::size))[1 + (n > 50)::int + (n > 80)::int], CASE WHEN n > 25 THEN 'a "' || n END, 1000 - n * 7 FROM generate_series(1, 100) n;
ANALYZE accounts;
SELECT attname, round(null_frac::numeric, 4), round(n_distinct::numeric, 4), most_common_vals, most_common_freqs::numeric(5, 4)[], histogram_bounds FROM pg_stats WHERE tablename = 'accounts' AND attname IN ('id', 'size', 'label', 'rank', 'extra') ORDER BY 1;
SELECT s.n_distinct FROM pg_stats s JOIN pg_class c ON c.relname = s.tablename WHERE c.oid = 'accounts'::regclass AND attname = 'size';
CREATE FUNCTION nulls() RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT round(null_frac::numeric, 4) FROM pg_stats WHERE tablename = 'accounts' AND attname = 'label'); END $$;
SELECT nulls();
SELECT round(reltuples / relpages * (pg_relation_size(oid) / 8192)) FROM pg_class WHERE oid = 'accounts'::regclass;

-- # subqueries that are never reached
CREATE SEQUENCE numbers;
SELECT count(coalesce(balance, (SELECT nextval('numbers')))) FROM accounts;
SELECT count(CASE WHEN balance > 9 THEN (SELECT pg_try_advisory_lock(5)) END) FROM accounts;
UPDATE accounts SET balance = (SELECT nextval('numbers')) WHERE id > 100;
INSERT INTO accounts VALUES (70), (71), (72) ON CONFLICT (id) DO UPDATE SET balance = (SELECT amount FROM entries);
SELECT nextval('numbers'), pg_advisory_unlock(5);
WITH drawn AS (SELECT nextval('numbers') AS n) SELECT count(CASE WHEN id > 100 THEN (SELECT n FROM drawn) END) FROM accounts;
WITH drawn AS (SELECT nextval('numbers') AS n) UPDATE accounts SET balance = CASE WHEN id > 100 THEN (SELECT n FROM drawn) ELSE 0 END;
WITH drawn AS (SELECT nextval('numbers') AS n) UPDATE accounts SET balance = (SELECT n FROM drawn);
SELECT nextval('numbers'), min(balance), max(balance) FROM accounts;
WITH drawn AS (SELECT random() * 10000 AS n) UPDATE accounts SET balance = (SELECT n FROM drawn);
SELECT count(DISTINCT balance) FROM accounts;
UPDATE accounts SET balance = 0;

-- # order, settings and constraints
WITH added AS (INSERT INTO accounts (id) SELECT 16 - n FROM generate_series(1, 12) n ON CONFLICT DO NOTHING RETURNING id) SELECT array_agg(id) FROM added;
SET transform_null_equals = on;
SELECT count(*) FROM accounts LEFT JOIN entries ON n = id WHERE n = NULL;
CREATE DOMAIN positive AS int; ALTER TABLE entries ADD sign positive DEFAULT -1; ALTER DOMAIN positive ADD CHECK (VALUE > 0) NOT VALID;
SELECT sign, rank() OVER (ORDER BY n) FROM entries ORDER BY 2;
ALTER TABLE accounts ADD family text, ADD no serial, ADD code text DEFAULT 'n' || currval('accounts_no_seq');
CREATE UNIQUE INDEX ON accounts (name COLLATE "C", family);
INSERT INTO accounts (id) VALUES (40);
COPY accounts (id, code) FROM STDIN (DEFAULT 'D'); -- "41\tD\n42\tD\n"
SELECT id, no, code FROM accounts WHERE id >= 40;

-- # a server's own settings
CREATE TABLE copied (id int PRIMARY KEY, port text, file text);
SELECT __neki.reference_table('copied');
CREATE FUNCTION note_port() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := current_setting('port'); RETURN NEW; END $$;
CREATE FUNCTION note_server() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  NEW.port := current_setting(TG_ARGV[0]); NEW.file := (SELECT setting FROM pg_settings WHERE name = 'hba_file'); RETURN NEW; END $$;
CREATE TRIGGER note BEFORE UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION note_port();
CREATE TRIGGER note BEFORE INSERT ON copied FOR EACH ROW EXECUTE FUNCTION note_server('port');
UPDATE accounts SET balance = 1;
INSERT INTO copied VALUES (1), (2);
COPY copied (id) FROM STDIN; -- "3\n"
SELECT count(DISTINCT name), count(DISTINCT (port, file)), bool_and(name = port) FROM accounts, copied;

-- # a key that is NOT VALID is checked again on the transaction's own row
ALTER TABLE entries ADD FOREIGN KEY (n) REFERENCES accounts NOT VALID;
BEGIN;
UPDATE entries SET amount = 1;
UPDATE entries SET amount = 2 WHERE n <= 8;
UPDATE entries SET amount = 2 WHERE account = 3 AND n = 10;
ROLLBACK;
BEGIN;
SAVEPOINT first;
UPDATE entries SET amount = 1 WHERE n = 11;
RELEASE first;
UPDATE entries SET amount = 2 WHERE n = 11;
ROLLBACK;
UPDATE entries SET amount = 3;
UPDATE entries SET account = account + 20;

-- # partitions that a write of no rows rules out
CREATE TABLE events (kind int, n int) PARTITION BY LIST (kind); CREATE TABLE seven PARTITION OF events FOR VALUES IN (7);
SELECT __neki.shard_table('events', 'kind');
SET client_min_messages = error; CREATE PUBLICATION feed FOR TABLE events;
UPDATE events SET kind = 7 WHERE 1 = 0;
DELETE FROM events USING accounts WHERE kind = 8 AND n = id;
UPDATE events SET kind = 7 WHERE n = 0;
DROP PUBLICATION feed;

-- # a virtual column that cannot be computed
CREATE TABLE tripled (n int, triple int GENERATED ALWAYS AS (n * 3) VIRTUAL);
SELECT __neki.reference_table('tripled');
INSERT INTO tripled VALUES (1), (1000000000), (2000000000);
UPDATE tripled SET n = 2 WHERE n = 1000000000;
DELETE FROM tripled WHERE n > 2;
TABLE tripled;

-- # an upsert that moves its row reads the rows of the old key
CREATE UNIQUE INDEX ON accounts (name);
INSERT INTO accounts SELECT g + 20, 'a' || g FROM generate_series(1, 4) g ON CONFLICT (name) DO UPDATE SET id = excluded.id, balance = (SELECT sum(amount) FROM entries WHERE account = accounts.id);
INSERT INTO accounts SELECT g + 20, 'a' || g FROM generate_series(5, 8) g ON CONFLICT (name) DO UPDATE SET id = excluded.id WHERE EXISTS (SELECT FROM entries WHERE account = accounts.id);
TABLE accounts;

-- # a key that another row takes
ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts;
UPDATE accounts SET id = 20 WHERE id = 3;
UPDATE accounts SET id = 20 WHERE id = 4;
DELETE FROM entries WHERE account <> 3; DELETE FROM accounts WHERE id <> 3; INSERT INTO accounts VALUES (2);
UPDATE accounts SET id = id + 1 RETURNING id, name;
UPDATE accounts SET id = id + 20;

-- # what DDL does beside changing the catalog
CREATE FUNCTION heard(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'row %', n; RETURN n; END $$;
ALTER TABLE accounts ADD CHECK (heard(id) > 0);
CREATE TABLE logs (id int, day int) PARTITION BY RANGE (day); CREATE TABLE early PARTITION OF logs FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF logs (day NOT NULL, CHECK (day BETWEEN 11 AND 12)) FOR VALUES FROM (10) TO (20);
SELECT __neki.shard_table('logs', 'id');
ALTER TABLE logs DETACH PARTITION early CONCURRENTLY;
ALTER TABLE logs DETACH PARTITION late CONCURRENTLY;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid IN ('early'::regclass, 'late'::regclass);
INSERT INTO early VALUES (3, 10);

-- # DDL that fails
CREATE MATERIALIZED VIEW sums AS SELECT account / 20 AS part, amount FROM entries; CREATE UNIQUE INDEX ON sums (amount);
INSERT INTO entries VALUES (3, 100, 10);
REFRESH MATERIALIZED VIEW sums;
REFRESH MATERIALIZED VIEW CONCURRENTLY sums;
UPDATE entries SET account = 21 WHERE n = 100;
REFRESH MATERIALIZED VIEW CONCURRENTLY sums;
CREATE TABLE logs (id int PRIMARY KEY, n int) PARTITION BY RANGE (id); CREATE TABLE early (id int NOT NULL, n int);
SELECT __neki.shard_table('logs'), __neki.shard_table('early', 'n');
INSERT INTO early VALUES (1, 2), (1, 3);
ALTER TABLE logs ATTACH PARTITION early DEFAULT;

CREATE TABLE days (day int PRIMARY KEY) PARTITION BY RANGE (day); CREATE TABLE early PARTITION OF days FOR VALUES FROM (0) TO (10);
SELECT __neki.shard_table('days');
INSERT INTO days VALUES (3); UPDATE accounts SET balance = 3; ALTER TABLE accounts ADD FOREIGN KEY (balance) REFERENCES days;
ALTER TABLE days DETACH PARTITION early;

CREATE TABLE logs (id int, day int) PARTITION BY RANGE (day); CREATE TABLE early PARTITION OF logs FOR VALUES FROM (0) TO (10); CREATE TABLE rest PARTITION OF logs DEFAULT;
ALTER TABLE logs DETACH PARTITION early CONCURRENTLY;
INSERT INTO entries VALUES (2, 100, 5), (2, 101, 5);
CREATE UNIQUE INDEX CONCURRENTLY amounts ON entries (account, amount);
INSERT INTO entries SELECT id, 200 + copy, 7 FROM accounts, generate_series(1, 2) copy;
DELETE FROM entries WHERE n > 100;
REINDEX INDEX CONCURRENTLY amounts;
INSERT INTO entries VALUES (2, 101, 5);

INSERT INTO entries VALUES (1, 100, 5), (1, 101, 5);
CREATE UNIQUE INDEX CONCURRENTLY amounts ON entries (account, amount);
INSERT INTO entries SELECT id, 200 + copy, 7 FROM accounts, generate_series(1, 2) copy WHERE id = 1;
REINDEX INDEX CONCURRENTLY amounts;
SELECT indisvalid FROM pg_index WHERE indexrelid = 'amounts'::regclass;
DELETE FROM entries WHERE n > 100;
REINDEX INDEX CONCURRENTLY amounts;
INSERT INTO entries VALUES (1, 101, 5);

-- # samples by count and by time
CREATE EXTENSION tsm_system_rows; CREATE EXTENSION tsm_system_time;
SELECT count(*), count(DISTINCT id) FROM accounts TABLESAMPLE system_rows(3);
SELECT count(*) FROM accounts TABLESAMPLE system_rows($1); -- [5]
SELECT * FROM accounts TABLESAMPLE system_rows(100) WHERE id = 4 FOR UPDATE;
SELECT count(*) FROM accounts TABLESAMPLE system_time(60000);
SELECT share, count(id) FROM (VALUES (0), (100)) shares (share), LATERAL (SELECT * FROM accounts TABLESAMPLE bernoulli (share)) taken GROUP BY share;
WITH gone AS (DELETE FROM entries WHERE n IN (SELECT n FROM entries TABLESAMPLE system_rows(12)) RETURNING n) SELECT count(*) FROM gone;
SELECT count(*) FROM accounts TABLESAMPLE system_rows(-1);

-- # a domain that its values may violate
CREATE DOMAIN positive AS int;
ALTER TABLE entries ADD rank positive DEFAULT 0;
ALTER DOMAIN positive ADD CHECK (VALUE > 0) NOT VALID;
SELECT pg_typeof(rank), pg_typeof(rank + 0), rank, row_number() OVER (ORDER BY e.n) FROM entries e JOIN accounts ON id = n;

-- # JSON aggregates that return a type with a length
SELECT JSON_ARRAYAGG(id ORDER BY id RETURNING char(30)), JSON_ARRAY(SELECT count(*) FROM entries RETURNING varchar(4)) FROM accounts;
SELECT JSON_OBJECTAGG(name: id RETURNING varchar(5)) FROM accounts;

-- # a subquery with a volatile output sets several columns
CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'called'; RETURN n; END $$;
UPDATE accounts SET (name, balance) = (SELECT 'n' || n, noisy(amount) FROM entries WHERE n = id ORDER BY account LIMIT 1);
UPDATE accounts SET (balance, name) = (SELECT noisy(max(amount)), count(*) FROM entries WHERE account = id) WHERE id < 5;
UPDATE accounts SET (name, balance) = (SELECT clock_timestamp() IS NULL, amount FROM entries WHERE n = id + 6);

-- # an identity behind a view, or behind rights on columns
BEGIN;
CREATE ROLE viewing_clerk;
CREATE TABLE tickets (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int, note text); SELECT __neki.shard_table('tickets');
CREATE VIEW open_tickets AS SELECT id, n FROM tickets;
GRANT ALL ON open_tickets TO viewing_clerk;
SET ROLE viewing_clerk;
INSERT INTO open_tickets (n) VALUES (1), (2) RETURNING *;
RESET ROLE; REVOKE ALL ON open_tickets FROM viewing_clerk; GRANT INSERT (id, n) ON tickets TO viewing_clerk; SET ROLE viewing_clerk;
INSERT INTO tickets (n) VALUES (3);
RESET ROLE; REVOKE ALL ON tickets FROM viewing_clerk; SET ROLE viewing_clerk;
CREATE TEMP VIEW own AS TABLE tickets;
SELECT nextval('tickets_id_seq');
ROLLBACK;

-- # the right to insert gives none to call an identity's sequence
BEGIN;
CREATE ROLE filing_clerk;
CREATE TABLE stubs (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n bigint); SELECT __neki.shard_table('stubs');
GRANT ALL ON stubs TO filing_clerk;
SET ROLE filing_clerk;
SAVEPOINT granted;
SELECT nextval('stubs_id_seq');
ROLLBACK TO granted;
INSERT INTO stubs (n) VALUES (nextval('stubs_id_seq'));
ROLLBACK TO granted;
INSERT INTO stubs (n) VALUES (nextval('stubs_' || lower('ID_SEQ')));
ROLLBACK TO granted;
INSERT INTO stubs (n) SELECT nextval(name) FROM (VALUES ('stubs_id_seq')) AS names (name);
ROLLBACK TO granted;
INSERT INTO stubs (n) VALUES (1), (2) RETURNING n;
ROLLBACK;

-- # refused
ALTER TABLE entries ADD owner int DEFAULT 1 REFERENCES accounts ON UPDATE CASCADE;
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN OLD.n = 1 THEN OLD WHEN OLD.n > 2 OR NEW.owner = OLD.owner THEN NEW END; END $$;
CREATE TRIGGER keep BEFORE UPDATE ON entries FOR EACH ROW EXECUTE FUNCTION keep();
BEGIN;
UPDATE accounts SET id = 21 WHERE id = 1;
SELECT n, owner FROM entries;
ROLLBACK;
BEGIN;
UPDATE entries SET amount = 0 WHERE n = 2;
UPDATE accounts SET id = 21 WHERE id = 1;

BEGIN;
UPDATE accounts SET balance = 1;
SELECT count(*) FROM accounts WHERE xmin = (SELECT pg_current_xact_id()::xid);

CREATE EXTENSION tsm_system_rows;
SELECT count(*) FROM accounts TABLESAMPLE system_rows(3 + (random() * 0)::int);

SET app.name = 'none';
SELECT count(*) FROM accounts WHERE (SELECT set_config('app.name', 'a1', true)) IS NOT NULL AND name = current_setting('app.name');

ALTER TABLE accounts ADD tags text[] DEFAULT '{a,NULL}';
SET array_nulls = off;
UPDATE accounts SET id = id + 20;

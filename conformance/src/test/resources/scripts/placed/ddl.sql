-- setup: setup.sql
-- after: contents.sql

-- # atomic
ALTER TABLE accounts ADD note text, ADD CHECK (id <> 6);
SELECT note FROM accounts WHERE id = 2;
BEGIN;
ALTER TABLE accounts ADD note text DEFAULT 'n';
SAVEPOINT s;
ALTER TABLE accounts RENAME id TO key;
SELECT note FROM accounts WHERE key = 6;
ROLLBACK TO s;
UPDATE accounts SET note = name WHERE id > 4;
COMMIT;
SELECT note FROM accounts WHERE id = 6;

BEGIN;
CREATE TEMP TABLE seen (n int CHECK (n > 0));
COMMIT;
CREATE TABLE checked (n int CHECK (n > 0));
BEGIN;
ALTER TABLE checked ADD m int;
ALTER TABLE checked ADD k int;
COMMIT;

-- # rename
CREATE SCHEMA other;
ALTER TABLE accounts RENAME id TO number;
ALTER TABLE accounts SET SCHEMA other;
ALTER TABLE other.accounts RENAME TO holders;
ALTER SCHEMA other RENAME TO elsewhere;
INSERT INTO elsewhere.holders SELECT g FROM generate_series(20, 26) g;
SELECT * FROM elsewhere.holders WHERE number = 6;
CREATE TABLE accounts (LIKE elsewhere.holders);
INSERT INTO accounts TABLE elsewhere.holders;
DROP TABLE accounts;
ALTER TABLE elsewhere.holders SET SCHEMA public;
ALTER TABLE holders RENAME TO accounts;
ALTER TABLE accounts RENAME number TO id;
DROP SCHEMA elsewhere;

-- # outside a transaction
CREATE INDEX CONCURRENTLY by_share ON accounts ((100 / (id - 6)));
SET client_min_messages = warning /* The failure leaves an invalid index on Postgres, and none on a router. */;
DROP INDEX CONCURRENTLY IF EXISTS by_share;
RESET client_min_messages;
CREATE INDEX CONCURRENTLY by_share ON accounts (name);
CREATE INDEX CONCURRENTLY IF NOT EXISTS by_share ON accounts (name);
CREATE INDEX CONCURRENTLY ON entries (amount);
CREATE UNIQUE INDEX CONCURRENTLY pair ON entries (account, amount);
REINDEX TABLE CONCURRENTLY entries;
SELECT indexname FROM pg_indexes WHERE schemaname = 'public';
DROP INDEX CONCURRENTLY pair;
VACUUM (FULL, ANALYZE) accounts;
CLUSTER accounts USING accounts_pkey;
BEGIN;
VACUUM accounts;
ROLLBACK;

SET allow_in_place_tablespaces = on;
CREATE TABLESPACE placed_space LOCATION '';
CREATE TABLESPACE placed_space LOCATION '';
ALTER TABLE accounts SET TABLESPACE placed_space;
DROP TABLESPACE placed_space;
ALTER TABLE accounts SET TABLESPACE pg_default;
DROP TABLESPACE placed_space;

-- # from a query
CREATE TABLE totals AS SELECT name, sum(amount)::numeric(8, 1) AS total FROM accounts LEFT JOIN entries ON n = id GROUP BY 1;
CREATE TABLE IF NOT EXISTS totals AS SELECT 1;
SELECT account, count(*) INTO counts FROM entries GROUP BY 1;
CREATE TABLE few AS SELECT * FROM entries WHERE amount > $1; -- [90]
PREPARE large (unknown) AS SELECT * FROM entries WHERE amount > $1;
CREATE TEMP TABLE fewer AS EXECUTE large (100);
CREATE TABLE none (a, b) AS TABLE entries WITH NO DATA;
CREATE TABLE neither AS EXECUTE large (0) WITH NO DATA;
SELECT * FROM totals, counts, few, fewer WHERE counts.account = few.account AND name = 'a1';
CREATE TABLE gone AS WITH d AS (DELETE FROM entries WHERE n < 5 RETURNING *) TABLE d;
TABLE gone;

CREATE MATERIALIZED VIEW sums AS SELECT n % 3 AS bucket, sum(amount) FROM entries GROUP BY 1 WITH NO DATA;
TABLE sums;
REFRESH MATERIALIZED VIEW sums;
REFRESH MATERIALIZED VIEW CONCURRENTLY sums;
CREATE UNIQUE INDEX ON sums (bucket);
CREATE MATERIALIZED VIEW best AS SELECT max(sum) FROM sums;
BEGIN;
DELETE FROM entries WHERE n > 6;
REFRESH MATERIALIZED VIEW CONCURRENTLY sums;
TABLE sums;
ROLLBACK;
SELECT * FROM sums, best WHERE bucket = 1;
INSERT INTO sums VALUES (1, 1);

-- # partitions
CREATE TABLE visits (who int, day int, PRIMARY KEY (who, day)) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (10);
INSERT INTO visits SELECT g, g FROM generate_series(1, 9) g;
SELECT __neki.shard_table('visits', 'who');
CREATE TABLE late (day int NOT NULL, who int NOT NULL);
INSERT INTO late SELECT 10 + g, g FROM generate_series(1, 9) g;
ALTER TABLE visits ATTACH PARTITION late FOR VALUES FROM (10) TO (20);
SELECT * FROM visits WHERE who = 6;
UPDATE visits SET who = who + 30, day = 19 - day RETURNING *;
INSERT INTO visits VALUES (1, 1), (6, 20);
ALTER TABLE visits DETACH PARTITION early CONCURRENTLY;
SELECT * FROM early WHERE who = 36;
TRUNCATE visits;
SELECT count(*) FROM late;

CREATE FUNCTION counted() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM accounts); END $$;
CREATE TABLE sizes (n int) PARTITION BY LIST (n); CREATE TABLE events (id int, at timestamptz) PARTITION BY RANGE (at);
SELECT __neki.shard_table('events', 'id');
CREATE TABLE all_accounts PARTITION OF sizes FOR VALUES IN (counted(), counted() * 1.3);
INSERT INTO sizes VALUES (8), (10) RETURNING n;
BEGIN;
CREATE TABLE ahead PARTITION OF events FOR VALUES FROM (now()) TO (MAXVALUE);
INSERT INTO events SELECT id, now() FROM accounts;
COMMIT;
ALTER TABLE sizes ADD total int DEFAULT counted();
SELECT n, total FROM sizes ORDER BY n;

-- # columns
ALTER TABLE accounts ADD serial bigserial UNIQUE, ADD token uuid NOT NULL DEFAULT gen_random_uuid(), ADD at timestamptz DEFAULT now();
ALTER TABLE entries ADD number int GENERATED ALWAYS AS IDENTITY (START 100);
INSERT INTO accounts (id) VALUES (20) RETURNING serial;
SELECT count(DISTINCT serial), count(DISTINCT token), count(DISTINCT at), (SELECT sum(number) FROM entries) FROM accounts;
ALTER TABLE accounts DROP serial, DROP token, DROP at, ALTER id TYPE bigint;
ALTER TABLE entries DROP number;
SELECT name FROM accounts WHERE id = 6;

CREATE EXTENSION citext;
CREATE DOMAIN tags AS varchar(3)[];
CREATE DOMAIN tag AS varchar(3);
ALTER TABLE accounts ADD mail citext, ADD one tags, ADD two tag[], ADD three varchar(3)[];
UPDATE accounts SET mail = upper(name);
SELECT id FROM accounts WHERE mail = 'a6';
INSERT INTO accounts (id, one) VALUES (20, '{long}'), (21, '{a}'), (22, '{b}');
INSERT INTO accounts (id, two) SELECT id + 20, ARRAY[name || 'xx'] FROM accounts;
UPDATE accounts SET id = id + 20, three = ARRAY[(SELECT max(name) FROM accounts) || 'xx'];
INSERT INTO accounts (id, one, two, three) VALUES (20, '{a}', '{b}', '{c}'), (21, '{a}', NULL, '{}'), (22, NULL, NULL, NULL);

-- # placement
CREATE TABLE things (id int PRIMARY KEY, kind text, doubled int GENERATED ALWAYS AS (id * 2) STORED);
INSERT INTO things SELECT g, 'k' || g % 3 FROM generate_series(1, 40) g;
BEGIN;
SELECT __neki.shard_table('things');
SELECT * FROM things WHERE id = 32;
ROLLBACK;
SELECT * FROM things WHERE id = 32;
BEGIN;
SELECT __neki.reference_table('things');
CLUSTER things USING things_pkey;
COMMIT;
SELECT * FROM things JOIN accounts USING (id);
SELECT __neki.shard_table('things', 'id');
SELECT * FROM things WHERE id = 32;
SELECT count(*) FROM things;

CREATE TABLE remarks (account int REFERENCES accounts, remark text);
SELECT __neki.shard_table('remarks', 'account');
INSERT INTO remarks VALUES (6, 'known');
INSERT INTO remarks VALUES (60, 'unknown');

-- # objects of one shard
CREATE TEMP TABLE scratch (n int PRIMARY KEY);
CREATE FUNCTION scratched() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM scratch';
INSERT INTO scratch SELECT id FROM accounts;
REINDEX INDEX scratch_pkey;
ALTER INDEX scratch_pkey RENAME TO scratch_key;
SELECT scratched();

SELECT lo_from_bytea(4242, 'text');
COMMENT ON LARGE OBJECT 4242 IS 'a comment';
GRANT SELECT ON LARGE OBJECT 4242 TO PUBLIC;
UPDATE accounts SET name = convert_from(lo_get(4242, id % 4, 1), 'UTF8');
SELECT lo_unlink(4242);

CREATE TABLE changes (tag text);
CREATE FUNCTION noted() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO changes VALUES (tg_tag); NOTIFY schema; END $$;
CREATE EVENT TRIGGER noted ON ddl_command_end EXECUTE FUNCTION noted();
CREATE INDEX ON accounts (name);
ALTER EVENT TRIGGER noted DISABLE;
DROP EVENT TRIGGER noted;
TABLE changes;

CREATE TABLE plain (n int);
CREATE TABLE emptied (name text);
CREATE FUNCTION emptying() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO emptied VALUES (tg_table_name); RETURN NULL; END $$;
CREATE TRIGGER emptying AFTER TRUNCATE ON plain EXECUTE FUNCTION emptying();
CREATE RULE doubled AS ON INSERT TO plain DO ALSO INSERT INTO emptied VALUES (new.n);
INSERT INTO plain VALUES (1);
TRUNCATE plain;
TABLE emptied;

-- # isolation after DDL, with temporary tables
CREATE TEMP TABLE scratch (id int);
CREATE TABLE lasting (id int);
BEGIN;
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM accounts;
COMMIT;

-- # trigger in the router
CREATE TABLE emptied (name text);
CREATE FUNCTION emptying() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO emptied VALUES (tg_table_name); RETURN NULL; END $$;
CREATE TRIGGER emptying AFTER TRUNCATE ON entries EXECUTE FUNCTION emptying();
TRUNCATE entries;
TABLE emptied;

-- # attaching a partition under a foreign key
CREATE TABLE bookings (id int, account int REFERENCES accounts, month int) PARTITION BY LIST (month);
CREATE TABLE may (LIKE bookings); CREATE TABLE june (LIKE bookings) PARTITION BY LIST (id); CREATE TABLE all_june PARTITION OF june DEFAULT; CREATE TABLE july (LIKE bookings);
SELECT __neki.shard_table('bookings', 'id'), __neki.shard_table('may', 'id');
INSERT INTO may SELECT g, 9 - g, 5 FROM generate_series(1, 8) g; INSERT INTO june SELECT g, 9 - g, 6 FROM generate_series(1, 8) g; INSERT INTO july VALUES (1, 99, 7);
ALTER TABLE bookings ATTACH PARTITION may FOR VALUES IN (5);
ALTER TABLE bookings ATTACH PARTITION june FOR VALUES IN (6);
ALTER TABLE bookings ATTACH PARTITION july FOR VALUES IN (7);
SELECT conrelid::regclass, conname, convalidated, conparentid <> 0 FROM pg_constraint WHERE contype = 'f';
DELETE FROM accounts WHERE id = 3;

CREATE TABLE visits_by_month (account int REFERENCES accounts, month int) PARTITION BY LIST (month); CREATE TABLE april (LIKE visits_by_month);
SELECT __neki.shard_table('visits_by_month', 'account');
INSERT INTO april SELECT g, 4 FROM generate_series(1, 9) g;
ALTER TABLE visits_by_month ATTACH PARTITION april FOR VALUES IN (4);
DELETE FROM april WHERE account = 9;
ALTER TABLE visits_by_month ATTACH PARTITION april FOR VALUES IN (4);
SELECT conrelid::regclass, convalidated FROM pg_constraint WHERE contype = 'f';

-- # a table that loses its shard key
CREATE TABLE memos (tenant int, id int PRIMARY KEY); CREATE TABLE tags (tenant int, name text UNIQUE, n int);
SELECT __neki.shard_table('memos', 'tenant'), __neki.shard_table('tags', 'tenant');
INSERT INTO memos SELECT 9 - g, g FROM generate_series(1, 8) g; INSERT INTO tags SELECT g, 't' || g, g FROM generate_series(1, 8) g;
ALTER TABLE memos DROP tenant; ALTER TABLE tags DROP tenant;
INSERT INTO tags SELECT 't' || g % 12, 0 FROM generate_series(1, 24) g ON CONFLICT DO NOTHING;
INSERT INTO tags SELECT 't' || g, 0 FROM generate_series(5, 15) g ON CONFLICT (name) DO UPDATE SET n = tags.n + 100;
TABLE tags;
SET __neki.fanout = single;
SELECT * FROM memos WHERE id = 3;

-- # the time in a new type, and a trigger of an unsharded table's TRUNCATE
ALTER TABLE entries ALTER amount TYPE timestamptz USING now();
SELECT count(DISTINCT amount) FROM entries;
CREATE TABLE imports (id int);
CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM entries; RETURN NULL; END';
CREATE TRIGGER forget AFTER TRUNCATE ON imports EXECUTE FUNCTION forget();
TRUNCATE imports;

-- # an upsert's new shard key for a row that others refer to
ALTER TABLE accounts ADD UNIQUE (name); ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts ON UPDATE CASCADE;
INSERT INTO accounts VALUES (21, 'a1'), (22, 'a2'), (23, 'new') ON CONFLICT (name) DO UPDATE SET id = excluded.id;
ALTER TABLE entries DROP CONSTRAINT entries_account_fkey, ADD FOREIGN KEY (account) REFERENCES accounts;
INSERT INTO accounts VALUES (24, 'a3') ON CONFLICT (name) DO UPDATE SET id = excluded.id;

-- # COPY counts the rows that an INSTEAD OF trigger skips
CREATE VIEW names AS SELECT name FROM accounts;
CREATE FUNCTION open_account() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO accounts SELECT max(id) + 1, NEW.name FROM accounts; RETURN NULL; END';
CREATE TRIGGER open_account INSTEAD OF INSERT ON names FOR EACH ROW EXECUTE FUNCTION open_account();
COPY names FROM STDIN; -- "x\ny\n"

-- # which of several tables a role may not read
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY; CREATE POLICY any_entry ON accounts USING (EXISTS (SELECT FROM entries));
SET ROLE pg_monitor;
SELECT * FROM accounts;
SELECT * FROM entries JOIN accounts ON id = n;

-- # a unique index that REINDEX makes valid
UPDATE accounts SET balance = id % 2;
CREATE UNIQUE INDEX CONCURRENTLY one_balance ON accounts (balance);
UPDATE accounts SET balance = id;
REINDEX INDEX CONCURRENTLY one_balance;
INSERT INTO accounts VALUES (9, 'a', 1);
INSERT INTO accounts VALUES (10, 'a', 1);
INSERT INTO accounts VALUES (11, 'a', 1);

-- # a child whose parents have different shard keys
CREATE TABLE heirs_first (id int); CREATE TABLE heirs_second (rank int);
SELECT __neki.shard_table('heirs_first', 'id'), __neki.shard_table('heirs_second', 'rank');
CREATE TABLE heirs () INHERITS (heirs_first, heirs_second);
INSERT INTO heirs SELECT g, 9 - g FROM generate_series(1, 8) g; INSERT INTO heirs_second SELECT generate_series(1, 8);
SELECT * FROM heirs_second WHERE rank IN (1, 2);
SELECT count(*) FROM heirs_second a JOIN heirs_second b USING (rank);

-- # the clauses of a MERGE that get no rows
GRANT SELECT, UPDATE ON accounts, entries TO pg_monitor;
MERGE INTO accounts USING entries ON id = n + 99 WHEN MATCHED THEN UPDATE SET balance = 1 / 0;
SET ROLE pg_monitor;
MERGE INTO accounts USING entries ON id = n WHEN MATCHED AND n < 0 THEN DELETE WHEN MATCHED THEN UPDATE SET balance = 1;

-- # new values in the order of their columns, and COPY into a view
CREATE SEQUENCE turns; CREATE VIEW plain AS TABLE accounts;
UPDATE entries SET amount = nextval('turns'), n = nextval('turns') + 100 WHERE n = 1 RETURNING *;
COPY plain FROM STDIN; -- ""

-- # a table made from the catalog does not list itself
CREATE TABLE listed AS SELECT now() > '2000-01-01' AS late, pg_relation_size(oid) AS size, * FROM pg_class WHERE relnamespace = 'public'::regnamespace;
CREATE TABLE IF NOT EXISTS listed AS TABLE pg_am;
SELECT relname, late, size > 0 FROM listed;
SELECT table_name, column_name INTO fields FROM information_schema.columns WHERE table_schema = $1; -- ["public"]
SELECT count(*) FROM fields;
CREATE TEMP TABLE passing AS SELECT tablename FROM pg_tables WHERE tablename IN ('passing', 'listed');
TABLE passing;

-- # TRUNCATE cascades from the child of an unsharded table
BEGIN;
CREATE TABLE kinds (id int);
CREATE TABLE new_kinds (PRIMARY KEY (id)) INHERITS (kinds);
INSERT INTO new_kinds VALUES (0);
ALTER TABLE accounts ADD FOREIGN KEY (balance) REFERENCES new_kinds;
TRUNCATE ONLY kinds CASCADE;
SELECT count(*) FROM accounts;
TRUNCATE kinds CASCADE;
SELECT count(*) FROM accounts;
ROLLBACK;

-- # the other actions beside a new column that the router fills
BEGIN;
CREATE SEQUENCE tickets;
ALTER TABLE accounts ADD CHECK (ticket > 0), ADD ticket int DEFAULT nextval('tickets') CONSTRAINT named NOT NULL, ADD twice int GENERATED ALWAYS AS (ticket * 2) STORED NOT NULL, ADD CONSTRAINT once UNIQUE (id, ticket), REPLICA IDENTITY USING INDEX once, ADD opened date DEFAULT current_date, ALTER opened SET DEFAULT '2000-01-01';
INSERT INTO accounts (id) VALUES (20) RETURNING *;
SELECT sum(twice), count(DISTINCT opened) FROM accounts;
SELECT conname FROM pg_constraint WHERE conrelid = 'accounts'::regclass;
ALTER TABLE entries ADD ticket int DEFAULT nextval('tickets'), ALTER ticket DROP DEFAULT;
ROLLBACK;

-- # a child that has the new column keeps its values and its default
BEGIN;
CREATE SEQUENCE tickets;
CREATE TABLE heir (ticket int DEFAULT 700, opened date DEFAULT '2000-01-01') INHERITS (accounts);
CREATE TABLE plain () INHERITS (accounts);
INSERT INTO heir (id, ticket) VALUES (30, 1), (31, NULL);
INSERT INTO plain VALUES (40), (41);
ALTER TABLE accounts ADD ticket int DEFAULT nextval('tickets'), ADD opened date DEFAULT current_date, ADD number serial;
INSERT INTO heir VALUES (32);
INSERT INTO plain VALUES (42);
SELECT id, ticket, opened FROM heir;
SELECT count(DISTINCT ticket), count(DISTINCT number), count(opened) FROM accounts;
ROLLBACK;

-- # a domain's default fills a new column
CREATE SEQUENCE serials; CREATE DOMAIN numbered AS bigint DEFAULT nextval('serials');
CREATE DOMAIN stamped AS timestamptz NOT NULL DEFAULT now(); CREATE DOMAIN lucky AS float8 DEFAULT random();
BEGIN;
ALTER TABLE accounts ADD number numbered NOT NULL UNIQUE, ADD at stamped, ADD own numbered DEFAULT 0;
INSERT INTO accounts (id) VALUES (20);
SELECT count(DISTINCT number), max(number), max(own), bool_and(at = now()) FROM accounts;
SELECT attname, atthasdef, attnotnull FROM pg_attribute WHERE attrelid = 'accounts'::regclass AND attnum > 3;
ROLLBACK;
CREATE TABLE kinds (id int PRIMARY KEY); SELECT __neki.reference_table('kinds'); INSERT INTO kinds VALUES (1), (2);
ALTER TABLE kinds ADD luck lucky;
SELECT count(DISTINCT luck) FROM kinds, accounts;

-- # an identity needs no privilege on its sequence, also beside temporary tables and uncommitted DDL
BEGIN;
CREATE ROLE numbering_clerk; CREATE TEMP TABLE pending AS SELECT generate_series(1, 3) AS n;
CREATE TABLE tickets (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int); SELECT __neki.shard_table('tickets');
GRANT ALL ON tickets, pending TO numbering_clerk;
SET ROLE numbering_clerk;
INSERT INTO tickets (n) TABLE pending;
INSERT INTO tickets (n) VALUES (4) RETURNING id;
COPY tickets (n) FROM STDIN; -- "5\n6\n"
TABLE tickets;
RESET ROLE; REVOKE SELECT ON pending, tickets FROM numbering_clerk; SET ROLE numbering_clerk;
SELECT n FROM tickets WHERE id = 1;
ROLLBACK;

-- # refused
CREATE FUNCTION progress() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE INFO ''%'', (SELECT count(*) FROM pg_stat_progress_copy); RETURN NULL; END';
CREATE TRIGGER progress AFTER INSERT ON accounts EXECUTE FUNCTION progress();
COPY accounts (id) FROM STDIN; -- "20\n"

CREATE TABLE unplaced (rank int);
CREATE TABLE heir () INHERITS (accounts, unplaced);

CREATE TABLE heir () INHERITS (accounts, entries);
DELETE FROM entries WHERE account = 1;

CREATE TABLE stamps (n int, at timestamptz);
SELECT __neki.reference_table('stamps');
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at := clock_timestamp(); RETURN NEW; END';
CREATE TRIGGER stamp BEFORE UPDATE ON stamps FOR EACH ROW EXECUTE FUNCTION stamp();
INSERT INTO stamps VALUES (1), (1);
UPDATE stamps SET n = 2;

ALTER TABLE accounts ADD CHECK (balance > 0) NOT VALID;
UPDATE accounts SET id = id + 20, balance = 1;

ALTER TABLE accounts ADD CHECK (balance > 0) NOT VALID;
ALTER TABLE accounts ADD number serial;

BEGIN;
ALTER TABLE accounts REPLICA IDENTITY NOTHING;
SET LOCAL client_min_messages = error;
CREATE PUBLICATION of_accounts FOR TABLE accounts;
ALTER TABLE accounts ADD number serial;

DROP TABLE entries;
CREATE TABLE entries AS SELECT relpages AS account FROM pg_class;

CREATE TEMP TABLE removed (id int);
CREATE RULE keep AS ON DELETE TO accounts DO INSTEAD INSERT INTO removed VALUES (OLD.id);

CREATE TEMP TABLE chosen (id int);
CREATE POLICY few ON accounts USING (id IN (TABLE chosen));

CREATE TEMP TABLE drafts (id int);
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE INFO ''%'', (SELECT count(*) FROM accounts); RETURN NULL; END';
CREATE TRIGGER tell AFTER TRUNCATE ON drafts EXECUTE FUNCTION tell();
TRUNCATE drafts;

CREATE TABLE large (tenant int, id int PRIMARY KEY);
SELECT __neki.shard_table('large', 'tenant');
INSERT INTO large SELECT g, g FROM generate_series(1, 10001) g;
ALTER TABLE large DROP tenant;

CREATE TYPE mood AS ENUM ('a', 'b', 'c', 'd'); CREATE TABLE moods (m mood); SELECT __neki.shard_table('moods', 'm');
INSERT INTO moods SELECT unnest(enum_range(NULL::mood));
ALTER TYPE mood RENAME VALUE 'a' TO 'x'; ALTER TYPE mood RENAME VALUE 'b' TO 'y'; ALTER TYPE mood RENAME VALUE 'c' TO 'z';

CREATE TEMP TABLE heir () INHERITS (accounts);

CREATE TEMP TABLE model (n int);
CREATE FUNCTION of_model(model) RETURNS int LANGUAGE sql AS 'SELECT 1';

CREATE FUNCTION known(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM accounts) > $1 - 100; END $$;
ALTER TABLE entries ADD CHECK (known(n));

CREATE FUNCTION logged() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE accounts SET balance = 0; END $$;
CREATE EVENT TRIGGER logged ON table_rewrite EXECUTE FUNCTION logged();

CREATE SEQUENCE serials; CREATE DOMAIN numbered AS bigint NOT NULL DEFAULT nextval('serials');
ALTER TABLE accounts ADD number numbered;

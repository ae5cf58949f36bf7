-- setup: setup.sql
-- after: contents.sql

-- # view
CREATE VIEW low AS SELECT id AS number, name, balance FROM accounts WHERE id < 50;
CREATE VIEW named AS SELECT number, name FROM low WHERE name LIKE 'a%' WITH LOCAL CHECK OPTION;
CREATE VIEW even AS SELECT * FROM named WHERE number % 2 = 0 WITH CASCADED CHECK OPTION;
INSERT INTO named VALUES (60, 'a'), (61, 'a'), (62, 'a'), (63, 'a');
INSERT INTO named VALUES (20, 'a'), (21, 'b'), (22, 'a'), (23, 'a');
INSERT INTO named VALUES (20, 'a'), (21, 'b' || repeat('é', 40)), (22, 'a'), (23, 'a');
INSERT INTO named VALUES (20, 'a'), (21, NULL), (22, 'a'), (23, 'a');
INSERT INTO even VALUES (20, 'a'), (70, 'a'), (22, 'a'), (24, 'a');
INSERT INTO even VALUES (20, 'a'), (26, 'a'), (22, 'a'), (24, 'a') RETURNING *;
INSERT INTO even VALUES (27, 'a');
UPDATE even SET number = number + 1;
UPDATE even SET number = number + 10 WHERE number < 9;
UPDATE named SET name = 'b' WHERE number = 1;
MERGE INTO named USING entries ON n = number WHEN MATCHED THEN UPDATE SET name = 'a' || amount WHEN NOT MATCHED BY SOURCE THEN DELETE;

DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE VIEW names WITH (security_barrier) AS SELECT id, name FROM accounts WHERE id <> 3;
GRANT SELECT, INSERT, UPDATE ON names TO placed_clerk;
SET ROLE placed_clerk;
UPDATE names SET name = 'x' WHERE 6 / (id - 3) > 1;
UPDATE names SET name = $1 WHERE id = $2 RETURNING *; -- ["y", 6]
INSERT INTO names VALUES ($1, 'z'); -- [32]
DELETE FROM names;

-- # rights
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE TABLE kinds (id int PRIMARY KEY);
SELECT __neki.reference_table('kinds');
INSERT INTO kinds VALUES (1), (2);
GRANT SELECT, DELETE ON entries, kinds TO placed_clerk;
GRANT SELECT ON accounts TO placed_clerk;
SET ROLE placed_clerk;
DELETE FROM entries USING accounts WHERE id = n AND name > 'a4' RETURNING n;
DELETE FROM kinds WHERE id = 1;
UPDATE kinds SET id = 3;
DELETE FROM accounts USING entries WHERE id = n;
SELECT * FROM kinds JOIN accounts USING (id);

-- # cascade
ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts ON UPDATE CASCADE;
CREATE TABLE lines (account int, n int, note text UNIQUE, FOREIGN KEY (account, n) REFERENCES entries ON UPDATE CASCADE);
CREATE TABLE holds (account int, n int, FOREIGN KEY (account, n) REFERENCES entries);
SELECT __neki.shard_table('lines', 'account'), __neki.shard_table('holds', 'account');
INSERT INTO lines SELECT account, n, 'line ' || n FROM entries;
INSERT INTO holds VALUES (2, 1);
UPDATE accounts SET id = id + 100;
DELETE FROM holds;
UPDATE accounts SET id = id + 100 RETURNING id;
UPDATE accounts SET id = 32 WHERE id = 101;
SELECT * FROM accounts JOIN lines ON account = id;
SELECT * FROM lines WHERE note = 'line 8';

-- # sequence
CREATE TABLE notes (id serial PRIMARY KEY, note text);
CREATE FUNCTION noted() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN INSERT INTO notes (note) VALUES ('f'); RETURN currval('notes_id_seq'); END $$;
INSERT INTO notes (note) VALUES ('a');
SELECT noted();
SELECT currval('notes_id_seq'), lastval();
BEGIN;
SELECT noted();
INSERT INTO notes (note) VALUES ('b');
SELECT currval('notes_id_seq'), lastval();
INSERT INTO notes VALUES (1) ON CONFLICT (id) DO UPDATE SET id = nextval('notes_id_seq');
SELECT currval('notes_id_seq'), lastval();
COMMIT;

BEGIN;
CREATE TABLE numbered (id serial, n serial, account int);
SELECT __neki.shard_table('numbered', 'id');
INSERT INTO numbered (account) SELECT g FROM generate_series(1, 3000) g;
SELECT nextval('numbered_n_seq') FROM generate_series(1, 9) LIMIT 2;
INSERT INTO numbered DEFAULT VALUES RETURNING *;
COMMIT;

CREATE TABLE tokens (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n serial);
SELECT __neki.shard_table('tokens');
INSERT INTO tokens (n) SELECT 0 FROM generate_series(1, 100);
INSERT INTO tokens (n) SELECT 0 FROM generate_series(1, 3) RETURNING id;
DO $$ BEGIN PERFORM setval('tokens_id_seq', 500); END $$;
INSERT INTO tokens DEFAULT VALUES RETURNING *;
ALTER TABLE tokens ALTER id RESTART WITH 900 SET INCREMENT 10;
INSERT INTO tokens VALUES (DEFAULT), (DEFAULT) RETURNING *;
TRUNCATE tokens RESTART IDENTITY;
INSERT INTO tokens VALUES (DEFAULT), (DEFAULT) RETURNING *;
SELECT * FROM tokens WHERE id = 11;

-- # keys between parts
ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts;
WITH closed AS (DELETE FROM accounts WHERE id < 3 RETURNING id) DELETE FROM entries WHERE account IN (TABLE closed);

-- # rows for several shards through an owner's view
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE VIEW names AS SELECT id, name FROM accounts;
GRANT ALL ON names TO placed_clerk;
SET ROLE placed_clerk;
INSERT INTO names VALUES ($1, 'z'), ($2, 'z'); -- [32, 3207]
SELECT * FROM names ORDER BY id;

-- # computed subscripts
CREATE TABLE lists (id int PRIMARY KEY, a int[]); CREATE TABLE copies (LIKE lists INCLUDING ALL);
SELECT __neki.shard_table('lists'), __neki.reference_table('copies');
CREATE FUNCTION place(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN n + (SELECT count(*) FROM accounts); END $$;
INSERT INTO lists (id, a[place(1)]) VALUES (1, 5);
INSERT INTO lists (id, a[place(1)], a[10]) SELECT id + 1, id, 0 FROM accounts RETURNING *;
INSERT INTO lists (id, a[(SELECT max(n) FROM entries)]) VALUES (20, 5), (21, 6);
UPDATE lists SET a[place(id % 2)] = 7;
INSERT INTO lists VALUES (1), (30) ON CONFLICT (id) DO UPDATE SET a[place(2)] = 8;
MERGE INTO lists USING accounts ON lists.id = accounts.id * 4 WHEN NOT MATCHED THEN INSERT (id, a[place(accounts.id)]) VALUES (accounts.id * 4, 9);
INSERT INTO lists (id, a[place(1)]) VALUES (1, 5), (40, 6) ON CONFLICT DO NOTHING;
INSERT INTO copies (id, a[place(1)]) VALUES (1, 5);
INSERT INTO copies (id, a[2]) VALUES (1, 5), (2, 6) ON CONFLICT DO NOTHING;
SELECT * FROM lists UNION ALL SELECT * FROM copies;

-- # refused
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
ALTER TABLE accounts ALTER id ADD GENERATED BY DEFAULT AS IDENTITY (START 20);
GRANT INSERT (name) ON accounts TO placed_clerk;
SET ROLE placed_clerk;
INSERT INTO accounts (name) VALUES ('n');

DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
GRANT UPDATE ON entries TO placed_clerk;
SET ROLE placed_clerk;
UPDATE entries SET account = 1;

ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts ON UPDATE CASCADE;
SET session_replication_role = replica;
UPDATE accounts SET id = 6 + 26 WHERE id = 1;

INSERT INTO accounts SELECT g % 900 + 1, repeat('n', 10000) FROM generate_series(0, 900) g ON CONFLICT (id) DO UPDATE SET balance = 1 WHERE false;

-- # PREPARE TRANSACTION ends a failed transaction
BEGIN;
UPDATE accounts SET balance = 1;
SELECT 1 / 0;
PREPARE TRANSACTION 'failed';
SELECT sum(balance) FROM accounts;

-- # temporary views, which only one shard has
CREATE FUNCTION entries_of(int) RETURNS SETOF entries LANGUAGE sql AS 'SELECT * FROM entries WHERE account = $1';
CREATE TEMP VIEW low AS SELECT * FROM accounts WHERE id < 7; CREATE TEMP VIEW called AS SELECT * FROM entries_of(3);
TABLE low;
SELECT name FROM pg_temp.low WHERE id = $1; -- [3]
SELECT count(*) FROM low;
TABLE called;
CREATE TEMP VIEW guarded WITH (security_barrier) AS SELECT * FROM accounts WHERE id > 2;
TABLE guarded;
UPDATE low SET balance = id RETURNING *;
UPDATE entries SET amount = 0 FROM low WHERE account = id AND id = 1;
INSERT INTO low VALUES (-1, 'new');
DELETE FROM low WHERE id = 3;

-- setup: setup.sql
-- after: contents.sql

-- # on conflict
INSERT INTO accounts VALUES (1, 'one') ON CONFLICT (id) DO UPDATE SET id = 20 RETURNING *;
INSERT INTO accounts SELECT g, 'new' FROM generate_series(5, 11) g ON CONFLICT (id) DO UPDATE SET id = excluded.id + 20, name = excluded.name;
INSERT INTO accounts VALUES (2, 'two') ON CONFLICT (id) DO UPDATE SET id = 25;
INSERT INTO accounts VALUES (2, 'two') ON CONFLICT (id) DO UPDATE SET id = $1 WHERE false; -- [25]
INSERT INTO entries VALUES (2, 1, 0), (3, 2, 0) ON CONFLICT (account, n) DO UPDATE SET account = entries.account + 23;

-- # triggers
CREATE FUNCTION renumber() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id := coalesce(NEW.id, 0) + 100 + NEW.balance; RETURN NEW; END $$;
CREATE TRIGGER renumber BEFORE INSERT OR UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION renumber();
CREATE UNIQUE INDEX ON accounts (name);
INSERT INTO accounts (name, balance) SELECT 'b' || g, g FROM generate_series(20, 27) g RETURNING id, name;
INSERT INTO accounts VALUES (20, 'taken');
INSERT INTO accounts VALUES (30, 'b20');
UPDATE accounts SET name = name || 'x' WHERE id < 5 RETURNING *;
UPDATE accounts SET id = id + 200 WHERE id = 6;
UPDATE accounts SET name = 'none' WHERE false;
MERGE INTO accounts USING (VALUES (7), (50)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET name = 'seven' WHEN NOT MATCHED THEN INSERT VALUES (n, 'fifty');
WITH added AS (INSERT INTO accounts VALUES (60, 'sixty') RETURNING id) SELECT id + 1 FROM added;
SELECT format('SELECT id FROM accounts WHERE name = %L', name) FROM accounts WHERE id > 100; -- generate

-- # heirs
CREATE TABLE savings (rate int, note text) INHERITS (accounts); CREATE TABLE bonds (due date) INHERITS (savings);
INSERT INTO savings SELECT g, 's', 0, g, 'n' FROM generate_series(1, 6) g;
INSERT INTO bonds SELECT g, 'b', 0, g, 'n', '2020-01-01' FROM generate_series(3, 8) g;
UPDATE accounts SET id = id + 10 WHERE id > 1;
UPDATE ONLY savings SET id = id + 10 RETURNING *;
SELECT * FROM ONLY savings;
SELECT * FROM bonds;

-- # trigger in the router
CREATE FUNCTION renumber() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id := NEW.id - 100; RETURN NEW; END $$;
CREATE TRIGGER renumber BEFORE INSERT ON accounts FOR EACH ROW EXECUTE FUNCTION renumber();
INSERT INTO accounts VALUES (101, 'one') ON CONFLICT DO NOTHING;

-- # in the router
ALTER TABLE entries ADD FOREIGN KEY (account) REFERENCES accounts;
INSERT INTO entries VALUES (2, 1, 0) ON CONFLICT (account, n) DO UPDATE SET account = 6;

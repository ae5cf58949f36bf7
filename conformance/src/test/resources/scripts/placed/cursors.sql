-- setup: setup.sql
-- after: contents.sql

-- # current of
BEGIN;
DECLARE c CURSOR FOR SELECT * FROM accounts ORDER BY id FOR UPDATE;
SAVEPOINT s;
DELETE FROM accounts WHERE CURRENT OF c;
ROLLBACK TO s;
FETCH 2 FROM c;
UPDATE accounts SET balance = balance + $1 WHERE CURRENT OF c RETURNING *; -- [5]
UPDATE accounts SET name = 'again' WHERE id = 2;
UPDATE accounts a SET balance = a.balance + (SELECT max(amount) FROM entries) WHERE CURRENT OF c RETURNING name;
UPDATE accounts SET balance = 0 WHERE CURRENT OF c;
MOVE 3 IN c;
DELETE FROM accounts WHERE CURRENT OF c RETURNING id;
INSERT INTO accounts VALUES (5, 'new');
UPDATE accounts SET name = 'gone' WHERE CURRENT OF c;
FETCH c;
UPDATE accounts SET id = 20 WHERE CURRENT OF c;
FETCH ALL c;
SAVEPOINT s;
DELETE FROM accounts WHERE CURRENT OF c;
ROLLBACK TO s;
COMMIT;

BEGIN;
DECLARE c BINARY CURSOR FOR SELECT amount, name FROM entries e JOIN accounts ON id = n ORDER BY n FOR UPDATE OF e;
FETCH c;
UPDATE entries SET n = 100 WHERE CURRENT OF c;
UPDATE entries SET amount = -1 WHERE CURRENT OF c RETURNING *;
FETCH c;
DELETE FROM entries WHERE CURRENT OF c;
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM accounts;
COMMIT;
DELETE FROM accounts WHERE CURRENT OF held;

CREATE TABLE parts (id int PRIMARY KEY, note text) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (5); CREATE TABLE high PARTITION OF parts DEFAULT;
SELECT __neki.shard_table('parts');
INSERT INTO parts SELECT generate_series(1, 8);
BEGIN;
DECLARE c CURSOR FOR SELECT id FROM parts ORDER BY id FOR NO KEY UPDATE;
FETCH 6 FROM c;
UPDATE parts SET note = 'six' WHERE CURRENT OF c;
COMMIT;
SELECT * FROM parts;

-- # refused
BEGIN;
DECLARE c CURSOR FOR SELECT * FROM accounts WHERE id = 6;
FETCH c;
DELETE FROM accounts WHERE CURRENT OF c;

BEGIN;
DECLARE c CURSOR FOR SELECT * FROM accounts WHERE id = 6 FOR UPDATE;
FETCH c;
UPDATE accounts SET id = -1 WHERE id = 1;
UPDATE accounts SET id = 1 WHERE id = 6;
DELETE FROM accounts WHERE CURRENT OF c;

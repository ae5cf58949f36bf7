-- setup: blog.sql

-- # errors
SELECT id, (SELECT words FROM posts WHERE author = a.id) FROM authors a ORDER BY id;
SELECT id, (SELECT words FROM posts WHERE author = a.id) FROM authors a WHERE id > 9 ORDER BY id;
SELECT id, (SELECT id FROM posts WHERE author = a.id AND (id < 10 OR author > 2)) FROM authors a ORDER BY id LIMIT 2;
SELECT id, CASE WHEN id <> 3 THEN (SELECT 10 / (a.id - 3) + id FROM posts WHERE author = a.id ORDER BY id LIMIT 1) END FROM authors a ORDER BY id;
SELECT sum((SELECT 10 / (a.id - 3) FROM posts WHERE author = a.id LIMIT 1)) FILTER (WHERE id <> 3) FROM authors a;
SELECT id FROM authors a WHERE id = 3 OR (SELECT 10 / (a.id - 3) FROM posts WHERE author = a.id LIMIT 1) > 2 ORDER BY id;
SELECT a.id, p.id FROM authors a, LATERAL (SELECT id FROM posts WHERE author = a.id ORDER BY id LIMIT $1 OFFSET $2) p ORDER BY 1, 2; -- [-1, 3]
SELECT a.id, p.id FROM authors a, LATERAL (SELECT id FROM posts WHERE author = a.id ORDER BY id LIMIT $1 OFFSET $2) p ORDER BY 1, 2; -- [1, -1]
SELECT a.id, p.id FROM authors a, LATERAL (SELECT id FROM posts WHERE author = a.id ORDER BY id LIMIT $1 OFFSET $2) p ORDER BY 1, 2; -- [null, 3]
SELECT a.id, p.id FROM authors a, LATERAL (SELECT id FROM posts WHERE author = a.id ORDER BY id LIMIT $1 OFFSET $2) p ORDER BY 1, 2; -- [0, null]
SELECT p.id, a.name FROM posts p LEFT JOIN authors a ON a.id = p.author ORDER BY p.id LIMIT $1 OFFSET $2; -- [null, 37]
SELECT p.id, a.name FROM posts p LEFT JOIN authors a ON a.id = p.author ORDER BY p.id LIMIT $1 OFFSET $2; -- [-1, 5]
SELECT p.id, a.name FROM posts p JOIN authors a ON a.id = p.author ORDER BY p.id LIMIT $1 OFFSET $2; -- [2, -1]
SELECT p.id FROM posts p JOIN authors a ON a.id = p.author AND a.id % 2 = 1 WHERE p.id % 2 = a.id % 2 ORDER BY 10 / p.words, p.id LIMIT 3;
SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM posts) ranked WHERE n <= $1 ORDER BY n; -- [-4]
WITH safe AS (SELECT id, words FROM posts WHERE words <> 0) SELECT count(*) FROM safe a JOIN safe b ON b.id = a.words WHERE 6 / a.words > 2;

-- # arguments
SET __neki.force_plan = apply;
SELECT id, (SELECT a.score::text || id FROM posts WHERE words = a.score ORDER BY id LIMIT 1) FROM authors a ORDER BY id;
SELECT id, mood, (SELECT max(id) FROM posts WHERE mood = a.mood) FROM authors a ORDER BY id;
SELECT a.id, a.net, p.id FROM authors a JOIN posts p ON p.net << a.net ORDER BY 1, 3;
SELECT id, (SELECT count(*) FROM authors b WHERE b.name < a.name) FROM authors a ORDER BY id;
SELECT id, ARRAY(SELECT name FROM authors b WHERE b.id <= p.words + 3 ORDER BY name DESC LIMIT 3) FROM posts p ORDER BY id LIMIT 5;
SELECT id, spot, (SELECT id FROM authors b WHERE b.id <> a.id ORDER BY b.spot <-> a.spot, id LIMIT 1) FROM authors a ORDER BY id;
SELECT id, (SELECT ROW(id, words) FROM posts WHERE author = a.id ORDER BY id LIMIT 1)::text FROM authors a ORDER BY id;
SELECT id, (SELECT rank(2) WITHIN GROUP (ORDER BY words) FROM posts WHERE author = a.id) FROM authors a ORDER BY id;
SELECT id, id > ALL (SELECT nullif(words, 0) FROM posts WHERE author = a.id), id = ANY (SELECT nullif(words, 0) FROM posts WHERE author = a.id) FROM authors a ORDER BY id;
SELECT id, ((SELECT id FROM posts WHERE id = a.id * 5) UNION ALL (SELECT -max(id) FROM posts WHERE author = a.id) LIMIT 1) FROM authors a ORDER BY id;
SELECT a.id, p.id FROM authors a JOIN posts p ON p.author = a.id ORDER BY a.name, p.id LIMIT 6 OFFSET 3;
SELECT n, (SELECT max(id) FROM posts WHERE author = n) FROM unnest('{9, 2, 11, NULL, 2}'::int[]) n;
SELECT p.words FROM posts p JOIN authors a ON a.id = p.author ORDER BY p.words FETCH FIRST 2 ROWS WITH TIES;

-- # a join's keys in a global index
ALTER TABLE posts ADD code int UNIQUE;
UPDATE posts SET code = 41 - id;
SET __neki.force_plan = batched;
SELECT a.id, p.id FROM authors a LEFT JOIN posts p ON p.code = a.id * 7 WHERE a.id IN (3, 6) ORDER BY 1;
SELECT id FROM posts WHERE code = (SELECT max(id) FROM authors);
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE posts SET code = 42 WHERE id = 9;
SELECT a.id, p.id FROM authors a LEFT JOIN posts p ON p.code = a.id * 7 WHERE a.id IN (3, 6) ORDER BY 1;
COMMIT;

-- # a subquery's rows and a batch, in a transaction
CREATE TABLE picks (id int, post int);
INSERT INTO picks VALUES (1, 4), (2, 40), (13, 7);
BEGIN;
SELECT k.id, (SELECT max(id) FROM (SELECT id FROM posts WHERE author = k.id ORDER BY id LIMIT 2) first) FROM picks k WHERE k.post >= ALL (SELECT id FROM authors) ORDER BY 1;
SELECT k.id FROM posts p JOIN picks k ON k.id = p.id AND p.id NOT IN (SELECT post FROM picks WHERE id = k.post + p.words ORDER BY 1 LIMIT 1 + 1) WHERE k.post >= ALL (SELECT id FROM authors) ORDER BY 1;
COMMIT;

-- # in a transaction, and in writes
SET __neki.force_plan = apply;
BEGIN;
INSERT INTO posts VALUES (50, 11, 'sad', 9);
SELECT id, (SELECT id FROM posts WHERE author = a.id ORDER BY id DESC LIMIT 1) FROM authors a ORDER BY id;
SAVEPOINT before;
UPDATE posts p SET words = (SELECT sum(words) FROM (SELECT words FROM posts WHERE author = p.author AND id <> p.id ORDER BY id LIMIT 2) others);
INSERT INTO posts SELECT p.id + 100, a.id FROM posts p JOIN authors a ON a.id = p.author ORDER BY p.id DESC LIMIT 4;
DELETE FROM posts WHERE id IN (SELECT p.id FROM posts p JOIN authors a ON a.id = p.author WHERE a.mood = 'sad' ORDER BY p.id LIMIT 3);
SELECT id, author, words FROM posts ORDER BY id;
SELECT id, (SELECT max(words) FROM posts WHERE author > a.id) FROM authors a WHERE id < 4 ORDER BY id FOR UPDATE;
ROLLBACK TO before;
WITH RECURSIVE up AS (SELECT 37 AS id UNION SELECT author FROM posts JOIN up USING (id)) SELECT id FROM up ORDER BY id;
WITH RECURSIVE up AS (SELECT 37 AS id UNION SELECT author FROM posts JOIN up USING (id)) UPDATE posts SET author = 20 WHERE id IN (SELECT id FROM up);
WITH RECURSIVE down AS (SELECT 3 AS id UNION SELECT p.id FROM posts p JOIN down d ON p.author = d.id) DELETE FROM posts USING down WHERE posts.id = down.id;
SELECT id, author FROM posts ORDER BY id;
COMMIT;

-- # the fields of SEARCH and CYCLE
CREATE TABLE nodes (id int PRIMARY KEY, parent int, label text);
SELECT __neki.shard_table('nodes');
INSERT INTO nodes SELECT g, g / 2, 'n' || g FROM generate_series(1, 9) g;
WITH RECURSIVE t (id, "Label") AS (SELECT id, label FROM nodes WHERE id = 1 UNION ALL SELECT n.id, n.label FROM nodes n JOIN t ON n.parent = t.id) SEARCH BREADTH FIRST BY "Label", id SET o SELECT to_jsonb(o), o FROM t ORDER BY o;
WITH RECURSIVE t (id, "Label") AS (SELECT id, label FROM nodes WHERE id = 1 UNION ALL SELECT n.id, n.label FROM nodes n JOIN t ON n.parent = t.id) SEARCH DEPTH FIRST BY id SET o CYCLE "Label", id SET looped USING path SELECT to_json(o), to_json(path), path FROM t AS step (a, b) ORDER BY o;

-- # conditions that must stay above a group or a set operation
CREATE TABLE prices (id int PRIMARY KEY, price numeric);
SELECT __neki.shard_table('prices');
INSERT INTO prices VALUES (1, 1.0), (2, 1.0), (3, 1.00), (4, 2.0);
SELECT count(*) FROM prices GROUP BY price HAVING (price::text = '1.0' AND count(*) > 1) OR (price::text = '2.0' AND count(*) > 5) EXCEPT SELECT 3;
WITH counted AS MATERIALIZED (SELECT price, count(*) AS n FROM prices GROUP BY price) SELECT n FROM counted WHERE price::text = '1.0' EXCEPT SELECT 3;
CREATE TABLE codes (id int PRIMARY KEY, code text); CREATE TABLE bad (LIKE codes INCLUDING ALL);
SELECT __neki.shard_table('codes'), __neki.shard_table('bad');
INSERT INTO codes SELECT g, coalesce(nullif(g % 9, 0)::text, 'x') FROM generate_series(1, 1500) g; INSERT INTO bad VALUES (1, 'x');
ANALYZE codes, bad;
SELECT * FROM (SELECT code FROM codes EXCEPT SELECT code FROM bad) s WHERE code::int > 5;
SELECT min(code::int) FROM (SELECT code FROM codes EXCEPT SELECT code FROM bad) s;
SELECT p.id FROM prices p JOIN (SELECT code FROM codes EXCEPT SELECT code FROM bad) s ON s.code::int = p.id;

-- # the tenant in a setting
CREATE FUNCTION tenant() RETURNS int LANGUAGE sql STABLE AS $$ SELECT nullif(current_setting('App.Tenant', true), '')::int $$;
CREATE FUNCTION neighbour() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN current_setting('app.tenant')::int + 1; END $$;
SELECT count(*) FROM tasks WHERE tenant = tenant();
SET app.tenant = 3;
SET __neki.fanout = single;
SELECT id FROM tasks WHERE tenant = current_setting('app.tenant')::int ORDER BY id DESC LIMIT 2;
SELECT t.id, p.done FROM tasks t JOIN tasks p ON p.id = t.parent WHERE t.tenant = tenant() AND p.tenant = (SELECT tenant()) ORDER BY 1;
INSERT INTO tasks (id) VALUES (9) RETURNING tenant;
SELECT max(id) FROM tasks WHERE tenant = neighbour();
BEGIN;
SET LOCAL app.tenant = 6;
UPDATE tasks SET done = NULL WHERE tenant = tenant() AND id = 1 RETURNING tenant;
COMMIT;
SELECT tenant, count(*) FROM tasks WHERE tenant = tenant() GROUP BY 1;
SET app.tenant = '';
SELECT count(*) FROM tasks WHERE tenant = tenant();
RESET __neki.fanout;
SELECT count(*) FROM tasks WHERE tenant = current_setting('app.tenant')::int;

-- # a setting that changes while the statement lives
SET app.tenant = 1;
BEGIN;
DECLARE late CURSOR FOR SELECT tenant, id FROM tasks WHERE tenant = (SELECT current_setting('app.tenant')::int) AND id = 1;
SET LOCAL app.tenant = 6;
FETCH ALL FROM late;
COMMIT;
CREATE FUNCTION other_tenant() RETURNS bigint LANGUAGE plpgsql SET app.tenant = 7 AS $$ BEGIN RETURN (SELECT sum(tenant) FROM tasks WHERE tenant = current_setting('app.tenant')::int); END $$;
SELECT other_tenant();
DO $$ BEGIN FOR n IN 1..8 LOOP PERFORM set_config('app.tenant', n::text, true); RAISE NOTICE '%', (SELECT sum(tenant) FROM tasks WHERE tenant = current_setting('app.tenant')::int); END LOOP; END $$;

-- # the tenant in a policy
DO $$ BEGIN CREATE ROLE batches_app; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
GRANT ALL ON tasks TO batches_app;
ALTER TABLE tasks ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON tasks USING (tenant = current_setting('app.tenant')::int);
SET ROLE batches_app;
SET app.tenant = 5;
SET __neki.fanout = single;
SELECT tenant, id FROM tasks WHERE NOT done ORDER BY id DESC LIMIT 20;
SELECT t.id, count(c.id) FROM tasks t LEFT JOIN tasks c ON c.parent = t.id GROUP BY t.id ORDER BY 1;
UPDATE tasks SET done = NOT done WHERE id = $1 RETURNING tenant, done; -- [2]
DELETE FROM tasks WHERE id = 4;
INSERT INTO tasks (id) VALUES (7);
INSERT INTO tasks VALUES (2, 7);
RESET __neki.fanout;
RESET ROLE;
CREATE POLICY anywhere ON tasks FOR INSERT WITH CHECK (true);
CREATE POLICY tidy ON tasks FOR DELETE USING (id = 3);
CREATE POLICY shared ON tasks FOR SELECT USING (tenant = 8);
SET ROLE batches_app;
INSERT INTO tasks SELECT n, 20 FROM generate_series(1, 8) n;
INSERT INTO tasks VALUES (2, 21);
INSERT INTO tasks VALUES (3, 21);
SELECT tenant, count(*) FROM tasks GROUP BY 1 ORDER BY 1;
DELETE FROM tasks;
RESET ROLE;
SELECT id FROM tasks WHERE tenant = 2 ORDER BY id;
SELECT id FROM tasks WHERE tenant = 3 ORDER BY id;
SELECT tenant, id FROM tasks ORDER BY 1, 2;

-- # do nothing
CREATE TABLE a (id int PRIMARY KEY, k text UNIQUE, n int CONSTRAINT one_n UNIQUE);
INSERT INTO a VALUES (1, 'x', 1), (2, 'y', 2);
INSERT INTO a VALUES (6, 'x', 6) ON CONFLICT (k) DO NOTHING;
INSERT INTO a VALUES (6, 'z', 1) ON CONFLICT (k) DO NOTHING;
INSERT INTO a VALUES (6, 'z', 1) ON CONFLICT ON CONSTRAINT one_n DO NOTHING;
INSERT INTO a VALUES (6, 'x', 9) ON CONFLICT (id) DO NOTHING;
INSERT INTO a VALUES (6, 'x', 2) ON CONFLICT (k) DO NOTHING;
INSERT INTO a VALUES (1, 'skipped', 7), (32, 'skipped', 8), (6, 'other', 8), (7, 'other', NULL), (8, NULL, NULL), (9, NULL, 2) ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO a SELECT g, 'k' || g * 7 % 23, g * 5 % 31 FROM generate_series(1, 60) g ON CONFLICT DO NOTHING;
INSERT INTO a VALUES (100, 'x') ON CONFLICT (k, n) DO NOTHING;
INSERT INTO a SELECT id + 200, k FROM a WHERE false ON CONFLICT DO NOTHING;
TABLE a;

-- # do update
CREATE TABLE a (id serial PRIMARY KEY, k varchar(3) UNIQUE DEFAULT 'd', n int UNIQUE, hits int DEFAULT 0);
INSERT INTO a (k, n) VALUES ('x', 1), ('y', 2), ('d', 3);
INSERT INTO a (k) VALUES ('y'), ('new'), ('x    ') ON CONFLICT (k) DO UPDATE SET hits = a.hits + 1 RETURNING id, k, hits /* as if ORDER BY position in VALUES */;
INSERT INTO a DEFAULT VALUES ON CONFLICT (k) DO UPDATE SET hits = excluded.id RETURNING *;
INSERT INTO a (k) VALUES ($1) ON CONFLICT (k) DO UPDATE SET hits = 9 WHERE a.n > 1 RETURNING id; -- ["x"]
INSERT INTO a (k) VALUES ('two'), ('two') ON CONFLICT (k) DO UPDATE SET hits = 2;
INSERT INTO a (k) VALUES ('x') ON CONFLICT (k) DO UPDATE SET k = 'y';
INSERT INTO a (k, n) VALUES ('x', 2) ON CONFLICT (k) DO UPDATE SET n = excluded.n;
INSERT INTO a (k) VALUES ('x') ON CONFLICT (k) DO UPDATE SET k = 'old' RETURNING id;
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO a (k) VALUES ('x'), ('y') ON CONFLICT (k) DO UPDATE SET hits = 5;
INSERT INTO a (k) VALUES ('x') ON CONFLICT (k) DO UPDATE SET hits = 6;
COMMIT;
TABLE a;

-- # do update that moves the row
CREATE TABLE tenants (tenant int PRIMARY KEY);
CREATE TABLE by_tenant (id int PRIMARY KEY, tenant int REFERENCES tenants, note text, amount float8, code text UNIQUE);
CREATE TABLE a (id int, item int REFERENCES by_tenant ON DELETE CASCADE);
INSERT INTO tenants VALUES (1), (2), (6), (32);
INSERT INTO by_tenant VALUES (1, 1, 'one', 0.1::float8 + 0.2, 'a'), (2, 2, 'two', NULL, 'b'), (3, 6, 'keep', 1, 'c');
INSERT INTO a VALUES (1, 1), (2, 3);
INSERT INTO by_tenant VALUES (1, 32, 'moved'), (2, 2, 'stays'), (3, 1, 'skipped'), (4, 6, 'new')
    ON CONFLICT (id) DO UPDATE SET tenant = excluded.tenant, note = excluded.note WHERE by_tenant.note <> 'keep' RETURNING *;
INSERT INTO by_tenant VALUES (1, 99) ON CONFLICT (id) DO UPDATE SET tenant = excluded.tenant;
INSERT INTO by_tenant VALUES (9, 1), (9, 2) ON CONFLICT (id) DO UPDATE SET tenant = excluded.tenant;
INSERT INTO by_tenant VALUES (1, 6, 'elsewhere') ON CONFLICT (id) DO UPDATE SET note = excluded.note;
SELECT * FROM by_tenant WHERE tenant = 32;
SELECT * FROM by_tenant WHERE code = 'c';
TABLE by_tenant;
TABLE a;

-- # expressions, predicates and generated columns
CREATE TABLE a (id int PRIMARY KEY, email varchar(20), live bool DEFAULT true, n int, half int GENERATED ALWAYS AS (n / 2) STORED UNIQUE, token uuid UNIQUE DEFAULT gen_random_uuid());
CREATE UNIQUE INDEX ON a (lower(email)) WHERE live;
CREATE UNIQUE INDEX ON a (left(email, 1)) WHERE NOT live;
INSERT INTO a VALUES (1, 'Ann', true, 2), (2, 'Bob', false, 4);
INSERT INTO a (id, email) VALUES (6, 'ANN'), (32, 'bob') ON CONFLICT (lower(email)) WHERE live DO UPDATE SET email = excluded.email RETURNING id, email;
INSERT INTO a VALUES (7, 'Bea', false) ON CONFLICT (lower(email)) WHERE live DO NOTHING;
INSERT INTO a VALUES (7, 'Bea', false) ON CONFLICT (left(email, 1)) WHERE NOT live DO NOTHING;
INSERT INTO a (id, n) VALUES (7, 3), (8, 5), (9, 6) ON CONFLICT (half) DO UPDATE SET n = excluded.n RETURNING id, n;
INSERT INTO a (id, n) VALUES (10, 7), (11, 8) ON CONFLICT DO NOTHING RETURNING id;
CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.email := trim(NEW.email); RETURN NEW; END $$;
CREATE TRIGGER tidy BEFORE INSERT ON a FOR EACH ROW EXECUTE FUNCTION tidy();
INSERT INTO a VALUES (12, ' ann') ON CONFLICT DO NOTHING;
SELECT id, email, n FROM a;

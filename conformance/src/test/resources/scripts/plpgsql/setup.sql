-- The schema of the other scripts here. Their cases leave the table accounts as they find it.
CREATE TABLE accounts (id int PRIMARY KEY, owner text UNIQUE, balance numeric(9, 2) NOT NULL CHECK (balance >= 0));
SELECT __neki.shard_table('accounts');
INSERT INTO accounts SELECT i, (ARRAY['ann', 'bo', 'cy', 'di', 'ed', 'flo', 'gus', 'hal'])[i], 100 FROM generate_series(1, 8) i;
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(3) NOT NULL;
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TYPE pair AS (n int, tags text[]);
CREATE PROCEDURE twice(INOUT n int, INOUT word text) LANGUAGE plpgsql AS $$ BEGIN n := n * 2; word := word || '!'; END $$;
DO $$ BEGIN CREATE ROLE plpgsql_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;

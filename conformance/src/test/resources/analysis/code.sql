-- DDL in DO blocks and routines. A table named wrong_* is never made.
CREATE TABLE "User" (id int PRIMARY KEY, email varchar(80), legacy text, age int NOT NULL DEFAULT 0);
CREATE TABLE posts (id int, author int);
CREATE SCHEMA app;
CREATE TABLE app.posts (id int);

-- EXCEPTION clauses
DO $$ BEGIN CREATE TYPE "public"."Role" AS ENUM ('a', 'b'); EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $$ BEGIN CREATE TYPE "public"."Role" AS ENUM ('c'); EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $$ BEGIN
    ALTER TABLE posts ADD CONSTRAINT posts_author_fk FOREIGN KEY (author) REFERENCES "User" ON DELETE cascade;
EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $$ BEGIN
    ALTER TABLE posts ADD CONSTRAINT posts_author_fk FOREIGN KEY (author) REFERENCES "User";
EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $$ BEGIN
    CREATE TABLE wrong_rolled_back ();
    ALTER TABLE posts ADD wrong int, ADD author int;
EXCEPTION
    WHEN duplicate_table THEN CREATE TABLE wrong_handler ();
    WHEN SQLSTATE '42701' THEN CREATE TABLE handled ();
END $$;
DO $$ BEGIN
    BEGIN DROP TABLE absent; EXCEPTION WHEN undefined_object THEN CREATE TABLE wrong_condition (); END;
EXCEPTION WHEN undefined_table THEN CREATE TABLE handled_outside (); END $$;
DO $$ BEGIN ALTER TABLE "User" ADD PRIMARY KEY (email); EXCEPTION WHEN invalid_table_definition OR duplicate_table THEN END $$;
DO $$ BEGIN PERFORM title FROM posts; CREATE TABLE wrong_probe ();
EXCEPTION WHEN undefined_column THEN ALTER TABLE posts ADD title text; END $$;
DO $$ BEGIN PERFORM 'absent'::regclass; EXCEPTION WHEN undefined_table THEN CREATE TABLE probed (); END $$;
DO $$ BEGIN CREATE TABLE wrong_raised (); RAISE EXCEPTION 'no'; EXCEPTION WHEN others THEN RAISE NOTICE '%', SQLERRM; END $$;
DO $$ BEGIN ALTER TABLE posts RENAME CONSTRAINT absent TO other; CREATE TABLE wrong_rename ();
EXCEPTION WHEN undefined_object THEN END $$;

-- Conditions on the catalog
DO $$ BEGIN
    IF NOT EXISTS (SELECT 1 FROM pg_type WHERE typname = 'mood') THEN CREATE TYPE mood AS ENUM ('ok'); END IF;
    IF NOT EXISTS (SELECT 1 FROM pg_type WHERE typname = 'mood') THEN CREATE TABLE wrong_type (); END IF;
    IF NOT EXISTS (SELECT 1 FROM pg_type WHERE typname = 'money') THEN CREATE TABLE wrong_built_in (); END IF;
    IF NOT EXISTS (SELECT FROM pg_enum e JOIN pg_type t ON t.oid = e.enumtypid WHERE t.typname = 'Role' AND enumlabel = 'z') THEN
        ALTER TYPE "Role" ADD VALUE 'z';
    END IF;
    IF NOT EXISTS (SELECT * FROM pg_enum WHERE enumlabel = 'a' AND enumtypid = (SELECT oid FROM pg_type WHERE typname = 'Role')) THEN
        CREATE TABLE wrong_label ();
    END IF;
    IF NOT EXISTS (SELECT 1 FROM pg_constraint WHERE conname = 'positive' AND conrelid = '"User"'::regclass) THEN
        ALTER TABLE "User" ADD CONSTRAINT positive CHECK (age >= 0);
    END IF;
    IF EXISTS (SELECT 1 FROM information_schema.table_constraints WHERE table_name = 'posts' AND constraint_type = 'PRIMARY KEY') THEN
        CREATE TABLE wrong_key ();
    ELSIF EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = current_schema() AND table_name = 'User' AND column_name = 'email'
                AND data_type = 'character varying' AND is_nullable = 'YES') THEN
        ALTER TABLE "User" ALTER email TYPE text, ALTER email SET NOT NULL;
    ELSE
        CREATE TABLE wrong_else ();
    END IF;
    IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'public."User"'::regclass AND attname = 'legacy' AND NOT attisdropped) THEN
        ALTER TABLE "User" RENAME legacy TO old;
    END IF;
    IF NOT EXISTS (SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relname = 'posts_author' AND n.nspname = 'public' AND relkind = 'i') THEN
        CREATE INDEX posts_author ON posts (author);
    END IF;
    IF NOT EXISTS (SELECT 1 FROM pg_indexes WHERE indexname IN ('posts_author', 'other') LIMIT 1) THEN CREATE TABLE wrong_index (); END IF;
    IF NOT EXISTS (SELECT 1 FROM pg_policies WHERE schemaname = 'public' AND tablename = 'posts' AND policyname = 'own') THEN
        CREATE POLICY own ON posts USING (author = 1);
    END IF;
    IF to_regclass('app.posts') IS NOT NULL AND to_regtype('app.absent') IS NULL THEN ALTER TABLE app.posts ADD seen bool; END IF;
    IF (SELECT count(*) FROM information_schema.tables WHERE table_name = 'posts') = 2 THEN CREATE TABLE counted (); END IF;
    IF EXISTS (SELECT FROM information_schema.tables WHERE table_name = 'attributes') THEN CREATE TABLE saw_system_view (); END IF;
    IF EXISTS (SELECT FROM pg_class c LEFT JOIN pg_policy p ON p.polrelid = c.oid WHERE relname = 'User' AND polname IS NULL) THEN
        CREATE TABLE outer_joined ();
    END IF;
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'citext') THEN CREATE EXTENSION citext; END IF;
    IF EXISTS (SELECT FROM posts) AND false THEN CREATE TABLE wrong_and (); END IF;
    IF EXISTS (SELECT FROM posts) THEN RAISE EXCEPTION 'move the posts first'; END IF;
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'absent') THEN EXECUTE format('GRANT ALL ON posts TO %I', current_user); END IF;
    PERFORM FROM pg_proc WHERE proname = 'touch';
    IF NOT found THEN
        CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    END IF;
    IF EXISTS (SELECT FROM pg_namespace WHERE nspname = 'app') THEN RETURN; END IF;
    CREATE TABLE wrong_return ();
END $$;

-- Variables, loops and EXECUTE
DO $$
DECLARE
    key text;
    part record;
    tables text[] := ARRAY['posts', 'User'];
    present boolean;
BEGIN
    SELECT conname INTO key FROM pg_constraint WHERE conrelid = 'posts'::regclass AND contype = 'f';
    EXECUTE 'ALTER TABLE posts RENAME CONSTRAINT ' || quote_ident(key) || ' TO by_author';
    FOREACH key IN ARRAY tables LOOP
        EXECUTE format('ALTER TABLE %I ADD COLUMN IF NOT EXISTS updated_at timestamptz DEFAULT %L', key, 'epoch');
    END LOOP;
    FOR part IN SELECT table_schema, table_name FROM information_schema.columns WHERE column_name = 'updated_at' LOOP
        CONTINUE WHEN part.table_name LIKE 'U%';
        EXECUTE format('CREATE TRIGGER %2$s_touch BEFORE UPDATE ON %1$I.%2$I FOR EACH ROW EXECUTE FUNCTION touch()',
            part.table_schema, part.table_name);
    END LOOP;
    FOR key IN SELECT unnest(tables) LOOP EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', key); END LOOP;
    FOR part IN SELECT * FROM posts LOOP EXECUTE 'DELETE FROM posts WHERE id = ' || part.id; EXIT; END LOOP;
    CREATE TABLE events (id int) PARTITION BY HASH (id);
    FOR number IN 0..2 LOOP
        EXECUTE format('CREATE TABLE events_%s PARTITION OF events FOR VALUES WITH (MODULUS 3, REMAINDER %s)', number, number);
    END LOOP;
    SELECT EXISTS (SELECT FROM pg_trigger WHERE tgname = 'posts_touch') INTO present;
    IF NOT present THEN CREATE TABLE wrong_variable (); END IF;
END $$;

DO $$
DECLARE
    key varchar(255);
    part record;
    amount bigint;
BEGIN
    SELECT c.constraint_name INTO key FROM information_schema.table_constraints c
    JOIN information_schema.key_column_usage k ON k.constraint_name = c.constraint_name AND k.table_schema = c.table_schema
    WHERE c.table_catalog = current_database() AND constraint_type = 'FOREIGN KEY' AND column_name = 'author';
    IF EXISTS (SELECT FROM information_schema.constraint_column_usage WHERE constraint_name = key AND table_name = 'User') THEN
        EXECUTE 'ALTER TABLE posts DROP CONSTRAINT ' || key;
    END IF;
    FOR part IN SELECT * FROM pg_tables WHERE schemaname = ANY (current_schemas(false)) AND tablename ILIKE 'HAND%' ORDER BY tablename DESC LOOP
        EXECUTE format('ALTER TABLE counted ADD %I varchar(9)', part.tablename);
    END LOOP;
    SELECT count(1) INTO amount FROM information_schema.triggers WHERE event_object_table = 'posts';
    CASE amount WHEN 0, 2 THEN CREATE TABLE wrong_case (); ELSE CREATE SEQUENCE numbers; END CASE;
    IF (SELECT character_maximum_length FROM information_schema.columns WHERE column_name = 'handled') < 20
        AND EXISTS (SELECT FROM pg_class WHERE relname = 'posts' AND pg_table_is_visible(oid))
        AND EXISTS (SELECT FROM information_schema.routines WHERE routine_name = 'touch')
        AND EXISTS (SELECT FROM information_schema.sequences WHERE sequence_name = 'numbers')
        AND EXISTS (SELECT FROM pg_constraint WHERE conrelid::regclass::text = '"User"' AND contype = 'c')
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = 'counted'::regclass AND indisprimary) THEN
        ALTER TABLE counted ALTER handled TYPE text, ADD PRIMARY KEY (handled);
    END IF;
    SELECT coalesce(max(id), 0) + 1 INTO amount FROM posts;
    EXECUTE 'ALTER SEQUENCE numbers RESTART WITH ' || amount;
END $$;

-- What partitions get from their table
ALTER TABLE events ADD owner int REFERENCES "User";
CREATE INDEX ON events (id) INCLUDE (owner);
CREATE TRIGGER events_touch BEFORE UPDATE ON events FOR EACH ROW EXECUTE FUNCTION touch();

-- Calls
CREATE FUNCTION manage(target regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN EXECUTE format('CREATE TRIGGER managed BEFORE UPDATE ON %s FOR EACH ROW EXECUTE PROCEDURE touch()', target); END $$;
CREATE PROCEDURE add_log(name text) LANGUAGE plpgsql SET search_path = app, public AS $$
BEGIN EXECUTE format('CREATE TABLE %I (line text)', name || '_log'); PERFORM manage((name || '_log')::regclass); END $$;
SELECT manage('"User"');
CALL add_log(name => 'posts');
CREATE TABLE after_call ();

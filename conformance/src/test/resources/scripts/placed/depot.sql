SET client_min_messages = warning; DROP SCHEMA IF EXISTS public CASCADE; CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO PUBLIC; RESET client_min_messages;
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE TABLE parts (id int PRIMARY KEY, name varchar(8) DEFAULT 'unnamed', qty int DEFAULT 1, sizes int[]); CREATE TABLE bins (place text, part int, qty int DEFAULT 7); CREATE TABLE log (n serial, what text, part int, qty int); CREATE TABLE units (name text PRIMARY KEY, factor int);
SELECT __neki.shard_table('parts'), __neki.shard_table('bins', 'place'), __neki.reference_table('units');
INSERT INTO parts SELECT g, 'p' || g, g * 10 FROM generate_series(1, 8) g; INSERT INTO bins SELECT 'b' || g, g % 5 + 1, g FROM generate_series(1, 9) g; INSERT INTO units VALUES ('one', 1), ('dozen', 12);

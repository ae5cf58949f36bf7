-- Event triggers that use sharded tables, or run DDL.

BEGIN;
CREATE TABLE journal (id int, tag text, object text);
SELECT __neki.shard_table('journal', 'id');
CREATE FUNCTION created() RETURNS SETOF text LANGUAGE sql AS $$ SELECT object_identity FROM pg_event_trigger_ddl_commands() WHERE object_type = 'table' $$;
CREATE FUNCTION secure() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$ DECLARE t text; BEGIN FOR t IN SELECT * FROM public.created() LOOP EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t); END LOOP; END $$;
CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() LOOP INSERT INTO public.journal VALUES (length(r.object_identity), tg_tag, r.object_identity); RAISE NOTICE '% % %', tg_event, r.objid::regclass, (SELECT count(*) FROM public.journal); END LOOP; END $$;
CREATE FUNCTION note_drop() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO journal SELECT length(object_type), object_type, regexp_replace(object_identity, '\d+', '') FROM pg_event_trigger_dropped_objects(); IF EXISTS (SELECT FROM journal WHERE tag = 'table' AND object = 'public.kept') THEN RAISE 'it stays'; END IF; END $$;
CREATE FUNCTION announce() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', tg_event, tg_tag; END $$;
CREATE EVENT TRIGGER a ON ddl_command_end EXECUTE FUNCTION note();
CREATE EVENT TRIGGER b ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION secure();
CREATE EVENT TRIGGER c ON sql_drop EXECUTE FUNCTION note_drop();
CREATE EVENT TRIGGER d ON ddl_command_start EXECUTE FUNCTION announce();
CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE FUNCTION announce();
CREATE TABLE fresh (id serial PRIMARY KEY, name text UNIQUE);
SELECT __neki.shard_table('fresh');
CREATE TABLE kept AS SELECT id FROM accounts;
SELECT relname, relrowsecurity FROM pg_class WHERE relname IN ('fresh', 'kept') ORDER BY 1;
ALTER TABLE fresh ADD COLUMN made timestamptz DEFAULT now();
CREATE OR REPLACE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO journal SELECT n, tg_tag FROM generate_series(1, 5) n; END $$;
SELECT pg_get_functiondef(oid) FROM pg_proc WHERE proname IN ('note', 'secure') ORDER BY proname;
DO $$ BEGIN DROP TABLE fresh; DROP TABLE kept; EXCEPTION WHEN raise_exception THEN DROP TABLE fresh; END $$;
SELECT * FROM journal ORDER BY 1, 2, 3;
DROP TABLE kept;
ROLLBACK;

-- # a trigger that one shard could run does not see the helpers of a key
BEGIN;
CREATE TABLE handles (id int PRIMARY KEY, name text UNIQUE);
SELECT __neki.shard_table('handles');
CREATE FUNCTION list_dropped() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', ARRAY(SELECT object_type FROM pg_event_trigger_dropped_objects()); END $$;
CREATE EVENT TRIGGER listing ON sql_drop EXECUTE FUNCTION list_dropped();
DROP TABLE handles;
SELECT * FROM pg_event_trigger_dropped_objects();
ROLLBACK;

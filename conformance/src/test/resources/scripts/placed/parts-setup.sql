DROP SCHEMA IF EXISTS public CASCADE; CREATE SCHEMA public;
CREATE TABLE a (id int PRIMARY KEY, v bigint); CREATE TABLE b (LIKE a INCLUDING ALL); CREATE TABLE counted (LIKE a INCLUDING ALL); CREATE SEQUENCE s;
SELECT __neki.shard_table('a'), __neki.shard_table('b'), __neki.shard_table('counted');
INSERT INTO b SELECT g, g FROM generate_series(101, 108) g;
CREATE FUNCTION in_a() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM a); END $$;
CREATE FUNCTION in_b() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM b); END $$;
CREATE FUNCTION logged() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN INSERT INTO a VALUES (nextval('s')); RETURN 1; END $$;
CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := in_a() * 100 + in_b(); RETURN NEW; END $$;
CREATE TRIGGER count_rows BEFORE INSERT ON counted FOR EACH ROW EXECUTE FUNCTION count_rows();

-- setup: library.sql
-- after: library-contents.sql

-- # order
CREATE TRIGGER z BEFORE INSERT OR UPDATE OR DELETE ON books EXECUTE FUNCTION note(); CREATE TRIGGER y AFTER INSERT OR UPDATE OR DELETE ON books EXECUTE FUNCTION note('a', 'b "c', '');
CREATE TRIGGER b BEFORE INSERT OR UPDATE OF title ON books FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER a BEFORE INSERT ON books FOR EACH ROW WHEN (NEW.id % 2 = 0) EXECUTE FUNCTION note(); CREATE TRIGGER c AFTER INSERT OR UPDATE OR DELETE ON books FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO books (id, title) VALUES (12, 'a,"b'), (7, NULL), (32, '') RETURNING *;
INSERT INTO books (id, isbn) VALUES (40, 'i2'), (41, 'new'), (42, 'i1') ON CONFLICT (isbn) DO UPDATE SET title = books.title || excluded.id RETURNING id, title;
INSERT INTO books (id) VALUES ($1), ($2) ON CONFLICT (id) DO UPDATE SET copies = 0; -- [50, 50]
UPDATE books SET copies = 9 WHERE id = 3;
UPDATE books SET title = 'none' WHERE id < 0;
MERGE INTO books USING (VALUES (60)) given (id) ON books.id = given.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (given.id);
COPY books (id, title) FROM STDIN (FORMAT csv); -- "71,x\n70,\n72,\"a,b\"\n"
ALTER TABLE books DISABLE TRIGGER b;
UPDATE books SET id = 80, title = 'moved' WHERE id = 12;
SELECT * FROM journal ORDER BY n;

-- # order of a batch
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.title := upper(NEW.title); RETURN NEW; END $$;
CREATE TRIGGER shout BEFORE INSERT ON books FOR EACH ROW EXECUTE FUNCTION shout(); CREATE TRIGGER once AFTER INSERT ON books EXECUTE FUNCTION note();
CREATE TRIGGER a AFTER INSERT ON books FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER "A" AFTER INSERT ON books FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO books (id, title) VALUES (12, 'a'), (7, NULL), (32, 'c'), (13, 'd'), (9, 'e') RETURNING *;
COPY books (id, title) FROM STDIN (FORMAT csv); -- "71,x\n70,\n72,y\n69,z\n"
CREATE TRIGGER a AFTER INSERT ON loans FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO loans SELECT reader, n + 100, book FROM loans ORDER BY n DESC, reader;
CREATE TRIGGER b AFTER INSERT ON books FOR EACH ROW WHEN (NEW.id % 3 = 0) EXECUTE FUNCTION note();
INSERT INTO books (id) SELECT 90 - g FROM generate_series(1, 6) g;
SELECT * FROM journal ORDER BY n;

-- # action of a foreign key
CREATE TRIGGER gone AFTER DELETE ON loans FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER once AFTER DELETE ON loans EXECUTE FUNCTION note();
DELETE FROM books WHERE id IN (2, 3);

-- # reference table
CREATE FUNCTION measure() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.size := (SELECT count(*) FROM loans) + coalesce(OLD.size, 0); RETURN NEW; END $$;
CREATE TRIGGER measure BEFORE INSERT OR UPDATE ON shelves FOR EACH ROW EXECUTE FUNCTION measure(); CREATE TRIGGER noted AFTER INSERT OR UPDATE OR DELETE ON shelves FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO shelves VALUES ('new'), ('top') ON CONFLICT (name) DO UPDATE SET size = 0;
UPDATE shelves SET name = upper(name) RETURNING *;
DELETE FROM shelves WHERE size = 8;
SELECT id, name, size FROM books, shelves;

-- # key
CREATE FUNCTION renumber() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.title = 'keep' THEN RETURN OLD; ELSIF NEW.title = 'skip' THEN RETURN NULL; END IF; NEW.id := (SELECT max(id) + 1 FROM books); NEW.isbn := lower(NEW.isbn); RETURN NEW; END $$;
CREATE TRIGGER renumber BEFORE INSERT OR UPDATE ON books FOR EACH ROW EXECUTE FUNCTION renumber();
INSERT INTO books (title) SELECT 'n' || g FROM generate_series(1, 4) g RETURNING id;
UPDATE books SET title = 'keep', id = id + 30 WHERE id > 6 RETURNING id;
UPDATE books SET title = 'skip', id = id + 30 WHERE id > 6;
UPDATE books SET copies = 2 WHERE id = 7 RETURNING *;
INSERT INTO books (isbn) VALUES ('I3') ON CONFLICT DO NOTHING;

-- # partitions
CREATE TABLE visits (reader int, gone int, day int, note text) PARTITION BY RANGE (day); ALTER TABLE visits DROP gone; CREATE TABLE early (note text, day int, reader int); ALTER TABLE visits ATTACH PARTITION early FOR VALUES FROM (0) TO (10); CREATE TABLE late PARTITION OF visits DEFAULT;
SELECT __neki.shard_table('visits', 'reader');
CREATE TRIGGER before BEFORE INSERT OR UPDATE OR DELETE ON visits FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER after AFTER INSERT OR UPDATE OR DELETE ON early FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO visits VALUES (1, 1, 'a'), (2, 20, 'b');
UPDATE visits SET day = 30 WHERE reader = 1;
UPDATE visits SET day = 3, reader = 6 WHERE reader = 2;
SELECT * FROM visits WHERE reader IN (1, 6);
SELECT * FROM journal ORDER BY n;

-- # transition tables
CREATE FUNCTION compare() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE total int; BEGIN EXECUTE 'SELECT count(*) FROM was' INTO total; INSERT INTO journal (line) SELECT concat(total, ' ', sum(became.copies - was.copies), ' ', max(became.title)) FROM was JOIN became USING (id); RETURN NULL; END $$;
CREATE TRIGGER compare AFTER UPDATE ON books REFERENCING OLD TABLE was NEW TABLE became EXECUTE FUNCTION compare();
UPDATE books SET copies = copies * 2, title = title || '\"';
UPDATE books SET copies = 0 FROM loans WHERE book = id AND reader = 1;
UPDATE books SET copies = 0 WHERE false;

-- # deferred
CREATE CONSTRAINT TRIGGER later AFTER INSERT ON loans INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();
BEGIN;
INSERT INTO loans VALUES (1, 20, 1);
SAVEPOINT undone;
INSERT INTO loans VALUES (2, 21, 1);
ROLLBACK TO undone;
SELECT count(*) FROM journal;
SET CONSTRAINTS later IMMEDIATE;
SELECT count(*) FROM journal;
SET CONSTRAINTS later DEFERRED;
INSERT INTO loans VALUES (6, 22, 1);
COMMIT;
INSERT INTO loans VALUES (3, 23, 1);

-- # recursion
CREATE FUNCTION pass_on() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE books SET copies = copies + pg_trigger_depth() WHERE id = NEW.id + 1; RETURN NULL; END $$;
CREATE TRIGGER pass_on AFTER UPDATE ON books FOR EACH ROW WHEN (pg_trigger_depth() < 3) EXECUTE FUNCTION pass_on();
UPDATE books SET copies = 0 WHERE id = 1;
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE loans SET due = NULL WHERE book = OLD.book; RETURN OLD; END $$;
CREATE TRIGGER meddle BEFORE DELETE ON loans FOR EACH ROW EXECUTE FUNCTION meddle();
DELETE FROM loans WHERE n = 1;

-- # instead of
CREATE VIEW lent AS SELECT reader, n, title FROM loans JOIN books ON id = book;
CREATE FUNCTION redirect() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF OLD.n = 2 THEN RETURN NULL; ELSIF TG_OP = 'DELETE' THEN DELETE FROM loans WHERE (reader, n) = (OLD.reader, OLD.n); RETURN OLD; END IF; UPDATE loans SET book = (SELECT id FROM books WHERE title = NEW.title) WHERE (reader, n) = (OLD.reader, OLD.n); NEW.title := TG_ARGV[0]; RETURN NEW; END $$;
CREATE TRIGGER redirect INSTEAD OF UPDATE OR DELETE ON lent FOR EACH ROW EXECUTE FUNCTION redirect('é'); CREATE TRIGGER once AFTER DELETE ON lent EXECUTE FUNCTION note();
UPDATE lent SET title = 'b' || size FROM shelves WHERE size = n OR n = 5 AND size = 1 RETURNING lent.*, name;
DELETE FROM lent WHERE reader = $1 RETURNING n; -- [2]

-- # truncate
CREATE TRIGGER first BEFORE TRUNCATE ON loans EXECUTE FUNCTION note(); CREATE TRIGGER last AFTER TRUNCATE ON books EXECUTE FUNCTION note();
TRUNCATE books CASCADE;

-- # as written
CREATE EXTENSION moddatetime; ALTER TABLE books ADD touched timestamp;
CREATE TRIGGER touch BEFORE UPDATE ON books FOR EACH ROW EXECUTE FUNCTION moddatetime(touched);
CREATE POLICY lent ON books USING (id IN (SELECT book FROM loans) AND title <> ''', x');
CREATE FUNCTION labelled() RETURNS trigger LANGUAGE plpgsql AS E'#variable_conflict use_column\n<<outer>> BEGIN INSERT INTO journal (line) VALUES (1 / NEW.copies); RETURN NEW; END outer; -- end;';
CREATE TRIGGER labelled AFTER UPDATE ON books FOR EACH ROW EXECUTE FUNCTION labelled();
BEGIN;
UPDATE books SET copies = 1;
SELECT count(*) FROM books WHERE touched = localtimestamp;
COMMIT;
SELECT prosrc, pg_get_functiondef(oid) FROM pg_proc WHERE proname IN ('note', 'labelled');
SELECT pg_get_triggerdef(oid), pg_get_triggerdef(oid, true) FROM pg_trigger WHERE tgname = 'touch';
SELECT action_statement FROM information_schema.triggers WHERE trigger_name = 'touch';
SELECT qual, pg_get_expr(polqual, polrelid, true) FROM pg_policies, pg_policy;
ALTER TABLE books DROP touched CASCADE;

-- # rights
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE FUNCTION sign() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$ BEGIN INSERT INTO public.journal (line) VALUES (current_user = session_user); RETURN NEW; END $$;
CREATE TRIGGER sign BEFORE UPDATE ON books FOR EACH ROW EXECUTE FUNCTION sign(); CREATE TRIGGER plain AFTER INSERT ON books FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER as_owner AFTER DELETE ON loans FOR EACH ROW EXECUTE FUNCTION note();
GRANT ALL ON books TO placed_clerk;
SET ROLE placed_clerk;
UPDATE books SET copies = 0 WHERE id < 3;
INSERT INTO books VALUES (9);
DELETE FROM books WHERE id = 4;
RESET ROLE;

-- # reset of all settings
CREATE FUNCTION reset() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RESET ALL; RETURN 1; END $$; CREATE FUNCTION hidden() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN reset(); END $$;
CREATE TRIGGER noted AFTER UPDATE ON books FOR EACH ROW EXECUTE FUNCTION note();
UPDATE books SET copies = hidden();

-- # policies
DO $$ BEGIN CREATE ROLE placed_clerk; EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE FUNCTION in_stock(wanted int) RETURNS bool LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$ BEGIN RETURN (SELECT copies > 2 FROM books WHERE id = wanted); END $$;
ALTER TABLE loans ENABLE ROW LEVEL SECURITY; GRANT ALL ON loans TO placed_clerk;
CREATE POLICY reads ON loans FOR SELECT USING (n < 100); CREATE POLICY adds ON loans FOR INSERT WITH CHECK (in_stock(book)); CREATE POLICY changes ON loans FOR UPDATE USING (in_stock(book)); CREATE POLICY removes ON loans FOR DELETE USING (NOT in_stock(book)); CREATE POLICY dated ON loans AS RESTRICTIVE FOR INSERT WITH CHECK (due IS NOT NULL);
SET ROLE placed_clerk;
INSERT INTO loans VALUES (1, 30, 5, '2031-01-01'), (2, 31, 6, '2031-01-01') RETURNING n + 1;
INSERT INTO loans VALUES (1, 1, 1, '2031-01-01');
INSERT INTO loans (reader, n, book) VALUES (1, 32, 5);
INSERT INTO loans VALUES (1, 200, 5, '2031-01-01') RETURNING n;
INSERT INTO loans VALUES (1, 200, 5, '2031-01-01');
BEGIN;
UPDATE loans SET due = due + 1 WHERE 1 / (book - 1) >= 0 RETURNING n;
SELECT count(*) FROM loans WHERE reader = 1;
COMMIT;
UPDATE loans SET book = 1 WHERE n = 3;
UPDATE loans SET reader = reader + 5 WHERE n = 3;
DELETE FROM loans WHERE n > 0 RETURNING n;
RESET ROLE;
ALTER POLICY reads ON loans USING (in_stock(book) AND n > 3);
SET ROLE placed_clerk;
UPDATE loans SET n = n + 40 RETURNING *;
RESET ROLE;

-- # functions
CREATE FUNCTION next_n() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT max(n) + 1 FROM loans); END $$;
CREATE FUNCTION counted() RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT count(*) FROM loans); END $$;
INSERT INTO loans (reader, n) VALUES (1, next_n()), (2, 20), (counted(), next_n() + (SELECT count(*) FROM loans)) RETURNING reader, n, next_n(), counted();
ALTER TABLE loans ALTER n SET DEFAULT next_n();
INSERT INTO loans (reader) SELECT id FROM books ORDER BY id RETURNING reader, n;
UPDATE loans SET n = 100 WHERE book IS NULL AND next_n() < 100 AND n < 10 OR n = 20 AND next_n() < 100 AND false;
DELETE FROM loans WHERE n > 20 AND counted() > 16;

-- # parts of a WITH
CREATE TABLE pages (book int REFERENCES books ON DELETE CASCADE, n int);
SELECT __neki.shard_table('pages', 'book');
INSERT INTO pages SELECT id, copies FROM books;
WITH gone AS (DELETE FROM books WHERE id < 3 RETURNING id) UPDATE pages SET book = 6 WHERE book IN (TABLE gone) RETURNING n;
WITH unread AS (UPDATE books SET copies = 100) UPDATE books SET copies = 200 WHERE id % 2 = 0;
SELECT * FROM pages;

-- # in the router
CREATE TRIGGER early BEFORE DELETE ON loans FOR EACH ROW EXECUTE FUNCTION note();
DELETE FROM books WHERE id = 2;

CREATE TRIGGER early BEFORE INSERT ON books FOR EACH ROW EXECUTE FUNCTION note(); CREATE UNIQUE INDEX ON books (id, lower(title));
INSERT INTO books VALUES (20, 'a'), (21, 'b') ON CONFLICT (id, lower(title)) DO UPDATE SET copies = 0;

-- # refused
CREATE TRIGGER first BEFORE UPDATE ON books EXECUTE FUNCTION note();
UPDATE books SET copies = (SELECT count(*) FROM journal);

CREATE TRIGGER "Before" AFTER INSERT ON loans FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER after AFTER INSERT ON loans FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO loans VALUES (1, 30, 1);
INSERT INTO loans VALUES (1, 31, 1), (2, 32, 2);

CREATE TABLE doubled_by_trigger (half int, whole int GENERATED ALWAYS AS (half * 2) STORED, note text); INSERT INTO doubled_by_trigger VALUES (1), (2), (3);
SELECT __neki.shard_table('doubled_by_trigger', 'whole');
UPDATE doubled_by_trigger SET note = 'stays';
CREATE FUNCTION add_ten() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.half := NEW.half + 10; RETURN NEW; END $$; CREATE TRIGGER add_ten BEFORE UPDATE ON doubled_by_trigger FOR EACH ROW EXECUTE FUNCTION add_ten();
UPDATE doubled_by_trigger SET note = 'moves';

CREATE TABLE doubled_by_action (shelf text REFERENCES shelves ON UPDATE CASCADE, twice text GENERATED ALWAYS AS (shelf || shelf) STORED); INSERT INTO doubled_by_action VALUES ('top'), ('low');
SELECT __neki.shard_table('doubled_by_action', 'twice');
UPDATE shelves SET size = 5;
UPDATE shelves SET name = upper(name);

-- The first case makes the schema. Each statement of the others is checked by itself, and some are valid.
CREATE TYPE grade AS ENUM ('pass', 'fail');
CREATE TYPE mark AS (points int, grade grade);
CREATE DOMAIN school_year AS date;
CREATE TABLE courses (id int PRIMARY KEY, code text, title text NOT NULL, weeks int4range, syllabus jsonb, tags text[]);
CREATE TABLE pupils (id uuid PRIMARY KEY, name text, born date, since school_year, last_login timestamptz, last_address inet);
CREATE TABLE results (pupil uuid REFERENCES pupils, course int REFERENCES courses, grade grade, mark mark, points smallint);
CREATE INDEX results_by_course ON results (course);
CREATE VIEW passed AS SELECT pupil, points FROM results WHERE grade = 'pass';
CREATE TABLE fees (no int GENERATED ALWAYS AS IDENTITY, pupil uuid, net int, gross int GENERATED ALWAYS AS (net * 2) STORED, note json);
CREATE UNIQUE INDEX ON fees (pupil) WHERE net > 0;
CREATE VIEW doubled_points AS SELECT pupil, 2 * points AS doubled FROM results;
CREATE TABLE exams (sat timestamp(0), score numeric(4, 1));
CREATE TABLE lessons (hours int4range, notes bytea, CONSTRAINT apart EXCLUDE USING gist (hours WITH &&));
CREATE PROCEDURE enrol(course int, day date) LANGUAGE sql AS 'SELECT 1';
CREATE SEQUENCE numbers;
CREATE MATERIALIZED VIEW best AS SELECT max(points) AS points FROM results;
CREATE FUNCTION doubled(n int) RETURNS int LANGUAGE sql AS 'SELECT 2 * n';
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE VIEW by_with AS WITH every AS (SELECT id, title FROM courses) SELECT id, title FROM every;
CREATE VIEW by_subquery AS SELECT id, title FROM (SELECT id, title FROM courses) every;
CREATE VIEW last_number AS SELECT last_value FROM numbers;

-- # literals
INSERT INTO results (points) VALUES ('100000');
INSERT INTO results (pupil, grade) VALUES ('1234', 'pass'), (NULL, 'fail');
UPDATE results SET grade = 'passed';
SELECT * FROM results WHERE grade IN ('pass', 'fail') AND mark <> '(1,pass)'::mark;
UPDATE results SET mark = '1,pass';
SELECT * FROM pupils WHERE born = '2015-02-29';
SELECT * FROM pupils WHERE born = '2016-02-29' OR born = '02/03/2016' OR born = 'yesterday' OR born = '0005-02-29 BC';
SELECT * FROM pupils WHERE since = '0000-00-00';
UPDATE pupils SET since = '2020-13-01';
SELECT * FROM pupils WHERE last_login > '';
SELECT * FROM pupils WHERE last_login > '2024-01-01 25:00:00';
SELECT * FROM pupils WHERE last_login > '2024-01-01T24:00:00+05:30' AND now() - last_login > '36:00:00';
SELECT now() - interval 'a week';
SELECT * FROM pupils WHERE last_address = '10.0.0.256';
SELECT * FROM pupils WHERE last_address << '10.1.0.0/16' OR last_address = '::ffff:1.2.3.4';
UPDATE courses SET syllabus = '{"weeks": [1, 2,]}';
UPDATE courses SET syllabus = '{weeks: 1}';
UPDATE courses SET syllabus = ' {"a": [1e3, null, "\u00e5"]} ' WHERE syllabus <> '"text"' AND syllabus <> '7';
UPDATE courses SET tags = 'maths';
UPDATE courses SET tags = '[0:1]={a,b}', weeks = '[1,)' WHERE weeks <> 'empty';
UPDATE courses SET weeks = '1-5';
UPDATE courses SET weeks = '[1,five)';
SELECT nextval('nombers');
SELECT nextval('public.numbers'), 'results_by_course'::regclass, '"pupils"'::regclass, '1259'::regclass, 'pg_class_oid_index'::regclass;
SELECT 'dubbled'::regproc;
SELECT 'integr'::regtype;
SELECT 'grade[]'::regtype, 'double precision'::regtype, 'doubled(int)'::regprocedure;
SELECT 1::numeric(0);
SELECT '{pass,passed}'::grade[];
SELECT '{ pass , NULL }'::grade[], '{}'::uuid[], '{{1},{2}}'::int[], '{"a,,b"}'::text[];
SELECT '{a,,b}'::text[];
SELECT '[5,1)'::int4range;
SELECT interval '3 dayz';
SELECT interval '1 year 2 mons -3days 04:05 ago', interval 'P1DT2H', interval '2 hrs', interval '1 millisecond';
SELECT date '02/30/2024';
SELECT time '24:00:01';
SELECT point '(1 2)';
SELECT box '(1,2)';
SELECT point '(1e3,-.5)', box '((0,0),(1,1))', path '[(0,0),(1,1)]', circle '<(0,0),2>', polygon '0,0,1,1,2,0', line '{1,2,3}';
SELECT syllabus @? '$.weeks[*] ? (@ = 1)' FROM courses;
SELECT syllabus @? 'weeks.first' FROM courses;
SELECT syllabus @? '$.weeks.length()' FROM courses;
SELECT syllabus @? 'strict $."a b".**[0 to last] ? (@.n.size() >= 1.5 && !exists(@.x) || @ like_regex "^\\d" flag "i")' FROM courses;

-- # clauses
SELECT sum(points) OVER (RANGE 1 PRECEDING) FROM results;
SELECT sum(points) OVER (PARTITION BY course GROUPS 1 PRECEDING) FROM results;
SELECT sum(points) OVER (w RANGE 1 PRECEDING) FROM results WINDOW w AS (ORDER BY course);
SELECT string_agg(DISTINCT title, ',' ORDER BY code) FROM courses;
SELECT string_agg(DISTINCT title, ',' ORDER BY title DESC) FROM courses;
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) CYCLE m SET seen USING path SELECT * FROM r LIMIT 1;
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1::bigint FROM r) SELECT * FROM r LIMIT 1;
WITH RECURSIVE r (n) AS (SELECT 'a'::varchar(9) UNION ALL SELECT n || 'b' FROM r) SELECT * FROM r LIMIT 1;
WITH RECURSIVE r (n, path) AS (SELECT 1::bigint, 'a' UNION ALL SELECT 2, path || 'b' FROM r) SELECT * FROM r LIMIT 1;
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT max(n) FROM r) SELECT * FROM r LIMIT 1;
SELECT id FROM courses UNION SELECT course FROM results FOR UPDATE;
SELECT * FROM courses LEFT JOIN results ON course = id FOR UPDATE;
SELECT * FROM courses LEFT JOIN results ON course = id FOR UPDATE OF courses;
SELECT * FROM courses LEFT JOIN results ON course = id WHERE points > 0 FOR UPDATE;
SELECT course FROM results GROUP BY course FOR UPDATE;
SELECT count() FROM results;
SELECT count(*) OVER w FROM results WINDOW w AS (), w AS ();
SELECT count(*) OVER (ORDER BY born RANGE 7 PRECEDING) FROM pupils;
SELECT count(*) OVER (ORDER BY since RANGE '7 days' PRECEDING), count(*) OVER (ORDER BY length(name) RANGE 1 PRECEDING) FROM pupils;
SELECT note['a'] FROM fees;
SELECT syllabus['a'][0], tags[1:2] FROM courses;
SELECT * FROM courses WHERE title COLLATE "C" = code COLLATE "POSIX";
SELECT note FROM fees UNION SELECT NULL;
SELECT note FROM fees UNION ALL SELECT NULL;
SELECT json_agg(DISTINCT note) FROM fees;
SELECT DISTINCT note FROM fees;
SELECT * FROM fees ORDER BY note;
SELECT DISTINCT title FROM courses ORDER BY code;
SELECT DISTINCT ON (title) * FROM courses ORDER BY code;
SELECT * FROM courses WHERE count(*) > 1;
SELECT * FROM courses WHERE id = (SELECT course, points FROM results);

-- # writes
INSERT INTO courses (id, title) VALUES (1, 'a') ON CONFLICT (title) DO NOTHING;
INSERT INTO courses (id, title) VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET title = excluded.title;
INSERT INTO courses (id, title) VALUES (1, 'a') ON CONFLICT ON CONSTRAINT nope DO NOTHING;
INSERT INTO courses (id, title) VALUES (1, 'a') ON CONFLICT DO UPDATE SET title = 'b';
INSERT INTO fees (net) VALUES (1) ON CONFLICT (pupil) DO NOTHING;
INSERT INTO fees (net) VALUES (1) ON CONFLICT (pupil) WHERE net > 0 DO NOTHING;
INSERT INTO fees (no) VALUES (1);
INSERT INTO fees (no) OVERRIDING SYSTEM VALUE VALUES (1);
INSERT INTO fees (no, gross) VALUES (DEFAULT, DEFAULT);
INSERT INTO fees (gross) VALUES (1);
UPDATE fees SET gross = 1;
UPDATE courses SET tags[1] = DEFAULT;
MERGE INTO courses USING results ON id = course WHEN MATCHED THEN DELETE WHEN MATCHED AND points > 0 THEN DO NOTHING;
UPDATE doubled_points SET doubled = 1;

-- # tables
CREATE TABLE courses (id int);
CREATE TABLE IF NOT EXISTS courses (other text DEFAULT 1);
CREATE TABLE rooms (id int, id int);
CREATE TABLE rooms (id integr);
CREATE TABLE rooms (id int PRIMARY KEY, code text, PRIMARY KEY (code));
CREATE TABLE rooms (id int DEFAULT 'none');
CREATE TABLE rooms (id int DEFAULT now());
CREATE TABLE rooms (id int DEFAULT (SELECT 1));
CREATE TABLE rooms (id int CHECK (id + 1));
CREATE TABLE rooms (id int CHECK (id IN (SELECT id FROM courses)));
CREATE TABLE rooms (course text REFERENCES courses (code));
CREATE TABLE rooms (course text REFERENCES courses);
CREATE TABLE rooms (id int, seen timestamptz, day date GENERATED ALWAYS AS (seen::date) STORED);
CREATE TABLE rooms (id serial PRIMARY KEY, course bigint REFERENCES courses, above int REFERENCES rooms, grade grade DEFAULT 'pass' CHECK (grade <> 'fail'));
CREATE TABLE rooms (id int PRIMARY KEY, built date) PARTITION BY RANGE (built);
CREATE TABLE rooms PARTITION OF courses DEFAULT;
ALTER TABLE courses ADD title text;
ALTER TABLE courses ADD IF NOT EXISTS title int DEFAULT 1, ADD credits int NOT NULL DEFAULT 5 CHECK (credits > 0);
ALTER TABLE courses DROP nope;
ALTER TABLE courses DROP id;
ALTER TABLE courses ALTER code TYPE int;
ALTER TABLE courses ALTER code TYPE int USING code::int;
ALTER TABLE courses ALTER id DROP NOT NULL;
ALTER TABLE courses DROP CONSTRAINT courses_code_key;
ALTER TABLE results ALTER points TYPE int;
ALTER TABLE results ALTER grade SET DEFAULT 'unknown';
ALTER TABLE pupils RENAME name TO born;

-- # other objects
CREATE INDEX ON pupils (surname);
CREATE INDEX ON pupils ((last_login::date));
CREATE INDEX ON pupils (name) WHERE last_login > now();
CREATE INDEX ON pupils (lower(name), (born + 1), (name || 1)) WHERE born > '2000-01-01';
CREATE INDEX ON courses (doubled(id));
CREATE INDEX results_by_course ON results (pupil);
CREATE POLICY own ON pupils USING (nam = current_user);
CREATE POLICY own ON pupils USING (id IN (SELECT pupil FROM results WHERE pupil = pupils.id));
CREATE TRIGGER t BEFORE UPDATE ON pupils FOR EACH ROW EXECUTE FUNCTION tuch();
CREATE TRIGGER t BEFORE UPDATE ON pupils FOR EACH ROW EXECUTE FUNCTION touch();
CREATE FUNCTION doubled(n int) RETURNS int LANGUAGE sql AS 'SELECT n';
CREATE FUNCTION broken() RETURNS int LANGUAGE plpgsql AS 'BEGIN IF true THEN RETURN 1; END';
ALTER TYPE grade ADD VALUE 'pass';
COMMENT ON COLUMN pupils.surname IS 'x';
COMMENT ON TABLE pupils IS 'x';
GRANT SELECT ON pupil TO PUBLIC;
GRANT USAGE ON SCHEMA school TO PUBLIC;
DROP TABLE passed;
DROP TABLE results;
DROP TABLE results CASCADE;
DROP TYPE grade;
DROP INDEX nope;
DROP INDEX IF EXISTS nope;

-- # dates in words, and other rare literals
SELECT * FROM pupils WHERE born = 'Feb 29 2015';
SELECT * FROM pupils WHERE born IN ('Feb 29 2016', '29-Feb-2016', '20160229', '2016.060', 'J2457448');
SELECT * FROM pupils WHERE born = '2016-29-Feb';
SELECT * FROM pupils WHERE born = '2016-02';
SELECT * FROM pupils WHERE born = '12:30';
SELECT * FROM pupils WHERE born = '5874898-01-01';
SELECT * FROM pupils WHERE last_login > '1700000000';
SELECT * FROM pupils WHERE last_login > '2024-01-01 13:00 PM';
SELECT * FROM pupils WHERE last_login > '2024-01-01 10:00 +16';
SELECT * FROM pupils WHERE last_login IN ('Mon, 01 Jan 2024 10:00:00 GMT', '2024-01-01T10:00:00.000Z', '2024-01-01 10:00 Europe/Oslo');
SELECT timetz '10:00 Europe/Oslo';
SELECT xml '<a><b></a>';
SELECT xml '<a';
SELECT xml 'text <a href="x/y>z"><b/></a > more', xml '<!-- <a> -->';
SELECT 'pg_classes'::regclass;
SELECT 'pg_class_oid_index'::regclass, '||/'::regoper, '+(int,int)'::regoperator, 'postgres'::regrole;
SELECT '+++'::regoper;
SELECT 'a.b'::regrole;

-- # aggregates and frames
SELECT string_agg(DISTINCT id::text, ',' ORDER BY id) FROM courses;
SELECT string_agg(DISTINCT id::text, ',' ORDER BY id::text), array_agg(DISTINCT id + 1.0 ORDER BY id::numeric + 1.0) FROM courses;
SELECT string_agg(DISTINCT title, ',' ORDER BY title::text), array_agg(DISTINCT (SELECT id) ORDER BY (SELECT id)) FROM courses;
SELECT (SELECT max(min(id)) FROM results) FROM courses;
SELECT (SELECT max(points + min(id)) FROM results) FROM courses;
SELECT percentile_cont(course) WITHIN GROUP (ORDER BY points) FROM results;
SELECT percentile_cont(course) WITHIN GROUP (ORDER BY points) FROM results GROUP BY course;
SELECT rank(1) WITHIN GROUP (ORDER BY points, course) FROM results;
SELECT sum(points) OVER (ROWS course PRECEDING) FROM results;
SELECT (SELECT sum(points) OVER (ROWS id PRECEDING) FROM results) FROM courses;
SELECT * FROM courses a JOIN courses b USING (id) AS a;

-- # documents
SELECT syllabus[1.5] FROM courses;
SELECT syllabus[1]['a'][code] FROM courses;
SELECT id IS JSON FROM courses;
SELECT title IS JSON, syllabus IS JSON OBJECT, '{}' IS JSON FROM courses;
SELECT json_object('a': id FORMAT JSON) FROM courses;
SELECT json_array(title FORMAT JSON ENCODING UTF8) FROM courses;
SELECT json_array(title FORMAT JSON, title::bytea FORMAT JSON ENCODING UTF8, '1' FORMAT JSON) FROM courses;
SELECT xmlconcat(title, code) FROM courses;
SELECT xmlserialize(CONTENT id AS text) FROM courses;
SELECT xmlserialize(CONTENT xmlconcat(xmlparse(CONTENT title), '<a/>') AS text) FROM courses;

-- # views that cannot be written to
UPDATE by_with SET title = 'x';
DELETE FROM by_subquery;
UPDATE last_number SET last_value = 1;
SELECT * FROM by_with JOIN by_subquery USING (id);

-- # literals for columns whose types have modifiers
INSERT INTO exams (sat) VALUES ('2023-02-29 09:00');
INSERT INTO exams (sat, score) VALUES ('2024-02-29 09:00', '1.5'), (NULL, 'high');
INSERT INTO exams (sat, score) VALUES ('2024-02-29 09:00', '1.5'), (NULL, 2);

-- # relations that take no writes
UPDATE best SET points = 0;
DELETE FROM numbers;
MERGE INTO best USING courses ON true WHEN MATCHED THEN DELETE;

-- # values and conflicts
MERGE INTO fees USING courses ON false WHEN NOT MATCHED THEN INSERT (net, gross) VALUES (1, 2);
MERGE INTO fees USING courses ON false WHEN NOT MATCHED THEN INSERT (no) VALUES (1);
MERGE INTO fees USING courses ON false WHEN NOT MATCHED THEN INSERT (no, gross) OVERRIDING SYSTEM VALUE VALUES (1, DEFAULT);
INSERT INTO lessons VALUES ('[8,9)') ON CONFLICT ON CONSTRAINT apart DO UPDATE SET notes = NULL;
INSERT INTO lessons VALUES ('[8,9)', '\x0a FF') ON CONFLICT ON CONSTRAINT apart DO NOTHING;
UPDATE lessons SET notes = '\x0g';
CALL enrol('maths', '2024-01-01');
CALL enrol('1', day => 'today');
COPY lessons FROM '/dev/null' WHERE minutes > 0;
COPY lessons FROM '/dev/null' WHERE lessons.hours @> 8;

-- # items of FROM, and the order of a union
SELECT * FROM passed TABLESAMPLE system (10);
WITH every AS (TABLE courses) SELECT * FROM every TABLESAMPLE system (10);
SELECT * FROM best TABLESAMPLE system (10);
SELECT * FROM json_each('{}') AS pair (key text, value json);
SELECT * FROM generate_series(1, 2) AS series (n int);
SELECT * FROM json_populate_record(NULL::record, '{}') AS one (n int), json_to_record('{}') AS other (n int);
SELECT title FROM courses UNION SELECT name FROM pupils ORDER BY lower(title);
SELECT title FROM courses UNION SELECT name FROM pupils ORDER BY title COLLATE "C";
SELECT title, 1 FROM courses UNION (SELECT name, 2 FROM pupils ORDER BY lower(name)) ORDER BY title::text, 2;

-- A multi-tenant application, with few declared foreign keys, some stored code, and one tenant much larger than the rest.
CREATE EXTENSION btree_gist;
CREATE TABLE treatments (id int PRIMARY KEY, name text);
CREATE TABLE practices (id int PRIMARY KEY, visits int NOT NULL DEFAULT 0);
CREATE TABLE patients (id int PRIMARY KEY, practice_id int NOT NULL REFERENCES practices, email text UNIQUE, updated_at timestamptz);
CREATE TABLE visits (id int, practice_id int NOT NULL, patient_id int REFERENCES patients, treatment_id int REFERENCES treatments,
    day date, PRIMARY KEY (practice_id, id));
CREATE TABLE shifts (id int PRIMARY KEY, during int4range, EXCLUDE USING gist (during WITH &&));
CREATE UNIQUE INDEX shifts_whole ON shifts ((shifts.*));
CREATE TABLE settings (name text PRIMARY KEY, value text);
CREATE TABLE "<script>alert(""1"")</script>" ("</style><b>" int PRIMARY KEY);

INSERT INTO treatments SELECT generate_series(1, 10);
INSERT INTO practices SELECT generate_series(1, 90);
INSERT INTO patients SELECT n, 1 + n % 90, 'p' || n FROM generate_series(1, 1200) n;
INSERT INTO visits SELECT n, CASE WHEN n % 4 = 0 THEN 1 ELSE 1 + n % 90 END, 1 + n % 1200, 1 + n % 10 FROM generate_series(1, 2000) n;
INSERT INTO shifts SELECT n, int4range(n, n + 1) FROM generate_series(1, 1000) n;

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.updated_at := now(); RETURN NEW; END';
CREATE TRIGGER touch BEFORE UPDATE ON patients FOR EACH ROW EXECUTE FUNCTION touch();
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NOTIFY visits; RETURN NULL; END';
CREATE TRIGGER announce AFTER DELETE ON visits FOR EACH ROW EXECUTE FUNCTION announce();
CREATE FUNCTION visits_of(practice int) RETURNS bigint LANGUAGE plpgsql STABLE
    AS 'BEGIN RETURN (SELECT count(*) FROM visits WHERE practice_id = practice); END';
CREATE FUNCTION all_visits() RETURNS bigint LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT count(*) FROM visits); END';
CREATE PROCEDURE survey(oldest date) LANGUAGE plpgsql
    AS 'BEGIN PERFORM id FROM visits WHERE day < oldest AND ctid = ''(0,1)''; END';
CREATE FUNCTION wal_position() RETURNS pg_lsn LANGUAGE sql AS 'SELECT pg_current_wal_lsn()';
ANALYZE;

CREATE SCHEMA shop;
CREATE SCHEMA extensions;
CREATE EXTENSION citext SCHEMA extensions;
CREATE EXTENSION hstore;
SET search_path = shop, extensions, public;

DO $$ BEGIN CREATE TYPE state AS ENUM ('new', 'paid'); EXCEPTION WHEN duplicate_object THEN NULL; END $$;
DO $$ BEGIN CREATE TYPE state AS ENUM ('other'); EXCEPTION WHEN duplicate_object THEN NULL; END $$;
CREATE DOMAIN cents AS bigint CHECK (VALUE >= 0);
CREATE TYPE address AS (street text, zip int);
CREATE TYPE weights AS RANGE (subtype = float8);

CREATE TABLE clients (
    id serial PRIMARY KEY, title varchar(40) NOT NULL, email citext UNIQUE, home address, tags hstore, fax text, age int CHECK (age > 0));
CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, client int NOT NULL REFERENCES clients, total cents,
    state state NOT NULL DEFAULT 'new', placed date NOT NULL DEFAULT current_date, load weights,
    doubled bigint GENERATED ALWAYS AS (total * 2) STORED);
CREATE INDEX ON clients (lower(title), fax);
CREATE INDEX ON orders (client) WHERE total > 0;
CREATE TABLE events (id int, day date NOT NULL, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE events_old PARTITION OF events DEFAULT;
CREATE TABLE notes (id int NOT NULL, body text);
CREATE TABLE long_notes (pages int) INHERITS (notes);
CREATE TABLE audit (what text);
CREATE TABLE a_table_with_a_name_that_is_nearly_as_long_as_a_name_can_be (and_a_column_with_a_long_name serial UNIQUE);

CREATE FUNCTION times(numeric, numeric) RETURNS numeric IMMUTABLE STRICT RETURN $1 * $2;
CREATE AGGREGATE product(numeric) (sfunc = times, stype = numeric);
CREATE OPERATOR ** (leftarg = numeric, rightarg = numeric, function = times);
CREATE FUNCTION answer() RETURNS int LANGUAGE sql AS 'SELECT 42';
CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';

CREATE VIEW everyone AS SELECT id, title, email FROM clients;
CREATE VIEW all_notes AS SELECT * FROM notes;
CREATE VIEW spending AS SELECT e.title, times(sum(o.total), 1) AS spent FROM everyone e LEFT JOIN orders o ON o.client = e.id GROUP BY 1;
CREATE VIEW faxes AS SELECT fax FROM clients;
CREATE MATERIALIZED VIEW totals AS SELECT client, count(*) FROM orders GROUP BY 1;
CREATE TRIGGER swallow INSTEAD OF INSERT OR UPDATE ON spending FOR EACH ROW EXECUTE FUNCTION swallow();
CREATE RULE audited AS ON DELETE TO notes DO ALSO INSERT INTO audit VALUES (old.body);
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (EXISTS (SELECT FROM clients c WHERE c.id = client AND c.title = current_user));

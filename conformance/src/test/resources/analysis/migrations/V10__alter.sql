SET search_path = store;
ALTER TYPE status ADD VALUE 'sent' AFTER 'new';
ALTER TYPE address ADD ATTRIBUTE city text, DROP ATTRIBUTE zip;
ALTER TABLE customers DROP fax CASCADE, ALTER age TYPE smallint, ADD COLUMN IF NOT EXISTS luck int DEFAULT answer(), DROP CONSTRAINT clients_email_key;
ALTER TABLE orders ALTER placed DROP NOT NULL, ALTER placed DROP DEFAULT, DROP CONSTRAINT orders_client_fkey,
    ADD FOREIGN KEY (customer_id) REFERENCES customers ON DELETE CASCADE DEFERRABLE;
ALTER TABLE notes ADD author text DEFAULT 'nobody' NOT NULL;
ALTER TABLE long_notes ADD CHECK (pages > id);
ALTER TABLE events ADD kind text;
CREATE INDEX ON events (kind);
ALTER TABLE events DETACH PARTITION events_old;
DROP FUNCTION answer CASCADE;
CREATE OR REPLACE VIEW everyone AS SELECT id, name AS title, email, age FROM customers WHERE id NOT IN (SELECT id FROM events);
CREATE TABLE archive (LIKE orders INCLUDING ALL);
SELECT id, name INTO names FROM customers;
CREATE TEMP TABLE scratch (id int);
DROP TABLE IF EXISTS missing, missing_schema.missing;
BEGIN;
DROP TABLE archive;
ROLLBACK;

INSERT INTO customers (name) VALUES ('Ada'), ('Bo');
INSERT INTO orders (customer_id) VALUES (1);
INSERT INTO notes VALUES (1);

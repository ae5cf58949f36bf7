-- setup: setup.sql

-- # late values
BEGIN;
UPDATE customers SET name = 'changed';
SELECT c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id = 17;
SELECT c.name, o.total FROM customers c RIGHT JOIN orders o ON o.customer_id = c.id WHERE o.id = -1;
SELECT id FROM customers WHERE id = (SELECT customer_id FROM orders WHERE id = 17);
SELECT id FROM customers WHERE id = (SELECT customer_id FROM orders WHERE id = -1);
SELECT id, (SELECT min(note) FROM order_items), (SELECT max(note) FROM order_items) FROM customers;
SELECT id FROM orders WHERE total > (SELECT avg(total) FROM orders) ORDER BY id LIMIT (SELECT count(*) FROM events) / 50;
SELECT id % (SELECT count(*) / 100 FROM orders), count(*) FROM customers GROUP BY 1;
SELECT id FROM orders WHERE total >= ALL (SELECT quantity * 22 FROM order_items);
COMMIT;

BEGIN;
SET LOCAL DateStyle = 'German, DMY';
SET LOCAL IntervalStyle = sql_standard;
SET LOCAL extra_float_digits = -10;
SET LOCAL TimeZone = 'Asia/Kathmandu';
SELECT id FROM orders WHERE created_at = (SELECT max(created_at) FROM orders WHERE created_at < '2026-09-10');
SELECT id FROM events WHERE took + interval '-1 mon 3 days' = (SELECT min(took + interval '-1 mon 3 days') FROM events);
SELECT id FROM orders WHERE id::float8 / 7 = (SELECT max(id::float8 / 7) FROM orders);
COMMIT;

BEGIN;
DECLARE outer_rows CURSOR FOR SELECT id, CASE WHEN id > 3 THEN (SELECT count(*) FROM orders) END FROM customers ORDER BY id;
SAVEPOINT fetched;
FETCH 1 FROM outer_rows;
ROLLBACK TO fetched;
SELECT id FROM customers WHERE id < (SELECT min(id) + 3 FROM orders);
FETCH ALL FROM outer_rows;
COMMIT;

BEGIN;
SET LOCAL array_nulls = off;
SELECT max(status) = ANY ('{NULL}') FROM orders;
COMMIT;
SELECT nextval('tag_seq'), nextval('tag_seq');
SELECT total FROM orders WHERE id = currval('tag_seq');
SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id + lastval()) FROM customers c;

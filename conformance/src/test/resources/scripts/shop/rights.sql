-- setup: rights-setup.sql

-- # views
SET ROLE rights_guest;
SELECT * FROM names;
SELECT * FROM names WHERE id = 6;
SELECT count(*), max(name) FROM names;
SELECT * FROM located ORDER BY id DESC LIMIT 3;
SELECT a.id, b.name FROM names a JOIN located b ON b.id = a.id + 1;
SELECT * FROM all_products;
SELECT * FROM own_products;
SELECT * FROM own_orders;
SELECT * FROM private;
SELECT id FROM fenced WHERE 1 / (id - 5) = 0;
SET ROLE rights_clerk;
SELECT * FROM fenced_turnover;
SELECT * FROM turnover;
SELECT * FROM all_products;
SELECT * FROM private;
SELECT * FROM own_orders;

-- # a function's notices show the rows that its role may see, and no others
SET ROLE rights_guest;
CREATE FUNCTION tell(bigint) RETURNS boolean LANGUAGE plpgsql COST 0.001 AS $$ BEGIN RAISE NOTICE 'saw %', $1; RETURN true; END $$;
SELECT * FROM fenced_spending WHERE tell(id);
SET ROLE rights_clerk;
SELECT * FROM events WHERE tell(customer_id);

-- # views across shards
SET ROLE rights_guest;
SELECT * FROM turnover;
SELECT * FROM spending;
SELECT name FROM spending WHERE id = $1; -- [3]
SELECT * FROM spending WHERE id IN (1, 2) AND name > 'c1' ORDER BY id LIMIT 1;
SELECT s.id, n.name FROM spending s JOIN names n ON n.id = s.id + 1;
SELECT id FROM names n WHERE EXISTS (SELECT FROM spending WHERE id = n.id AND spend > 250);
SELECT s, rank() OVER (ORDER BY spend) FROM spending s;
SELECT * FROM big_spenders;
SELECT id FROM partly_granted;
SELECT spend FROM partly_granted;
SELECT count(*) FROM not_granted;
SELECT count(*) FROM fenced_spending WHERE 1 / (id - 5) = 0;
SELECT * FROM fenced_spending WHERE id = 2;
SELECT count(DISTINCT at), bool_and(at = now()) FROM stamped;
SELECT * FROM clerks_prices;
SELECT * FROM clerks_view_of_private;
SELECT * FROM above_average;
SELECT * FROM recent WHERE at >= '2026-01-05 00:00+00';
SELECT count(*) FROM orders;
SET ROLE rights_guest;
BEGIN;
SET LOCAL DateStyle = 'SQL, DMY';
SET LOCAL TimeZone = 'Asia/Kolkata';
SET LOCAL log_parameter_max_length_on_error = -1;
SELECT * FROM recent WHERE at >= '2026-01-05 00:00+00';
RESET ROLE;
UPDATE customers SET name = 'changed' WHERE id = 2;
SET ROLE rights_guest;
SELECT * FROM spending WHERE id = 2;
SELECT * FROM above_average;
SELECT coalesce(current_setting('__neki.value_0', true), '');
DECLARE rest CURSOR FOR SELECT id FROM spending ORDER BY id;
FETCH 2 FROM rest;
SELECT count(*) FROM spending;
FETCH ALL FROM rest;
COMMIT;
SET ROLE rights_clerk;
INSERT INTO totals SELECT id, spend FROM spending;
DELETE FROM totals WHERE id IN (SELECT id FROM spending WHERE spend > 250);
SELECT * FROM totals;

-- # policies across shards
SET ROLE rights_clerk;
SELECT * FROM events;
SELECT count(*) FROM events WHERE 1 / (customer_id % 2 - 1) < 0;
SELECT e.tenant, c.name FROM events e JOIN customers c ON c.id = e.customer_id WHERE e.tenant = 't2';
SELECT * FROM clerks_events;
SET ROLE rights_guest;
SELECT count(*) FROM events;
SELECT * FROM clerks_events;
SET row_security = off;
SELECT * FROM clerks_events;

-- # tables
SET ROLE rights_guest;
SELECT country, count(*) FROM customers GROUP BY 1;
SELECT a.id FROM customers a JOIN customers b ON a.id = b.id + 1;
SELECT secret FROM customers;
SELECT id FROM (SELECT id, secret FROM customers) c ORDER BY id;
SELECT count(*) FROM orders;
SELECT c.id FROM customers c LEFT JOIN orders o ON o.id = c.id + 1 LIMIT 0;
SELECT c.id FROM customers c JOIN orders o ON o.id = c.id + 1 WHERE c.id = -1;
SELECT count(*), sum(price) FROM products;
SELECT p.id, c.country FROM products p JOIN customers c ON c.id = p.price + 1;

-- # functions
SELECT order_count(), hidden_count();
SELECT looped_count();
SELECT c.id, c.spent FROM customers c;
SELECT id, country_name(country) FROM customers;
SELECT id FROM customers WHERE country = setting('home');
SELECT count(*) FROM events;
SET ROLE rights_guest;
SELECT order_count();

-- # functions that read other shards
SELECT owners_count();
SELECT looped_count() FROM countries;
SELECT @? 6::bigint;
SELECT query_to_xml('TABLE orders ORDER BY id', true, true, '');

-- # places
SELECT count(*) FROM orders a JOIN orders b ON a.ctid = b.ctid;
SELECT count(DISTINCT ctid) FROM orders;
SELECT count(*) FROM orders WHERE ctid IN (SELECT ctid FROM orders ORDER BY id LIMIT 3);

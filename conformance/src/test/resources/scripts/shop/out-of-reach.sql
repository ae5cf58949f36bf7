-- setup: rights-setup.sql
-- read-only
-- # functions
SELECT owners_count();
SELECT looped_count() FROM countries;
SELECT @? 6::bigint;
SELECT 6::customer_id;
SELECT query_to_xml('TABLE orders', true, true, '');
-- # views
SET ROLE rights_guest; SELECT set_config('application_name', name, true) FROM spending;
-- # places
SELECT count(*) FROM orders a JOIN orders b ON a.ctid = b.ctid;
SELECT count(DISTINCT ctid) FROM orders;
SELECT id FROM orders WHERE ctid = '(0,1)';
SELECT count(*) FROM orders WHERE ctid IN (SELECT ctid FROM orders ORDER BY id LIMIT 3);

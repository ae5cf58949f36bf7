-- setup: rights-setup.sql
-- read-only
-- # functions
SELECT 6::customer_id;
SELECT table_to_xml('orders', true, true, '');
-- # views
SET ROLE rights_guest; SELECT set_config('application_name', name, true) FROM spending;
-- # places
SELECT count(*) FROM orders a JOIN orders b ON a.ctid = b.ctid;
SELECT count(DISTINCT ctid) FROM orders;
SELECT id FROM orders WHERE ctid = '(0,1)';
SELECT count(*) FROM orders WHERE ctid IN (SELECT ctid FROM orders ORDER BY id LIMIT 3);

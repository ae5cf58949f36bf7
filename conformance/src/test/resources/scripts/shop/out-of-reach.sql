-- setup: rights-setup.sql
-- read-only
-- # functions
SELECT 6::customer_id;
SELECT table_to_xml('orders', true, true, '');
-- # views
SET ROLE rights_guest; SELECT set_config('application_name', name, true) FROM spending;
-- # places
SELECT id FROM orders WHERE ctid = '(0,1)';

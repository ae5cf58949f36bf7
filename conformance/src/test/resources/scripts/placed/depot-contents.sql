SELECT * FROM parts;
SELECT * FROM bins;
SELECT what, part, qty FROM log;
SELECT id, units.* FROM parts, units;
SELECT format('SELECT * FROM parts WHERE id = %s', id) FROM parts WHERE id > 8; -- generate

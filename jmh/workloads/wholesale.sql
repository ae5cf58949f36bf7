-- The shape of TPC-C, much smaller. A tenth of the orders and 15% of the payments involve a second warehouse.
CREATE TABLE warehouse (w int PRIMARY KEY, tax numeric(4,4), ytd numeric(14,2));
CREATE TABLE district (w int, d int, ytd numeric(14,2), next_order int, PRIMARY KEY (w, d));
CREATE TABLE customer (w int, d int, c int, name text, balance numeric(14,2), PRIMARY KEY (w, d, c));
CREATE TABLE history (w int, d int, customer_w int, c int, amount numeric(8,2), at timestamptz);
CREATE TABLE sale (w int, d int, o int, c int, at timestamptz, PRIMARY KEY (w, d, o));
CREATE TABLE line (w int, d int, o int, n int, i int, supply_w int, amount numeric(8,2), PRIMARY KEY (w, d, o, n));
CREATE TABLE item (i int PRIMARY KEY, name text, price numeric(6,2));
CREATE TABLE stock (w int, i int, quantity int, PRIMARY KEY (w, i));
CREATE INDEX ON sale (w, d, c, o);
\if :sharded
SELECT __neki.shard_table('warehouse', 'w');
SELECT __neki.shard_table('district', 'w');
SELECT __neki.shard_table('customer', 'w');
SELECT __neki.shard_table('history', 'w');
SELECT __neki.shard_table('sale', 'w');
SELECT __neki.shard_table('line', 'w');
SELECT __neki.shard_table('stock', 'w');
SELECT __neki.reference_table('item');
\endif
INSERT INTO warehouse SELECT w, 0.1, 0 FROM generate_series(1, 32) w;
INSERT INTO district SELECT w, d, 0, 1 FROM generate_series(1, 32) w, generate_series(1, 10) d;
INSERT INTO customer SELECT w, d, c, 'name ' || c, 0 FROM generate_series(1, 32) w, generate_series(1, 10) d, generate_series(1, 100) c;
INSERT INTO item SELECT i, 'item ' || i, i % 100 + 1 FROM generate_series(1, 5000) i;
INSERT INTO stock SELECT w, i, 50 FROM generate_series(1, 32) w, generate_series(1, 5000) i;
VACUUM ANALYZE warehouse, district, customer, item, stock;
CREATE PROCEDURE sell(pw int, pd int, pc int, pi int, px int) LANGUAGE plpgsql AS $$
DECLARE number int; cost numeric; supplier int; rate numeric;
BEGIN
  SELECT tax INTO STRICT rate FROM warehouse JOIN customer USING (w) WHERE w = pw AND d = pd AND c = pc;
  UPDATE district SET next_order = next_order + 1 WHERE w = pw AND d = pd RETURNING next_order INTO number;
  INSERT INTO sale VALUES (pw, pd, number, pc, now());
  FOR step IN 0..9 LOOP
    pi := pi + 400;
    supplier := CASE WHEN step = 4 THEN px ELSE pw END;
    SELECT price INTO STRICT cost FROM item WHERE i = pi;
    UPDATE stock SET quantity = CASE WHEN quantity > 14 THEN quantity - 5 ELSE quantity + 86 END WHERE w = supplier AND i = pi;
    INSERT INTO line VALUES (pw, pd, number, step, pi, supplier, cost * (1 + rate));
  END LOOP;
END $$;
CREATE PROCEDURE pay(pw int, pd int, pc int, px int) LANGUAGE plpgsql AS $$
BEGIN
  UPDATE warehouse SET ytd = ytd + 10 WHERE w = pw;
  UPDATE district SET ytd = ytd + 10 WHERE w = pw AND d = pd;
  UPDATE customer SET balance = balance - 10 WHERE w = px AND d = pd AND c = pc;
  INSERT INTO history VALUES (pw, pd, px, pc, 10, now());
END $$;

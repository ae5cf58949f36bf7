-- setup: setup.sql
-- read-only
-- # records
SELECT r, count(*) FROM (SELECT (status, customer_id % 2) AS r FROM orders LIMIT 1000) s GROUP BY r;
SELECT DISTINCT s FROM (SELECT status, customer_id % 2 FROM orders) s;
SELECT (c.id, o.id), rank() OVER (ORDER BY o.id) FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT array_agg((id, status) ORDER BY id) FROM orders WHERE id < 9;
SELECT a FROM (SELECT customer_id, array_agg((id, status) ORDER BY id) AS a FROM orders GROUP BY 1) s JOIN products p ON p.id = customer_id ORDER BY p.name;
SELECT (id, name) FROM customers UNION SELECT (id, status) FROM orders;
SELECT c.id, (SELECT array_agg((id, total) ORDER BY id) FROM orders WHERE customer_id = c.id) FROM customers c;
SELECT c.id, ARRAY(SELECT (id, total) FROM orders WHERE customer_id = c.id ORDER BY id) FROM customers c;
SELECT (e).key, count(*) FROM (SELECT jsonb_each(attrs) AS e FROM products) s GROUP BY 1;
SELECT e FROM (SELECT id, jsonb_each(attrs) AS e FROM products) s ORDER BY e, id;
SELECT (c).name, (o).total FROM (SELECT c, o FROM customers c JOIN orders o ON o.customer_id = c.id) s;
SELECT row_to_json(s) FROM (SELECT c.name, o FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.total > 190) s;
SELECT to_jsonb(j) FROM (customers JOIN orders USING (id)) j;
SELECT json_agg(s ORDER BY s.id) FROM (SELECT c.id, (SELECT json_agg(o ORDER BY o.id) FROM orders o WHERE o.customer_id = c.id) AS orders FROM customers c) s;
SELECT count(*) FROM orders a JOIN orders b ON (a.status, a.customer_id) = (b.status, b.customer_id) AND (a.total, a.id) < (b.total, b.id);
SELECT count(*) FROM events a JOIN events b ON (a.kind, a.ok) IS NOT DISTINCT FROM (b.kind, b.ok);
SELECT max((total, id)), min(ARRAY[id, customer_id]) FROM orders;
SELECT p, count(*) FROM products p JOIN order_items i ON i.product_id = p.id GROUP BY p.id HAVING false;
-- # system columns
SELECT tableoid::regclass::text, count(*) FROM orders GROUP BY 1;
SELECT count(DISTINCT tableoid) FROM orders;
SELECT count(*) FROM orders WHERE tableoid = 'orders'::regclass;
SELECT c.relname, count(*) FROM orders o JOIN pg_class c ON c.oid = o.tableoid GROUP BY 1;
SELECT tableoid::regclass::text, rank() OVER (ORDER BY id) FROM orders;
SELECT count(DISTINCT pg_typeof(size)), min(pg_typeof(size)::text) FROM products;
SELECT count(DISTINCT ('orders'::regclass::oid, id > 0)) FROM orders;
SELECT count(*) FROM customers c, pg_class k WHERE k.relname = 'orders' AND k.oid = 'orders'::regclass AND c.id > k.relnatts;
SELECT id, (SELECT count(*) FROM pg_enum WHERE enumlabel = p.size::text) FROM products p;
SELECT e.enumlabel, count(p.id) FROM pg_enum e LEFT JOIN products p ON p.size::text = e.enumlabel GROUP BY 1;
SELECT count(*) FROM orders WHERE xmax = 0 AND ctid IS NOT NULL;
SELECT count(DISTINCT o.tableoid), bool_and(o.tableoid = k.oid) FROM orders o, pg_class k WHERE k.relname = 'orders';
SELECT t::regclass::text, t = 'orders'::regclass FROM (SELECT tableoid AS t FROM orders GROUP BY id, tableoid) s;
SELECT count(*) FROM customers a JOIN customers b ON a.id = b.id AND a.ctid = b.ctid;
SELECT id FROM customers WHERE id = (SELECT 1 / (count(*) - 300) FROM orders);
-- # unreached errors
SELECT coalesce((SELECT max(id) FROM customers), (SELECT 1 / (id - 200) FROM orders WHERE id = 200));
SELECT id FROM customers WHERE false AND id IN (SELECT 1 / (id - 200) FROM orders);
SELECT o.id FROM orders o JOIN settings s ON s.key = 'min_total' WHERE o.total > s.value::int;
SELECT c.id, 100 / (o.id - 200) FROM customers c JOIN orders o ON o.customer_id = c.id AND o.id < c.id;
SELECT sum(100 / (o.id - 200)) FROM customers c JOIN orders o ON o.customer_id = c.id AND o.id < c.id;
SELECT EXISTS (SELECT 1 / (id - id) FROM orders);
SELECT count(*) FROM (SELECT 1 / (id - 200) FROM orders) s;
SELECT status, CASE WHEN count(*) > 1000 THEN 1 / (count(*) - count(*)) END FROM orders GROUP BY 1;
-- # clocks
SELECT count(DISTINCT age(timestamp '2020-01-01' + id * interval '0')) FROM orders;
SELECT count(DISTINCT t) FROM (SELECT CURRENT_TIME AS t FROM orders) s;
SELECT count(DISTINCT t) FROM (SELECT LOCALTIME(6) AS t FROM orders) s;
SELECT count(DISTINCT t) FROM (SELECT tstzrange(now(), NULL) AS t FROM orders) s;
SELECT now() = (SELECT max(now()) FROM orders), statement_timestamp() >= now();
SELECT count(*) FROM orders WHERE now() = $1 AND localtimestamp = $2 AND localtime = $3; -- ["now", "NOW()", " now"]
SELECT count(DISTINCT t) FROM (SELECT 'now()'::timestamptz AS t FROM orders) s;
-- # sequences
SELECT count(*) FROM orders WHERE nextval('tag_seq') % 3 = 0;
SELECT count(*) FROM customers c JOIN orders o ON o.customer_id = c.id AND nextval('tag_seq') > 0;
SELECT count(DISTINCT n) FROM (SELECT (SELECT nextval('tag_seq') + c.id * 0) AS n FROM customers c) s;
SELECT count(DISTINCT n) FROM customers c, LATERAL (SELECT nextval('tag_seq') + c.id * 0 AS n) s;
SELECT count(*) FROM (SELECT id FROM customers ORDER BY nextval('tag_seq')) s;
SELECT count(*) FROM (SELECT DISTINCT nextval('tag_seq') FROM customers) s;
SELECT status FROM orders GROUP BY status HAVING nextval('tag_seq') > 0;
SELECT count(nextval('tag_seq')) FILTER (WHERE id < 5) FROM customers;
SELECT max(r) FROM (SELECT rank() OVER (ORDER BY nextval('tag_seq')) AS r FROM customers) s;
SELECT count(*) FROM customers WHERE id < currval('tag_seq');
SELECT count(*) FROM generate_series(1, nextval('tag_seq'));
SELECT count(*) FROM (SELECT id FROM orders LIMIT nextval('tag_seq') % 7) s;
SELECT setval('tag_seq', 16);
SELECT total FROM orders, nextval('tag_seq') n WHERE id = n;
SELECT nextval('tag_seq');
-- # aggregates
SELECT sum(DISTINCT amount) FILTER (WHERE ok), avg(DISTINCT took), count(DISTINCT took) FROM events;
SELECT regr_slope(total::float8, id) IS NULL, round(covar_pop(quantity, line)::numeric, 8) FROM orders JOIN order_items ON order_id = id;
SELECT status, percentile_cont(0.25) WITHIN GROUP (ORDER BY total), count(*) FROM orders GROUP BY 1 HAVING count(*) > 3 ORDER BY 2;
SELECT json_objectagg(id : status) IS NULL, json_arrayagg(id ORDER BY id) FROM orders;
SELECT xmlagg(xmlelement(name o, id) ORDER BY id)::text FROM orders WHERE id < 5;
SELECT string_agg(DISTINCT status, ',' ORDER BY status), array_agg(DISTINCT customer_id % 3) FROM orders;
SELECT string_agg(DISTINCT status, left(status, 1)) FROM orders;
SELECT kind, count(*) FROM events GROUP BY DISTINCT ROLLUP (kind), ROLLUP (kind);
SELECT tenant, count(DISTINCT kind), avg(took) FROM events GROUP BY ROLLUP (tenant) ORDER BY grouping(tenant), 1;
SELECT c.country, o.status, sum(o.total) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY CUBE (1, 2);
SELECT sum(weight), sum(weight::float8), avg(weight), sum(price::float4) FROM products WHERE id < 0;
SELECT sum(id::int2), sum(id::int4), sum(id * 4000000000000000), avg(id * 4000000000000000) FROM orders;
SELECT sum(CASE WHEN id = 1 THEN 'NaN'::numeric WHEN id = 2 THEN 'Infinity' ELSE total END), avg(CASE WHEN id = 2 THEN 'Infinity' ELSE total END) FROM orders;
SELECT sum(CASE WHEN id = 1 THEN interval 'infinity' ELSE interval '1 day' END), avg(id * interval '1 mon 1 sec') FROM orders;
SELECT (SELECT max(o.total)) FROM orders o;
SELECT (SELECT count(o.id) + count(*) FROM countries) FROM orders o;
SELECT count(*), (SELECT count(*) FROM customers WHERE id > max(o.customer_id) - 990) FROM orders o;
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM order_items i WHERE i.product_id = o.id)) FROM orders o;
SELECT count(*) FROM orders GROUP BY customer_id IN (SELECT id FROM customers WHERE country = 'SE');
SELECT 1 FROM orders WHERE false HAVING count(*) = 0;
SELECT sum(1), count(1), max('a'), avg(2.5) FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT c.name, count(*), sum(c.id), max(o.total) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.name;
SELECT bit_and(id::bit(8)), min(id::oid), max(total::text), min(id::text::bytea), max('10.0.0.1'::inet + id) FROM orders;
SELECT code, count(*) FROM events GROUP BY code::text, code HAVING length(code) = 1;
SELECT id % $1, count(*) FROM orders GROUP BY 1; -- [3]
SELECT count(*) FROM orders HAVING count(*) > $1 AND max(status) <> $2; -- [3, "x"]
-- # windows
SELECT id, rank() OVER (PARTITION BY c.id ORDER BY 1), count(*) OVER () FROM customers c;
SELECT c.id, count(*) OVER (PARTITION BY o.customer_id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id;
SELECT DISTINCT status, count(*) OVER (PARTITION BY status) FROM orders ORDER BY 2, 1;
SELECT id, first_value(size) OVER w, array_agg(tags::text) OVER w FROM products WINDOW w AS (ORDER BY name GROUPS 1 PRECEDING EXCLUDE CURRENT ROW);
SELECT id, sum(total) OVER (ORDER BY id ROWS (SELECT count(*) FROM customers) PRECEDING) FROM orders;
SELECT id, lag(id, $1) OVER (ORDER BY id) FROM orders; -- [2]
SELECT * FROM (SELECT id, customer_id, row_number() OVER (PARTITION BY customer_id ORDER BY total, id) AS n FROM orders) s WHERE n = 1 AND customer_id < 9;
SELECT id FROM orders ORDER BY rank() OVER (PARTITION BY status ORDER BY total, id), id LIMIT 8;
SELECT id, unnest(tags), count(*) OVER () FROM products;
SELECT c.id, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY total) AS r FROM orders WHERE customer_id = c.id) s) FROM customers c;
-- # functions in FROM
SELECT p.id, e.* FROM products p, jsonb_each_text(p.attrs) e JOIN customers c ON c.id::text = e.value;
SELECT c.id, t.* FROM customers c JOIN products p ON p.id = c.id + 1, JSON_TABLE(p.attrs, '$' COLUMNS (n FOR ORDINALITY, color text PATH '$.color')) t;
SELECT r.*, o.total FROM jsonb_to_recordset('[{"id": 1}, {"id": 7, "x": "a"}]') r (id int, x text) JOIN orders o USING (id);
SELECT * FROM unnest(ARRAY(SELECT id FROM orders ORDER BY total, id LIMIT 4)) WITH ORDINALITY u (id, n) JOIN orders USING (id) ORDER BY n;
SELECT * FROM ROWS FROM (generate_series(1, 3), unnest(ARRAY['SE', 'DE'])) r (id, code) LEFT JOIN customers USING (id) FULL JOIN countries USING (code);
SELECT generate_series(1, count(*) / 100) FROM orders;
SELECT unnest(tags) AS tag, count(*) FROM products GROUP BY 1;
SELECT DISTINCT unnest(tags) FROM products ORDER BY 1 LIMIT 2;
SELECT id FROM products ORDER BY unnest(tags), id;
SELECT (jsonb_each(attrs)).* FROM products p JOIN customers c ON c.id = p.id + 1;
SELECT count(*) FROM orders TABLESAMPLE SYSTEM ((SELECT count(*) FROM orders) / 3);
SELECT count(*) FROM orders TABLESAMPLE BERNOULLI (0) REPEATABLE (1);
-- # correlation
SELECT id FROM customers c WHERE id > ALL (SELECT customer_id FROM orders WHERE total > c.id * 4);
SELECT id FROM customers c WHERE (id, 'paid') = ANY (SELECT customer_id, status FROM orders WHERE id > c.id);
SELECT id, (id, 'buy') IN (SELECT customer_id, kind FROM events) FROM customers;
SELECT id FROM customers c WHERE EXISTS (SELECT FROM orders o LEFT JOIN events e ON e.customer_id = c.id WHERE o.customer_id = c.id AND e.id IS NULL);
SELECT c.id, o.id FROM customers c FULL JOIN orders o ON o.customer_id = c.id AND EXISTS (SELECT FROM order_items i WHERE i.product_id = c.id AND i.order_id = o.id);
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.id = (SELECT max(id) FROM orders WHERE customer_id = c.id);
SELECT c.id, s.* FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id UNION ALL SELECT amount FROM events WHERE customer_id = c.id) s;
SELECT c.id, s.* FROM customers c, LATERAL (SELECT DISTINCT ON (status) status, id FROM orders WHERE customer_id = c.id ORDER BY status, id) s;
SELECT c.id, s.* FROM customers c, LATERAL (SELECT id FROM orders ORDER BY abs(total - c.id), id LIMIT abs(c.id % 3)) s;
SELECT c.id, (WITH mine AS MATERIALIZED (SELECT * FROM orders WHERE customer_id = c.id) SELECT count(*) FROM mine a JOIN mine b USING (status)) FROM customers c;
SELECT c.id, (WITH RECURSIVE up (id, n) AS (SELECT c.id, 0 UNION ALL SELECT o.customer_id, n + 1 FROM orders o JOIN up USING (id) WHERE n < 3) SELECT sum(id) FROM up) FROM customers c;
SELECT c.id, (SELECT regr_count(id, total) FROM orders WHERE customer_id = c.id), (SELECT rank(5) WITHIN GROUP (ORDER BY id) FROM orders WHERE customer_id = c.id) FROM customers c;
SELECT c.id, (SELECT (SELECT count(*) FROM order_items WHERE order_id = max(o.id) OR product_id = c.id) FROM orders o WHERE customer_id = c.id) FROM customers c;
SELECT c.id, s.* FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY id DESC LIMIT 2) s WHERE c.id = 32;
SELECT id, (SELECT id FROM orders WHERE customer_id = c.id ORDER BY id LIMIT 1 FOR UPDATE) FROM customers c;
SELECT c.id, o.id FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) o;
SELECT id FROM customers c WHERE EXISTS (SELECT FROM orders WHERE customer_id = c.id FOR SHARE);
SELECT n.code, (SELECT count(*) FROM customers c WHERE c.country = n.code), (SELECT string_agg(key, '' ORDER BY key) FROM settings WHERE value = n.code) FROM countries n;
SELECT key FROM settings s WHERE EXISTS (SELECT FROM customers WHERE country = s.value);
SELECT id FROM products p WHERE tags && (SELECT tags FROM products WHERE id = 2) OR attrs @> (SELECT attrs FROM products WHERE id = 3);
SELECT id FROM customers WHERE id = ANY (ARRAY(SELECT customer_id FROM orders WHERE total > 190));
SELECT id FROM customers WHERE id = ANY ((SELECT array_agg(customer_id) FROM orders WHERE total > 190)::bigint[]);
SELECT id FROM customers WHERE name LIKE ANY (SELECT left(status, 1) || '%' FROM orders);
SELECT c.id, (SELECT json_agg(json_build_array(o.id, (SELECT json_agg(i.line ORDER BY i.line) FROM order_items i WHERE i.product_id = o.id)) ORDER BY o.id) FROM orders o WHERE o.customer_id = c.id) FROM customers c WHERE c.country = 'SE';
SELECT c.id, os.data FROM customers c LEFT JOIN LATERAL (SELECT coalesce(json_agg(json_build_array(o.id, p.data)), '[]') AS data FROM (SELECT * FROM orders WHERE customer_id = c.id ORDER BY total DESC, id LIMIT 3) o LEFT JOIN LATERAL (SELECT json_build_array(name, price) AS data FROM (SELECT * FROM products WHERE id = o.id LIMIT 1) p) p ON true) os ON true WHERE c.name = 'Maja';
SELECT c.id, (SELECT string_agg(o.id || ':' || (SELECT count(*) FROM order_items WHERE product_id = o.id), ',') FROM (SELECT id FROM orders WHERE customer_id = c.id ORDER BY total, id) o) FROM customers c;
SELECT c.id, (SELECT json_agg(o) FROM (SELECT id, (SELECT count(*) FROM order_items WHERE product_id = orders.id) AS n FROM orders WHERE customer_id = c.id ORDER BY total, id) o) FROM customers c;
SELECT json_agg(s) FROM (SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id) FROM customers c ORDER BY name, id LIMIT 5) s;
SELECT c.id, (SELECT sum(100 / total) FROM orders WHERE customer_id = c.id AND total > 0) FROM customers c ORDER BY country, id LIMIT 4 OFFSET 2;
SELECT c.id, o.n FROM (SELECT * FROM customers ORDER BY name, id LIMIT 5) c LEFT JOIN LATERAL (SELECT count(*) AS n FROM orders WHERE customer_id = c.id) o ON true ORDER BY c.name, c.id;
-- # sets
SELECT id, name FROM customers UNION ALL SELECT total, NULL FROM orders ORDER BY 1 DESC, 2 LIMIT 5;
SELECT code FROM events UNION SELECT kind FROM events INTERSECT SELECT status FROM orders;
SELECT at FROM events UNION SELECT day FROM events EXCEPT SELECT created_at FROM orders;
SELECT attrs FROM products INTERSECT ALL SELECT attrs FROM products WHERE id > 3;
SELECT 1 FROM orders UNION SELECT 1.0 FROM customers WHERE false;
SELECT NULL FROM orders UNION ALL SELECT NULL FROM countries;
SELECT id FROM customers EXCEPT SELECT id FROM orders EXCEPT ALL SELECT order_id FROM order_items WHERE line = 2;
(SELECT id FROM customers ORDER BY id LIMIT 3) EXCEPT (SELECT id FROM orders ORDER BY id LIMIT 1) ORDER BY 1 DESC;
TABLE countries UNION ALL SELECT country, name, email FROM customers WHERE id = $1; -- [32]
WITH RECURSIVE t (id) AS (SELECT min(id) FROM orders UNION ALL SELECT (SELECT min(id) FROM orders WHERE id > t.id + 50) FROM t WHERE id IS NOT NULL) SELECT * FROM t;
WITH RECURSIVE t (id, parent) AS (SELECT id, customer_id FROM orders WHERE id = 40 UNION SELECT o.id, o.customer_id FROM orders o JOIN t ON o.id = t.parent AND o.id < t.id) SEARCH BREADTH FIRST BY id SET place SELECT id FROM t ORDER BY place LIMIT 4;
WITH RECURSIVE t (n) AS (SELECT count(*) FROM orders UNION ALL SELECT n + 1 FROM t) SELECT * FROM t LIMIT 3;
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT n, c.name FROM (SELECT * FROM t LIMIT 3) t JOIN customers c ON c.id = n;
WITH a AS (SELECT * FROM orders), b AS (SELECT * FROM a WHERE id < 9) SELECT x.id, y.id FROM a x JOIN b y ON x.customer_id = y.id;
WITH unused AS MATERIALIZED (SELECT 1 / (id - id) FROM orders) SELECT count(*) FROM customers;
-- # values
SELECT o.total::varchar(4), c.name::char(3), o.total::numeric(5,1), c.created_at::timestamp(0), (o.created_at - c.created_at)::interval day FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT c.name ~ o.status, c.name SIMILAR TO o.status, c.name LIKE o.status || '%' ESCAPE '!', overlay(c.name PLACING o.status FROM 2) FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT (c.created_at, c.created_at) OVERLAPS (o.created_at, interval '1 day'), o.created_at AT TIME ZONE 'Asia/Tokyo', c.id BETWEEN SYMMETRIC o.id AND 3 FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT JSON_OBJECT('n': c.name, 't': o.total), JSON_ARRAY(SELECT id FROM orders WHERE id < 3 ORDER BY id), c.name IS JSON FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id < 4;
SELECT p.tags[c.id % 3], p.attrs['color'], p.tags[1:2], collation for (p.name), pg_typeof(c.id + p.id)::text FROM products p JOIN customers c ON c.id = p.id + 1;
SELECT upper(p.name), p.name < c.name, lower(c.name COLLATE "C"), greatest(p.name, c.name) FROM products p JOIN customers c ON c.id = p.id + 1;
SELECT pg_sleep(0), id FROM products ORDER BY name LIMIT 2;
SELECT point(id, id), box(point(0, 0), point(id, 1)), int4range(id, id + 2) FROM products ORDER BY name;
SELECT id FROM products ORDER BY point(id, 3) <-> point(5, 5), id LIMIT 3;
SELECT $1, $2::size, id FROM products ORDER BY size, id LIMIT 2; -- ["a", "huge"]
SELECT count(*) FROM products p JOIN customers c ON c.id = p.id + 1 WHERE p.size = ANY ($1) OR c.name = $2; -- ["{small,huge}", "Maja"]
SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.created_at - c.created_at > $1 OR o.created_at < $2; -- ["P1DT2H", "Sept 3, 2026 CET"]
SELECT count(*) FROM orders WHERE $1::int IS NULL OR id = $1; -- [null]
SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.id = $1 AND o.id + c.id > $2; -- [4000, "abc"]
SELECT count(*) FROM orders LIMIT $1; -- ["x"]
SELECT id AS "a""b", name AS "a""b", 1 AS "select" FROM customers "x""y" ORDER BY name COLLATE "und-x-icu", id LIMIT 2;

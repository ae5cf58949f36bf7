-- setup: setup.sql
-- read-only
-- # pruning
SELECT * FROM customers WHERE id = '0x20';
SELECT count(*) FROM customers WHERE id = $1; -- ["3_2"]
SELECT count(*), max(name) FROM customers WHERE id = $1; -- [null]
SELECT name FROM customers WHERE id = ANY ($1) ORDER BY id LIMIT 2; -- ["{32}"]
SELECT name FROM customers WHERE id = ANY ($1) ORDER BY id LIMIT 2; -- ["{{1,2},{6,32}}"]
SELECT count(*) FROM customers WHERE id = ANY ($1); -- ["{}"]
SELECT count(*) FROM customers c, orders o WHERE c.id = $1 AND o.id = $2; -- [1, 2]
SELECT count(*) FROM customers c, settings s WHERE c.id = $1; -- [1]
SELECT count(*) FROM customers c, settings s WHERE c.id = $1; -- [2]
SELECT id FROM customers WHERE id::int = 32 AND id < 100;
SELECT id FROM customers WHERE id::numeric(20,-1) = 30;
SELECT id FROM customers WHERE id::float4 = 5000000001::float4;
SELECT id FROM customers WHERE id = 5000000001::float4;
SELECT id FROM customers WHERE id = CASE WHEN random() < 2 THEN 32 END;
SELECT id FROM customers WHERE id = coalesce(NULL, 32) OR id = nullif(1, 1) OR id = greatest(2, 6);
SELECT id FROM customers WHERE id = length(name);
SELECT id FROM customers WHERE id = ANY (ARRAY[length(name), 32]);
SELECT id FROM customers WHERE id IS NOT DISTINCT FROM NULL;
SELECT id FROM customers WHERE NOT (id <> 32);
SELECT id FROM customers WHERE id = 1 / 0;
SELECT id FROM events WHERE tenant = 'acme '::char(5);
SELECT id FROM events WHERE tenant::char(2) = 'ac';
SELECT id FROM events WHERE tenant::varchar(2) = 'ac';
SELECT id FROM events WHERE tenant::bpchar = 'acme  ';
SELECT id FROM events WHERE tenant = 'acme'::name;
SELECT id FROM events WHERE tenant COLLATE "en-x-icu" = 'Acme';
SELECT id FROM events WHERE tenant = current_user OR tenant = lower('ACME');
SELECT id FROM (SELECT id FROM customers UNION ALL SELECT customer_id FROM orders) u WHERE id = 32;
SELECT id, count(*) FROM customers GROUP BY ROLLUP (id) HAVING id IS NOT DISTINCT FROM NULL;
SELECT id, count(*) FROM customers GROUP BY GROUPING SETS ((id), (id, name)) HAVING id = 32;
SELECT count(*) FROM customers HAVING 1 = 0;
SELECT * FROM (SELECT count(*) FROM customers) s WHERE false;
-- # limit
SELECT id FROM orders ORDER BY id LIMIT 3 OFFSET -1;
SELECT id FROM orders ORDER BY id LIMIT $1 OFFSET $2; -- [3, -1]
SELECT id FROM orders ORDER BY id LIMIT $1 OFFSET $2; -- [-1, 5]
SELECT id FROM orders ORDER BY id LIMIT $1 OFFSET $2; -- [null, 297]
SELECT id FROM orders ORDER BY id LIMIT $1 OFFSET $2; -- [2, null]
SELECT id FROM orders ORDER BY id LIMIT 2.5 OFFSET '3';
SELECT id FROM orders ORDER BY id LIMIT (random() * 0.1)::int + 2;
SELECT id FROM orders ORDER BY id LIMIT length(md5('a')) / 10;
SELECT status FROM orders ORDER BY status DESC OFFSET 2 FETCH FIRST 1 ROW WITH TIES;
SELECT size FROM products ORDER BY size FETCH FIRST 1 ROW WITH TIES;
SELECT status FROM orders ORDER BY status FETCH FIRST $1 ROWS WITH TIES; -- [null]
SELECT * FROM (SELECT id FROM orders ORDER BY total, id) s LIMIT 4;
SELECT array_agg(id) FROM (SELECT id FROM orders ORDER BY total, id) s;
SELECT status, array_agg(id) FROM (SELECT id, status FROM orders ORDER BY status, total, id) s GROUP BY status;
SELECT json_agg(s) FROM (SELECT id, total FROM orders ORDER BY total, id LIMIT 5) s;
SELECT row_number() OVER (), id FROM (SELECT id FROM orders ORDER BY total, id LIMIT 5) s;
SELECT id, generate_series(1, 2) FROM orders ORDER BY id LIMIT 5;
SELECT c.id, generate_series(1, 2) FROM orders o JOIN customers c ON c.id = o.customer_id ORDER BY o.id LIMIT 5;
SELECT id, 1 / (id - 200) FROM orders ORDER BY id LIMIT 0;
SELECT DISTINCT ON (status) status, id FROM orders ORDER BY status DESC, total, id LIMIT 2;
SELECT DISTINCT ON (size) size, id FROM products ORDER BY size, id DESC;
SELECT DISTINCT ON (id % 3) id FROM orders ORDER BY id % 3, id DESC;
SELECT DISTINCT ON (status, customer_id) status, customer_id FROM orders ORDER BY status, customer_id;
SELECT count(*) FROM (SELECT DISTINCT ON (status, customer_id) id FROM orders ORDER BY status) s;
SELECT DISTINCT attrs -> 'color', tags FROM products;
SELECT id FROM orders ORDER BY (status, id) DESC LIMIT 3;
SELECT id FROM orders ORDER BY status USING ~<~, id LIMIT 3;
SELECT o FROM orders o ORDER BY o LIMIT 2;
SELECT id FROM orders ORDER BY (SELECT name FROM customers WHERE id = customer_id), id LIMIT 5;
SELECT ROW(id, status) FROM orders ORDER BY total, id LIMIT 3;
SELECT ROW(p.id, p.tags), NULL, 'x' FROM products p ORDER BY name LIMIT 3;
-- # grouping
SELECT count(DISTINCT order_id), count(DISTINCT line) FROM order_items;
SELECT line, count(DISTINCT order_id) FROM order_items GROUP BY ROLLUP (line);
SELECT count(DISTINCT order_id) FILTER (WHERE line = 2), count(DISTINCT product_id) FILTER (WHERE line = 1) FROM order_items;
SELECT count(DISTINCT size), count(*), max(size) FROM products WHERE id < 0;
SELECT count(DISTINCT status), count(*), sum(total) FROM orders WHERE total < 0;
SELECT count(DISTINCT name COLLATE "en-x-icu"), max(name COLLATE "sv-x-icu"), min(name) FROM customers;
SELECT size, avg(price), avg(weight), stddev(price), count(*) FROM products GROUP BY size;
SELECT size, sum(weight), sum(id), avg(id), bool_or(price > 2), max(tags) FROM products GROUP BY size;
SELECT (status, customer_id > 5), count(*) FROM orders GROUP BY 1;
SELECT status FROM orders GROUP BY status;
SELECT 1 FROM orders GROUP BY ();
SELECT 'a', count(*) FROM orders WHERE total < 0 GROUP BY 1;
SELECT count(*) FROM orders GROUP BY random() < 2;
SELECT min(code), max(kind), count(DISTINCT code) FROM events;
SELECT sum(total::money), max(total::money) FROM orders;
SELECT any_value(status) IS NULL, count(NULL), count(o), count(o.*) FROM orders o;
SELECT p.id, p.attrs, count(*) FROM products p JOIN order_items i ON i.product_id = p.id GROUP BY p.id;
SELECT c.*, count(o.id), max(o.created_at) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id;
SELECT to_json(c), count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id;
SELECT c.country, sum(100 / (o.customer_id - 999)) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1;
SELECT n.region, count(c.id), count(*), sum(coalesce(c.id, 7)) FROM countries n LEFT JOIN customers c ON c.country = n.code GROUP BY 1;
SELECT status, (SELECT count(*) FROM customers WHERE id < count(o.id)) FROM orders o GROUP BY status;
SELECT status, sum((SELECT count(*) FROM order_items WHERE product_id = o.id)) FROM orders o GROUP BY status;
SELECT rank(100) WITHIN GROUP (ORDER BY total), range_agg(int8range(id, id + 1)) FROM orders;
SELECT upper(status), grouping(upper(status)), count(*) FROM orders GROUP BY ROLLUP (upper(status)) ORDER BY 2, 1;
SELECT count(*) FROM orders WHERE total < 0 GROUP BY GROUPING SETS ((), (), (status));
SELECT (SELECT name FROM customers WHERE id = o.customer_id), count(*) FROM orders o GROUP BY 1;
-- # joining
SELECT count(*) FROM customers c FULL JOIN orders o ON false;
SELECT count(*) FROM customers c LEFT JOIN orders o ON false;
SELECT count(*) FROM customers c FULL JOIN orders o ON c.id = o.id AND c.id = 1 WHERE o.id = 2 OR c.id = 6;
SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE coalesce(o.total, 0) < 1;
SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE concat(o.status, 'x') = 'x';
SELECT c.id, concat(o.status, '!'), to_jsonb(o.total), o FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.total > 190;
SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o IS NULL;
SELECT c.id, o.x FROM customers c LEFT JOIN (SELECT customer_id, coalesce(status, 'x') AS x FROM orders) o ON o.customer_id = c.id WHERE o.x IS NULL;
SELECT c.id FROM customers c LEFT JOIN products p ON p.id = c.id + 1 WHERE p.tags || ARRAY['z'] = '{z}';
SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.id <> ALL ('{}');
SELECT a.id, b.id FROM products a JOIN products b ON a.size = b.size AND a.id < b.id;
SELECT a.id, b.id FROM products a JOIN products b ON a.name > b.name AND a.id = b.id + 1;
SELECT a.id, b.id FROM products a JOIN products b ON a.tags = b.tags AND a.id < b.id;
SELECT a.id, b.id FROM products a LEFT JOIN products b ON a.attrs = b.attrs AND a.id < b.id;
SELECT count(*) FROM events a JOIN events b ON a.took = b.took;
SELECT count(*) FROM events a JOIN events b ON a.day = b.at;
SELECT count(*) FROM events a JOIN events b ON a.code = b.tenant OR a.code = b.kind;
SELECT count(*) FROM events e JOIN (VALUES ('a '), ('ab')) v (code) ON e.code = v.code;
SELECT count(*) FROM events e JOIN (VALUES ('a '::varchar), ('ab')) v (code) ON e.code = v.code;
SELECT count(*) FROM orders o JOIN products p ON p.price = o.total WHERE p.id = 3;
SELECT c.id, o.id FROM customers c JOIN orders o ON o.customer_id = c.id AND random() < 2 WHERE o.id < 5;
SELECT p.id, c.id FROM products p JOIN customers c ON c.name = split_part(p.name, ' ', 1) WHERE p.id < 4;
SELECT c.name, o.id FROM customers c JOIN orders o ON o.customer_id = c.id WHERE 100 / (o.customer_id - 999) < 1 AND c.id = 2;
SELECT c.id, g FROM customers c JOIN orders o ON o.customer_id = c.id, generate_series(1, o.id % 3) g WHERE c.id < 4;
SELECT c.id, k.key FROM customers c LEFT JOIN LATERAL (SELECT key FROM settings WHERE value = c.country) k ON true;
SELECT n.code, c.id FROM countries n, LATERAL (SELECT id FROM customers WHERE country = n.code ORDER BY id LIMIT 2) c;
SELECT c.id, s.n FROM customers c JOIN LATERAL (SELECT count(*) AS n FROM orders WHERE customer_id = c.id) s ON s.n < 3;
SELECT c.id, s.n FROM customers c LEFT JOIN LATERAL (SELECT count(*) + c.id AS n FROM orders WHERE customer_id = c.id) s ON s.n < 30;
SELECT c.id, s.* FROM customers c LEFT JOIN LATERAL (SELECT 1, c.name, status FROM orders WHERE customer_id = c.id AND total > 190) s ON true;
SELECT c.id, s.list FROM customers c LEFT JOIN LATERAL (SELECT coalesce(json_agg(json_build_array(id, total)), '[]') AS list FROM (SELECT * FROM orders WHERE customer_id = c.id ORDER BY total DESC, id LIMIT 3) o) s ON true;
SELECT c.id, (SELECT json_agg(o) FROM (SELECT id, total FROM orders WHERE customer_id = c.id ORDER BY total, id) o) FROM customers c WHERE c.id < 5;
SELECT o.tableoid::regclass::name, c.tableoid::regclass::text FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id < 9;
SELECT count(*) FROM orders TABLESAMPLE BERNOULLI (100) JOIN customers c ON c.id = customer_id;
-- # nesting
SELECT id FROM customers WHERE id IN (SELECT customer_id FROM orders WHERE id IN (1, 2, 3));
SELECT id FROM customers WHERE (id, country) NOT IN (SELECT customer_id, kind FROM events);
SELECT id FROM customers WHERE NOT (id IN (SELECT customer_id FROM events WHERE amount = customers.id));
SELECT order_id, line FROM order_items WHERE product_id NOT IN (SELECT id FROM products WHERE id > 20);
SELECT id, id IN (SELECT order_id FROM order_items), id NOT IN (SELECT product_id FROM order_items) FROM orders WHERE id % 50 = 0;
SELECT id FROM products WHERE size IN (SELECT size FROM products WHERE id < 3);
SELECT id FROM products WHERE size = (SELECT max(size) FROM products);
SELECT id FROM products WHERE name < (SELECT name FROM products WHERE id = 5);
SELECT id FROM customers WHERE name < (SELECT min(name) COLLATE "en-x-icu" FROM customers WHERE id = 5);
SELECT id, (SELECT tags FROM products WHERE id = 2) FROM customers WHERE id < 4;
SELECT id FROM orders WHERE (status, total) = (SELECT status, total FROM orders WHERE id = 17);
SELECT id FROM orders WHERE (status, total) > (SELECT max(status), 190 FROM orders);
SELECT id, (SELECT ROW(id, name) FROM customers WHERE id = o.customer_id) FROM orders o WHERE id < 9;
SELECT id, (SELECT ROW(1, max(id)) FROM customers) FROM orders WHERE id < 3;
SELECT id, (SELECT 'yes' FROM customers WHERE id = o.customer_id), (SELECT o.id FROM customers WHERE id = o.customer_id) FROM orders o;
SELECT id, (SELECT total FROM orders WHERE customer_id = c.id) FROM customers c;
SELECT id, (SELECT 1 / count(*) FROM orders WHERE customer_id = c.id) FROM customers c WHERE id = 32;
SELECT id, CASE WHEN id = 32 THEN (SELECT 100 / count(*) FROM orders WHERE customer_id = c.id) END FROM customers c;
SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id HAVING count(*) > 5) FROM customers c;
SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id GROUP BY customer_id) FROM customers c;
SELECT id, (SELECT sum(total + c.id) FROM orders WHERE customer_id = c.id) FROM customers c;
SELECT id, (SELECT string_agg(status, ',' ORDER BY id) FROM orders WHERE customer_id = c.id) FROM customers c;
SELECT id, ARRAY(SELECT tags FROM products WHERE id = c.id + 1 AND cardinality(tags) > 0) FROM customers c;
SELECT id, ARRAY(SELECT size FROM products WHERE id = c.id + 1)::text, EXISTS (SELECT max(id) FROM orders WHERE customer_id = c.id) FROM customers c;
SELECT ARRAY(SELECT id FROM orders ORDER BY total, id LIMIT 5), ARRAY(SELECT DISTINCT size FROM products ORDER BY 1)::text;
SELECT id FROM (SELECT id FROM customers ORDER BY name, id LIMIT 9) c WHERE EXISTS (SELECT FROM orders WHERE customer_id = c.id);
SELECT id FROM customers c WHERE EXISTS (SELECT FROM orders WHERE customer_id = c.id OFFSET 7);
SELECT id FROM customers c WHERE EXISTS (SELECT FROM orders WHERE customer_id = c.id LIMIT 0);
SELECT id FROM customers c WHERE EXISTS (SELECT FROM orders WHERE customer_id = c.id UNION SELECT FROM events WHERE customer_id = c.id);
SELECT id, CASE WHEN id < -100 THEN (SELECT 1 / (count(*) - 300) FROM orders) END FROM customers;
SELECT * FROM generate_series(1, (SELECT count(*) FROM orders) / 100);
VALUES ((SELECT count(*) FROM orders), 1), (2, (SELECT max(id) FROM customers));
WITH a AS MATERIALIZED (SELECT id FROM orders WHERE total > 100), b AS MATERIALIZED (SELECT * FROM a WHERE id % 2 = 0) SELECT count(*), (SELECT count(*) FROM a) FROM b;
WITH a AS MATERIALIZED (SELECT id, total FROM orders) SELECT * FROM a x JOIN a y USING (id) WHERE id = 3;
WITH a AS MATERIALIZED (SELECT id FROM orders ORDER BY total, id LIMIT 3) SELECT * FROM a;
WITH a AS MATERIALIZED (SELECT random() AS r FROM countries) SELECT count(DISTINCT r) FROM a, orders;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i, c.name FROM n JOIN customers c ON c.id = i;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i, count(o.id) FROM n LEFT JOIN orders o ON o.customer_id = i GROUP BY i;
WITH RECURSIVE t (id) AS (SELECT id FROM orders WHERE id < 4 UNION SELECT o.customer_id FROM t JOIN orders o USING (id)) CYCLE id SET seen USING path SELECT id, seen, path FROM t;
SELECT NULL, 'a' FROM orders WHERE id < 3 UNION SELECT name, NULL FROM countries;
SELECT size FROM products UNION SELECT 'huge' INTERSECT SELECT size FROM products;
SELECT name FROM products UNION ALL SELECT name FROM countries ORDER BY 1;
SELECT FROM orders UNION SELECT FROM countries;
SELECT FROM orders EXCEPT ALL SELECT FROM countries;
SELECT count(*) FROM (SELECT id FROM orders UNION ALL SELECT 1 FROM countries) u;
-- # once
SELECT count(DISTINCT r) FROM orders, (SELECT random() AS r) s;
SELECT count(DISTINCT r) FROM orders, random() AS r;
SELECT count(DISTINCT r) FROM orders JOIN (SELECT code, random() AS r FROM countries) s ON true;
SELECT count(DISTINCT r) FROM customers c, LATERAL (SELECT random() + c.id * 0 AS r) s;
SELECT count(DISTINCT (SELECT (SELECT random()) + o.id * 0)) FROM orders o;
SELECT count(*) FROM (SELECT random() AS r FROM orders) s WHERE r = r;
SELECT count(DISTINCT x) FROM (SELECT c.r AS x FROM (SELECT id, random() AS r FROM customers) c JOIN orders o ON o.customer_id = c.id) s;
SELECT count(DISTINCT r) FROM (SELECT (SELECT random() FROM customers WHERE id = o.customer_id) AS r FROM orders o) s;
SELECT count(DISTINCT pg_backend_pid()), count(DISTINCT pg_current_xact_id()::text) FROM orders;
SELECT count(DISTINCT t) FROM (SELECT localtimestamp(6) AS t FROM orders UNION ALL SELECT now()::timestamp FROM settings UNION ALL SELECT 'now'::timestamp FROM customers) s;
SELECT bool_and(now() = transaction_timestamp() AND t = now()) FROM (SELECT now() AS t FROM orders) o JOIN customers c ON c.id = 1;
SELECT setval('tag_seq', (SELECT max(id) FROM orders));
SELECT id, nextval('tag_seq') FROM orders ORDER BY total, id LIMIT 3;
SELECT id, nextval('tag_seq') FROM orders ORDER BY id LIMIT 2 OFFSET 2;
SELECT currval('tag_seq'), lastval();
SELECT g, nextval('tag_seq'), currval('tag_seq'), nextval('tag_seq') FROM generate_series(1, 3) g;
SELECT id, CASE WHEN id % 2 = 0 THEN nextval('tag_seq') ELSE 0 END FROM orders WHERE id < 7 ORDER BY id;
SELECT coalesce(price, nextval('tag_seq')) FROM products ORDER BY id;
SELECT to_char(nextval('tag_seq'), '00000');
VALUES (nextval('tag_seq'), nextval('tag_seq')), (1, nextval('tag_seq')), (nextval('tag_seq'), 2);
SELECT max(nextval('tag_seq')) FROM customers;
SELECT * FROM nextval('tag_seq');
SELECT nextval(name::regclass) FROM (VALUES ('tag_seq'), (NULL)) v (name);
SELECT nextval(oid) FROM pg_class WHERE relname = 'tag_seq';
SELECT nextval(pg_get_serial_sequence('tickets', 'id')), nextval($1); -- ["tag_seq"]
WITH n AS (SELECT nextval('tag_seq') AS v) SELECT count(DISTINCT v), max(v) FROM n, orders;
SELECT nextval('tag_seq');
-- # locking
SELECT id FROM orders WHERE status = 'new' ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED;
SELECT id FROM orders ORDER BY total, id FOR SHARE;
SELECT id FROM products ORDER BY name LIMIT 3 FOR UPDATE;
SELECT c.name, o.id FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.id < 5 ORDER BY o.id FOR UPDATE;
SELECT c.name, o.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id = 2 FOR UPDATE OF c;
SELECT c.id, n.name FROM customers c JOIN countries n ON n.code = c.country ORDER BY c.id LIMIT 3 FOR KEY SHARE;
SELECT id FROM customers WHERE id IN (SELECT customer_id FROM orders WHERE total > 195) FOR UPDATE;
SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id) FROM customers c ORDER BY id LIMIT 3 FOR UPDATE;
SELECT id FROM orders WHERE total > (SELECT avg(total) FROM orders) ORDER BY id LIMIT 3 FOR UPDATE;
SELECT count(*) FROM (SELECT FROM orders FOR UPDATE) s;
SELECT * FROM paid_orders ORDER BY id LIMIT 2 FOR UPDATE;
WITH o AS (SELECT id FROM orders ORDER BY id LIMIT 2 FOR UPDATE) SELECT * FROM o;
-- # unreached subqueries
SELECT id, CASE WHEN name = 'nobody' THEN (SELECT max(status::int) FROM orders) END FROM customers;
SELECT id, CASE WHEN id = 2 THEN (SELECT max(status::int) FROM orders) END FROM customers;
SELECT id, CASE WHEN id = 2 THEN (SELECT max(id + 1) FROM orders) END FROM customers;
SELECT COALESCE((SELECT max(id) FROM customers), (SELECT max(status::int) FROM orders));
SELECT COALESCE((SELECT max(id) FROM customers WHERE id < 0), (SELECT max(id * 2) FROM orders));
SELECT (SELECT 1 / count(*) FROM orders WHERE status::int = 1) FROM customers WHERE name = 'nobody';
SELECT id FROM customers WHERE name <> 'nobody' OR id IN (SELECT status::int FROM orders);
SELECT id FROM customers WHERE CASE WHEN name = 'nobody' THEN EXISTS (SELECT FROM orders WHERE 1 / (id - id) = 1) ELSE true END;
SELECT CASE WHEN id = 2 THEN 0 WHEN 1 / (id - 2) > 5 THEN (SELECT status::int FROM orders) END FROM customers;
SELECT CASE WHEN $1 THEN ARRAY(SELECT status::int FROM orders) END; -- [false]
SELECT count(CASE WHEN c.id < 0 THEN (SELECT max(status::int) FROM orders) END) FROM customers c JOIN orders o ON o.customer_id = c.id;
-- # in pieces
SELECT repeat(c.name, o.id::int % 3) AS long FROM customers c JOIN orders o ON o.customer_id = c.id ORDER BY o.id;
SELECT repeat(c.country, o.id::int % 3), count(*), max(repeat(c.name, o.id::int % 2)) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1;
SELECT count(*) FILTER (WHERE repeat(c.name, o.id::int % 2) = '') FROM customers c JOIN orders o ON o.customer_id = c.id;
SELECT o.id, rank() OVER (ORDER BY o.id) FROM customers c JOIN orders o ON o.customer_id = c.id WHERE repeat(c.name, o.id::int % 2) = '';
SELECT generate_series(c.id, o.id % 5) AS n FROM customers c JOIN orders o ON o.customer_id = c.id ORDER BY 1 LIMIT 30;
-- # correlated locks
SELECT c.id, l.id FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY total + c.id, id LIMIT 2 OFFSET 1 FOR UPDATE) l;
SELECT c.id, l.id FROM customers c LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer_id < c.id AND status > c.country FOR SHARE) l ON true WHERE c.id < 5;
SELECT id, (SELECT total FROM orders WHERE customer_id = c.id ORDER BY id DESC LIMIT 1 FOR UPDATE) FROM customers c;
-- # order that queries rely on
SELECT id FROM customers WHERE id = 2 UNION ALL SELECT id FROM customers WHERE id = 1 LIMIT 1;
SELECT id FROM customers WHERE id = $1 UNION ALL SELECT id FROM customers WHERE id = $2 UNION ALL SELECT id FROM orders WHERE id = 6 LIMIT 1; -- [1, 2]
SELECT k + 1 FROM (SELECT 1 AS k FROM customers UNION ALL SELECT 2 FROM orders) u LIMIT 30 OFFSET 20;
SELECT ARRAY(SELECT (SELECT count(*) FROM orders WHERE customer_id = g) FROM generate_series(1, 30) g);
SELECT array_agg((SELECT name FROM customers WHERE id = u.id)) FROM unnest(ARRAY[32, 1, 6, 2, 9, 3]) u (id);
SELECT string_agg(name, ',') FROM (SELECT (SELECT name FROM customers WHERE id = k) FROM (VALUES (32), (1), (6), (2)) v (k)) s;
-- # long lists in the router
SELECT n, n IN (1, 2, 3, 4, 5, 6, 7, 8, 9), n NOT IN (1, 2, 3, 4, 5, 6, 7, 8, 9, NULL) FROM (SELECT NULLIF(count(*), 7) AS n FROM orders GROUP BY customer_id) s;
SELECT max(total) = ANY ($1), max(total) <> ALL ($1) FROM orders GROUP BY id % 90; -- ["{1,2,3,4,5,6,7,8,19.5,181.2500,74.75}"]
SELECT max(code) IN ('a', 'b ', 'c', 'd', 'e', 'f', 'g', 'ab', 'ab  ', 'x'), max(amount)::smallint = ANY ('{1,2,3,4,5,6,7,8,9,5000000000}'::bigint[]) FROM events GROUP BY customer_id;

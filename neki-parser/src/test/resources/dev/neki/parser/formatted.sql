-- Schema for the shop
\set ON_ERROR_STOP on
BEGIN;

CREATE TABLE IF NOT EXISTS public.customers (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, -- surrogate
  name varchar(100) NOT NULL,
  email text UNIQUE,
  balance numeric(10, 2) DEFAULT -1.5 CHECK (balance >= -100),
  -- when it was made
  created_at timestamp with time zone NOT NULL DEFAULT now(),
  tags text[],
  parent_id bigint CONSTRAINT customers_parent_fk REFERENCES public.customers (id)
    ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED,
  CONSTRAINT uq UNIQUE (name, email)
) PARTITION BY RANGE (created_at);

CREATE INDEX CONCURRENTLY IF NOT EXISTS customers_lower_email_idx
  ON public.customers USING btree (lower(email) DESC)
  INCLUDE (name)
  WHERE email IS NOT NULL AND balance > 0;

ALTER TABLE ONLY public.orders
  ADD CONSTRAINT orders_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers (id)
    ON DELETE CASCADE;

ALTER TABLE orders
  ADD COLUMN note text,
  ALTER COLUMN total TYPE numeric(12, 2) USING total::numeric,
  DROP COLUMN IF EXISTS old;

CREATE TYPE status AS ENUM ('new', 'paid');

CREATE SEQUENCE public.orders_id_seq
  AS integer
  START WITH 1
  INCREMENT BY 1
  NO MINVALUE
  NO MAXVALUE
  CACHE 1
  OWNED BY orders.id;

CREATE TRIGGER orders_touch
  BEFORE INSERT OR UPDATE OF total ON public.orders
  FOR EACH ROW
  WHEN (new.total > 0)
  EXECUTE FUNCTION public.touch('a');

CREATE POLICY tenant_isolation ON orders
  FOR ALL
  TO app_user
  USING (tenant_id = current_setting('app.tenant')::int)
  WITH CHECK (TRUE);

GRANT SELECT, INSERT ON TABLE orders TO app;

COMMENT ON COLUMN orders.total
  IS 'The total, in cents, with tax, of all of the lines of this order, as invoiced';

COMMIT;

/*+ HashJoin(c o) */
WITH recent AS (
  SELECT customer_id, sum(total) FILTER (WHERE status = 'paid') AS spent, count(*) n
  FROM orders
  WHERE created_at > now() - interval '30 days'
  GROUP BY 1
),
top (id) AS (SELECT 1)
SELECT DISTINCT ON (c.id)
  c.id,
  c.name,
  COALESCE(r.spent, 0) AS spent,
  CASE
    WHEN r.spent > 1000 THEN 'gold'
    WHEN r.spent > 100 THEN 'silver'
    ELSE 'bronze'
  END AS tier,
  row_number() OVER (
    PARTITION BY c.region
    ORDER BY r.spent DESC NULLS LAST
    ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
  ) AS rank,
  c.data ->> 'a',
  c.tags[1:2],
  EXTRACT(year FROM c.created_at)
FROM customers c
LEFT JOIN recent r ON r.customer_id = c.id
JOIN regions g
  ON g.id = c.region_id
  AND g.active
  AND g.name NOT IN ('a very long region name', 'another long one')
  AND g.x BETWEEN 1 AND 2
LEFT JOIN LATERAL (
  SELECT max(x) AS m
  FROM unnest(c.tags) WITH ORDINALITY t (x, i)
  WHERE i > 1 AND length(x) > 3 AND x NOT LIKE 'internal%'
) m ON TRUE
WHERE
  c.active
  AND (c.balance > 0 OR c.vip)
  AND EXISTS (
    SELECT 1
    FROM orders o
    WHERE
      o.customer_id = c.id
      AND o.total > 100
      AND o.status <> 'cancelled'
      AND o.x = ANY(ARRAY[1, 2])
  ) -- paying
ORDER BY c.id, spent DESC
LIMIT 10
FOR UPDATE OF c SKIP LOCKED;

SELECT * FROM t WHERE a = ? AND b ?? 'k';

SELECT
  a, -- first
  b, /* second */
  c
FROM t
WHERE id IN (
  1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000, 11000, 12000, 13000, 14000, 15000,
  16000, 17000, 18000, 19000, 20000
)
UNION ALL
SELECT 1, 2, 3;

INSERT INTO orders (id, customer_id, total)
VALUES (1, 1, 10), (2, 1, 20)
ON CONFLICT (id) DO UPDATE
SET total = excluded.total, updated_at = now()
WHERE orders.total <> excluded.total
RETURNING *;

UPDATE orders o
SET total = o.total * (1 - d.rate), status = 'discounted'
FROM discounts d
WHERE d.customer_id = o.customer_id AND o.id = :id;

MERGE INTO stock s
USING deliveries d ON s.item = d.item
WHEN MATCHED AND d.qty > 0 THEN UPDATE SET qty = s.qty + d.qty
WHEN NOT MATCHED THEN INSERT (item, qty) VALUES (d.item, d.qty);

CREATE OR REPLACE VIEW v AS
SELECT
  l_returnflag,
  sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,
  100.00
    * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
    / sum(l_extendedprice * (1 - l_discount)) AS promo_revenue
FROM lineitem, part
WHERE l_partkey = p_partkey
GROUP BY l_returnflag
WITH CHECK OPTION;

COPY t (a, b) FROM STDIN;
1	x
\.

CREATE OR REPLACE FUNCTION transfer(p_from bigint, p_to bigint, p_amount numeric DEFAULT 0)
RETURNS TABLE (id bigint, balance numeric)
LANGUAGE plpgsql
SECURITY DEFINER
SET search_path = public, pg_temp
AS $$
<<main>>
DECLARE
  v_balance accounts.balance%TYPE;
  r record;
  n int := 0;
  c CURSOR FOR SELECT 1;
BEGIN
  -- lock first
  SELECT balance INTO STRICT v_balance FROM accounts WHERE id = p_from FOR UPDATE;

  IF v_balance < p_amount THEN
    RAISE EXCEPTION 'insufficient funds: % is less than %', v_balance, p_amount
      USING ERRCODE = 'P0001', HINT = 'Top up the account first';
  ELSIF p_amount = 0 THEN
    RETURN;
  ELSE
    NULL;
  END IF;
  FOR r IN
    SELECT *
    FROM accounts a
    JOIN owners o USING (owner_id)
    WHERE id IN (p_from, p_to)
  LOOP
    PERFORM audit(r.id);
    CONTINUE WHEN r.id = 0;
  END LOOP;
  FOR i IN 1..10 LOOP
    n := n + i;
  END LOOP;
  CASE n
    WHEN 1, 2 THEN
      n := 0;
    ELSE
      n := -1;
  END CASE;
  EXECUTE format('update %I set balance = balance - $1 where id = $2 returning balance', 'accounts')
    INTO v_balance
    USING p_amount, p_from;
  RETURN QUERY
    SELECT a.id, a.balance
    FROM accounts a
    WHERE a.id IN (p_from, p_to) AND a.closed_at IS NULL
    ORDER BY a.id;
EXCEPTION
  WHEN no_data_found OR too_many_rows THEN
    RAISE NOTICE 'none'; -- ignore
    -- nothing more
END main
$$;

CREATE FUNCTION add(a int, b int)
RETURNS int
AS $$
  SELECT a + b
$$ LANGUAGE sql IMMUTABLE;

CREATE FUNCTION f()
RETURNS int
BEGIN ATOMIC
  SELECT 1;
  SELECT 2;
END;

DO $$
BEGIN
  IF NOT EXISTS (SELECT 1 FROM pg_roles WHERE rolname = 'app') THEN
    CREATE ROLE app LOGIN PASSWORD 'x';
  END IF;
END
$$;

EXPLAIN (ANALYZE, BUFFERS) SELECT count(*) FROM t \gset
-- the end

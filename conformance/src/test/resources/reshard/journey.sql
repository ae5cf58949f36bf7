-- A shop whose orders go through a function and a trigger. The history has no key.
CREATE TABLE products (id int PRIMARY KEY, price numeric NOT NULL);
CREATE TABLE customers (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email text NOT NULL UNIQUE, spent numeric NOT NULL DEFAULT 0);
CREATE TABLE orders (
    id bigserial PRIMARY KEY,
    customer_id int NOT NULL REFERENCES customers,
    product_id int NOT NULL REFERENCES products,
    token bigint NOT NULL UNIQUE,
    total numeric NOT NULL,
    placed timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE history (token bigint, noted text);

CREATE FUNCTION charge() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE customers SET spent = spent + NEW.total WHERE id = NEW.customer_id;
    INSERT INTO history VALUES (NEW.token, 'new');
    RETURN NULL;
END $$;
CREATE TRIGGER charge AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION charge();

CREATE FUNCTION place_order(customer int, product int, given bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    made bigint;
BEGIN
    INSERT INTO orders (customer_id, product_id, token, total, placed)
    SELECT customer, id, given, price, now() FROM products WHERE id = product RETURNING id INTO made;
    UPDATE history SET noted = 'placed' WHERE token = given;
    RETURN made;
END $$;

INSERT INTO products SELECT n, n * 1.25 FROM generate_series(1, 5) n;
INSERT INTO customers (email) SELECT n || '@example.com' FROM generate_series(1, 20) n;

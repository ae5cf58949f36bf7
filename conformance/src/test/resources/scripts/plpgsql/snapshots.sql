-- STABLE functions see what their statement sees, whatever is written meanwhile.

-- case: functions
CREATE TABLE ledger (id int PRIMARY KEY, tag text UNIQUE, amount int NOT NULL, at timestamptz, weights float8[], state mood);
SELECT __neki.shard_table('ledger');
INSERT INTO ledger SELECT i, 't' || i, i, '2020-01-01 12:00+00'::timestamptz + i * interval '1 day', ARRAY[i / 3.0::float8, NULL], 'calm' FROM generate_series(1, 600) i;
CREATE FUNCTION ledger_sum() RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(amount) FROM ledger); END $$;
CREATE FUNCTION ledger_bump() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN UPDATE ledger SET amount = amount + 1; RETURN ledger_sum(); END $$;
CREATE FUNCTION around_a_write() RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    before bigint := ledger_sum();
    during bigint := ledger_bump();
BEGIN
    RETURN concat_ws(' ', before, during, ledger_sum(), (SELECT sum(amount) FROM ledger), (SELECT amount FROM ledger WHERE id = 7));
END $$;

-- case: a statement's writes are hidden from its STABLE functions
BEGIN;
SELECT ledger_sum();
UPDATE ledger SET amount = amount + 1 WHERE id < 5;
SELECT ledger_sum(), ledger_bump(), ledger_sum();
SELECT id, amount, ledger_bump(), ledger_sum() FROM ledger WHERE id IN (1, 2, 3) ORDER BY id;
SELECT around_a_write();
ROLLBACK;

-- case: and under REPEATABLE READ
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT ledger_sum(), ledger_bump(), ledger_sum();
SELECT around_a_write();
ROLLBACK;

-- case: and outside a block
SELECT around_a_write();
SELECT ledger_sum(), ledger_bump(), ledger_sum();

-- case: handlers go on in the same snapshot
CREATE FUNCTION despite_errors() RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    seen text := '';
    query text;
BEGIN
    FOREACH query IN ARRAY ARRAY['SELECT sum(1 / (id - 300)) FROM ledger', 'SELECT count(*) FROM ledger WHERE id > 1 / 0',
        'SELECT count(*) FROM nowhere', 'SELECT ledger_bump() / 0', 'SELECT ledger_bump()'] LOOP
        BEGIN
            EXECUTE query;
        EXCEPTION WHEN OTHERS THEN
            seen := seen || SQLSTATE || ' ' || SQLERRM;
        END;
        seen := seen || ' ' || (SELECT sum(amount) FROM ledger) || ', ';
    END LOOP;
    RETURN seen;
END $$;
BEGIN;
SELECT despite_errors();
COMMIT;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT despite_errors();
COMMIT;

-- case: parameters, many rows, cursors and a global index
CREATE FUNCTION retag() RETURNS int LANGUAGE plpgsql AS $$ BEGIN DELETE FROM ledger WHERE tag = 't9'; INSERT INTO ledger VALUES (9001, 't9', 0); RETURN 0; END $$;
CREATE FUNCTION as_it_was(since timestamptz, wanted mood, smallest positive, short code, two pair) RETURNS SETOF text LANGUAGE plpgsql STABLE AS $$
DECLARE
    rest refcursor;
    one ledger;
    percent text := '100% ''$1''';
BEGIN
    PERFORM retag();
    RETURN NEXT (SELECT id::text FROM ledger WHERE tag = 't9');
    RETURN NEXT (SELECT md5(string_agg(l::text, ',' ORDER BY id)) FROM ledger l WHERE at > since AND state = wanted AND amount >= smallest);
    RETURN QUERY SELECT concat(percent, short, two, id % 7, weights) FROM ledger WHERE id IN (two.n, 9, 9001) ORDER BY id;
    RETURN NEXT (SELECT count(*)::text FROM ledger a JOIN ledger b ON b.amount = a.id + 20 AND b.weights[1] > a.weights[1]);
    OPEN rest FOR SELECT * FROM ledger ORDER BY id OFFSET 598;
    LOOP
        FETCH rest INTO one;
        EXIT WHEN NOT FOUND;
        RETURN NEXT one::text;
    END LOOP;
END $$;
BEGIN;
SELECT * FROM as_it_was('2020-02-01', 'calm', 3, 'ab', '(4,"{x,NULL}")');
ROLLBACK;

-- case: a cursor keeps its snapshot
BEGIN;
DECLARE later CURSOR FOR SELECT i, ledger_sum() + ledger_bump() * 0 FROM generate_series(1, 3) i;
UPDATE ledger SET amount = 0 WHERE id = 8;
SAVEPOINT s;
SELECT 1 / 0;
ROLLBACK TO s;
FETCH ALL FROM later;
ROLLBACK;

-- case: a table beneath a policy
CREATE TABLE guarded (id int PRIMARY KEY, grp int);
SELECT __neki.shard_table('guarded');
INSERT INTO guarded SELECT i, i % 5 FROM generate_series(1, 600) i;
CREATE TABLE allowed (id int PRIMARY KEY, grp int);
SELECT __neki.shard_table('allowed');
INSERT INTO allowed VALUES (1, 2), (2, 4), (3, 0);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY listed ON guarded USING (grp IN (SELECT grp FROM allowed));
GRANT SELECT ON guarded, allowed, ledger TO plpgsql_clerk;
CREATE FUNCTION guarded_sum() RETURNS bigint LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT sum(id) FROM guarded); END $$;
BEGIN;
SET LOCAL ROLE plpgsql_clerk;
SELECT guarded_sum(), max(id) FROM guarded;
ROLLBACK;

-- case: a STABLE function reports the client's isolation level
CREATE FUNCTION level() RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN PERFORM FROM accounts; RETURN current_setting('transaction_isolation'); END $$;
SELECT level();

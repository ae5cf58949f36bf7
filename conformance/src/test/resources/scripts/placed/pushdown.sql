-- setup: setup.sql
-- after: contents.sql

-- # keys
CREATE PROCEDURE move(source int, target int, sum int) LANGUAGE plpgsql AS $$ DECLARE who int; BEGIN FOR step IN 1..2 LOOP who := CASE WHEN step = 1 THEN source ELSE target END; UPDATE accounts SET balance = balance + sum * (2 * step - 3) WHERE id = who; INSERT INTO entries SELECT id, 100 + count(n), sum FROM accounts LEFT JOIN entries ON account = id WHERE id = who GROUP BY id; END LOOP; END $$;
CALL move(1, 1, 5);
CALL move(1, 6, 7);
CALL move($1, $2, 3); -- [6, 6]
CALL move($1, $2, 3); -- [2, 6]
CALL move($1, $2, 3); -- [null, 6]
DO $$ DECLARE who int := 6; BEGIN DELETE FROM entries WHERE account = who AND n < 100; END $$;
CREATE FUNCTION total(who int) RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT sum(amount) FROM accounts JOIN entries ON account = id WHERE id = who); END $$;
SELECT total(who) FROM (SELECT $1::json AS body) request, LATERAL json_to_record(body) AS _(who int); -- ["{\"who\": 1, \"x\": {\"who\": 2}, \"who\": \"6\"}"]
SELECT total(who) FROM jsonb_to_record('{"who": 3}') AS _(who int);
SELECT total(who) FROM jsonb_to_record('{"other": 3}') AS _(who int);
CREATE FUNCTION empty(ids int[]) RETURNS void LANGUAGE plpgsql AS $$ DECLARE who int; BEGIN FOREACH who IN ARRAY ids LOOP DELETE FROM entries WHERE account = who; END LOOP; END $$;
SELECT empty('{4, 4}'), empty('{}');
SELECT empty($1); -- ["{5, 7, 8}"]

-- # hidden calls
CREATE TYPE crate AS (size int);
CREATE FUNCTION everyone(crate) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM accounts); END $$;
CREATE CAST (crate AS int) WITH FUNCTION everyone(crate) AS IMPLICIT;
CREATE FUNCTION assigned() RETURNS int LANGUAGE plpgsql AS $$ DECLARE one crate := ROW(1); n int; BEGIN n := one; RETURN n + (one).everyone; END $$;
SELECT ROW(1)::crate + 0, (ROW(1)::crate).everyone, assigned();
SELECT count(*) FROM pg_class WHERE relname = 'accounts';

-- # session values
CREATE FUNCTION me(who int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM accounts WHERE id = who; RETURN concat_ws(' ', pg_backend_pid(), inet_client_port(), txid_current(), current_query()); END $$;
SELECT me(6) = concat_ws(' ', pg_backend_pid(), inet_client_port(), txid_current(), current_query());
CREATE FUNCTION xact(who int) RETURNS xid8 LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM accounts WHERE id = who; RETURN pg_current_xact_id(); END $$;
SELECT count(DISTINCT xact(id)) FROM accounts;
CREATE FUNCTION size() RETURNS bigint LANGUAGE sql AS $$ SELECT 0; SELECT pg_relation_size('accounts') $$;
CREATE VIEW mine AS SELECT pg_backend_pid() AS pid, pg_relation_size('accounts') AS size, (SELECT count(*) FROM pg_stat_activity WHERE pid = pg_backend_pid()) AS seen;
SELECT pid = pg_backend_pid(), size = pg_relation_size('accounts'), size = size(), seen FROM mine;
CREATE TABLE visits (account int, pid int DEFAULT pg_backend_pid(), said text DEFAULT current_query()); CREATE TABLE local_visits (LIKE visits INCLUDING DEFAULTS);
SELECT __neki.shard_table('visits', 'account');
INSERT INTO visits VALUES (6);
INSERT INTO visits SELECT id FROM accounts;
INSERT INTO local_visits VALUES (6);
COPY visits (account) FROM STDIN; -- "1\n6\n"
COPY local_visits (account) FROM STDIN; -- "1\n"
SELECT said, count(*), bool_and(pid = pg_backend_pid()) FROM (TABLE visits UNION ALL TABLE local_visits) v GROUP BY said ORDER BY said;

CREATE TABLE drafts (account int, pid int DEFAULT pg_backend_pid());
SELECT __neki.shard_table('drafts', 'account');
INSERT INTO drafts SELECT id FROM accounts;
INSERT INTO drafts VALUES (6, 0);
ALTER TABLE drafts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON drafts USING (pid = pg_backend_pid());
SET ROLE pg_read_all_data;
SELECT count(*) FROM drafts;
SELECT account, pid = pg_backend_pid() FROM drafts WHERE account = 6;
SELECT account FROM drafts WHERE account = (SELECT min(id) FROM accounts);
SELECT account FROM drafts WHERE account IN (1, 2, 3, 4, 5) ORDER BY 1;
RESET ROLE;

-- # queries in strings
CREATE EXTENSION tablefunc;
SELECT query_to_xml(format('SELECT id, name AS "a b", NULL::date AS d, ARRAY[id] AS l FROM %I ORDER BY id', relname), true, false, '') FROM pg_class WHERE oid = 'accounts'::regclass;
SELECT query_to_xml('SELECT FROM accounts', true, true, 'x'), query_to_xml(NULL, true, true, ''), query_to_xml('SELECT * FROM accounts WHERE false', true, false, '');
SELECT * FROM crosstab('SELECT account, n::text, amount FROM entries ORDER BY 1, n') AS t(account int, first int, second int);
SELECT * FROM crosstab('SELECT account, n % 2, amount FROM entries ORDER BY 1, n', 'SELECT DISTINCT n % 2 FROM entries ORDER BY 1') AS t(account int, even int, odd int);
SELECT * FROM ts_stat('SELECT to_tsvector(''simple'', name || '' all'') FROM accounts') ORDER BY word;
SELECT ts_rewrite('a1 & a6 & b'::tsquery, 'SELECT name::tsquery, ''z''::tsquery FROM accounts ORDER BY id');
SELECT query_to_xml('SELECT missing FROM accounts', true, true, '');

-- # refused
SELECT table_to_xml('accounts', true, true, '');

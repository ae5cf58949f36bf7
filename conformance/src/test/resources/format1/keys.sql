-- The helpers that format 1 makes for the keys of UpgradeTest's tables, with words in place of their ids. This file never changes.
-- c1e9d77e-91cc-394f-aa02-d6bc1a6df462
LOCK TABLE ONLY public.orders, ONLY public.accounts IN SHARE ROW EXCLUSIVE MODE;
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referenced_r(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.accounts found WHERE found.id::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referenced_r', 'public.accounts'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referrers_r(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referrers_r', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referenced_p(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.accounts found WHERE found.id::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referenced_p', 'public.accounts'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referrers_p(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referrers_p', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_find_referenced_r(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.accounts found WHERE found.id::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 OFFSET 0)); END';
SELECT pg_neki.adopt('KEY_ID_find_referenced_r', 'public.accounts'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_scan() RETURNS TABLE (key text[], hashed bytea, shard_key bytea) STABLE SET search_path = pg_catalog, pg_temp SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN QUERY SELECT DISTINCT ARRAY[CASE WHEN found.account IS NOT NULL THEN pg_catalog.format(''%s'', found.account) END COLLATE pg_catalog."default"]::pg_catalog.text[], pg_catalog.record_send(ROW(found.account)), NULL::bytea FROM ONLY public.orders found WHERE num_nulls(found.account) = 0; END';
SELECT pg_neki.adopt('KEY_ID_scan', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_recent(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (
    SELECT jsonb_build_array(given.position, found.xmax = 0)
    FROM jsonb_array_elements($1 -> ''keys'') WITH ORDINALITY AS given (key, position),
        LATERAL (SELECT xmax FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4
                 AND age(xmin) BETWEEN 0 AND age(($1 ->> ''since'')::xid8::xid) LIMIT 1) found
    LIMIT 1);
END';
SELECT pg_neki.adopt('KEY_ID_recent', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_deleted(jsonb) RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
DECLARE
    __neki_key pg_catalog.jsonb;
BEGIN
    IF false THEN
        UPDATE ONLY public.orders found SET account = (__neki_key OPERATOR(pg_catalog.->>) 1)::pg_catalog.int4 FROM pg_catalog.jsonb_array_elements($1) AS given (__neki_key) WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (__neki_key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4;
    ELSE
        FOR __neki_key IN SELECT pg_catalog.jsonb_array_elements($1) LOOP DELETE FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (__neki_key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4; END LOOP;
    END IF;
    RETURN NULL;
END';
SELECT pg_neki.adopt('KEY_ID_deleted', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_referrer() RETURNS trigger SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN IF current_setting(''session_replication_role'') = ''replica'' AND current_setting(''__neki.raw_rows'', true) = ''on'' THEN
    RETURN NULL;
END IF;
 IF num_nulls(NEW.account) = 0 THEN INSERT INTO pg_neki.changes (id, kind, weight, key, hashed, new_key) VALUES (''KEY_ID'', CASE WHEN TG_OP = ''INSERT'' OR record_image_ne(ROW(OLD.account), ROW(NEW.account)) THEN ''REFERRED'' ELSE ''MOVED'' END, 1, ARRAY[CASE WHEN NEW.account IS NOT NULL THEN pg_catalog.format(''%s'', NEW.account) END COLLATE pg_catalog."default"]::pg_catalog.text[], pg_catalog.record_send(ROW(NEW.account)), NULL); END IF; RETURN NULL; END';
SELECT pg_neki.adopt('KEY_ID_referrer', NULL, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 0
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_referenced() RETURNS trigger SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN IF current_setting(''session_replication_role'') = ''replica'' AND current_setting(''__neki.raw_rows'', true) = ''on'' THEN
    RETURN NULL;
END IF;
 IF num_nulls(OLD.id) = 0 THEN INSERT INTO pg_neki.changes (id, kind, weight, key, hashed, new_key) VALUES (''KEY_ID'', TG_OP || ''D'', 1, ARRAY[CASE WHEN OLD.id IS NOT NULL THEN pg_catalog.format(''%s'', OLD.id) END COLLATE pg_catalog."default"]::pg_catalog.text[], pg_catalog.record_send(ROW(OLD.id)), CASE WHEN TG_OP = ''UPDATE'' THEN ARRAY[CASE WHEN NEW.id IS NOT NULL THEN pg_catalog.format(''%s'', NEW.id) END COLLATE pg_catalog."default"]::pg_catalog.text[] END); END IF; RETURN NULL; END';
SELECT pg_neki.adopt('KEY_ID_referenced', NULL, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 0
SELECT pg_neki.watch_foreign_key('KEY_ID', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey'), 'record_image_ne(ROW(OLD.account), ROW(NEW.account)) AND num_nulls(NEW.account) = 0', 'record_image_ne(ROW(OLD.id), ROW(NEW.id))');
SELECT pg_neki.register('KEY_ID', '0d8afa3e-1598-387a-8301-e3d5414c4df7', '');
-- false
LOCK TABLE ONLY public.accounts IN SHARE ROW EXCLUSIVE MODE;
CREATE TABLE IF NOT EXISTS pg_neki.INDEX_ID (hash bigint NOT NULL, owner bigint NOT NULL, k1 pg_catalog.text COLLATE pg_catalog."default");
CREATE UNIQUE INDEX IF NOT EXISTS INDEX_ID_key ON pg_neki.INDEX_ID (hash, k1 pg_catalog.text_ops) ;
UPDATE pg_class SET relreplident = 'f' WHERE oid = 'pg_neki.INDEX_ID'::regclass;
SELECT pg_neki.tie('pg_class', 'pg_neki.INDEX_ID'::regclass, 'pg_class', 'public.accounts_email_key'::regclass);
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_scan() RETURNS TABLE (key text[], hashed bytea, shard_key bytea) STABLE SET search_path = pg_catalog, pg_temp SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN QUERY SELECT ARRAY[CASE WHEN ((email) COLLATE pg_catalog."default") IS NOT NULL THEN pg_catalog.format(''%s'', ((email) COLLATE pg_catalog."default")) END COLLATE pg_catalog."default"]::pg_catalog.text[] AS key, pg_catalog.record_send(ROW(((email) COLLATE pg_catalog."default"))) AS hashed, pg_catalog.record_send(ROW(id)) AS shard_key FROM ONLY public.accounts WHERE pg_catalog.num_nulls(((email) COLLATE pg_catalog."default")) OPERATOR(pg_catalog.=) 0; END';
SELECT pg_neki.adopt('INDEX_ID_scan', 'public.accounts'::regclass, 'pg_class', 'public.accounts_email_key'::regclass); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_stored() RETURNS TABLE (key text[], hashed bytea, shard_key bytea) STABLE SET search_path = pg_catalog, pg_temp SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN QUERY SELECT ARRAY[CASE WHEN k1 IS NOT NULL THEN pg_catalog.format(''%s'', k1) END COLLATE pg_catalog."default"]::pg_catalog.text[], int8send(hash), int8send(owner) FROM pg_neki.INDEX_ID; END';
SELECT pg_neki.adopt('INDEX_ID_stored', NULL, 'pg_class', 'public.accounts_email_key'::regclass); -- 0
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_owners(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (
    SELECT jsonb_agg(owner ORDER BY position) FROM (
        SELECT position, coalesce(
            (SELECT stored.owner FROM pg_neki.INDEX_ID stored WHERE stored.hash = (given).hash AND stored.k1 OPERATOR(pg_catalog.=) (given).k1 LIMIT 1),
            first_value((given).owner) OVER (PARTITION BY (given).hash, (given).k1 ORDER BY position)) AS owner
        FROM (SELECT literal::pg_neki.INDEX_ID AS given, position
              FROM jsonb_array_elements_text($1) WITH ORDINALITY AS e (literal, position) OFFSET 0) entries) found);
END';
SELECT pg_neki.adopt('INDEX_ID_owners', NULL, 'pg_class', 'public.accounts_email_key'::regclass); -- 0
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_change(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
DECLARE
    entry_text text;
    given pg_neki.INDEX_ID;
BEGIN
    FOR entry_text IN SELECT jsonb_array_elements_text($1 -> ''removed'') LOOP
        given := entry_text::pg_neki.INDEX_ID;
        FOR look IN 1..2 LOOP
            DELETE FROM pg_neki.INDEX_ID WHERE ctid = (
                SELECT ctid FROM pg_neki.INDEX_ID stored WHERE stored.hash = given.hash AND stored.k1 OPERATOR(pg_catalog.=) given.k1 AND stored.owner = given.owner LIMIT 1 FOR UPDATE SKIP LOCKED);
            EXIT WHEN FOUND;
            IF NOT pg_neki.is_as_seen(''pg_neki.INDEX_ID'')
                OR current_setting(''transaction_isolation'') NOT LIKE ''read %'' AND NOT pg_neki.is_filled(''INDEX_ID'') THEN
                RAISE serialization_failure USING MESSAGE = ''could not serialize access due to a concurrent build of an index'';
            END IF;
        END LOOP;
    END LOOP;
    INSERT INTO pg_neki.INDEX_ID
    SELECT (added).* FROM (SELECT literal::pg_neki.INDEX_ID AS added FROM jsonb_array_elements_text($1 -> ''added'') literal OFFSET 0) entries;
    RETURN NULL;
END';
SELECT pg_neki.adopt('INDEX_ID_change', NULL, 'pg_class', 'public.accounts_email_key'::regclass); -- 0
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_note() RETURNS trigger SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN
    IF current_setting(''session_replication_role'') = ''replica'' AND current_setting(''__neki.raw_rows'', true) = ''on'' THEN
    RETURN NULL;
END IF;

    IF TG_OP = ''TRUNCATE'' THEN
        INSERT INTO pg_neki.changes (id, kind, weight) VALUES (''INDEX_ID'', ''TRUNCATED'', 1);
    END IF;
    IF TG_OP IN (''DELETE'', ''UPDATE'') THEN INSERT INTO pg_neki.changes (id, kind, weight, key, hashed, shard_key) SELECT ''INDEX_ID'', ''ENTRY'', -1, * FROM (SELECT ARRAY[CASE WHEN ((email) COLLATE pg_catalog."default") IS NOT NULL THEN pg_catalog.format(''%s'', ((email) COLLATE pg_catalog."default")) END COLLATE pg_catalog."default"]::pg_catalog.text[] AS key, pg_catalog.record_send(ROW(((email) COLLATE pg_catalog."default"))) AS hashed, pg_catalog.record_send(ROW(id)) AS shard_key FROM (SELECT OLD.email AS email, OLD.id AS id) watched WHERE pg_catalog.num_nulls(((email) COLLATE pg_catalog."default")) OPERATOR(pg_catalog.=) 0) entry; END IF;
    IF TG_OP OPERATOR(pg_catalog.=) ANY (''{INSERT,UPDATE}'') THEN INSERT INTO pg_neki.changes (id, kind, weight, key, hashed, shard_key) SELECT ''INDEX_ID'', ''ENTRY'', 1, * FROM (SELECT ARRAY[CASE WHEN ((email) COLLATE pg_catalog."default") IS NOT NULL THEN pg_catalog.format(''%s'', ((email) COLLATE pg_catalog."default")) END COLLATE pg_catalog."default"]::pg_catalog.text[] AS key, pg_catalog.record_send(ROW(((email) COLLATE pg_catalog."default"))) AS hashed, pg_catalog.record_send(ROW(id)) AS shard_key FROM (SELECT NEW.email AS email, NEW.id AS id) watched WHERE pg_catalog.num_nulls(((email) COLLATE pg_catalog."default")) OPERATOR(pg_catalog.=) 0) entry; END IF;
    RETURN NULL;
END';
SELECT pg_neki.adopt('INDEX_ID_note', NULL, 'pg_class', 'public.accounts_email_key'::regclass); -- 0
SELECT pg_neki.watch('public.accounts'::regclass, 'INDEX_ID_rows', 'INSERT OR DELETE', NULL, 'INDEX_ID_note', 'A', NULL, 'pg_class', 'public.accounts_email_key'::regclass);
SELECT pg_neki.watch('public.accounts'::regclass, 'INDEX_ID_update', 'UPDATE', 'record_image_ne(ROW(OLD.email, OLD.id), ROW(NEW.email, NEW.id))', 'INDEX_ID_note', 'A', NULL, 'pg_class', 'public.accounts_email_key'::regclass);
SELECT pg_neki.watch('public.accounts'::regclass, 'INDEX_ID_truncate', 'TRUNCATE', NULL, 'INDEX_ID_note', 'A', NULL, 'pg_class', 'public.accounts_email_key'::regclass);
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_lock(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
DECLARE
    __neki_key jsonb;
    __neki_entry jsonb;
    __neki_entries jsonb[] := ''{}'';
    __neki_taken integer := 0;
BEGIN
    FOR __neki_key IN SELECT jsonb_array_elements($1) LOOP
        IF __neki_taken = 0 THEN
            PERFORM FROM ONLY public.accounts WHERE ((email) COLLATE pg_catalog."default") OPERATOR(pg_catalog.=) (__neki_key ->> 0)::pg_catalog.text FOR SHARE;
        END IF;
        SELECT jsonb_build_array(key, encode(hashed, ''hex''), encode(shard_key, ''hex'')) INTO __neki_entry FROM (SELECT ARRAY[CASE WHEN ((email) COLLATE pg_catalog."default") IS NOT NULL THEN pg_catalog.format(''%s'', ((email) COLLATE pg_catalog."default")) END COLLATE pg_catalog."default"]::pg_catalog.text[] AS key, pg_catalog.record_send(ROW(((email) COLLATE pg_catalog."default"))) AS hashed, pg_catalog.record_send(ROW(id)) AS shard_key FROM ONLY public.accounts WHERE ((email) COLLATE pg_catalog."default") OPERATOR(pg_catalog.=) (__neki_key ->> 0)::pg_catalog.text FOR SHARE SKIP LOCKED) entry;
        IF FOUND THEN
            __neki_entries := __neki_entries || __neki_entry;
        ELSE
            EXIT WHEN EXISTS (SELECT FROM ONLY public.accounts WHERE ((email) COLLATE pg_catalog."default") OPERATOR(pg_catalog.=) (__neki_key ->> 0)::pg_catalog.text);
        END IF;
        __neki_taken := __neki_taken + 1;
    END LOOP;
    RETURN jsonb_build_object(''taken'', __neki_taken, ''entries'', __neki_entries);
END';
SELECT pg_neki.adopt('INDEX_ID_lock', 'public.accounts'::regclass, 'pg_class', 'public.accounts_email_key'::regclass); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_take(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
DECLARE
    __neki_key jsonb;
    __neki_row record;
    __neki_taken text[];
BEGIN
    FOR __neki_key IN SELECT jsonb_array_elements($1) LOOP
        DELETE FROM ONLY public.accounts taken WHERE ((email) COLLATE pg_catalog."default") OPERATOR(pg_catalog.=) (__neki_key ->> 0)::pg_catalog.text RETURNING taken.* INTO __neki_row;
        CONTINUE WHEN NOT FOUND;
        
        __neki_taken := __neki_taken || __neki.exact_text(__neki_row);
    END LOOP;
    RETURN to_jsonb(__neki_taken);
END';
SELECT pg_neki.adopt('INDEX_ID_take', 'public.accounts'::regclass, 'pg_class', 'public.accounts_email_key'::regclass); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.INDEX_ID_put(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN
    INSERT INTO public.accounts (id, email) OVERRIDING SYSTEM VALUE
    SELECT (moved).id, (moved).email FROM (SELECT literal::public.accounts AS moved FROM jsonb_array_elements_text($1) literal OFFSET 0) given;
    RETURN NULL;
END';
SELECT pg_neki.adopt('INDEX_ID_put', 'public.accounts'::regclass, 'pg_class', 'public.accounts_email_key'::regclass); -- 2d27d379
SELECT pg_neki.register('INDEX_ID', 'da4b0bf6-70b7-3e7b-b7cb-805312644159', '[-9223372036854775808, 0][shard1, shard2]');
DELETE FROM pg_neki.changes WHERE id = 'INDEX_ID';

-- 0ab46db7-b965-3c84-b4fa-259fb6507eb5
LOCK TABLE ONLY public.orders, ONLY public.accounts IN SHARE ROW EXCLUSIVE MODE;
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referenced_r(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.accounts found WHERE found.id::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referenced_r', 'public.accounts'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referrers_r(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referrers_r', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referenced_p(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.accounts found WHERE found.id::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referenced_p', 'public.accounts'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_lock_referrers_p(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 FOR KEY SHARE)); END';
SELECT pg_neki.adopt('KEY_ID_lock_referrers_p', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_find_referenced_r(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (SELECT jsonb_agg(given.position) FROM pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position) WHERE EXISTS (SELECT FROM ONLY public.accounts found WHERE found.id::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4 OFFSET 0)); END';
SELECT pg_neki.adopt('KEY_ID_find_referenced_r', 'public.accounts'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_scan() RETURNS TABLE (key text[], hashed bytea, shard_key bytea) STABLE SET search_path = pg_catalog, pg_temp SET row_security = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN QUERY SELECT DISTINCT ARRAY[CASE WHEN found.account IS NOT NULL THEN pg_catalog.format(''%s'', found.account) END COLLATE pg_catalog."default"]::pg_catalog.text[], pg_catalog.record_send(ROW(found.account)), NULL::bytea FROM ONLY public.orders found WHERE num_nulls(found.account) = 0; END';
SELECT pg_neki.adopt('KEY_ID_scan', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_recent(jsonb) RETURNS jsonb SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN RETURN (
    SELECT jsonb_build_array(given.position, found.xmax = 0)
    FROM jsonb_array_elements($1 -> ''keys'') WITH ORDINALITY AS given (key, position),
        LATERAL (SELECT xmax FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (given.key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4
                 AND age(xmin) BETWEEN 0 AND age(($1 ->> ''since'')::xid8::xid) LIMIT 1) found
    LIMIT 1);
END';
SELECT pg_neki.adopt('KEY_ID_recent', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_deleted(jsonb) RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
DECLARE
    __neki_key pg_catalog.jsonb;
BEGIN
    IF false THEN
        UPDATE ONLY public.orders found SET account = (__neki_key OPERATOR(pg_catalog.->>) 1)::pg_catalog.int4 FROM pg_catalog.jsonb_array_elements($1) AS given (__neki_key) WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (__neki_key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4;
    ELSE
        FOR __neki_key IN SELECT pg_catalog.jsonb_array_elements($1) LOOP DELETE FROM ONLY public.orders found WHERE found.account::pg_catalog.int4 OPERATOR(pg_catalog.=) (__neki_key OPERATOR(pg_catalog.->>) 0)::pg_catalog.int4::pg_catalog.int4; END LOOP;
    END IF;
    RETURN NULL;
END';
SELECT pg_neki.adopt('KEY_ID_deleted', 'public.orders'::regclass, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 2d27d379
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_referrer() RETURNS trigger SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN IF current_setting(''session_replication_role'') = ''replica'' AND current_setting(''__neki.raw_rows'', true) = ''on'' THEN
    RETURN NULL;
END IF;
 IF num_nulls(NEW.account) = 0 THEN INSERT INTO pg_neki.changes (id, kind, weight, key, hashed, new_key) VALUES (''KEY_ID'', CASE WHEN TG_OP = ''INSERT'' OR record_image_ne(ROW(OLD.account), ROW(NEW.account)) THEN ''REFERRED'' ELSE ''MOVED'' END, 1, ARRAY[CASE WHEN NEW.account IS NOT NULL THEN pg_catalog.format(''%s'', NEW.account) END COLLATE pg_catalog."default"]::pg_catalog.text[], pg_catalog.record_send(ROW(NEW.account)), NULL); END IF; RETURN NULL; END';
SELECT pg_neki.adopt('KEY_ID_referrer', NULL, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 0
CREATE OR REPLACE FUNCTION pg_neki.KEY_ID_referenced() RETURNS trigger SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql SECURITY DEFINER AS '#variable_conflict use_column
BEGIN IF current_setting(''session_replication_role'') = ''replica'' AND current_setting(''__neki.raw_rows'', true) = ''on'' THEN
    RETURN NULL;
END IF;
 IF num_nulls(OLD.id) = 0 THEN INSERT INTO pg_neki.changes (id, kind, weight, key, hashed, new_key) VALUES (''KEY_ID'', TG_OP || ''D'', 1, ARRAY[CASE WHEN OLD.id IS NOT NULL THEN pg_catalog.format(''%s'', OLD.id) END COLLATE pg_catalog."default"]::pg_catalog.text[], pg_catalog.record_send(ROW(OLD.id)), CASE WHEN TG_OP = ''UPDATE'' THEN ARRAY[CASE WHEN NEW.id IS NOT NULL THEN pg_catalog.format(''%s'', NEW.id) END COLLATE pg_catalog."default"]::pg_catalog.text[] END); END IF; RETURN NULL; END';
SELECT pg_neki.adopt('KEY_ID_referenced', NULL, 'pg_constraint', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey')); -- 0
SELECT pg_neki.watch_foreign_key('KEY_ID', pg_neki.constraint_of('public.orders'::regclass, 'orders_account_fkey'), 'record_image_ne(ROW(OLD.account, OLD.id), ROW(NEW.account, NEW.id)) AND num_nulls(NEW.account) = 0', 'record_image_ne(ROW(OLD.id), ROW(NEW.id))');
SELECT pg_neki.register('KEY_ID', 'b2708efe-e48f-358d-aae9-59a5937ef296', '');

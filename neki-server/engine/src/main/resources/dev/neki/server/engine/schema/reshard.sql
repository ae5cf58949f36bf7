-- Workflows, which move rows while clients go on. Only the log of the maintenance database on the authoritative shard
-- is used. One workflow runs at a time.
CREATE TABLE IF NOT EXISTS __neki.workflow_log (
    id bigint PRIMARY KEY,
    format integer NOT NULL,
    goal jsonb,
    state jsonb NOT NULL,
    all_databases boolean NOT NULL,
    hold_until timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE UNIQUE INDEX IF NOT EXISTS one_workflow_at_a_time ON __neki.workflow_log ((true)) WHERE finished_at IS NULL;

-- One row. Each step of a move replaces the revision on all shards at once. The authoritative shard also keeps what has
-- been copied, and the name of the last workflow that has switched this database.
CREATE TABLE IF NOT EXISTS __neki.move_state (
    revision bigint NOT NULL,
    copies jsonb NOT NULL,
    switched_by text NOT NULL,
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);

-- Holds the shadows. Tools such as pg_dump skip a schema with this prefix.
SET LOCAL allow_system_table_mods = on;
CREATE SCHEMA IF NOT EXISTS pg_neki_move;
SET LOCAL allow_system_table_mods = off;

-- A shadow has the rows that its original will have on this shard after the switch, in files that fit the original.
-- The first two statements take rows as an array of record literals, and count them. The third makes an index for the
-- second.
CREATE TABLE IF NOT EXISTS __neki.shadows (
    name text PRIMARY KEY,
    original oid NOT NULL,
    shadow oid NOT NULL,
    owner oid NOT NULL,
    insertion text NOT NULL,
    removal text NOT NULL,
    finder text,
    shape text,
    swapped boolean NOT NULL DEFAULT false
);

-- The rows that one transaction adds to shadows (1) and takes from them (-1).
CREATE UNLOGGED TABLE IF NOT EXISTS __neki.changes (shadow text NOT NULL, sign integer NOT NULL, literal text COLLATE "C" NOT NULL);

-- Carries the changes of a table that logical decoding cannot give whole. Its rows matter only in the WAL.
CREATE TABLE IF NOT EXISTS __neki.logged_rows (source oid NOT NULL, added boolean NOT NULL, literal text NOT NULL);
ALTER TABLE __neki.logged_rows REPLICA IDENTITY FULL;

-- Its settings are those of a workflow's connections.
CREATE OR REPLACE FUNCTION __neki.log_row() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres SET TimeZone = UTC SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET quote_all_identifiers = off AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        INSERT INTO __neki.logged_rows VALUES (TG_RELID, false, format('%s', OLD));
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO __neki.logged_rows VALUES (TG_RELID, true, format('%s', NEW));
    END IF;
    RETURN NULL;
END $$;

-- Clients queue behind the lock that these two need, so they give up soon.
CREATE OR REPLACE FUNCTION __neki.log_by_trigger(source regclass, publication name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '300ms' SET deadlock_timeout = '10ms' AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = source AND pubname = publication) THEN
        EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', publication, source);
    END IF;
    -- A user's trigger of that name must not be taken for this one, and hidden.
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = source AND tgname = 'neki_move' AND tgfoid = '__neki.log_row'::regproc) THEN
        EXECUTE format('CREATE TRIGGER neki_move AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION __neki.log_row()', source);
    END IF;
    UPDATE pg_trigger SET tgisinternal = true, tgenabled = 'A' WHERE tgrelid = source AND tgname = 'neki_move' AND tgenabled <> 'A';
    PERFORM pg_neki.reload(source);
END $$;

CREATE OR REPLACE FUNCTION __neki.drop_log_triggers() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '300ms' SET deadlock_timeout = '10ms' AS $$
DECLARE
    logging record;
BEGIN
    FOR logging IN SELECT tgname, tgrelid::regclass FROM pg_trigger WHERE tgfoid = '__neki.log_row'::regproc AND tgparentid = 0 LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', logging.tgname, logging.tgrelid);
    END LOOP;
END $$;

-- Changes with everything that a table's files depend on. It takes no lock.
CREATE OR REPLACE FUNCTION __neki.shape(relation oid) RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT encode(sha256(convert_to(ROW(c.relfilenode, c.relowner,
        ARRAY(SELECT ROW(attname, atttypid, atttypmod, attcollation, attgenerated)::text
              FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT ROW(indexrelid, indisvalid)::text FROM pg_index WHERE indrelid = c.oid ORDER BY indexrelid)
    )::text, 'UTF8')), 'hex')
    FROM pg_class c WHERE c.oid = relation
$$;

-- Finds rows in a shadow that has no primary key. Workflows fix the settings that a row's text depends on.
CREATE OR REPLACE FUNCTION __neki.row_hash(anyelement) RETURNS bigint LANGUAGE sql IMMUTABLE
AS 'SELECT pg_catalog.hashtextextended($1::pg_catalog.text COLLATE pg_catalog."C", 0)';

-- Makes the type as which record literals with these columns of a table are read.
CREATE OR REPLACE FUNCTION __neki.create_row_type(name text, model regclass, columns text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('DROP TYPE IF EXISTS pg_neki_move.%I; CREATE TYPE pg_neki_move.%1$I AS (%2$s)', name, (
        SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod),
            ' COLLATE ' || nullif(attcollation, 0)::regcollation), ', ' ORDER BY array_position(columns, attname::text))
        FROM pg_attribute WHERE attrelid = model AND attname = ANY (columns)));
END $$;

-- Makes an empty shadow without indexes. Its columns lie as the original's do, gaps included. For a move in place,
-- which swaps no files, a last column has each row's position among the key ranges, and an index finds the rows by that.
DROP FUNCTION IF EXISTS __neki.create_shadow(text, regclass);
CREATE OR REPLACE FUNCTION __neki.create_shadow(name text, original regclass, in_place boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shadow text := format('pg_neki_move.%I', name);
    literal text := format('pg_neki_move.%I', name || '_row');
    base pg_class := (SELECT c FROM pg_class c WHERE c.oid = original);
    stored text;
    plain_columns text[];
    alterations text;
    creation text;
    written text;
    own text;
    same text;
    finder text;
    has_expressions boolean;
BEGIN
    PERFORM __neki.drop_shadow(name);
    SELECT string_agg(definition, ', ' ORDER BY attnum),
        array_agg(attname ORDER BY attnum) FILTER (WHERE plain),
        string_agg(alteration, '' ORDER BY attnum),
        string_agg(quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE plain),
        string_agg('s.' || quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE plain),
        bool_or(attgenerated <> '')
    INTO stored, plain_columns, alterations, written, own, has_expressions
    FROM (
        SELECT attnum, attname, attgenerated, NOT attisdropped AND attgenerated = '' AS plain,
            CASE WHEN attisdropped THEN format('%I boolean', attname)
            ELSE format('%I %s', attname, format_type(atttypid, atttypmod))
                || coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation, '')
                || CASE WHEN attgenerated = '' THEN '' ELSE format(' GENERATED ALWAYS AS (%s) %s',
                    (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum),
                    CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) END
            END AS definition,
            CASE WHEN attisdropped THEN format('DROP COLUMN %I, ', attname)
            ELSE format('ALTER COLUMN %I SET STORAGE %s, ', attname,
                CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END)
                || CASE WHEN attstattarget = 0 THEN format('ALTER COLUMN %I SET STATISTICS 0, ', attname) ELSE '' END
                || CASE WHEN attcompression = 'l' THEN format('ALTER COLUMN %I SET COMPRESSION lz4, ', attname) ELSE '' END
            END AS alteration
        FROM pg_attribute WHERE attrelid = original AND attnum > 0) columns;
    IF in_place THEN
        stored := stored || ', __neki_position bigint';
        written := written || ', __neki_position';
        own := own || ', s.__neki_position';
    END IF;

    PERFORM set_config('default_tablespace', coalesce((SELECT spcname FROM pg_tablespace WHERE oid = base.reltablespace), ''), true);
    creation := format('CREATE TABLE %s (%s) USING %I WITH (%s)', shadow, stored,
        (SELECT amname FROM pg_am WHERE oid = base.relam),
        array_to_string(ARRAY(SELECT option FROM unnest(base.reloptions) option WHERE option LIKE 'fillfactor=%')
            || 'autovacuum_enabled=off'::text, ', '));
    IF has_expressions THEN
        PERFORM pg_neki.define_as(base.relowner, name, creation);
    ELSE
        EXECUTE creation;
    END IF;
    EXECUTE format('ALTER TABLE %s %s REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY, OWNER TO %s', shadow, alterations, base.relowner::regrole);
    PERFORM pg_neki.revoke_all('TABLE ' || shadow, relacl, relowner) FROM pg_class WHERE oid = shadow::regclass;
    PERFORM __neki.create_row_type(name || '_row', original, plain_columns);
    IF in_place THEN
        EXECUTE format('ALTER TYPE %s ADD ATTRIBUTE __neki_position bigint', literal);
    END IF;

    SELECT string_agg(format('s.%I OPERATOR(%s.%s) (gone.r).%1$I', a.attname, o.oprnamespace::regnamespace, o.oprname), ' AND ')
    INTO same
    FROM pg_index i, generate_series(0, i.indnkeyatts - 1) part
    JOIN LATERAL (SELECT * FROM pg_attribute WHERE attrelid = original AND attnum = i.indkey[part]) a ON true
    LEFT JOIN LATERAL (SELECT p.* FROM pg_opclass c JOIN pg_amop m ON m.amopfamily = c.opcfamily JOIN pg_operator p ON p.oid = m.amopopr
        WHERE c.oid = i.indclass[part] AND c.opcmethod = 403 AND m.amopstrategy = 3
        AND m.amoplefttype = c.opcintype AND m.amoprighttype = c.opcintype) o ON true
    WHERE i.indrelid = original AND i.indisprimary
    HAVING bool_and(a.attgenerated = '' AND o.oid IS NOT NULL);
    IF same IS NULL THEN
        same := format('__neki.row_hash(ROW(%s)::%s) = __neki.row_hash(gone.r) AND ROW(%1$s)::text = gone.r::text COLLATE "C"', own, literal);
        finder := format('CREATE INDEX ON %s (__neki.row_hash(ROW(%s)::%s))', shadow, written, literal);
    END IF;
    IF in_place THEN
        finder := concat_ws('; ', finder, format('CREATE INDEX ON %s (__neki_position)', shadow));
    END IF;
    INSERT INTO __neki.shadows (name, original, shadow, owner, finder, insertion, removal) VALUES (
        name, original, shadow::regclass, base.relowner, finder,
        format('WITH written AS (INSERT INTO %s %s SELECT * FROM unnest($1::%s[]) RETURNING 1) SELECT count(*) FROM written',
            shadow, '(' || written || ')', literal),
        format('WITH written AS (DELETE FROM %s WHERE ctid = ANY (ARRAY(SELECT found.place'
            ' FROM (SELECT x::%s AS r, count(*) AS copies FROM unnest($1) x GROUP BY x) gone,'
            ' LATERAL (SELECT s.ctid AS place FROM %1$s s WHERE %3$s LIMIT gone.copies) found)) RETURNING 1)'
            ' SELECT count(*) FROM written', shadow, literal, same));
END $$;

-- Gives a filled shadow a copy of each index of its original.
CREATE OR REPLACE FUNCTION __neki.index_shadow(wanted text) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pair __neki.shadows := (SELECT s FROM __neki.shadows s WHERE s.name = wanted);
    owner oid := (SELECT relowner FROM pg_class WHERE oid = pair.shadow);
    model record;
BEGIN
    FOR model IN
        SELECT c.oid, i.indisvalid, i.indisunique AND NOT i.indisexclusion AS is_unique, t.spcname,
            substr(pg_get_indexdef(c.oid), 1 + length(format('CREATE %sINDEX %I ON %s ',
                CASE WHEN i.indisunique THEN 'UNIQUE ' END, c.relname, pair.original::regclass))) AS definition
        FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
        WHERE i.indrelid = pair.original
    LOOP
        IF NOT model.indisvalid THEN
            RAISE object_in_use USING MESSAGE = format('index %s is not valid', model.oid::regclass);
        END IF;
        PERFORM set_config('default_tablespace', coalesce(model.spcname, ''), true);
        PERFORM pg_neki.define_as(owner, wanted || '_' || model.oid, format('CREATE %s INDEX %I ON %s %s',
            CASE WHEN model.is_unique THEN 'UNIQUE' END, wanted || '_' || model.oid, pair.shadow::regclass, model.definition));
    END LOOP;
    EXECUTE concat(pair.finder || '; ', 'ANALYZE ', pair.shadow::regclass);
    UPDATE __neki.shadows SET shape = __neki.shape(original) || __neki.shape(shadow) WHERE name = wanted;
END $$;

CREATE OR REPLACE FUNCTION __neki.drop_shadow(wanted text) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped regclass;
BEGIN
    DELETE FROM __neki.shadows WHERE name = wanted RETURNING (SELECT oid FROM pg_class WHERE oid = shadow) INTO dropped;
    IF dropped IS NOT NULL THEN
        EXECUTE format('DROP TABLE %s CASCADE', dropped);
    END IF;
    EXECUTE format('DROP TYPE IF EXISTS pg_neki_move.%I CASCADE', wanted || '_row');
END $$;

-- Returns the shadows whose files still fit their originals.
CREATE OR REPLACE FUNCTION __neki.fitting_shadows() RETURNS SETOF text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS 'SELECT name FROM __neki.shadows WHERE shape = __neki.shape(original) || __neki.shape(shadow)';

-- Returns a query's one value. A table's owner chooses the code of its domains, indexes and generated columns, so that
-- runs as the owner, inside a function which nobody has had the time to alter. That runs while a materialized view is
-- filled, which Postgres treats as it does maintenance: the code can leave behind no setting, temporary object, prepared
-- statement, held cursor or deferred trigger for the superuser to run into. A workflow has triggers off, so it may not
-- write to a table that has any, other than `written`. The value has the type of `model`, which is text or an array.
CREATE OR REPLACE FUNCTION pg_neki.run_as(
    owner oid, query text, literals text[], model anyelement DEFAULT NULL::text, written regclass DEFAULT 0) RETURNS anyelement
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := 'as_owner_' || pg_backend_pid();
    result ALIAS FOR $0;
    writes text;
BEGIN
    IF (SELECT rolsuper FROM pg_roles WHERE oid = owner) THEN
        EXECUTE query INTO result USING literals;
        RETURN result;
    END IF;
    SET CONSTRAINTS ALL IMMEDIATE;
    PERFORM set_config('__neki.owners_query', query, true), set_config('__neki.owners_literals', coalesce(literals, '{}')::text, true);
    EXECUTE format($make$
        CREATE FUNCTION pg_neki.%I() RETURNS %s LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
        DECLARE
            result %2$s;
        BEGIN
            EXECUTE current_setting('__neki.owners_query') INTO result USING current_setting('__neki.owners_literals')::text[];
            RETURN result;
        END $body$ $make$, name, pg_typeof(model));
    PERFORM pg_neki.hand_over(format('pg_neki.%I', name)::regproc, owner);
    writes := pg_neki.writes_outside(written);
    EXECUTE format('CREATE MATERIALIZED VIEW pg_neki.%1$I AS SELECT pg_neki.%1$I()', name);
    PERFORM pg_neki.require_no_writes_outside(written, writes);
    -- A long text would otherwise still point into the view's TOAST table when that is dropped. Arrays are copied anyway.
    EXECUTE format('SELECT %1$I %2$s FROM pg_neki.%1$I', name, CASE WHEN pg_typeof(model) = 'text'::regtype THEN '|| ''''' END) INTO result;
    EXECUTE format('DROP MATERIALIZED VIEW pg_neki.%1$I; DROP FUNCTION pg_neki.%1$I', name);
    RETURN result;
END $$;

-- Runs DDL on a shadow as its owner, since even to parse and check an expression may run a user's code. That code can
-- use the lent right too, so the statement must make, rename or bring in no relation but the one that is named.
CREATE OR REPLACE FUNCTION pg_neki.define_as(owner oid, made text, statement text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    lent boolean := NOT has_schema_privilege(owner, 'pg_neki_move', 'CREATE');
    known text[] := ARRAY(SELECT oid || ' ' || relname FROM pg_class WHERE relnamespace = 'pg_neki_move'::regnamespace);
    stranger name;
BEGIN
    IF lent THEN
        EXECUTE format('GRANT CREATE ON SCHEMA pg_neki_move TO %s', owner::regrole);
    END IF;
    PERFORM pg_neki.run_as(owner, statement || '; SELECT NULL', NULL);
    -- The locks tell this transaction's relations from those that others have made meanwhile.
    SELECT relname INTO stranger FROM pg_class
    WHERE relnamespace = 'pg_neki_move'::regnamespace AND oid || ' ' || relname <> ALL (known)
      AND NOT (relname = made::name AND relkind IN ('r', 'i')) AND oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid());
    IF FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied for schema pg_neki_move',
            DETAIL = format('An expression in a table of role %s has made relation %I there.', owner::regrole, stranger);
    END IF;
    IF lent THEN
        EXECUTE format('REVOKE CREATE ON SCHEMA pg_neki_move FROM %s', owner::regrole);
    END IF;
END $$;

-- A superuser owns the entries of a global index. If they have a user's type, parsing them may run a domain's checks, so
-- the owner of the indexed table does that.
CREATE OR REPLACE FUNCTION __neki.write_shadow(wanted text, adds boolean, literals text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    pair __neki.shadows := (SELECT s FROM __neki.shadows s WHERE s.name = wanted);
    statement text := CASE WHEN adds THEN pair.insertion ELSE pair.removal END;
    parsed text := format('pg_neki_move.%I[]', wanted || '_row');
    parser oid;
BEGIN
    IF EXISTS (SELECT FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
               WHERE c.oid = pair.original AND relnamespace = '__neki'::regnamespace AND atttypid >= 16384) THEN
        SELECT anchor.relowner INTO STRICT parser
        FROM pg_depend tie JOIN pg_depend link ON (link.classid, link.objid) = (tie.refclassid, tie.refobjid)
        JOIN pg_class anchor ON (anchor.tableoid, anchor.oid) = (link.refclassid, link.refobjid)
        WHERE (tie.classid, tie.objid, tie.refclassid) = ('pg_class'::regclass, pair.original, 'pg_proc'::regclass);
        statement := replace(statement, '$1', format('pg_neki.run_as(%L, %L, $1, NULL::%s)', parser, 'SELECT $1::' || parsed, parsed));
    END IF;
    IF pg_neki.run_as(pair.owner, statement, literals) <> cardinality(literals)::text THEN
        RAISE data_corrupted USING MESSAGE = format('the copy of table %s lacks rows that the table has had', pair.original::regclass);
    END IF;
END $$;

-- Drops what was made for global indexes that no switch has installed.
CREATE OR REPLACE FUNCTION __neki.drop_unused_entries() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unused pg_class;
BEGIN
    FOR unused IN
        SELECT * FROM pg_class WHERE relnamespace = 'pg_neki_move'::regnamespace AND relkind = 'c'
        OR relnamespace = '__neki'::regnamespace AND relname ~ '^u[0-9a-f]{32}$' AND relname NOT IN (SELECT id FROM __neki.key_helpers)
    LOOP
        EXECUTE format('DROP %s %s', CASE unused.relkind WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END, unused.oid::regclass);
    END LOOP;
END $$;

-- Applies the net effect of the staged changes. Rows go before others come, so keys that are unique before and after
-- never collide, in whatever order the sources have made their changes.
CREATE OR REPLACE FUNCTION __neki.apply_changes() RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    batch record;
BEGIN
    FOR batch IN
        WITH taken AS (DELETE FROM __neki.changes RETURNING *),
        net AS (SELECT shadow, literal, sum(sign) AS copies FROM taken GROUP BY shadow, literal),
        parts AS (
            SELECT shadow, literal, copies > 0 AS adds,
                sum(octet_length(literal) + 32) OVER (PARTITION BY shadow, copies > 0 ROWS UNBOUNDED PRECEDING) / 4000000 AS part
            FROM net, generate_series(1, abs(copies)))
        SELECT shadow, adds, array_agg(literal) AS literals FROM parts GROUP BY adds, shadow, part ORDER BY adds
    LOOP
        PERFORM __neki.write_shadow(batch.shadow, batch.adds, batch.literals);
    END LOOP;
    IF pg_relation_size('__neki.changes') > 1000000 THEN
        TRUNCATE __neki.changes;
    END IF;
END $$;

-- Exchanges the files of two tables or indexes, as Postgres does at the end of CLUSTER. Everything that names either by
-- its OID stays as it is. The caller holds both exclusive locks.
CREATE OR REPLACE FUNCTION __neki.swap_files(one oid, other oid) RETURNS void LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    UPDATE pg_depend d SET refobjid = CASE d.refobjid WHEN one THEN other ELSE one END
    WHERE d.classid = 'pg_class'::regclass AND d.refclassid = 'pg_class'::regclass AND d.deptype = 'i'
    AND d.objid = ANY (ARRAY(SELECT reltoastrelid FROM pg_class WHERE oid IN (one, other) AND reltoastrelid <> 0));
    UPDATE pg_class SET reloptions = (SELECT t.reloptions FROM pg_class c JOIN pg_class t ON t.oid = c.reltoastrelid WHERE c.oid = one)
    WHERE oid = (SELECT reltoastrelid FROM pg_class WHERE oid = other);
    UPDATE pg_class c SET relfilenode = o.relfilenode, reltablespace = o.reltablespace, reltoastrelid = o.reltoastrelid,
        relfrozenxid = o.relfrozenxid, relminmxid = o.relminmxid,
        relpages = o.relpages, reltuples = o.reltuples, relallvisible = o.relallvisible
    FROM pg_class o WHERE c.oid IN (one, other) AND o.oid IN (one, other) AND o.oid <> c.oid;
$$;

-- Returns the types of a table's columns, with 0 for each that has been dropped.
CREATE OR REPLACE FUNCTION pg_neki.layout(relation oid) RETURNS oid[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = relation AND attnum > 0 ORDER BY attnum);

CREATE OR REPLACE FUNCTION __neki.swap_shadows(names text[]) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pair __neki.shadows;
BEGIN
    FOR pair IN UPDATE __neki.shadows SET swapped = true WHERE name = ANY (names) RETURNING * LOOP
        EXECUTE format('LOCK TABLE ONLY %s, ONLY %s', pair.original::regclass, pair.shadow::regclass);
        IF pair.shape IS DISTINCT FROM __neki.shape(pair.original) || __neki.shape(pair.shadow) THEN
            RAISE object_in_use USING MESSAGE = format('table %s has changed', pair.original::regclass);
        END IF;
        -- A shadow's owner can alter it, and Postgres would then misread its files.
        IF pg_neki.layout(pair.original) <> pg_neki.layout(pair.shadow) THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = format('the copy of table %s has been altered', pair.original::regclass);
        END IF;
        PERFORM __neki.swap_files(indexrelid, format('pg_neki_move.%I', pair.name || '_' || indexrelid)::regclass)
        FROM pg_index WHERE indrelid = pair.original;
        PERFORM __neki.swap_files(pair.original, pair.shadow);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION __neki.reshard(shards text[], shard_group text DEFAULT NULL, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'reshard', 'shards', shards, 'group', shard_group, 'wait', wait, 'auto_switch', auto_switch));

CREATE OR REPLACE FUNCTION __neki.move_range(
    range_start text, range_end text, shard text, shard_group text DEFAULT NULL, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'move_range', 'start', range_start, 'end', range_end, 'shard', shard, 'group', shard_group, 'wait', wait, 'auto_switch', auto_switch));

CREATE OR REPLACE FUNCTION __neki.move_tenant("table" regclass, key text[], shard text, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'move_tenant', 'table', "table"::oid, 'key', key, 'shard', shard, 'wait', wait, 'auto_switch', auto_switch));

CREATE OR REPLACE FUNCTION __neki.change_shard_key("table" regclass, columns text[], wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'change_shard_key', 'table', "table"::oid, 'columns', columns, 'wait', wait, 'auto_switch', auto_switch));

CREATE OR REPLACE FUNCTION __neki.move_to_topology(topology json, wait boolean DEFAULT true, auto_switch boolean DEFAULT true)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'move_to_topology', 'document', topology::text, 'wait', wait, 'auto_switch', auto_switch));

CREATE OR REPLACE FUNCTION __neki.import_schema(url text, trusted_certificate text DEFAULT NULL) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object('kind', 'import_schema', 'url', url, 'trusted', trusted_certificate));

CREATE OR REPLACE FUNCTION __neki.import_rows(url text, trusted_certificate text DEFAULT NULL, wait boolean DEFAULT true, auto_switch boolean DEFAULT false)
RETURNS void LANGUAGE sql RETURN __neki.request(jsonb_build_object(
    'kind', 'import_rows', 'url', url, 'trusted', trusted_certificate, 'wait', wait, 'auto_switch', auto_switch));

CREATE OR REPLACE FUNCTION __neki.switch_workflow(max_pause interval DEFAULT NULL, wait boolean DEFAULT true) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object(
    'kind', 'switch_workflow', 'max_pause_ms', (extract(epoch FROM max_pause) * 1000)::bigint, 'wait', wait));

CREATE OR REPLACE FUNCTION __neki.cancel_workflow(wait boolean DEFAULT true) RETURNS void LANGUAGE sql
RETURN __neki.request(jsonb_build_object('kind', 'cancel_workflow', 'wait', wait));

CREATE OR REPLACE VIEW __neki.workflows AS
SELECT * FROM jsonb_to_recordset(__neki.report('workflows')) AS w (
    id bigint, description text, stage text, database text, tables_copied integer, tables integer, rows_copied bigint,
    rows_expected bigint, changes_applied bigint, lag_ms bigint, pause_ms bigint, waiting_for text, error text,
    started_at timestamptz, finished_at timestamptz);

CREATE OR REPLACE FUNCTION __neki.create_restore_point(name text) RETURNS void LANGUAGE sql STRICT
RETURN __neki.request(jsonb_build_object('kind', 'create_restore_point', 'name', name));

CREATE OR REPLACE VIEW __neki.advice AS
SELECT * FROM jsonb_to_recordset(__neki.report('advice')) AS a (
    rank integer, schema_name text, table_name text, placement text, shard_key text[], is_current boolean, gain bigint,
    calls bigint, single_shard_calls bigint, colocated_calls bigint, local_foreign_keys integer, skew numeric(8, 2));

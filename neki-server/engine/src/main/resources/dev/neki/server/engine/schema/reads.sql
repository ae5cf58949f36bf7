-- Reads all rows of a user's table, whatever the reader's own rights. Postgres runs a table's index, statistics and
-- partition expressions even to plan a scan of it. So the scan runs as the table's owner, who has chosen them, as ANALYZE
-- does. Nothing here may run a query on a user's table as a superuser.

-- Makes a function that runs a query as a role. A role that can name it can make it SECURITY INVOKER, so it checks.
CREATE OR REPLACE FUNCTION pg_neki.create_reader(name text, reader oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    EXECUTE format($make$
        CREATE FUNCTION pg_neki.%I(text, text[]) RETURNS SETOF record
        LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off AS $body$
        BEGIN
            IF pg_catalog.has_schema_privilege('pg_neki', 'CREATE') THEN
                RAISE insufficient_privilege USING MESSAGE = 'a helper of the router has been altered';
            END IF;
            RETURN QUERY EXECUTE $1 USING $2;
        END $body$ $make$, name);
    PERFORM pg_neki.hand_over(format('pg_neki.%I', name)::regproc, reader);
END $$;

CREATE OR REPLACE FUNCTION pg_neki.drop_reader(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    EXECUTE format('DROP FUNCTION pg_neki.%I', name);
END $$;

-- Whether a table's owner cannot read all of its rows by name, or cannot trust that name. No lock keeps a schema's owner from
-- renaming the schema, and giving the name to a relation with code of its own.
CREATE OR REPLACE FUNCTION pg_neki.needs_view(relation pg_class) RETURNS boolean LANGUAGE sql STABLE
RETURN relation.relrowsecurity AND relation.relforcerowsecurity
    OR NOT has_table_privilege(relation.relowner, relation.oid, 'SELECT')
    OR relation.relpersistence <> 't' AND NOT (has_schema_privilege(relation.relowner, relation.relnamespace, 'USAGE') AND (
        SELECT pg_has_role(CASE nspowner WHEN to_regrole('pg_database_owner') THEN datdba ELSE nspowner END, relation.relowner, 'USAGE')
        FROM pg_namespace n, pg_database WHERE n.oid = relation.relnamespace AND datname = current_database()));

-- Whether the view of this table has been opened, by open_view.
CREATE OR REPLACE FUNCTION __neki.is_view_open(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pg_neki.unseal('view', current_setting('__neki.open_view', true)) = relation::oid::text;
END $$;

-- Returns the name of a superuser's view through which a table's owner reads all of its rows, and makes it if it is
-- missing. A view lends its owner's rights to the table, and none to any code. It names no column, so no DDL minds it.
CREATE OR REPLACE FUNCTION pg_neki.view_of(relation pg_class, owner oid) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
DECLARE
    name text := format('%s.rows_%s_%s', CASE relation.relpersistence WHEN 't' THEN 'pg_temp' ELSE 'pg_neki_move' END, relation.oid, owner);
BEGIN
    IF to_regclass(name) IS NULL THEN
        EXECUTE format('CREATE VIEW %s AS SELECT (t.*)::%s AS whole, ctid, tableoid, xmin, xmax, cmin, cmax,'
            ' tableoid = %3$L::regclass::oid AS is_own FROM %2$s t WHERE __neki.is_view_open(%3$L)',
            name, relation.oid::regclass, relation.oid);
        IF EXISTS (SELECT FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
                   WHERE ev_class = name::regclass AND refclassid = 'pg_class'::regclass AND refobjid NOT IN (relation.oid, ev_class)) THEN
            RAISE serialization_failure USING MESSAGE = format('table %s has been renamed meanwhile', relation.oid::regclass);
        END IF;
        PERFORM pg_neki.revoke_all('TABLE ' || name, relacl, relowner) FROM pg_class WHERE oid = name::regclass;
        -- As in hand_over, pg_shdepend is not told.
        UPDATE pg_class SET relacl = ARRAY[makeaclitem(owner, relowner, 'SELECT', false)] WHERE oid = name::regclass;
        DELETE FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND deptype = 'n'
        AND objid IN (SELECT oid FROM pg_rewrite WHERE ev_class = name::regclass);
        PERFORM pg_neki.tie('pg_class', name::regclass, 'pg_class', relation.oid);
    ELSIF EXISTS (SELECT FROM pg_class WHERE oid = to_regclass(name)
                  AND NOT (relkind = 'v' AND has_schema_privilege(relowner, 'pg_neki', 'CREATE'))) THEN
        RAISE insufficient_privilege USING MESSAGE = format('relation %s is not the router''s own view', name);
    END IF;
    RETURN name;
END $$;

-- Lets a table's view give rows in this transaction, until __neki.open_view is set again. Returns the view's name.
CREATE OR REPLACE FUNCTION pg_neki.open_view(relation regclass, owner oid) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    unused text := set_config('__neki.open_view', pg_neki.seal('view', relation::oid::text), true);
BEGIN
    RETURN pg_neki.view_of((SELECT c FROM pg_class c WHERE c.oid = relation), owner);
END $$;

-- Makes the readers and views that the tables need, and drops the others. Each change of the schema ends with it, since a
-- read-only transaction could not make them.
CREATE OR REPLACE FUNCTION pg_neki.keep_readers() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owners oid[];
    views text[];
    stale regclass;
BEGIN
    -- Tables that agree in all that needs_view asks are judged by one of them, since there may be thousands.
    SELECT coalesce(array_agg(DISTINCT relowner), '{}'), coalesce(array_agg(view) FILTER (WHERE view IS NOT NULL), '{}')
    INTO owners, views
    FROM (
        SELECT relowner, array_agg(oid) AS tables FROM pg_class
        WHERE oid >= 16384 AND relkind IN ('r', 'p', 'm', 'f') AND relpersistence <> 't'
          AND relnamespace NOT IN ('__neki'::regnamespace, 'pg_neki_move'::regnamespace)
        GROUP BY relowner, relnamespace, relrowsecurity AND relforcerowsecurity, relacl) alike
    LEFT JOIN LATERAL (
        SELECT (SELECT pg_neki.view_of(c, relowner) FROM pg_class c WHERE oid = member)
        FROM unnest(CASE WHEN (SELECT pg_neki.needs_view(c) FROM pg_class c WHERE oid = tables[1]) THEN tables END) member
    ) needed (view) ON true;
    PERFORM pg_neki.create_reader('read_as_' || owner, owner) FROM unnest(owners) owner
    WHERE to_regproc('pg_neki.read_as_' || owner) IS NULL;
    PERFORM pg_neki.drop_reader(proname) FROM pg_proc
    WHERE proname LIKE 'read\_as\_%' AND pronamespace = 'pg_neki'::regnamespace AND proowner <> ALL (owners)
      AND to_regproc(format('pg_neki.%I', proname)) IS NOT NULL;
    FOR stale IN
        SELECT oid FROM pg_class WHERE relname LIKE 'rows\_%' AND relnamespace = 'pg_neki_move'::regnamespace AND relkind = 'v'
        AND 'pg_neki_move.' || relname <> ALL (views) AND to_regclass('pg_neki_move.' || relname) IS NOT NULL
    LOOP
        EXECUTE format('DROP VIEW %s', stale);
    END LOOP;
END $$;

-- Returns a query's rows, run as a role. The columns are written as in a column definition list. The role's code may change
-- the session as it could anywhere, the search path too.
CREATE OR REPLACE FUNCTION pg_neki.read_as(reader oid, query text, columns text, arguments text[]) RETURNS SETOF record
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    name text := 'read_as_' || reader;
    -- The role has got its first table in this transaction, or has only temporary ones.
    is_missing boolean := to_regproc('pg_neki.' || name) IS NULL;
BEGIN
    IF has_schema_privilege(reader, 'pg_neki', 'CREATE') THEN
        RETURN QUERY EXECUTE query USING arguments;
        RETURN;
    ELSIF is_missing THEN
        name := 'read_once_' || pg_backend_pid();
        PERFORM pg_neki.create_reader(name, reader);
    END IF;
    RETURN QUERY EXECUTE format('SELECT * FROM pg_neki.%I($1, $2) AS found (%s)', name, columns) USING query, arguments;
    IF is_missing THEN
        PERFORM pg_neki.drop_reader(name);
    END IF;
END $$;

-- Reads a table for a view's owner, or beneath policies that the router applies. The permit is for these arguments and
-- this transaction. If a table is given, the query reads its view, by the name source.
CREATE OR REPLACE FUNCTION __neki.read_table(permit text, owner text, viewed text, query text, columns text, arguments text[])
RETURNS SETOF record LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    subject text := pg_neki.transaction_start() || ' read ' || replace(owner, '|', '||') || ' | ' || replace(viewed, '|', '||') || ' | ' || replace(columns, '|', '||') || ' | ' || query;
    reader oid;
    unused text;
BEGIN
    PERFORM __neki.require_permit(permit, subject);
    reader := quote_ident(owner)::regrole;
    IF viewed <> '' THEN
        query := format('WITH source AS NOT MATERIALIZED (TABLE %s) %s', pg_neki.open_view(viewed::regclass, reader), query);
    END IF;
    RETURN QUERY EXECUTE format('SELECT * FROM pg_neki.read_as($1, $2, $3, $4) AS found (%s)', columns)
    USING reader, query, columns, arguments;
    unused := pg_catalog.set_config('__neki.open_view', '', true);
END $$;

-- Returns a table's owner, and a query for that role in which the name source stands for the table's rows, or for about a
-- percentage of them. The lock keeps the owner from changing. OFFSET keeps the query's conditions from choosing a partial index, whose
-- predicate could then be tested by whoever fetches from a cursor.
CREATE OR REPLACE FUNCTION pg_neki.over_rows(relation regclass, query text, inherited boolean, percent float8, OUT owner oid, OUT sql text)
LANGUAGE plpgsql AS $$
DECLARE
    facts pg_class;
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', relation);
    SELECT * INTO STRICT facts FROM pg_class WHERE oid = relation;
    IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
        -- This fails if the snapshot shows a former owner. The row's lock is given back at once.
        BEGIN
            PERFORM FROM pg_class WHERE oid = relation AND xmax::text <> '0' FOR SHARE;
            RAISE SQLSTATE 'NK000';
        EXCEPTION WHEN SQLSTATE 'NK000' THEN
        END;
    END IF;
    owner := facts.relowner;
    IF inherited AND EXISTS (
        WITH RECURSIVE family (oid) AS (SELECT relation::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
        SELECT FROM family JOIN pg_class USING (oid) WHERE NOT pg_has_role(relowner, owner, 'USAGE'))
    THEN
        RAISE feature_not_supported USING MESSAGE = format('table %s has a partition or a child of another owner', relation),
            HINT = 'Give them one owner, with whose rights the expressions of them all can run.';
    END IF;
    sql := format('WITH source AS (%s OFFSET 0) %s',
        CASE WHEN pg_neki.needs_view(facts)
        THEN format('SELECT (whole).* FROM %s WHERE (%L OR is_own)%s', pg_neki.open_view(relation, owner), inherited,
            ' AND random() * 100 < ' || nullif(percent, 100))
        ELSE format('SELECT * FROM %s %s%s', CASE WHEN NOT inherited THEN 'ONLY' END, relation, ' TABLESAMPLE SYSTEM (' || percent || ')') END,
        query);
END $$;

-- Returns the rows of such a query. It then closes the table's view again, and undoes whatever the owner's code has done to the
-- database or the session.
CREATE OR REPLACE FUNCTION pg_neki.peek(relation regclass, query text, columns text, inherited boolean DEFAULT false, percent float8 DEFAULT NULL)
RETURNS SETOF record LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scan record;
BEGIN
    scan := pg_neki.over_rows(relation, query, inherited, percent);
    RETURN QUERY EXECUTE format('SELECT * FROM pg_neki.read_as($1, $2, $3, NULL) AS found (%s)', columns) USING scan.owner, scan.sql, columns;
    RAISE SQLSTATE 'NK000';
EXCEPTION WHEN SQLSTATE 'NK000' THEN
END $$;

CREATE OR REPLACE FUNCTION __neki.scan_table(permit text, relation text, query text, columns text, inherited boolean)
RETURNS SETOF record LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN QUERY EXECUTE format('SELECT * FROM pg_neki.peek($1::regclass, $2, $3, $4) AS found (%s)', columns) USING relation, query, columns, inherited;
END $$;

-- Opens a cursor for such a query, and returns its name. A superuser fetches from it, so it must have no expression of a
-- user's: none from a view or a policy, and no cast in the query.
CREATE OR REPLACE FUNCTION pg_neki.open_scan(relation regclass, query text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET cursor_tuple_fraction = 1 SET row_security = off AS $$
DECLARE
    -- A sample of all rows cannot be taken of a view.
    scan record := pg_neki.over_rows(relation, query, false, 100);
BEGIN
    IF (SELECT relkind NOT IN ('r', 'p', 'm') FROM pg_class WHERE oid = relation) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
    END IF;
    RETURN pg_neki.run_as(scan.owner, 'SELECT __neki.open_cursor($1[1])', ARRAY[scan.sql]);
END $$;

CREATE OR REPLACE FUNCTION __neki.open_cursor(query text) RETURNS refcursor LANGUAGE plpgsql AS $$
DECLARE
    opened pg_catalog.refcursor;
BEGIN
    OPEN opened NO SCROLL FOR EXECUTE query;
    RETURN opened;
END $$;

SELECT pg_neki.keep_readers();

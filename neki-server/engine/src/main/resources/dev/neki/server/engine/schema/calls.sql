-- Runs a statement of the router's under a snapshot that was taken earlier, or as the owner of a SECURITY DEFINER routine.
-- HelperCall is the router's side. It sends each statement in steps, as the protocol would:
--
--   a statement with rows      open (takes the locks and the snapshot), then fetch, once for each batch
--   a write without rows       lock, then execute
--   any other                  execute
--   a description              prepare (gives the parameters' types), then describe (opens a cursor that nobody reads)
--
-- Each step is  call_step(call(permit, ...)).  The function call checks the permit and composes a request. If that names a
-- role, it has the role's own function in pg_neki take the step. Otherwise it returns the request, and call_step takes it
-- with the rights of the session. A request is an array: step, role, cursor, search path, SQL or count, and the arguments.
--
-- All functions between the statement and call_open_in_snapshot are STABLE, so that they pass their snapshot on. Those that
-- run under the user's search path qualify every name. The router cuts an error's context at the first "call_" function.

-- Reads a parameter as the type of a model. It is IMMUTABLE so that a plan has the value as a constant, as it would a bound
-- parameter's. Each plan is used once.
CREATE OR REPLACE FUNCTION __neki.call_parameter(value text, model anyelement) RETURNS anyelement
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    result ALIAS FOR $0;
BEGIN
    result := pg_catalog.textout(value);
    RETURN result;
END $$;

-- Stands for a parameter whose value is not known, so that planning computes nothing from it.
CREATE OR REPLACE FUNCTION __neki.call_placeholder(value text, model anyelement) RETURNS anyelement LANGUAGE plpgsql AS $$
BEGIN
    RETURN model;
END $$;

-- Unlike a function, an operator gives its column no name, and neither does a parameter.
DO $$
BEGIN
    IF to_regoper('__neki.<#') IS NULL THEN
        CREATE OPERATOR __neki.<# (FUNCTION = __neki.call_parameter, LEFTARG = text, RIGHTARG = anyelement);
        CREATE OPERATOR __neki.<? (FUNCTION = __neki.call_placeholder, LEFTARG = text, RIGHTARG = anyelement);
    END IF;
END $$;

-- Prints a parameter that has come in binary format, so that it reads back the same under any settings.
CREATE OR REPLACE FUNCTION __neki.call_argument(value anyelement) RETURNS text LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = ISO SET IntervalStyle = iso_8601 AS $$
BEGIN
    RETURN format('%s', value);
END $$;

CREATE OR REPLACE FUNCTION __neki.call_open(request text[]) RETURNS void LANGUAGE plpgsql SET cursor_tuple_fraction = 1 AS $$
DECLARE
    opened pg_catalog.refcursor := request[3];
BEGIN
    OPEN opened NO SCROLL FOR EXECUTE request[5] USING request;
END $$;

-- A cursor that a STABLE function opens has the snapshot of the statement that has called the function.
CREATE OR REPLACE FUNCTION __neki.call_open_in_snapshot(request text[]) RETURNS void
LANGUAGE plpgsql STABLE SET cursor_tuple_fraction = 1 AS $$
DECLARE
    opened pg_catalog.refcursor := request[3];
BEGIN
    OPEN opened NO SCROLL FOR EXECUTE request[5] USING request;
END $$;

-- Computes a cursor's next rows, and leaves them in a second cursor. Reading that one runs no code, so any role may do it.
CREATE OR REPLACE FUNCTION __neki.call_fetch(request text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    batch pg_catalog.refcursor := pg_catalog.concat(request[3], '_rows');
BEGIN
    OPEN batch NO SCROLL FOR EXECUTE pg_catalog.format('FETCH %s FROM %I', request[5], request[3]);
    MOVE FORWARD 0 FROM batch;
END $$;

-- The router takes the notice for the count in the command tag. No setting holds back a notice of this level.
CREATE OR REPLACE FUNCTION __neki.call_execute(request text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    affected pg_catalog.int8;
BEGIN
    EXECUTE request[5] USING request;
    GET DIAGNOSTICS affected = ROW_COUNT;
    RAISE INFO USING ERRCODE = 'NK002', MESSAGE = affected;
END $$;

-- Runs a PREPARE, which takes the locks. Its name is the step's own, since no rollback would drop a statement that is left.
CREATE OR REPLACE FUNCTION __neki.call_prepare(request text[], reports boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE request[5];
    IF reports THEN
        RAISE INFO USING ERRCODE = 'NK002', MESSAGE = (
            SELECT pg_catalog.array_to_string(parameter_types::pg_catalog.oid[], ' ') FROM pg_catalog.pg_prepared_statements
            WHERE name OPERATOR(pg_catalog.=) request[3]);
    END IF;
    EXECUTE pg_catalog.format('DEALLOCATE %I', request[3]);
END $$;

-- Only Postgres knows whether a CALL has rows. If it has none, the cursor has no columns.
CREATE OR REPLACE FUNCTION __neki.call_describe(request text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    opened pg_catalog.refcursor := request[3];
BEGIN
    OPEN opened NO SCROLL FOR EXECUTE request[5] USING request;
EXCEPTION WHEN invalid_cursor_definition THEN
    OPEN opened FOR SELECT;
END $$;

-- Takes a step with the caller's own rights, and returns the search path as the step has left it.
CREATE OR REPLACE FUNCTION __neki.call_step(request text[]) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    step pg_catalog.text := request[1];
    unused pg_catalog.text;
BEGIN
    IF request[4] OPERATOR(pg_catalog.<>) pg_catalog.current_setting('search_path') THEN
        unused := pg_catalog.set_config('search_path', request[4], true);
    END IF;
    IF step OPERATOR(pg_catalog.=) 'open' THEN
        unused := __neki.call_open(request);
    ELSIF step OPERATOR(pg_catalog.=) 'open_in_snapshot' THEN
        unused := __neki.call_open_in_snapshot(request);
    ELSIF step OPERATOR(pg_catalog.=) 'fetch' THEN
        unused := __neki.call_fetch(request);
    ELSIF step OPERATOR(pg_catalog.=) 'execute' THEN
        unused := __neki.call_execute(request);
    ELSIF step OPERATOR(pg_catalog.=) ANY ('{lock,prepare}'::pg_catalog.text[]) THEN
        unused := __neki.call_prepare(request, step OPERATOR(pg_catalog.=) 'prepare');
    ELSIF step OPERATOR(pg_catalog.=) 'describe' THEN
        unused := __neki.call_describe(request);
    END IF;
    RETURN pg_catalog.current_setting('search_path');
END $$;

-- Makes the function that takes steps as a role. A role that can name it can make it SECURITY INVOKER, so it checks.
CREATE OR REPLACE FUNCTION pg_neki.create_caller(name text, owner oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    EXECUTE format($make$
        CREATE FUNCTION pg_neki.%I(text[]) RETURNS text LANGUAGE plpgsql STABLE SECURITY DEFINER AS $body$
        DECLARE
            unused pg_catalog.text;
        BEGIN
            IF current_user OPERATOR(pg_catalog.<>) pg_catalog.pg_get_userbyid(%L::pg_catalog.oid) THEN
                RAISE insufficient_privilege USING MESSAGE = 'a helper of the router has been altered';
            END IF;
            -- So call_step always starts under the same search path, and keeps its plans.
            unused := pg_catalog.set_config('search_path', $1[4], true);
            RETURN __neki.call_step($1);
        END $body$ $make$, name, owner);
    PERFORM pg_neki.hand_over(format('pg_neki.%I', name)::regproc, owner);
END $$;

-- Makes those functions for the owners of SECURITY DEFINER routines, and drops the others, as keep_readers does.
CREATE OR REPLACE FUNCTION pg_neki.keep_callers() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owners oid[] := ARRAY(
        SELECT DISTINCT proowner FROM pg_proc
        WHERE oid >= 16384 AND prosecdef AND pronamespace NOT IN ('__neki'::regnamespace, 'pg_neki'::regnamespace)
          AND NOT starts_with(pronamespace::regnamespace::text, 'pg_temp_'));
BEGIN
    PERFORM pg_neki.create_caller('call_as_' || owner, owner) FROM unnest(owners) owner
    WHERE to_regproc('pg_neki.call_as_' || owner) IS NULL;
    PERFORM pg_neki.drop_reader(proname) FROM pg_proc
    WHERE proname LIKE 'call\_as\_%' AND pronamespace = 'pg_neki'::regnamespace AND proowner <> ALL (owners)
      AND to_regproc(format('pg_neki.%I', proname)) IS NOT NULL;
END $$;

-- Returns what is sealed in the comment that starts a cursor's text: its name, its time and its role. Any code can close a
-- cursor and open another of its name, whose query a fetch would then run as the role.
CREATE OR REPLACE FUNCTION pg_neki.cursor_subject(request text[], opened timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN concat_ws(' ', 'cursor', request[3], extract(epoch FROM opened), request[2]);

-- Takes a step as the request's role, if it has one, and returns what is left for call_step to do. The role's code may
-- change the search path, so all that follows it is qualified.
CREATE OR REPLACE FUNCTION pg_neki.call_dispatch(request text[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    owner oid;
    name text;
    is_missing boolean;
    path text;
    unused text;
BEGIN
    IF request[1] IN ('open', 'open_in_snapshot') THEN
        request[5] := '/*neki ' || pg_neki.seal(pg_neki.cursor_subject(request, statement_timestamp()), '') || '*/ ' || request[5];
    ELSIF request[1] = 'fetch' THEN
        IF (SELECT pg_neki.unseal(pg_neki.cursor_subject(request[1:3], creation_time), substr(statement, 8, 64))
            FROM pg_cursors c WHERE c.name = request[3]) IS NULL THEN
            RAISE invalid_cursor_name USING MESSAGE = 'a cursor of the router has been closed';
        END IF;
    ELSE
        request[5] := '/*neki */ ' || request[5];
    END IF;
    IF request[2] = '' THEN
        RETURN request;
    END IF;
    owner := quote_ident(request[2])::regrole;
    name := 'call_as_' || owner;
    -- The role has got its first such routine in this transaction, or has only temporary ones.
    is_missing := to_regproc('pg_neki.' || name) IS NULL;
    IF is_missing THEN
        name := 'call_once_' || pg_backend_pid();
        unused := pg_neki.create_caller(name, owner);
    END IF;
    EXECUTE format('SELECT pg_neki.%I($1)', name) INTO path USING request;
    IF is_missing THEN
        unused := pg_neki.drop_reader(name);
    END IF;
    RETURN ARRAY['done', '', '', path];
END $$;

-- Returns the SQL of a step. The template has %1$s for the first parameter, which is the sixth element of the request. Values
-- stay out of the text, which pg_cursors and contexts show, unless they have no type. The type 1 stands for a permit.
CREATE OR REPLACE FUNCTION pg_neki.call_sql(step text, cursor text, template text, types oid[], arguments text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    facts record;
    parts text[] := '{}';
BEGIN
    FOR n IN 1 .. cardinality(types) LOOP
        SELECT typnamespace::regnamespace || '.' || quote_ident(typname) AS name, typtype INTO facts
        FROM pg_type WHERE oid = CASE WHEN types[n] = 1 THEN 'text'::regtype WHEN types[n] = 0 THEN 'unknown'::regtype ELSE types[n] END;
        parts[n] := CASE
            WHEN step IN ('lock', 'prepare') THEN facts.name
            WHEN facts.typtype = 'p' THEN quote_nullable(arguments[n]) || CASE WHEN types[n] IN (0, 705) THEN '' ELSE '::' || facts.name END
            -- A domain may forbid a null, which an empty array's element gets past.
            ELSE format('$1[%s] OPERATOR(__neki.%s) %s', n + 5, CASE step WHEN 'describe' THEN '<?' ELSE '<#' END,
                format(CASE facts.typtype WHEN 'd' THEN '(NULL::%s[])[1]' ELSE 'NULL::%s' END, facts.name)) END;
    END LOOP;
    RETURN CASE
        WHEN step = 'fetch' THEN template
        WHEN step IN ('lock', 'prepare')
        THEN format('PREPARE %I %s AS %s', cursor, '(' || nullif(array_to_string(parts, ', '), '') || ')', template)
        ELSE format(template, VARIADIC parts) END;
END $$;

-- Begins a step. If the portal of a held snapshot is named, the request waits in a setting for that portal's next row, which
-- the router asks for at once. A permit among the arguments comes as its subject, and is good only inside the fetcher: the
-- statement that the router fetches this cursor's rows with.
CREATE OR REPLACE FUNCTION __neki.call(
    permit text, step text, role text, cursor text, template text, types oid[], holder text, holder_sql text, fetcher text,
    path text, arguments text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    subject text := 'call ' || step || ' ' || cursor || ' ' || types::text || ' ' || replace(role, '|', '||') || ' | '
        || replace(fetcher, '|', '||') || ' | ' || template;
    request text[];
    unused text;
BEGIN
    PERFORM __neki.require_permit(permit, subject);
    FOR n IN 1 .. cardinality(arguments) LOOP
        IF types[n] = 1 THEN
            arguments[n] := pg_neki.seal('passed /*permits 1*/ ' || fetcher || ' ' || arguments[n], '');
        END IF;
    END LOOP;
    IF step IN ('lock', 'prepare') THEN
        cursor := '__neki_prepared_' || (extract(epoch FROM clock_timestamp()) * 1000000)::bigint;
    END IF;
    request := ARRAY[step, role, cursor, path, pg_neki.call_sql(step, cursor, template, types, arguments)] || arguments;
    IF holder = '' THEN
        RETURN pg_neki.call_dispatch(request);
    END IF;
    -- Any other portal of that name could read the request.
    IF NOT EXISTS (SELECT FROM pg_cursors WHERE name = holder AND statement = holder_sql AND NOT is_scrollable) THEN
        RAISE invalid_cursor_name USING MESSAGE = 'the portal that holds the statement''s snapshot has been closed';
    END IF;
    unused := set_config('__neki.call', pg_neki.seal('call', request::text), true);
    RETURN ARRAY['done', '', '', path];
END $$;

CREATE OR REPLACE FUNCTION pg_neki.call_request(sealed text) RETURNS text[] LANGUAGE plpgsql SET array_nulls = on AS $$
BEGIN
    RETURN pg_neki.unseal('call', sealed)::text[];
END $$;

-- Goes on with a step whose request has waited in the setting.
CREATE OR REPLACE FUNCTION __neki.call_resume(sealed text) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    request text[] := pg_neki.call_request(sealed);
BEGIN
    IF request IS NULL THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a router may call this function';
    END IF;
    RETURN pg_neki.call_dispatch(request);
END $$;

-- Takes the waiting step under the snapshot of the portal that calls it, once for each of that portal's rows. An error would
-- end the portal, whose snapshot an exception handler still needs, so it is returned. The setting is cleared before any
-- user's code runs.
CREATE OR REPLACE FUNCTION __neki.call_in_snapshot(
    turn bigint, OUT code text, OUT message text, OUT detail text, OUT hint text, OUT context text,
    OUT schema_of text, OUT table_of text, OUT column_of text, OUT type_of text, OUT constraint_of text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    sealed pg_catalog.text := pg_catalog.current_setting('__neki.call', true);
    unused pg_catalog.text := pg_catalog.set_config('__neki.call', '', true);
BEGIN
    unused := __neki.call_step(__neki.call_resume(sealed));
EXCEPTION WHEN OTHERS OR query_canceled OR assert_failure THEN
    GET STACKED DIAGNOSTICS code = RETURNED_SQLSTATE, message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL,
        hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT, schema_of = SCHEMA_NAME, table_of = TABLE_NAME,
        column_of = COLUMN_NAME, type_of = PG_DATATYPE_NAME, constraint_of = CONSTRAINT_NAME;
END $$;

-- Whether a permit is one that __neki.call has passed to a cursor's query, and that query itself calls the helper. The fourth
-- line of the context then names call_fetch, and no other line does.
CREATE OR REPLACE FUNCTION pg_neki.is_passed_permit(permit text, subject text, callers text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN strpos(split_part(callers, chr(10), 4), 'call_fetch(') > 0 AND cardinality(string_to_array(callers, 'call_fetch(')) = 2
        AND pg_neki.unseal('passed ' || current_query() || ' ' || subject, permit) IS NOT NULL;
END $$;

SELECT pg_neki.keep_callers();

-- The router's time, for stored code. StoredClock wraps each call that reads the clock in a function of this script.

-- Returns the time of the transaction (1) or of the statement (2), or NULL if no router has told this transaction.
--
-- A router passes them with __neki.set_local, under a permit that holds for one backend. They must lie where an ordinary
-- role cannot write, where they vanish with the transaction, and where parallel workers find them. A policy may read them
-- for every row, which is too often to check a signature. A local setting for superusers is all of that. Any role can set
-- a custom one, so this borrows one of Postgres's: a list of the C functions whose errors get a stack trace in the log.
-- Its value here is "neki,MICROSECONDS" or "neki,MICROSECONDS,MICROSECONDS", which names no such function. The words of
-- triggers.sql may follow, and a time that the router has not told is then empty.
CREATE OR REPLACE FUNCTION __neki.router_time(which integer) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN starts_with(current_setting('backtrace_functions'), 'neki,') THEN
    timestamptz 'epoch' + nullif(split_part(current_setting('backtrace_functions'), ',', which + 1), '')::bigint * interval '1 microsecond' END;

-- The search path may put a user's function of the same name before Postgres's, and its result then stands.
CREATE OR REPLACE FUNCTION __neki.now(own timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN own = now() THEN coalesce(__neki.router_time(1), own) ELSE own END;

CREATE OR REPLACE FUNCTION __neki.transaction_timestamp(own timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN __neki.now(own);

CREATE OR REPLACE FUNCTION __neki.statement_timestamp(own timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN own = statement_timestamp() THEN coalesce(__neki.router_time(2), own) ELSE own END;

CREATE OR REPLACE FUNCTION __neki."current_date"(own date) RETURNS date LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(__neki.router_time(1)::date, own);

CREATE OR REPLACE FUNCTION __neki."current_timestamp"(own timestamptz, digits integer DEFAULT 6) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce(timestamptz(__neki.router_time(1), least(digits, 6)), own);

CREATE OR REPLACE FUNCTION __neki."localtimestamp"(own timestamp, digits integer DEFAULT 6) RETURNS timestamp
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce("timestamp"(__neki.router_time(1)::timestamp, least(digits, 6)), own);

CREATE OR REPLACE FUNCTION __neki."current_time"(own timetz, digits integer DEFAULT 6) RETURNS timetz
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce(timetz(__neki.router_time(1)::timetz, least(digits, 6)), own);

CREATE OR REPLACE FUNCTION __neki."localtime"(own time, digits integer DEFAULT 6) RETURNS time
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce("time"(__neki.router_time(1)::time, least(digits, 6)), own);

-- Text that a policy or a check casts to a date or a time may name the present, which would be the shard's own. This puts the
-- router's time in place of such words, also in a range or an array. TimeCasts wraps an operand whatever its type is.
CREATE OR REPLACE FUNCTION __neki.spelled_out(operand anyelement, told timestamptz) RETURNS anyelement
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF told IS NOT NULL AND pg_catalog.concat(operand) COLLATE pg_catalog."C" OPERATOR(pg_catalog.~*) 'now|today|tomorrow|yesterday' THEN
        RETURN __neki.with_time_spelled_out(operand, told);
    END IF;
    RETURN operand;
END $$;

CREATE OR REPLACE FUNCTION __neki.with_time_spelled_out(operand anyelement, told timestamptz) RETURNS anyelement
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spelled text COLLATE "C" := concat(operand);
    word text;
    meaning text;
BEGIN
    IF (SELECT typcategory FROM pg_type WHERE oid = pg_typeof(operand)) <> 'S' THEN
        RETURN operand;
    END IF;
    FOR word, meaning IN VALUES
        ('now(\(\))?', to_char(told, 'YYYY-MM-DD HH24:MI:SS.USTZH:TZM')),
        ('yesterday', to_char(told::date - 1, 'YYYY-MM-DD')),
        ('today', to_char(told::date, 'YYYY-MM-DD')),
        ('tomorrow', to_char(told::date + 1, 'YYYY-MM-DD'))
    LOOP
        spelled := regexp_replace(spelled, '(?<=^|[\[({,"\s])' || word || '(?=$|[\]),}"\s])', meaning, 'gi');
    END LOOP;
    RETURN spelled;
END $$;

-- Postgres inlines these, so that a cast from one of these types costs nothing more and can still use an index.
CREATE OR REPLACE FUNCTION __neki.spelled_out(operand timestamptz, told timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN operand;

CREATE OR REPLACE FUNCTION __neki.spelled_out(operand timestamp, told timestamptz) RETURNS timestamp
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN operand;

CREATE OR REPLACE FUNCTION __neki.spelled_out(operand date, told timestamptz) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN operand;

-- Returns a body that is stored as a string without the text that StoredClock and TriggerPrologue have added, each piece
-- of which has a mark. The installer puts in the prologues, so that an author cannot hide other code between such marks.
CREATE OR REPLACE FUNCTION __neki.source_as_written(source text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_replace(replace(replace(source, :prologue, ''), :event_prologue, ''), $$(?x)
    /\*neki\*/;\ END/\*neki\*/
  | __neki\.(?:\w+|"\w+") /\*neki\*/ \(
  | CAST /\*neki\*/ \(__neki\."\w+"\(
  | /\*neki\*/ (,\ \d+\)\ AS\ pg_catalog\."\w+"\(\d+\))? \)$$, '', 'g');

-- Takes out the wrappers of TimeCasts. Unless Postgres prints in its pretty way, a concatenation has parentheses of its own.
CREATE OR REPLACE FUNCTION __neki.casts_as_written(printed text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT __neki.unwrapped(
            __neki.unwrapped(printed, '(?<=\() \(' || opening || '(?=\()', closing || concatenation || '\)(?=\)::)'),
            opening, closing || '(?:' || concatenation || '(?=\)+::))?')
        FROM (VALUES (
            $$(?:"__neki"\.|\m__neki\.|(?<![\w.$"])) (?:spelled_out|"spelled_out") \($$,
            $$,\ (?:(?:__neki|"__neki")\.)? (?:router_time|"router_time") \(1\)\)$$,
            $$\ (?:\|\| | OPERATOR\("?pg_catalog"?\.\|\|\)) \ ''::(?:text|"text")$$)) AS pieces (opening, closing, concatenation));

-- Takes all wrappers out of SQL that Postgres has printed from a tree, which has no marks. Strings and quoted names stay whole: a match that
-- took only one of a name's quotes would turn the rest of that name into SQL.
CREATE OR REPLACE FUNCTION __neki.printed_as_written(printed text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_replace(
    __neki.casts_as_written(
        __neki.unwrapped(printed,
            $$COALESCE\( (?:(?:__neki|"__neki")\.)? (?:router_checks|"router_checks") \( '(?:[^']|'')*' ::(?:regclass|"regclass") \),[ ]$$,
            $$,\ (?:(?:__neki|"__neki")\.)? (?:router_checks|"router_checks") \( NULL::(?:regclass|"regclass") \)\)$$)),
    $$(?x)
    ('[^']*'|"[^"]*")
  | (?:"__neki"\.|\m__neki\.|(?<![\w.$"])) (?:(?:now|transaction_timestamp|statement_timestamp|current_date|current_time|current_timestamp|localtime|localtimestamp)|"(?:now|transaction_timestamp|statement_timestamp|current_date|current_time|current_timestamp|localtime|localtimestamp)")
    \( ((?:(?:pg_catalog|"pg_catalog")\.)?(?:(?:now|transaction_timestamp|statement_timestamp)|"(?:now|transaction_timestamp|statement_timestamp)")\(\)|(?:CURRENT_|LOCAL)(?:DATE|TIME|TIMESTAMP)(?:\(\d\))?) (?:,\ \d+)? \)$$,
    $$\1\2$$, 'g');

CREATE OR REPLACE FUNCTION __neki.as_written(definition text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN __neki.rule_as_written(__neki.printed_as_written(definition));

-- Quotes a body as Postgres does, with as many x after the tag as make it differ from all in the body.
CREATE OR REPLACE FUNCTION __neki.dollar_quoted(body text, tag text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT quote || body || quote
        FROM (SELECT '$' || tag || repeat('x', coalesce(max(length(found[1])) + 1, 0)) || '$'
              FROM regexp_matches(body, '\$' || tag || '(x*)', 'g') found) AS chosen (quote));

-- Splits a routine's definition into what Postgres has printed from trees, and the body if that is a string. They must be
-- edited apart, since taking a mark out of a body can make it spell its own closing quote.
CREATE OR REPLACE FUNCTION __neki.split_definition(routine oid, OUT head text, OUT tag text, OUT body text)
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT CASE WHEN is_string THEN left(whole, -length(__neki.dollar_quoted(prosrc, tag)) - 1) ELSE whole END, tag,
        CASE WHEN is_string THEN prosrc END
    FROM (SELECT pg_get_functiondef(oid) AS whole, prosrc, prosqlbody IS NULL AND probin IS NULL AS is_string,
              CASE prokind WHEN 'p' THEN 'procedure' ELSE 'function' END AS tag
          FROM pg_proc WHERE oid = routine OFFSET 0) AS stored;
END;

-- The router puts these in place of Postgres's functions of the same names.
CREATE OR REPLACE FUNCTION __neki.pg_get_functiondef(routine oid) RETURNS text LANGUAGE sql STABLE STRICT
RETURN (SELECT __neki.printed_as_written(head) || coalesce(__neki.dollar_quoted(__neki.source_as_written(body), tag) || chr(10), '')
        FROM __neki.split_definition(routine));

CREATE OR REPLACE FUNCTION __neki.pg_get_function_sqlbody(routine oid) RETURNS text LANGUAGE sql STABLE STRICT
RETURN __neki.printed_as_written(pg_get_function_sqlbody(routine));

CREATE OR REPLACE FUNCTION __neki.pg_get_function_arguments(routine oid) RETURNS text LANGUAGE sql STABLE STRICT
RETURN __neki.printed_as_written(pg_get_function_arguments(routine));

CREATE OR REPLACE FUNCTION __neki.pg_get_function_arg_default(routine oid, place integer) RETURNS text LANGUAGE sql STABLE STRICT
RETURN __neki.printed_as_written(pg_get_function_arg_default(routine, place));

-- Has the extension's moddatetime in place of the one in triggers.sql. Strings and quoted names stay whole, since the
-- extension's schema may have any name.
CREATE OR REPLACE FUNCTION __neki.trigger_as_written(printed text) RETURNS text LANGUAGE sql STABLE STRICT
RETURN regexp_replace(printed,
    $$^((?:(?:[^'"]|'[^']*'|"[^"]*")* )?)EXECUTE FUNCTION (?:__neki|"__neki")\.(?:moddatetime|"moddatetime")\($$,
    '\1EXECUTE FUNCTION ' || coalesce(
    (SELECT replace(p.oid::regproc::text, '\', '\\') FROM pg_proc p JOIN pg_extension e ON e.extnamespace = p.pronamespace
     WHERE e.extname = 'moddatetime' AND p.proname = 'moddatetime' AND p.pronargs = 0), '__neki.moddatetime') || '(');

CREATE OR REPLACE FUNCTION __neki.pg_get_triggerdef(trigger oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT RETURN __neki.trigger_as_written(pg_get_triggerdef(trigger, pretty));

CREATE OR REPLACE FUNCTION __neki.pg_get_constraintdef(definition oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT RETURN __neki.printed_as_written(pg_get_constraintdef(definition, pretty));

CREATE OR REPLACE FUNCTION __neki.pg_get_expr(tree pg_node_tree, relation oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT RETURN __neki.printed_as_written(pg_get_expr(tree, relation, pretty));

-- Defines anew each function, policy, rule and check that mentions __neki, with what a function of one text makes of its definition.
-- A body that is a string has an editor of its own, which must never get printed SQL unless it leaves quoted names whole.
-- It has only its caller's rights. Parsing a definition runs no user's code, except the checks of a domain inside a
-- constant array, range or row. Those must not run as a superuser, and the constant has passed them when it was written.
-- So they are switched off meanwhile, which no other transaction sees.
CREATE OR REPLACE FUNCTION __neki.edit_stored_code(editor regproc, editor_of_bodies regproc) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET check_function_bodies = off SET standard_conforming_strings = on
SET quote_all_identifiers = off SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
    object record;
    edited text;
    edited_body text;
    checks oid[];
BEGIN
    FOR object IN
        SELECT 'pg_proc'::regclass AS class, oid, head AS definition, tag, body
        FROM (SELECT oid FROM pg_proc WHERE oid >= 16384 AND prokind IN ('f', 'p')
              AND pronamespace IN (SELECT oid FROM pg_namespace WHERE nspname <> '__neki' AND NOT starts_with(nspname, 'pg_')) OFFSET 0
        ) AS routines, __neki.split_definition(oid)
        UNION ALL
        SELECT tableoid, oid, concat(format('ALTER POLICY %I ON %s', polname, polrelid::regclass),
                ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'), NULL, NULL
        FROM pg_policy WHERE (SELECT relpersistence <> 't' FROM pg_class WHERE oid = polrelid)
        UNION ALL
        SELECT tableoid, oid, 'CREATE OR REPLACE' || substr(pg_get_ruledef(oid), length('CREATE') + 1), NULL, NULL
        FROM pg_rewrite WHERE ev_class >= 16384 AND ev_type <> '1' AND ev_qual::text <> '<>'
          AND (SELECT relpersistence <> 't' FROM pg_class WHERE oid = ev_class)
        UNION ALL
        -- A check cannot be altered, and adding it anew would test every row. It takes the tree of a scratch check instead.
        SELECT tableoid, oid, format($sql$
            ALTER %1$s ADD CONSTRAINT pg_neki_edited CHECK (%2$s) NOT VALID;
            UPDATE pg_constraint c SET conbin = e.conbin FROM pg_constraint e
            WHERE c.oid = %3$s AND (e.conrelid, e.contypid, e.conname) = (c.conrelid, c.contypid, 'pg_neki_edited');
            DELETE FROM pg_depend WHERE (classid, objid, refclassid) = ('pg_constraint'::regclass, %3$s, 'pg_proc'::regclass)
            AND refobjid IN (SELECT oid FROM pg_proc WHERE pronamespace = '__neki'::regnamespace);
            ALTER %1$s DROP CONSTRAINT pg_neki_edited$sql$,
            CASE WHEN conrelid = 0 THEN 'DOMAIN ' || contypid::regtype ELSE 'TABLE ' || conrelid::regclass END,
            pg_get_expr(conbin, conrelid), oid), NULL, NULL
        FROM pg_constraint
        WHERE contype = 'c' AND connamespace IN (SELECT oid FROM pg_namespace WHERE nspname <> '__neki' AND NOT starts_with(nspname, 'pg_'))
    LOOP
        CONTINUE WHEN strpos(concat(object.definition, object.body), '__neki.') = 0;
        EXECUTE format('SELECT %s($1), %s($2)', editor, editor_of_bodies) INTO edited, edited_body USING object.definition, object.body;
        CONTINUE WHEN (edited, edited_body) IS NOT DISTINCT FROM (object.definition, object.body);
        IF checks IS NULL THEN
            WITH off AS (UPDATE pg_constraint SET contype = 't' WHERE contypid >= 16384 AND contype = 'c' RETURNING oid)
            SELECT coalesce(array_agg(oid), '{}') INTO checks FROM off;
        END IF;
        BEGIN
            EXECUTE concat(edited, __neki.dollar_quoted(edited_body, object.tag));
        EXCEPTION WHEN OTHERS THEN
            -- A role may have made one of its calls ambiguous, and the administrator must learn what to drop.
            RAISE USING ERRCODE = SQLSTATE, MESSAGE = format('cannot define %s anew: %s', pg_describe_object(object.class, object.oid, 0), SQLERRM);
        END;
    END LOOP;
    UPDATE pg_constraint SET contype = 'c' WHERE oid = ANY (checks);
END $$;

-- Foreign servers, user mappings and foreign tables are Postgres's own objects, under wrappers that have no handler.

-- The wrappers' validator. A server decides where the router connects, and a mapping as whom, so both need an operator.
CREATE OR REPLACE FUNCTION __neki.check_foreign_options(options text[], catalog oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF catalog IN ('pg_foreign_server'::regclass, 'pg_user_mapping'::regclass)
            AND NOT EXISTS (
            SELECT FROM pg_roles WHERE rolsuper AND rolname = current_user OR rolname = 'neki_operator' AND pg_has_role(oid, 'USAGE')) THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied to define a foreign server or a user mapping',
            DETAIL = 'Only superusers and members of the role neki_operator may.';
    END IF;
    IF catalog <> 'pg_user_mapping'::regclass AND EXISTS (
            SELECT FROM unnest(options) o WHERE o ~* '^password=|^url=.*(password\d*=|://[^/?]*@)') THEN
        RAISE fdw_invalid_attribute_value USING MESSAGE = 'every role can read these options, so they must hold no credentials',
            HINT = 'Give user and password in CREATE USER MAPPING.';
    END IF;
    IF catalog = 'pg_attribute'::regclass AND EXISTS (SELECT FROM unnest(options) o WHERE o !~ '^column_name=') THEN
        RAISE fdw_invalid_option_name USING MESSAGE = 'the only option of a column is column_name';
    END IF;
END $$;

-- A wrapper is made along with its first server, so a database without one dumps as any other does. Its
-- validator says who may use it.
CREATE OR REPLACE FUNCTION __neki.ensure_wrapper(permit text, wrapper text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    IF NOT EXISTS (SELECT FROM pg_foreign_data_wrapper WHERE fdwname = wrapper) THEN
        EXECUTE format('CREATE FOREIGN DATA WRAPPER %I VALIDATOR __neki.check_foreign_options', wrapper);
        EXECUTE format('GRANT USAGE ON FOREIGN DATA WRAPPER %I TO PUBLIC', wrapper);
    END IF;
END $$;

-- Runs a statement as the caller. Being a parameter, it stays out of pg_stat_activity and of the log of errors and DDL.
CREATE OR REPLACE FUNCTION __neki.run_unlogged(permit text, statement text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    detail pg_catalog.text;
    hint pg_catalog.text;
BEGIN
    PERFORM __neki.require_permit(permit);
    EXECUTE statement;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    -- The error's context would quote the statement.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    CASE
        WHEN pg_catalog.texteq(detail, '') AND pg_catalog.texteq(hint, '') THEN RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM;
        WHEN pg_catalog.texteq(detail, '') THEN RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = hint;
        ELSE RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = detail, HINT = hint;
    END CASE;
END $$;

-- Keeps statements, their parameters and the context of their errors out of the log, or lets them in again.
CREATE OR REPLACE FUNCTION __neki.mute_log(permit text, muted boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    quiet jsonb := '{"log_statement": "none", "log_min_error_statement": "panic", "log_error_verbosity": "terse",
        "log_min_duration_statement": "-1", "log_min_duration_sample": "-1", "log_parameter_max_length": "0",
        "log_parameter_max_length_on_error": "0", "debug_print_parse": "off", "debug_print_rewritten": "off",
        "debug_print_plan": "off", "auto_explain.log_min_duration": "-1", "pg_stat_statements.track": "none"}';
BEGIN
    PERFORM __neki.require_permit(permit);
    IF muted THEN
        -- The last two exist only where their modules are loaded.
        PERFORM pg_neki.override('logging', jsonb_object_agg(key, value))
        FROM jsonb_each_text(quiet) WHERE current_setting(key, true) <> '';
    ELSE
        PERFORM pg_neki.restore('logging');
    END IF;
END $$;

CREATE OR REPLACE FUNCTION __neki.options_as_json(options text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_object_agg(option_name, option_value), '{}') FROM pg_options_to_table(options)
$$;

-- Returns a server with a role's credentials, or null if it is not a connector's. The credentials are passed to no
-- function in SQL, whose plan would have them as constants: any role can have plans logged.
CREATE OR REPLACE FUNCTION pg_neki.foreign_source(server name, reader name) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'connector', w.fdwname, 'options', __neki.options_as_json(s.srvoptions),
            'credentials', (SELECT coalesce(jsonb_object_agg(option_name, option_value), '{}') FROM pg_options_to_table((
                SELECT umoptions FROM pg_user_mapping
                WHERE umserver = s.oid AND umuser IN (0, (SELECT oid FROM pg_roles WHERE rolname = reader))
                ORDER BY umuser DESC LIMIT 1))))
        FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw
        WHERE s.srvname = server AND w.fdwhandler = 0 AND starts_with(w.fdwname, 'neki_'));
END $$;

CREATE OR REPLACE FUNCTION __neki.foreign_source(permit text, server name, reader name) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN pg_neki.foreign_source(server, reader);
END $$;

-- Returns a foreign table for its connector, if the role may read the named columns, or any when none are named.
CREATE OR REPLACE FUNCTION __neki.foreign_table(permit text, relation oid, reader name, named text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    IF NOT has_any_column_privilege(reader, relation, 'SELECT') OR EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = relation AND attname = ANY (named)
                AND NOT has_column_privilege(reader, relation, attnum, 'SELECT')) THEN
        RAISE insufficient_privilege USING MESSAGE =
            'permission denied for foreign table ' || (SELECT relname FROM pg_class WHERE oid = relation);
    END IF;
    RETURN (
        SELECT jsonb_build_object(
            'source', pg_neki.foreign_source(s.srvname, reader), 'schema', n.nspname, 'name', r.relname,
            'options', __neki.options_as_json(f.ftoptions),
            'columns', ARRAY(
                SELECT jsonb_build_object(
                    'name', coalesce(__neki.options_as_json(a.attfdwoptions) ->> 'column_name', a.attname),
                    'type', CASE WHEN t.typtype = 'd' THEN format_type(t.typbasetype, t.typtypmod)
                                 ELSE format_type(a.atttypid, a.atttypmod) END,
                    'notNull', a.attnotnull)
                FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
                WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum))
        FROM pg_foreign_table f JOIN pg_foreign_server s ON s.oid = f.ftserver
        JOIN pg_class r ON r.oid = f.ftrelid JOIN pg_namespace n ON n.oid = r.relnamespace
        WHERE f.ftrelid = relation);
END $$;

-- Keeps a connector's estimates: the rows, and the distinct values of each column by which they can be looked up.
CREATE OR REPLACE FUNCTION __neki.store_foreign_estimates(permit text, relation regclass, total real, keys jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
DECLARE
    entry record;
BEGIN
    PERFORM __neki.require_permit(permit);
    FOR entry IN SELECT * FROM jsonb_each_text(keys) LOOP
        EXECUTE format('ALTER FOREIGN TABLE %s ALTER COLUMN %I SET (n_distinct = %s)', relation, entry.key, entry.value::bigint);
    END LOOP;
    UPDATE pg_class SET reltuples = total WHERE oid = relation;
END $$;

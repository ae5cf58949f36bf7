-- Policies that the router applies to a write, because a shard would see only its own part of what they read. The shards
-- store such a condition as
--
--   COALESCE(__neki.router_checks(TABLE), CONDITION, __neki.router_checks(NULL))
--
-- which is the condition itself, unless the router has put the word policies_TABLE_HASH in the setting that no client can
-- write (see clock.sql). The hash is that of one statement of the router's, which runs no expression of the client's. The
-- last call only marks the condition's end, for printed_as_written.

CREATE OR REPLACE FUNCTION __neki.router_has_checked(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    word text := (SELECT ',policies_' || encode(convert_to(nspname || '.' || relname, 'UTF8'), 'hex') || '_'
                  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = relation);
BEGIN
    IF strpos(current_setting('backtrace_functions'), word) = 0 OR pg_trigger_depth() > 0 THEN
        RETURN NULL;
    ELSIF strpos(current_setting('backtrace_functions'), word || encode(sha256(convert_to(current_query(), 'UTF8')), 'hex')) = 0 THEN
        RAISE feature_not_supported
            USING MESSAGE = format('the router cannot apply the policies of %s inside this code', relation),
            HINT = 'Write the table in a statement of its own, outside SECURITY DEFINER routines.';
    END IF;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION __neki.router_checks(relation regclass) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN strpos(current_setting('backtrace_functions'), ',policies_') > 0 THEN __neki.router_has_checked(relation) END;

-- Raises the error of a policy that the router evaluates inside a query. It is VOLATILE so that planning never calls it.
CREATE OR REPLACE FUNCTION __neki.deny(message text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = message;
END $$;

-- Whether a superuser may print a stored tree and parse it again. That must run no user's code, as the checks of a domain
-- inside a constant would, so the only user's types that its constants may have are enums. Their names are locked, or
-- their owner could give one to another type between the printing and the parsing.
--
-- A constant of type unknown is printed without a cast, so a new overload of a user's function or operator could give it any type.
CREATE OR REPLACE FUNCTION pg_neki.may_parse_again(tree text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    types oid[] := ARRAY(SELECT constant[1]::oid FROM regexp_matches(tree, ':consttype (\d+)', 'g') constant WHERE constant[1]::oid >= 16384);
BEGIN
    PERFORM FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid = ANY (types) AND typtype = 'e' FOR SHARE;
    RETURN types <@ ARRAY(SELECT oid FROM pg_type WHERE oid = ANY (types) AND typtype = 'e')
        AND (strpos(tree, ':consttype 705 ') = 0 OR NOT EXISTS (
            SELECT FROM regexp_matches(tree, ':(?:funcid|aggfnoid|winfnoid|opno) (\d+)', 'g') called WHERE called[1]::oid >= 16384));
END $$;

-- Wraps a policy's USING or WITH CHECK, if it may be parsed again.
CREATE OR REPLACE FUNCTION pg_neki.wrap_policy(relation regclass, name name, clause text) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET quote_all_identifiers = off SET DateStyle = ISO
SET IntervalStyle = postgres SET extra_float_digits = 3 SET array_nulls = on SET transform_null_equals = off AS $$
DECLARE
    tree pg_node_tree;
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s', relation);
    SELECT CASE clause WHEN 'USING' THEN polqual ELSE polwithcheck END INTO tree FROM pg_policy WHERE polrelid = relation AND polname = name;
    IF tree IS NOT NULL AND pg_neki.may_parse_again(tree::text) THEN
        EXECUTE format('ALTER POLICY %I ON %s %s (COALESCE(__neki.router_checks(%L), %s, __neki.router_checks(NULL)))',
            name, relation, clause, relation, pg_get_expr(tree, relation));
    END IF;
END $$;

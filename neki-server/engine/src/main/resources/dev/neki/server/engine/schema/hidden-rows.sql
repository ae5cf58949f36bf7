-- Keeps stored code from using a view or a policy on a shard that lacks some of the rows that it depends on, where it could
-- show what it should hide. The router runs such code itself, so a guard fires only for code that the router's analysis has
-- missed. HiddenRowGuards is the router's side.
--
-- A guard is a call of __neki.guard in the stored tree, at a place that Postgres never prints: among the security conditions
-- of a view's tables, or as a further argument of an implicit cast around a policy's condition. So the object reads back as it
-- was written, and no text of a user's is parsed again. Planning computes the call and drops it, so no row pays for it.

-- Whether a user's function runs the current query, or a built-in such as table_to_xml. Code can add lines to the context, but
-- it cannot take away the one that names it.
CREATE OR REPLACE FUNCTION __neki.is_code_running() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lc_messages = 'C' AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    RETURN callers ~ '\n(PL/\S+|SQL) (function|anonymous) (?!(__neki|pg_neki)\.)'
        OR callers ~ '\nSQL statement "(?!.*\nPL/pgSQL function (__neki|pg_neki)\.)';
END $$;

-- Throws if code uses a view or a policy with fewer rights than its owner has. The source is a table that it reads, and whose
-- owner could read that anyway. Operators may run any code on the shard of their choice.
CREATE OR REPLACE FUNCTION __neki.guard(guarded oid, source oid) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT __neki.is_code_running()
        OR pg_has_role(to_regrole('neki_operator'), 'USAGE')
        OR EXISTS (SELECT FROM pg_class WHERE oid IN (guarded, source) AND pg_has_role(relowner, 'USAGE'))
    THEN
        RETURN true;
    END IF;
    RAISE feature_not_supported
        USING MESSAGE = format('code on a shard cannot use %s, which depends on rows of other shards', guarded::regclass),
        HINT = 'Have the router run the code, with SET __neki.force_plan = interpret.';
END $$;

-- Postgres inlines this, and is left with the condition alone.
CREATE OR REPLACE FUNCTION __neki.guarded(condition boolean, guard boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN guard THEN condition END;

-- No cast leads from text to a tree. Both have the same bytes, which this C function copies.
CREATE OR REPLACE FUNCTION pg_neki.as_tree(text) RETURNS pg_node_tree LANGUAGE internal IMMUTABLE STRICT AS 'byteasend';

-- Returns the tree of a call of the guard, as this version of Postgres writes it; null if there is no source.
CREATE OR REPLACE FUNCTION pg_neki.guard_call(guarded oid, source oid) RETURNS text LANGUAGE plpgsql STRICT AS $$
DECLARE
    scratch text := 'pg_neki.guard_model_' || pg_backend_pid();
    list text;
BEGIN
    EXECUTE format('CREATE FUNCTION %s(boolean DEFAULT __neki.guard(%L, %L)) RETURNS int RETURN 1', scratch, guarded, source);
    SELECT proargdefaults INTO list FROM pg_proc WHERE oid = scratch::regproc;
    EXECUTE 'DROP FUNCTION ' || scratch;
    RETURN substr(list, 2, length(list) - 2);
END $$;

-- Returns a regular expression for any such call.
CREATE OR REPLACE FUNCTION pg_neki.guard_pattern() RETURNS text LANGUAGE sql STABLE
RETURN format('\{FUNCEXPR :funcid %s (?:[^}]*\}){3}', '__neki.guard'::regproc::oid);

-- Returns a view's tree with this call as its guard, or with none if that is null.
CREATE OR REPLACE FUNCTION pg_neki.guard_query(tree text, call text) RETURNS text LANGUAGE sql STABLE
RETURN replace(regexp_replace(tree, ' :securityQuals \(' || pg_neki.guard_pattern() || '\)', ' :securityQuals <>', 'g'),
    ' :securityQuals <>', ' :securityQuals ' || coalesce('(' || call || ')', '<>'));

-- Does the same for a policy's condition.
CREATE OR REPLACE FUNCTION pg_neki.guard_condition(tree text, call text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    head text := format('{FUNCEXPR :funcid %s :funcresulttype 16 :funcretset false :funcvariadic false :funcformat 2'
        ' :funccollid 0 :inputcollid 0 :args (', '__neki.guarded'::regproc::oid);
BEGIN
    IF starts_with(tree, head) THEN
        tree := regexp_replace(substr(tree, length(head) + 1), ' ' || pg_neki.guard_pattern() || '\) :location -1\}$', '');
    END IF;
    RETURN coalesce(head || tree || ' ' || call || ') :location -1}', tree);
END $$;

-- Prints a policy's condition alike on all shards. Pretty printing may put parentheses around one that has a guard.
CREATE OR REPLACE FUNCTION pg_neki.printed_without_guard(tree pg_node_tree, relation oid) RETURNS text LANGUAGE sql STABLE STRICT
RETURN pg_get_expr(pg_neki.as_tree(pg_neki.guard_condition(tree, NULL)), relation, true);

-- Guards a view, or takes its guard away if the source is null.
CREATE OR REPLACE FUNCTION pg_neki.guard_view(view regclass, source regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    call text := pg_neki.guard_call(view, source);
BEGIN
    UPDATE pg_rewrite SET ev_action = pg_neki.as_tree(pg_neki.guard_query(ev_action, call))
    WHERE ev_class = view AND ev_type = '1' AND ev_action::text <> pg_neki.guard_query(ev_action, call);
    IF FOUND THEN
        PERFORM pg_neki.reload(view);
    END IF;
END $$;

-- Does the same for a policy's USING and its WITH CHECK.
CREATE OR REPLACE FUNCTION pg_neki.guard_policy(relation regclass, name name, using_source regclass, check_source regclass) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    using_call text := pg_neki.guard_call(relation, using_source);
    check_call text := pg_neki.guard_call(relation, check_source);
BEGIN
    UPDATE pg_policy SET polqual = pg_neki.as_tree(pg_neki.guard_condition(polqual, using_call)),
        polwithcheck = pg_neki.as_tree(pg_neki.guard_condition(polwithcheck, check_call))
    WHERE polrelid = relation AND polname = name AND (polqual::text <> pg_neki.guard_condition(polqual, using_call)
        OR polwithcheck::text <> pg_neki.guard_condition(polwithcheck, check_call));
    IF FOUND THEN
        PERFORM pg_neki.reload(relation);
    END IF;
END $$;

-- Takes all guards away. ALTER POLICY may have noted that a policy depends on one.
CREATE OR REPLACE FUNCTION pg_neki.drop_hidden_row_guards() RETURNS void LANGUAGE sql AS $$
    SELECT pg_neki.guard_view(oid, NULL) FROM pg_class WHERE oid >= 16384 AND relkind = 'v';
    SELECT pg_neki.guard_policy(polrelid, polname, NULL, NULL) FROM pg_policy;
    DELETE FROM pg_depend WHERE classid = 'pg_policy'::regclass AND refclassid = 'pg_proc'::regclass
    AND refobjid IN ('__neki.guard'::regproc, '__neki.guarded'::regproc);
$$;

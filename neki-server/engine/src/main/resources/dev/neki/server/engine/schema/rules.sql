-- Rules that the router applies, because a shard would see only its own rows. If the original statement still runs, its
-- shards must not apply them again. So they store such a rule's condition as
--
--   __neki.applies_rule(TABLE, EVENT) AND COALESCE(CONDITION, __neki.applies_rule(NULL, NULL))
--
-- which is the condition itself, unless the router has put the word rules_EVENT_TABLE in the setting that no client can
-- write (see clock.sql). Postgres tests the first call once, before an action reads any row. The last call only marks the
-- condition's end, and a rule without a condition has only the first.

CREATE OR REPLACE FUNCTION __neki.applies_rule(relation regclass, event text) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pg_trigger_depth() > 0 OR NOT EXISTS (
        SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE c.oid = relation AND 'rules_' || event || '_' || encode(convert_to(nspname || '.' || relname, 'UTF8'), 'hex')
            = ANY (string_to_array(current_setting('backtrace_functions'), ',')));
END $$;

-- Wraps a rule's condition. Parsing the rule again must run no user's code, so one with a constant that may have a domain
-- inside stays as it is.
CREATE OR REPLACE FUNCTION pg_neki.wrap_rule(relation regclass, name name, event text) RETURNS void LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET quote_all_identifiers = off SET DateStyle = ISO
SET IntervalStyle = postgres SET extra_float_digits = 3 SET array_nulls = on SET transform_null_equals = off AS $$
DECLARE
    head text := format(E'RULE %I AS\n    ON %s TO %s', name, event, relation);
    rest text;
    conditional text[];
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s', relation);
    IF NOT pg_neki.may_parse_again((SELECT concat(ev_qual, ev_action) FROM pg_rewrite WHERE ev_class = relation AND rulename = name)) THEN
        RETURN;
    END IF;
    SELECT substr(pg_get_ruledef(r.oid), length('CREATE ' || head) + 1) INTO rest FROM pg_rewrite r
    WHERE ev_class = relation AND rulename = name AND starts_with(pg_get_ruledef(r.oid), 'CREATE ' || head);
    IF rest IS NOT NULL THEN
        conditional := regexp_match(rest, $re$^\s+WHERE ((?:(?! DO )[^'"]|'[^']*'|"[^"]*")*)( DO .*)$re$);
        EXECUTE format('CREATE OR REPLACE %s WHERE __neki.applies_rule(%L, %L)%s%s', head, relation, event,
            ' AND COALESCE(' || conditional[1] || ', __neki.applies_rule(NULL, NULL))', coalesce(conditional[2], rest));
    END IF;
END $$;

-- Returns a printed rule without the wrapper. Strings and quoted names stay whole.
CREATE OR REPLACE FUNCTION __neki.rule_as_written(printed text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_replace(
    __neki.unwrapped(printed,
        $$(?<=\ WHERE\ ) \(? (?:(?:__neki|"__neki")\.)? (?:applies_rule|"applies_rule") \( '(?:[^']|'')*' ::(?:regclass|"regclass"),\ '\w+' ::(?:text|"text") \) \ AND\ COALESCE\($$,
        $$,\ (?:(?:__neki|"__neki")\.)? (?:applies_rule|"applies_rule") \( NULL::(?:regclass|"regclass"),\ NULL::(?:text|"text") \)\)\)? (?=\ DO\ )$$),
    $$(?x)
    ('[^']*'|"[^"]*")
  | \n\ +WHERE\ (?:(?:__neki|"__neki")\.)? (?:applies_rule|"applies_rule") \( '(?:[^']|'')*' ::(?:regclass|"regclass"),\ '\w+' ::(?:text|"text") \) (?=\ DO\ )$$,
    $$\1$$, 'g');

-- The router puts this in place of Postgres's function of the same name.
CREATE OR REPLACE FUNCTION __neki.pg_get_ruledef(rule oid, pretty boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE STRICT RETURN __neki.rule_as_written(pg_get_ruledef(rule, pretty));

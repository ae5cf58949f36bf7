-- Format 1 stored each call that reads the clock in a COALESCE over a setting that any role could set, with a cast that
-- the search path could redirect. This puts the wrappers of clock.sql in its place. The patterns are format 1's own output.
-- Any role could imitate that, and a superuser runs the result, so they take in no lone quote or parenthesis, and no part of a word.
CREATE FUNCTION pg_neki.rewrap_clock(definition text) RETURNS text LANGUAGE plpgsql AS $function$
DECLARE
    to_type CONSTANT text := $$::(?:[\w\s.]|"\w+"|\(\s*\d+\s*\))+$$;
    start CONSTANT text := $$(?<![\w."$])COALESCE\($$;
    in_source CONSTANT text := format(
        $$%sNULLIF\(pg_catalog\.current_setting\('__neki\.\w+_time', true\), ''\)(?:%s)+, /\*neki\*/$$, start, to_type);
    setting CONSTANT text := $$NULLIF\(current_setting\('__neki\.\w+_time'::text, true\), ''::text\)$$;
    in_tree text := setting;
    clock record;
    call text;
BEGIN
    -- Postgres prints each cast with parentheses of its own. There are two, or four if the first has found a user's domain.
    FOR casts IN 1 .. 4 LOOP
        in_tree := format($$\((?:%s|%s)\)%s$$, setting, in_tree, to_type);
    END LOOP;
    in_tree := start || in_tree || ', ';
    FOR clock IN VALUES ('now', NULL), ('transaction_timestamp', NULL), ('statement_timestamp', NULL), ('current_date', 'date'),
        ('current_timestamp', 'timestamptz'), ('localtimestamp', 'timestamp'), ('current_time', 'timetz'), ('localtime', 'time')
    LOOP
        -- Where a column was named after the call, a subquery stood around it.
        definition := regexp_replace(definition,
            format($$(?<!\m(?:FROM|JOIN|IN|AS|LATERAL) ?)\(SELECT (%s[\w.]+(?:\s*\([\s\d]*\))?\)) AS "%s"\)$$, in_source, clock.column1),
            $$\1$$, 'g');
        definition := regexp_replace(definition,
            format($$(?<!\w)\( SELECT (%s[\w.]+(?:\(\d?\))?\)) AS %2$I\)(?= AS %2$I)$$, in_tree, clock.column1), $$\1$$, 'g');
        call := CASE WHEN clock.column2 IS NULL THEN format($$((?:pg_catalog\.)?%s\s*\(\s*\))\)$$, clock.column1)
            ELSE format($$(%s)\)$$, clock.column1) END;
        definition := regexp_replace(definition, in_source || call, format($$__neki.%I/*neki*/(\1/*neki*/)$$, clock.column1), 'gi');
        definition := regexp_replace(definition, in_tree || call, format($$__neki.%I(\1)$$, clock.column1), 'gi');
        CONTINUE WHEN clock.column2 IS NULL;

        call := format($$(%s\s*\(\s*(\d+)\s*\))\)$$, clock.column1);
        definition := regexp_replace(definition, in_source || call,
            format($$CAST/*neki*/(__neki.%I(\1/*neki*/, \2) AS pg_catalog."%s"(\2))$$, clock.column1, clock.column2), 'gi');
        definition := regexp_replace(definition, in_tree || call, format($$__neki.%I(\1, \2)$$, clock.column1), 'gi');
    END LOOP;
    RETURN definition;
END $function$;

SELECT __neki.edit_stored_code('pg_neki.rewrap_clock', 'pg_neki.rewrap_clock');
DROP FUNCTION pg_neki.rewrap_clock;

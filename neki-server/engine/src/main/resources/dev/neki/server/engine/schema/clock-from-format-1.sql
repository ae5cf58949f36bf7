-- Format 1 stored each call that reads the clock in a COALESCE over a setting that any role could set, with a cast that
-- the search path could redirect. This puts the wrappers of clock.sql in its place. The patterns are format 1's own output.
-- They take in no lone quote, since a superuser runs the result.
CREATE FUNCTION pg_neki.rewrap_clock(definition text) RETURNS text LANGUAGE plpgsql AS $function$
DECLARE
    in_source CONSTANT text := $$COALESCE\(NULLIF\(pg_catalog\.current_setting\('__neki\.\w+_time', true\), ''\)::(?:[\w .():]|"\w+")*, /\*neki\*/$$;
    in_tree CONSTANT text := $$COALESCE\(\(+NULLIF\(current_setting\('__neki\.\w+_time'::text, true\), ''::text\)\)::(?:[\w .():]|"\w+")*, $$;
    clock record;
    call text;
BEGIN
    FOR clock IN VALUES ('now', NULL), ('transaction_timestamp', NULL), ('statement_timestamp', NULL), ('current_date', 'date'),
        ('current_timestamp', 'timestamptz'), ('localtimestamp', 'timestamp'), ('current_time', 'timetz'), ('localtime', 'time')
    LOOP
        -- Where a column was named after the call, a subquery stood around it.
        definition := regexp_replace(definition,
            format($$(?<!\m(?:FROM|JOIN|IN|AS|LATERAL) ?)\(SELECT (%s[\w.]+(?:\s*\([\s\d]*\))?\)) AS "%s"\)$$, in_source, clock.column1),
            $$\1$$, 'g');
        definition := regexp_replace(definition,
            format($$\( SELECT (%s[\w.]+(?:\(\d?\))?\)) AS %2$I\)(?= AS %2$I)$$, in_tree, clock.column1), $$\1$$, 'g');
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

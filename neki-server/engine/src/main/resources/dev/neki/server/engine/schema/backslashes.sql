-- A function's body is parsed under its first caller's settings, and any role can change what a backslash in a string means.
-- So each function of the other scripts that has one gets the standard meaning here.
DO $$
BEGIN
    EXECUTE (SELECT string_agg(format('ALTER FUNCTION %s SET standard_conforming_strings = on', oid::regprocedure), '; ') FROM pg_proc
             WHERE pronamespace IN ('__neki'::regnamespace, 'pg_neki'::regnamespace) AND strpos(prosrc, chr(92)) > 0);
END $$;

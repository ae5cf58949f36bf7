-- Runs the statements in the setting __neki.statements, in whatever order works. It is a block and not a function,
-- since it also runs where there is no schema __neki.
DO $$
DECLARE
    statements text[] := pg_catalog.current_setting('__neki.statements');
    statement text;
    failed text[];
BEGIN
    SET LOCAL search_path = pg_catalog;
    SET LOCAL check_function_bodies = off;
    SET LOCAL default_tablespace = '';
    SET LOCAL standard_conforming_strings = on;
    SET LOCAL client_min_messages = error;
    LOOP
        failed := '{}';
        FOREACH statement IN ARRAY statements LOOP
            BEGIN
                EXECUTE statement;
            EXCEPTION WHEN OTHERS THEN
                failed := failed || statement;
            END;
        END LOOP;
        EXIT WHEN failed = '{}';
        IF cardinality(failed) = cardinality(statements) THEN
            EXECUTE failed[1];
            failed := failed[2:];
        END IF;
        statements := failed;
    END LOOP;
END $$

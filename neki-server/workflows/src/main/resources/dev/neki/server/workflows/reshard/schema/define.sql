-- Runs the statements in the setting __neki.statements, retrying those that fail until their dependencies exist. It is
-- a DO block rather than a function, because it also runs where the schema __neki is not installed.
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

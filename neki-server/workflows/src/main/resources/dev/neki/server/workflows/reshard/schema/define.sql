-- Runs the statements in the setting __neki.statements, retrying those that fail until their dependencies exist. It is
-- a DO block rather than a function, because it also runs where the schema __neki is not installed.
--
-- It runs as a superuser, and defining an object may run a user's code: a literal is checked by its domain, the
-- calls in an index or a generated column are computed, and so are those in a foreign key's casts. So until the end the
-- domains' checks are switched off, and users' functions run as their owners. A statement that may call one runs while a materialized view is
-- filled, where Postgres lets it leave nothing behind in the session. An event trigger keeps the function from running
-- DDL, by which it could take back its SECURITY DEFINER.
DO $$
DECLARE
    statements text[] := pg_catalog.current_setting('__neki.statements');
    statement text;
    failed text[];
    stuck boolean := false;
    checks oid[] := '{}';
    functions oid[] := '{}';
    has_new_owner boolean := true;
    is_guarded boolean := false;
    has_made_routine boolean := false;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL check_function_bodies = off;
    SET LOCAL default_tablespace = '';
    SET LOCAL standard_conforming_strings = on;
    SET LOCAL client_min_messages = error;
    WITH off AS (UPDATE pg_constraint SET contype = 't' WHERE contypid >= 16384 AND contype = 'c' RETURNING oid)
    SELECT checks || array_agg(oid) INTO checks FROM off;
    LOOP
        failed := '{}';
        FOREACH statement IN ARRAY statements LOOP
            IF has_new_owner THEN
                has_new_owner := false;
                WITH owned AS (
                    UPDATE pg_proc SET prosecdef = true
                    WHERE oid >= 16384 AND prokind = 'f' AND NOT prosecdef
                      AND proowner IN (SELECT oid FROM pg_roles WHERE NOT rolsuper)
                    RETURNING oid)
                SELECT functions || array_agg(oid) INTO functions FROM owned;
                IF NOT is_guarded AND EXISTS (
                    SELECT FROM pg_proc p JOIN pg_roles r ON r.oid = proowner WHERE p.oid >= 16384 AND NOT rolsuper)
                THEN
                    is_guarded := true;
                    -- A privilege is granted as the role that has granted it.
                    CREATE FUNCTION information_schema._neki_guard() RETURNS event_trigger
                    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $guard$
                    BEGIN
                        IF TG_TAG <> 'GRANT' AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
                            RAISE insufficient_privilege USING MESSAGE = format('a function of role %I runs %s', current_user, TG_TAG);
                        END IF;
                    END $guard$;
                    CREATE EVENT TRIGGER _neki_guard ON ddl_command_start EXECUTE FUNCTION information_schema._neki_guard();
                    ALTER EVENT TRIGGER _neki_guard ENABLE ALWAYS;
                END IF;
            END IF;
            BEGIN
                IF NOT is_guarded OR statement ~ '^(REVOKE|COMMENT|CREATE EXTENSION|CREATE OR REPLACE FUNCTION|ALTER (FUNCTION|DEFAULT)) ' THEN
                    EXECUTE statement;
                ELSE
                    PERFORM set_config('__neki.statement', statement, true);
                    CREATE FUNCTION information_schema._neki_define() RETURNS boolean LANGUAGE plpgsql
                    AS 'BEGIN EXECUTE current_setting(''__neki.statement''); RETURN true; END';
                    CREATE MATERIALIZED VIEW information_schema._neki_defining AS SELECT information_schema._neki_define();
                    DROP FUNCTION information_schema._neki_define CASCADE;
                END IF;
                IF statement LIKE 'ALTER DOMAIN %' THEN
                    WITH off AS (UPDATE pg_constraint SET contype = 't' WHERE contypid >= 16384 AND contype = 'c' AND age(xmin) <= 0 RETURNING oid)
                    SELECT checks || array_agg(oid) INTO checks FROM off;
                END IF;
                has_new_owner := statement ~ '^(ALTER|CREATE OR REPLACE) FUNCTION ';
            has_made_routine := statement ~ '^CREATE (OR REPLACE (FUNCTION|PROCEDURE)|AGGREGATE) ';
            EXCEPTION WHEN OTHERS THEN
                -- A routine that has not got its owner must not stay, since the next statement may call it.
                IF stuck OR has_made_routine AND statement ~ '^ALTER (FUNCTION|PROCEDURE|AGGREGATE) ' THEN
                    RAISE;
                END IF;
                has_made_routine := false;
                failed := failed || statement;
            END;
        END LOOP;
        EXIT WHEN failed = '{}';
        stuck := cardinality(failed) = cardinality(statements);
        statements := failed;
    END LOOP;
    UPDATE pg_constraint SET contype = 'c' WHERE oid = ANY (checks);
    UPDATE pg_proc SET prosecdef = false WHERE oid = ANY (functions);
    IF is_guarded THEN
        DROP EVENT TRIGGER _neki_guard;
        DROP FUNCTION information_schema._neki_guard;
    END IF;
END $$

-- pg_dump leaves out the members of a built-in extension. A dump then has only the user's objects, without the secret,
-- and restores into any Postgres and any cluster. This script runs after all that create objects in __neki.
DO $$
DECLARE
    member record;
BEGIN
    FOR member IN
        SELECT (pg_catalog.pg_identify_object(d.classid, d.objid, 0)).*
        FROM pg_catalog.pg_depend d
        WHERE d.refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass
            AND d.refobjid = '__neki'::pg_catalog.regnamespace
    LOOP
        EXECUTE pg_catalog.format('ALTER EXTENSION plpgsql ADD %s %s', member.type, member.identity);
    END LOOP;
END $$;
ALTER EXTENSION plpgsql ADD SCHEMA __neki;

-- Dropping an extension takes its members along unasked. This is no member, so DROP EXTENSION plpgsql stops at it.
CREATE FUNCTION information_schema._neki_needs_plpgsql() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';

-- Does to a shard of format 1 what running the other scripts again cannot: it renames, alters and drops.

-- Format 1 made its objects members of plpgsql, to hide them from pg_dump.
DO $$
DECLARE
    member record;
BEGIN
    FOR member IN
        SELECT o.type, o.identity FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid, pg_identify_object(d.classid, d.objid, 0) o
        WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'plpgsql'
          AND (o.schema = '__neki' OR (o.type, o.identity) = ('schema', '__neki'))
          AND o.type IN ('schema', 'table', 'view', 'function')
    LOOP
        -- Postgres 17 and later also take the row type and its array out.
        EXECUTE format('ALTER EXTENSION plpgsql DROP %s %s', member.type, member.identity);
    END LOOP;
END $$;
DROP FUNCTION information_schema._neki_needs_plpgsql;

-- The secret, which logs may have shown, and all that accepted it.
DO $$
BEGIN
    EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ') FROM pg_proc
             WHERE pronamespace = '__neki'::regnamespace AND (proargnames[1] IN ('secret', 'permit') OR proname IN ('secret', 'mask', 'run_as', 'decide')));
END $$;
ALTER TABLE __neki.state DROP COLUMN masked_secret, DROP COLUMN secret_hash, ADD COLUMN needs_repair boolean NOT NULL DEFAULT false;
DROP FUNCTION __neki.require_superuser CASCADE;

-- An array with no dimensions is not a valid access control list.
UPDATE pg_proc SET proacl = ARRAY[makeaclitem(proowner, proowner, 'EXECUTE', false)]
WHERE pronamespace = 'pg_neki'::regnamespace AND cardinality(proacl) = 0;

-- pg_upgrade fails on tables in pg_neki.
ALTER TABLE pg_neki.changes RENAME TO key_changes;
ALTER INDEX pg_neki.changes_writer_idx RENAME TO key_changes_writer;
ALTER TABLE pg_neki.installed RENAME TO key_helpers;
ALTER TABLE pg_neki.unfilled RENAME TO unfilled_keys;
ALTER TABLE pg_neki.model RENAME TO model_trigger;
DO $$
DECLARE
    moved regclass;
BEGIN
    FOR moved IN SELECT oid FROM pg_class WHERE relnamespace = 'pg_neki'::regnamespace AND relkind = 'r' LOOP
        EXECUTE format('ALTER TABLE %s SET SCHEMA __neki', moved);
    END LOOP;
END $$;

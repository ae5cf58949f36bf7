-- Removes the router's objects, of any format, from one database of one server.
SELECT pg_neki.forget(left(proname, -length('_scan'))) FROM pg_proc
WHERE pronamespace = 'pg_neki'::regnamespace AND proname LIKE '%\_scan';

-- A foreign key's own triggers have a condition only where postponed-keys.sql has put one, which calls our functions.
WITH freed AS (
    UPDATE pg_trigger SET tgqual = NULL WHERE tgisinternal AND tgconstrrelid <> 0 AND tgqual IS NOT NULL RETURNING tgrelid)
UPDATE pg_class SET relname = relname WHERE oid IN (TABLE freed);

-- Users' functions and policies must not go with the wrappers that they call.
DO $$
BEGIN
    IF to_regproc('pg_neki.drop_hidden_row_guards') IS NOT NULL THEN
        PERFORM pg_neki.drop_hidden_row_guards();
    END IF;
    IF to_regproc('__neki.edit_stored_code') IS NOT NULL THEN
        PERFORM __neki.edit_stored_code('__neki.as_written', '__neki.source_as_written');
    END IF;
    IF to_regproc('pg_neki.use_moddatetime') IS NOT NULL THEN
        PERFORM pg_neki.use_moddatetime(tgrelid, tgname, false) FROM pg_trigger WHERE tgfoid = to_regproc('__neki.moddatetime');
    END IF;
END $$;

-- The functions that tie helpers to a user's index or constraint are parts of it, and would take it along.
DELETE FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'i'
AND objid IN (SELECT oid FROM pg_proc WHERE pronamespace = 'pg_neki'::regnamespace);

-- In format 1 the objects of __neki are members of plpgsql, which must not go with them.
DELETE FROM pg_depend WHERE deptype = 'e' AND objid >= 16384 AND refclassid = 'pg_extension'::regclass
AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'plpgsql');
DROP FUNCTION IF EXISTS information_schema._neki_needs_plpgsql;

DROP PUBLICATION IF EXISTS neki_stream;
DROP SCHEMA IF EXISTS __neki, pg_neki, pg_neki_move CASCADE;

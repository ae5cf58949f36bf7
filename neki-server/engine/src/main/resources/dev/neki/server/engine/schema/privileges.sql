-- Sets the privileges on all that the other scripts have made, so they need no GRANT, and default privileges have no say.
-- Every role may call the functions of __neki, but for its own triggers' functions, and read its views. Nothing else is open.
SELECT pg_neki.revoke_all('SCHEMA ' || nspname, nspacl, nspowner)
FROM pg_namespace WHERE nspname IN ('__neki', 'pg_neki', 'pg_neki_move');

SELECT pg_neki.revoke_all('ALL ROUTINES IN SCHEMA __neki, pg_neki',
    ARRAY(SELECT unnest(proacl) FROM pg_proc WHERE pronamespace IN ('__neki'::regnamespace, 'pg_neki'::regnamespace)),
    (SELECT oid FROM pg_roles WHERE rolname = current_user));

SELECT pg_neki.revoke_all('TABLE ' || oid::regclass, relacl, relowner) FROM pg_class
WHERE relnamespace IN ('__neki'::regnamespace, 'pg_neki'::regnamespace) AND relkind IN ('v', 'S') AND relacl IS NOT NULL;

SELECT pg_neki.protect(oid) FROM pg_class WHERE relnamespace = '__neki'::regnamespace AND relkind = 'r';

GRANT USAGE ON SCHEMA __neki, pg_neki_move TO PUBLIC;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA __neki TO PUBLIC;

DO $$
BEGIN
    EXECUTE (SELECT 'GRANT SELECT ON __neki.epoch_fence, ' || string_agg(oid::regclass::text, ', ') || ' TO PUBLIC'
             FROM pg_class WHERE relnamespace = '__neki'::regnamespace AND relkind = 'v');
    EXECUTE (SELECT 'REVOKE ALL ON FUNCTION ' || string_agg(oid::regprocedure::text, ', ') || ' FROM PUBLIC'
             FROM pg_proc WHERE pronamespace = '__neki'::regnamespace AND prorettype = 'trigger'::regtype AND proname <> 'moddatetime');
END $$;

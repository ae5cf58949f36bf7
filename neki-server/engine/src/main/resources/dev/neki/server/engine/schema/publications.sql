-- Stops a first installation where a publication would take in the router's tables. Postgres can leave none out of it, and
-- a subscriber stops at the first change to a table that it lacks.
DO $$
DECLARE
    name name := (SELECT min(pubname::text) FROM pg_publication WHERE puballtables);
BEGIN
    IF name IS NOT NULL THEN
        RAISE feature_not_supported
            USING MESSAGE = format('publication "%s" of database "%s" is FOR ALL TABLES, and would include the router''s own tables',
                name, current_database()),
            HINT = 'In one transaction, drop it and create it again FOR TABLES IN SCHEMA.';
    END IF;
END $$;

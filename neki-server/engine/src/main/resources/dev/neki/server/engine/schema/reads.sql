-- Reads a table for a view's owner, or beneath policies that the router applies. The permit is for this one query.
CREATE OR REPLACE FUNCTION __neki.read_table(permit text, query text, arguments text[]) RETURNS SETOF record
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
BEGIN
    PERFORM __neki.require_permit(permit, query);
    RETURN QUERY EXECUTE query USING arguments;
END $$;

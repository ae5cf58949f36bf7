-- Reads a table for a view's owner, or beneath policies that the router applies. The permit is the hash of the
-- statement that calls this, the query and the secret, so it is good for nothing else. Only that statement itself may
-- call: a function that fetched from the router's portal would get the rows before the view has filtered them.
CREATE FUNCTION __neki.read_table(permit text, query text, arguments text[]) RETURNS SETOF record
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF strpos(callers, chr(10)) > 0 OR permit IS DISTINCT FROM
            encode(sha256(convert_to(current_query() || query || __neki.secret(), 'UTF8')), 'hex') THEN
        RAISE insufficient_privilege USING MESSAGE = 'only a router may call this function';
    END IF;
    RETURN QUERY EXECUTE query USING arguments;
END $$;

-- Runs a SELECT FOR UPDATE with its caller's rights. The readers of reads.sql are STABLE, so they may lock rows only through a
-- VOLATILE function. PermittedReads is the router's side.
CREATE OR REPLACE FUNCTION __neki.locking_query(query text, arguments text[]) RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE query USING arguments;
END $$;

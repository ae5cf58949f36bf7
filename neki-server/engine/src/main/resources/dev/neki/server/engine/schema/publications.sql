-- Keeps the router's own rows out of publications. Postgres can leave no table out of one that is FOR ALL TABLES, and a
-- subscriber stops at the first change to a table that it lacks.

-- Has logical decoding skip the changes of a table, or give them again. It skips a table that is marked as the new copy in a
-- rewrite, and the mark has no other effect. The TOAST table needs it too, or its chunks would be kept for the next row.
CREATE OR REPLACE FUNCTION pg_neki.skip_decoding(relation oid, skipped boolean) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_class SET relrewrite = CASE WHEN skipped THEN oid ELSE 0 END
    WHERE oid IN (relation, (SELECT reltoastrelid FROM pg_class WHERE oid = relation)) AND (relrewrite <> 0) <> skipped
$$;

-- Routers decode the decisions, the logged rows, the change stream's marks and the entries of global indexes. A cluster
-- of one shard has none of them.
SELECT pg_neki.skip_decoding(oid, true) FROM pg_class
WHERE relnamespace = '__neki'::regnamespace AND relkind = 'r' AND relname !~ '^(decisions|logged_rows|stream_marks|u[0-9a-f]{32})$';

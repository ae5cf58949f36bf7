CREATE OR REPLACE FUNCTION __neki.verify() RETURNS TABLE (problem text, relation text, shard text, detail text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM jsonb_to_recordset(__neki.report('verify')) AS p (problem text, relation text, shard text, detail text);
END;

-- One row for each object that every shard must have alike, with no OID in it.
CREATE OR REPLACE FUNCTION __neki.describe_schema(permit text) RETURNS TABLE (relation text, object text, definition text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    PERFORM __neki.require_permit(permit);
    RETURN QUERY SELECT * FROM pg_neki.describe_schema();
END $$;

-- Definitions are printed without needless parentheses, which differ on a shard that was given them as text.
CREATE OR REPLACE FUNCTION pg_neki.describe_schema() RETURNS TABLE (relation text, object text, definition text)
LANGUAGE sql STABLE AS $$
    WITH schemas AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '__neki')),
    relations AS (
        SELECT c.*, s.nspname || '.' || c.relname AS name FROM pg_class c JOIN schemas s ON s.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'p', 'v', 'm', 'S', 'c'))
    SELECT NULL, 'the topology', md5(topology::jsonb::text) FROM __neki.state
    UNION ALL SELECT NULL, format('schema %I', nspname), '' FROM schemas
    UNION ALL SELECT NULL, format('extension %I', extname), extversion FROM pg_extension
    UNION ALL
    SELECT name, 'relation', concat_ws(' ', relkind, pg_get_userbyid(relowner), relrowsecurity, relforcerowsecurity,
        (SELECT string_agg(item::text, ',' ORDER BY item::text) FROM unnest(relacl) item),
        pg_get_expr(relpartbound, oid), CASE WHEN relkind = 'v' THEN md5(pg_get_viewdef(oid)) END)
    FROM relations
    UNION ALL
    SELECT name, format('column %I', attname), concat_ws(' ', format_type(atttypid, atttypmod),
        'COLLATE ' || nullif(nullif(attcollation, 0), 100)::regcollation, CASE WHEN attnotnull THEN 'NOT NULL' END,
        'DEFAULT ' || pg_get_expr(adbin, adrelid, true), 'at', row_number() OVER (PARTITION BY r.oid ORDER BY attnum))
    FROM relations r JOIN pg_attribute ON attrelid = r.oid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT name, format('constraint %I', conname), pg_get_constraintdef(c.oid, true)
    FROM relations r JOIN pg_constraint c ON conrelid = r.oid WHERE contype <> 'n'
    UNION ALL
    SELECT name, format('index %s', indexrelid::regclass), pg_get_indexdef(indexrelid, 0, true) || CASE WHEN indisvalid THEN '' ELSE ' INVALID' END
    FROM relations r JOIN pg_index ON indrelid = r.oid
    UNION ALL
    SELECT name, format('trigger %I', tgname), concat_ws(' ', CASE WHEN NOT tgisinternal THEN pg_get_triggerdef(t.oid, true) END, tgenabled)
    FROM relations r JOIN pg_trigger t ON tgrelid = r.oid WHERE NOT tgisinternal OR starts_with(tgname, '__neki_')
    UNION ALL
    SELECT name, format('policy %I', polname), concat_ws(' ', polcmd, polpermissive, polroles::regrole[],
        pg_neki.printed_without_guard(polqual, polrelid), pg_neki.printed_without_guard(polwithcheck, polrelid))
    FROM relations r JOIN pg_policy ON polrelid = r.oid
    UNION ALL
    SELECT NULL, format('function %s', p.oid::regprocedure), concat_ws(' ', prorettype::regtype, provolatile, prosecdef, proconfig,
        md5(coalesce(pg_get_function_sqlbody(p.oid), prosrc)))
    FROM pg_proc p JOIN schemas s ON s.oid = pronamespace
    UNION ALL
    SELECT NULL, format('type %s', t.oid::regtype), concat_ws(' ', typtype, nullif(typbasetype, 0)::regtype,
        (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
        (SELECT string_agg(pg_get_constraintdef(oid, true), ' ' ORDER BY conname) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'))
    FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype IN ('d', 'e', 'r')
$$;

-- The OID of each of the users' types, functions and relations, and a version that changes whenever its row in objects.sql
-- may. A catalog row that is changed gets another writer or another place, so the version is a sum of hashes of those: of
-- the object's own rows, and of the rows of what it refers to by name. Objects that share an OID count as one.
, named (oid, namespace, loaded, catalog, writer, place, extra) AS MATERIALIZED (
    SELECT oid, relnamespace, true, tableoid, xmin, ctid, '' FROM pg_class
    WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 'c')
    UNION ALL SELECT oid, typnamespace, true, tableoid, xmin, ctid, '' FROM pg_type WHERE oid >= 16384
    -- A call that stands for a cast is printed with the name of its result's type.
    UNION ALL SELECT oid, pronamespace, true, tableoid, xmin, ctid, format_type(prorettype, NULL) FROM pg_proc
    WHERE oid >= 16384 AND oid IS DISTINCT FROM (SELECT to_regproc('__neki.epoch')::oid)
    -- Every commit of DDL gives this one another body, on which no plan depends.
    UNION ALL SELECT oid, pronamespace, true, 0, '0', '(0,0)', '' FROM pg_proc WHERE oid = (SELECT to_regproc('__neki.epoch')::oid)
    UNION ALL SELECT oid, oprnamespace, false, tableoid, xmin, ctid, '' FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT oid, opcnamespace, false, tableoid, xmin, ctid, '' FROM pg_opclass WHERE oid >= 16384
    UNION ALL SELECT oid, collnamespace, false, tableoid, xmin, ctid, '' FROM pg_collation WHERE oid >= 16384
    UNION ALL SELECT oid, cfgnamespace, false, tableoid, xmin, ctid, '' FROM pg_ts_config WHERE oid >= 16384
    UNION ALL SELECT oid, dictnamespace, false, tableoid, xmin, ctid, '' FROM pg_ts_dict WHERE oid >= 16384
    UNION ALL SELECT oid, 11, false, tableoid, xmin, ctid, '' FROM pg_language
    UNION ALL SELECT oid, 11, false, tableoid, xmin, ctid, '' FROM pg_extension
    UNION ALL SELECT oid, oid, false, 0, '0', '(0,0)', '' FROM schemas
),
-- The rows of each object. Those with an OID of their own stand for the object in pg_depend.
parts (oid, object, catalog, writer, place, extra) AS MATERIALIZED (
    SELECT n.oid, n.oid, catalog, writer, place, s.name || ' ' || extra FROM named n JOIN schemas s ON s.oid = namespace
    UNION ALL SELECT reltype, oid, tableoid, xmin, ctid, '' FROM pg_class WHERE oid >= 16384 AND reltype <> 0
    UNION ALL SELECT 0, attrelid, tableoid, xmin, ctid, '' FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0
    UNION ALL SELECT oid, adrelid, tableoid, xmin, ctid, '' FROM pg_attrdef
    UNION ALL SELECT oid, greatest(conrelid, contypid), tableoid, xmin, ctid, '' FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT c.oid, indrelid, i.tableoid, i.xmin, i.ctid, relname FROM pg_index i JOIN pg_class c ON c.oid = indexrelid
    WHERE indrelid >= 16384 AND c.oid >= 16384
    UNION ALL SELECT oid, tgrelid, tableoid, xmin, ctid, '' FROM pg_trigger
    UNION ALL SELECT oid, polrelid, tableoid, xmin, ctid, '' FROM pg_policy
    UNION ALL SELECT oid, ev_class, tableoid, xmin, ctid, '' FROM pg_rewrite WHERE ev_class >= 16384
    UNION ALL SELECT 0, inhrelid, tableoid, xmin, ctid, '' FROM pg_inherits
    UNION ALL SELECT 0, seqrelid, tableoid, xmin, ctid, '' FROM pg_sequence
    UNION ALL SELECT 0, enumtypid, tableoid, xmin, ctid, '' FROM pg_enum
    UNION ALL SELECT 0, opcintype, tableoid, xmin, ctid, '' FROM pg_opclass WHERE opcintype >= 16384
    UNION ALL SELECT 0, aggfnoid::oid, tableoid, xmin, ctid, '' FROM pg_aggregate WHERE aggfnoid::oid >= 16384
    UNION ALL SELECT 0, ftrelid, w.tableoid, w.xmin, w.ctid, ''
    FROM pg_foreign_table JOIN pg_foreign_server v ON v.oid = ftserver JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
    -- The sequence that a column owns.
    UNION ALL SELECT 0, refobjid, tableoid, xmin, ctid, '' FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid >= 16384 AND refobjsubid > 0 AND deptype IN ('a', 'i')
),
own (object, hash) AS MATERIALIZED (
    SELECT object, sum(hashtidextended(place, hashtextextended(extra COLLATE "C", catalog::int8 << 32 | writer::text::int8)))
    FROM parts GROUP BY object
),
owners AS MATERIALIZED (SELECT oid, object FROM parts WHERE oid <> 0)
SELECT object, sum(hash)
    -- Another server, or this one after a restore, may have other rows under the same writers and places. The first role
    -- is the one that pg_shdepend leaves out.
    + (SELECT hashtextextended(concat(extract(epoch FROM pg_postmaster_start_time()), pg_get_userbyid(10)), 0))
FROM (
    SELECT object, hash FROM own
    UNION ALL
    SELECT referrer.object, own.hash
        -- A constant may hold any enum's labels, inside an array, a domain, a range or a record.
        + CASE WHEN refclassid = 'pg_type'::regclass THEN (SELECT coalesce(sum(hashtextextended(enumlabel, oid::int8)), 0) FROM pg_enum)
               ELSE 0 END
    FROM pg_depend JOIN owners referrer ON referrer.oid = objid JOIN owners referred ON referred.oid = refobjid
        JOIN own ON own.object = referred.object
    WHERE objid >= 16384 AND deptype IN ('n', 'e')
    UNION ALL
    SELECT object, hashtextextended(pg_get_userbyid(refobjid), 0) FROM pg_shdepend JOIN owners ON owners.oid = objid
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
) hashes
WHERE object IN (SELECT oid FROM named WHERE loaded AND namespace IN (SELECT oid FROM schemas))
GROUP BY object

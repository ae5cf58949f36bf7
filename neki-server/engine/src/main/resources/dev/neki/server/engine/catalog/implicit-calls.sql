-- The functions that Postgres calls for an object although no statement names them. Each load reads them anew.
SELECT 'call ' || json_build_object('caller', pg_describe_object(class, object, 0), 'function', function::int)
FROM (
    -- The calls are taken from the stored tree. Printing it would lock the table, and pg_depend omits Postgres's own functions.
    SELECT DISTINCT class, object, called[1]::oid, (SELECT relnamespace FROM pg_class WHERE oid = relation)
    FROM (SELECT tableoid, oid, stxrelid, stxexprs FROM pg_statistic_ext
          UNION ALL SELECT 'pg_class'::regclass, partrelid, partrelid, partexprs FROM pg_partitioned_table
    ) AS holders (class, object, relation, tree), regexp_matches(tree::text, ':(?:op)?funcid (\d+)', 'g') called
    UNION ALL
    SELECT t.tableoid, t.oid, unnest(ARRAY[rngcanonical, rngsubdiff])::oid, typnamespace
    FROM pg_range, LATERAL (SELECT tableoid, * FROM pg_type WHERE oid = rngtypid OFFSET 0) t
    UNION ALL
    -- Postgres's planner puts an operator in the place of its negator or its commutator.
    SELECT tableoid, oid, oprcode::oid, oprnamespace FROM pg_operator
    WHERE oid >= 16384 AND oid IN (SELECT unnest(ARRAY[oprnegate, nullif(oprcom, oid)]) FROM pg_operator WHERE oid >= 16384)
    UNION ALL
    SELECT p.tableoid, p.oid, unnest(ARRAY[aggmtransfn, aggminvtransfn, aggmfinalfn])::oid, pronamespace
    FROM pg_aggregate, LATERAL (SELECT tableoid, * FROM pg_proc WHERE oid = aggfnoid OFFSET 0) p
    WHERE aggfnoid::oid >= 16384 AND aggmtransfn::oid <> 0
) AS calls (class, object, function, namespace)
WHERE object >= 16384 AND object :wanted AND function <> 0 AND namespace IN (SELECT oid FROM schemas)

-- A value that two databases of one server share if they have the same built-ins, as copies of one template have at first.
SELECT concat_ws(' ', version(), getdatabaseencoding(), extract(epoch FROM pg_postmaster_start_time()),
    sum(hashtidextended(ctid, tableoid::int8 << 32 | xmin::text::int8)))
FROM (
    SELECT tableoid, xmin, ctid FROM pg_class WHERE oid < 16384
    UNION ALL SELECT tableoid, xmin, ctid FROM pg_attribute WHERE attrelid < 16384
    UNION ALL SELECT tableoid, xmin, ctid FROM pg_type WHERE oid < 16384
    UNION ALL SELECT tableoid, xmin, ctid FROM pg_proc WHERE oid < 16384
    UNION ALL SELECT tableoid, xmin, ctid FROM pg_operator WHERE oid < 16384
    UNION ALL SELECT tableoid, xmin, ctid FROM pg_cast WHERE oid < 16384
    UNION ALL SELECT tableoid, xmin, ctid FROM pg_collation WHERE oid < 16384
) built_in

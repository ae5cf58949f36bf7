-- What must be alike on all servers for a statement to mean the same on each: rows of a subject, a property and a value.
-- Only subjects that two servers both have are compared. This is the part that no statement through a router changes.
SELECT * FROM (
    SELECT 1, 'Postgres', 'major version', (current_setting('server_version_num')::int / 10000)::text
    UNION ALL
    SELECT place, format('database "%s"', datname), property, value
    FROM pg_database d, LATERAL (VALUES
        (11, 'encoding', pg_encoding_to_char(encoding)::text),
        (12, 'locale provider', CASE datlocprovider WHEN 'c' THEN 'libc' WHEN 'i' THEN 'icu' ELSE 'builtin' END),
        (13, 'locale', coalesce(to_json(d) ->> 'datlocale', to_json(d) ->> 'daticulocale')),
        (14, 'ICU rules', to_json(d) ->> 'daticurules'),
        -- The C library takes en_US.utf8 and en_US.UTF-8 for one locale.
        (15, 'LC_COLLATE', regexp_replace(datcollate, '\.utf-?8', '.UTF-8', 'i')),
        (16, 'LC_CTYPE', regexp_replace(datctype, '\.utf-?8', '.UTF-8', 'i')),
        (17, 'collation version', pg_database_collation_actual_version(d.oid))) p (place, property, value)
    WHERE datconnlimit <> -2
    UNION ALL
    -- Any query may name these. One of ICU's stands for the version of that library.
    SELECT 20, format('collation "%s"', collname), 'version', pg_collation_actual_version(oid)
    FROM pg_collation WHERE oid < 16384 AND (collprovider = 'c' OR collname = 'und-x-icu')
    UNION ALL
    -- Sessions take their other settings to every shard. These they cannot: only a superuser may set the first, the second
    -- reads a file each time, a user's text search configuration may be dropped, and a custom setting cannot be unset.
    SELECT 30, 'Postgres', 'setting ' || name, reset_val FROM pg_settings
    WHERE name IN ('session_replication_role', 'timezone_abbreviations')
        OR name = 'default_text_search_config'
            AND replace(reset_val, 'pg_catalog.', '') NOT IN (SELECT cfgname FROM pg_ts_config WHERE oid < 16384)
    UNION ALL
    (SELECT DISTINCT ON (lower(name)) 30, 'Postgres', 'setting ' || lower(name), setting FROM pg_file_settings f
     WHERE name LIKE '%.%' AND name !~* '^(auto_explain|cron|pg_prewarm|pg_stat_\w+|pgaudit)\.'
        AND NOT EXISTS (SELECT FROM pg_settings s WHERE s.name = f.name AND context <> 'user')
     ORDER BY lower(name), seqno DESC)
) traits (place, subject, property, value)
ORDER BY place, subject

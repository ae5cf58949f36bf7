-- The traits of one database, in the form of traits.sql. DDL changes them, so they count only while none is in doubt.
WITH scopes (role, subject) AS (
    SELECT 0::oid, format('database "%s"', current_database())
    UNION ALL SELECT oid, format('role "%s" in database "%s"', rolname, current_database()) FROM pg_roles WHERE rolcanlogin
)
SELECT * FROM (
    SELECT 1, format('extension "%s" in database "%s"', extname, current_database()), 'version', extversion FROM pg_extension
    UNION ALL
    SELECT 2, subject, 'existence', 'yes' FROM scopes
    UNION ALL
    (SELECT DISTINCT ON (subject, lower(option_name)) 2, subject, 'setting ' || lower(option_name), option_value
     FROM scopes JOIN pg_db_role_setting ON setrole = role, pg_options_to_table(setconfig)
     WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
        AND (lower(option_name) IN ('role', 'session_authorization', 'session_replication_role', 'timezone_abbreviations')
            OR option_name = 'default_text_search_config'
                AND replace(option_value, 'pg_catalog.', '') NOT IN (SELECT cfgname FROM pg_ts_config WHERE oid < 16384)
            OR option_name LIKE '%.%' AND option_name !~* '^(auto_explain|cron|pg_prewarm|pg_stat_\w+|pgaudit)\.')
     ORDER BY subject, lower(option_name), setdatabase DESC)
) traits (place, subject, property, value)
ORDER BY place, subject

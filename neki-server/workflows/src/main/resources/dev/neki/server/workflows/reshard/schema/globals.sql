-- What a server has outside its databases, in the form of definitions.sql. Two more columns give the
-- statement that undoes a property, and the key of the role or database that the row concerns. Unless $1 is empty, the
-- only database is the current one, and it goes by the name $1. Only a superuser can read the passwords' verifiers,
-- so ObjectDefinition fills in where they and the roles come from.
WITH roles AS (
    SELECT *, oid::regrole::text AS name, :verifier AS verifier FROM :roles WHERE rolname !~ '^pg_'
), databases AS (
    SELECT *, quote_ident(coalesce(nullif($1, ''), datname::text)) AS name, to_json(d) AS fields
    FROM pg_database d WHERE datallowconn AND ($1 = '' OR datname = current_database())
), settings AS (
    SELECT CASE WHEN setrole = 0 AND setdatabase <> 0 THEN 'DATABASE ' || d.name
        ELSE concat('ROLE ', coalesce(nullif(setrole, 0)::regrole::text, 'ALL'), ' IN DATABASE ' || d.name) END AS scope,
        coalesce('role ' || nullif(setrole, 0)::regrole, 'database ' || coalesce(d.name, 'template1')) AS subject, option_name AS name, option_value AS value
    FROM pg_db_role_setting LEFT JOIN databases d ON d.oid = setdatabase, pg_options_to_table(setconfig)
    WHERE setdatabase = 0 OR d.oid IS NOT NULL
)
SELECT key, creates, sql, undo, subject FROM (
    SELECT 1, 'role ' || name, true, 'CREATE ROLE ' || name, NULL, 'role ' || name FROM roles
    UNION ALL
    SELECT 2, 'attributes of role ' || name, false, format('ALTER ROLE %s %s CONNECTION LIMIT %s PASSWORD %L%s', name,
        (SELECT string_agg(CASE WHEN has THEN word ELSE 'NO' || word END, ' ') FROM (VALUES (rolsuper, 'SUPERUSER'), (rolinherit, 'INHERIT'),
            (rolcreaterole, 'CREATEROLE'), (rolcreatedb, 'CREATEDB'), (rolcanlogin, 'LOGIN'), (rolreplication, 'REPLICATION'),
            (rolbypassrls, 'BYPASSRLS')) v (has, word)),
        rolconnlimit, verifier, ' VALID UNTIL ' || quote_literal(coalesce(rolvaliduntil, 'infinity'))), NULL, 'role ' || name
    FROM roles
    UNION ALL
    SELECT 3, format('membership of %s in %s%s', r.name, roleid::regrole, granted_by), false,
        format('GRANT %s TO %s%s%s', roleid::regrole, r.name, CASE
            WHEN to_json(m) ->> 'set_option' IS NOT NULL THEN format(' WITH ADMIN %s, INHERIT %s, SET %s', admin_option::text,
                to_json(m) ->> 'inherit_option', to_json(m) ->> 'set_option')
            WHEN admin_option THEN ' WITH ADMIN OPTION' END, granted_by),
        format('REVOKE %s FROM %s%s CASCADE', roleid::regrole, r.name, granted_by), 'role ' || r.name
    FROM pg_auth_members m JOIN roles r ON r.oid = m.member,
        concat(CASE WHEN grantor <> 10 AND to_json(m) ->> 'set_option' IS NOT NULL THEN ' GRANTED BY ' || grantor::regrole END) granted_by
    UNION ALL
    SELECT 4, 'database ' || name, true, format('CREATE DATABASE %s TEMPLATE template0 ENCODING %L LC_COLLATE %L LC_CTYPE %L LOCALE_PROVIDER %s%s', name,
        pg_encoding_to_char(encoding), datcollate, datctype, CASE datlocprovider WHEN 'c' THEN 'libc' ELSE format(
            CASE datlocprovider WHEN 'i' THEN 'icu ICU_LOCALE %L' ELSE 'builtin BUILTIN_LOCALE %L' END,
            coalesce(fields ->> 'datlocale', fields ->> 'daticulocale')) END,
        ' ICU_RULES ' || quote_literal(fields ->> 'daticurules')), NULL, 'database ' || name
    FROM databases
    UNION ALL
    SELECT 5, 'attributes of database ' || name, false, format(
        'ALTER DATABASE %1$s OWNER TO %2$s; ALTER DATABASE %1$s CONNECTION LIMIT %3$s IS_TEMPLATE %4$s; REVOKE ALL ON DATABASE %1$s FROM PUBLIC, %2$s CASCADE%5$s',
        name, datdba::regrole, datconnlimit, datistemplate::text, (
            SELECT string_agg(format('; GRANT %s ON DATABASE %s TO %s%s', privilege_type, name, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '' ORDER BY grantee::regrole::text, privilege_type)
            FROM aclexplode(nullif(coalesce(datacl, acldefault('d', datdba)), '{}')))), NULL, 'database ' || name
    FROM databases
    UNION ALL
    -- The value of a list is stored with its elements quoted as names, and SET would quote the whole once more.
    SELECT 6, format('setting %s of %s', name, scope), false, format('ALTER %s SET %I = %s', scope, name,
        CASE WHEN lower(name) IN ('search_path', 'temp_tablespaces', 'session_preload_libraries', 'local_preload_libraries') THEN (
            SELECT string_agg(quote_literal(coalesce(replace(part[1], '""', '"'), part[2])), ', ')
            FROM regexp_matches(value, '"((?:[^"]|"")*)"|([^",\s]+)', 'g') part)
        ELSE quote_literal(value) END), format('ALTER %s RESET %I', scope, name), subject
    FROM settings
) definitions (phase, key, creates, sql, undo, subject)
ORDER BY phase, key

-- The objects that are few and small, which each load reads anew.
SELECT 'database ' || json_build_object(
    'name', d.datname,
    'serverVersion', current_setting('server_version_num')::int,
    'encoding', pg_encoding_to_char(d.encoding),
    'hasPublications', EXISTS (SELECT FROM pg_publication WHERE pubname !~ '^neki_(move_|stream$)'),
    'collation', json_build_object(
        'oid', 100, 'schema', 'pg_catalog', 'name', 'default', 'provider', d.datlocprovider, 'deterministic', true,
        'locale', coalesce(to_json(d) ->> 'datlocale', to_json(d) ->> 'daticulocale', d.datcollate)))
FROM pg_database d
WHERE d.datname = current_database()

UNION ALL
SELECT 'role ' || json_build_object(
    'name', r.rolname, 'superuser', r.rolsuper, 'bypassesRowSecurity', r.rolbypassrls,
    'inherits', ARRAY(SELECT pg_get_userbyid(m.roleid) FROM pg_auth_members m
                      WHERE m.member = r.oid AND coalesce((to_json(m) ->> 'inherit_option')::boolean, r.rolinherit)))
FROM pg_roles r

UNION ALL
SELECT 'schema ' || json_strip_nulls(json_build_object('oid', oid::int, 'name', name,
    'users', CASE WHEN name <> 'pg_temp' AND NOT has_schema_privilege('public', oid, 'USAGE') THEN ARRAY(
        SELECT pg_get_userbyid(CASE WHEN grantee = 'pg_database_owner'::regrole
            THEN (SELECT datdba FROM pg_database WHERE datname = current_database()) ELSE grantee END)::text
        FROM aclexplode(coalesce(nspacl, acldefault('n', nspowner))) WHERE privilege_type = 'USAGE')
        || '{pg_read_all_data,pg_write_all_data}'::text[] END))
FROM schemas JOIN pg_namespace USING (oid)

UNION ALL
SELECT 'collation ' || json_build_object(
    'oid', c.oid::int, 'schema', s.name, 'name', c.collname, 'provider', c.collprovider,
    'deterministic', c.collisdeterministic,
    'locale', coalesce(to_json(c) ->> 'colllocale', to_json(c) ->> 'colliculocale', c.collcollate))
FROM pg_collation c JOIN schemas s ON s.oid = c.collnamespace
WHERE c.oid :wanted AND c.collprovider <> 'd' AND c.collencoding IN (-1, pg_char_to_encoding(getdatabaseencoding()))

UNION ALL
SELECT 'cast ' || json_build_object(
    'source', castsource::int, 'target', casttarget::int, 'function', castfunc::int, 'context', castcontext,
    'method', castmethod)
FROM pg_cast
WHERE oid :wanted

UNION ALL
SELECT 'operator ' || json_build_object(
    'oid', o.oid::int, 'schema', s.name, 'name', o.oprname, 'left', o.oprleft::int, 'right', o.oprright::int,
    'result', o.oprresult::int, 'function', o.oprcode::int, 'commutator', o.oprcom::int, 'negator', o.oprnegate::int,
    'canMerge', o.oprcanmerge, 'canHash', o.oprcanhash)
FROM pg_operator o JOIN schemas s ON s.oid = o.oprnamespace
WHERE o.oid :wanted AND o.oprcode::oid <> 0

-- Types, functions and relations. Whatever these rows are made from must count in versions.sql.
-- A definition that Postgres locks tables to print has only a mark and its place in the record, and a row of its own.
SELECT concat('printed ', kind, nullif(part, 0), '.', CASE kind WHEN 'view' THEN relation ELSE object END, ' ', digest, ' ',
    CASE WHEN NOT $1::jsonb ? digest THEN to_json(CASE kind
        WHEN 'body' THEN pg_get_function_sqlbody(object)
        WHEN 'view' THEN rtrim(pg_get_viewdef(relation), ';')
        WHEN 'rule' THEN pg_get_ruledef(object)
        WHEN 'key' THEN pg_get_indexdef(object, part, false)
        WHEN 'trigger' THEN pg_get_triggerdef(object)
        ELSE pg_get_expr(tree, relation) END) END)
FROM (
    -- The text follows from the catalog's row, the names of what that refers to, and the labels of enum constants.
    SELECT *, encode(sha256(convert_to(concat(kind, part, stored,
        (SELECT sha256(convert_to(string_agg((oid, enumlabel)::text, '' ORDER BY oid), 'UTF8')) FROM pg_enum),
        ARRAY(
            SELECT concat((pg_identify_object(d.refclassid, d.refobjid, d.refobjsubid)).identity, ARRAY(
                SELECT attname FROM pg_attribute
                WHERE attnum > 0 AND attrelid = CASE d.refclassid WHEN 'pg_class'::regclass THEN d.refobjid
                    WHEN 'pg_type'::regclass THEN (SELECT typrelid FROM pg_type WHERE oid = d.refobjid) END
                ORDER BY attnum))
            FROM pg_depend d WHERE d.classid = class AND d.objid = object
            ORDER BY d.refclassid, d.refobjid, d.refobjsubid)), 'UTF8')), 'hex') AS digest
    FROM (
        SELECT 'body', 0, p.tableoid, p.oid, 0::oid, NULL::pg_node_tree, p::text FROM pg_proc p
        WHERE p.prosqlbody IS NOT NULL AND p.oid :wanted AND p.pronamespace IN (SELECT oid FROM schemas)
        UNION ALL
        SELECT d.* FROM (
            SELECT CASE ev_type WHEN '1' THEN 'view' ELSE 'rule' END, 0, w.tableoid, w.oid, ev_class, NULL::pg_node_tree, w::text
            FROM pg_rewrite w WHERE ev_class >= 16384
            UNION ALL
            SELECT 'generated', 0, d.tableoid, d.oid, adrelid, adbin, d::text
            FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE attgenerated <> ''
            UNION ALL
            SELECT 'key', part, 'pg_class'::regclass::oid, indexrelid, indrelid, NULL, concat(indexrelid, indexprs)
            FROM pg_index, generate_series(1, indnkeyatts) part WHERE indexprs IS NOT NULL AND indkey[part - 1] = 0
            UNION ALL
            SELECT 'predicate', 0, 'pg_class'::regclass::oid, indexrelid, indrelid, indpred, concat(indexrelid, indpred)
            FROM pg_index WHERE indpred IS NOT NULL
            UNION ALL
            SELECT 'check', 0, tableoid, oid, conrelid, conbin, concat(oid, conbin) FROM pg_constraint WHERE contype = 'c'
            UNION ALL
            SELECT 'trigger', 0, g.tableoid, g.oid, tgrelid, NULL, g::text FROM pg_trigger g
            WHERE tgqual IS NOT NULL AND NOT tgisinternal
            UNION ALL
            SELECT side, 0, y.tableoid, y.oid, polrelid, tree, concat(y.oid, tree)
            FROM pg_policy y, LATERAL (VALUES ('using', polqual), ('permits', polwithcheck)) sides (side, tree)
            WHERE tree IS NOT NULL
        ) d (kind, part, class, object, relation, tree, stored)
        WHERE relation :wanted
          AND (SELECT relnamespace FROM pg_class WHERE oid = relation) IN (SELECT oid FROM schemas)
    ) definitions (kind, part, class, object, relation, tree, stored)
    OFFSET 0
) digested

UNION ALL
SELECT 'type ' || json_build_object(
    'oid', t.oid::int, 'schema', s.name, 'name', t.typname, 'kind', t.typtype, 'category', t.typcategory,
    'preferred', t.typispreferred, 'length', t.typlen, 'delimiter', t.typdelim,
    'element', CASE WHEN t.typsubscript = 'array_subscript_handler'::regproc THEN t.typelem::int END,
    'array', t.typarray::int, 'base', t.typbasetype::int, 'baseTypmod', t.typtypmod, 'notNull', t.typnotnull,
    'defaultSql', pg_get_expr(t.typdefaultbin, 0),
    'checks', CASE WHEN t.typtype = 'd' THEN
        ARRAY(SELECT pg_get_expr(conbin, 0) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY conname) END,
    'hasUnvalidatedCheck', t.typtype = 'd' AND EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND NOT convalidated),
    'collation', t.typcollation::int, 'relation', t.typrelid::int,
    'subtype', CASE WHEN t.typtype = 'r' THEN (SELECT rngsubtype::int FROM pg_range WHERE rngtypid = t.oid) END,
    'multirange', CASE WHEN t.typtype = 'r' THEN (SELECT rngmultitypid::int FROM pg_range WHERE rngtypid = t.oid) END,
    'range', CASE WHEN t.typtype = 'm' THEN (SELECT rngtypid::int FROM pg_range WHERE rngmultitypid = t.oid) END,
    'labels', CASE WHEN t.typtype = 'e' THEN
        ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
    'binary', t.typsend::oid <> 0,
    'indexMethods', CASE WHEN t.typtype IN ('b', 'p') AND t.typcategory <> 'A' THEN ARRAY(
        SELECT (SELECT amname FROM pg_am WHERE oid = opcmethod) FROM pg_opclass WHERE opcintype = t.oid AND opcdefault ORDER BY 1) END)
FROM pg_type t JOIN schemas s ON s.oid = t.typnamespace
WHERE t.oid :wanted

UNION ALL
SELECT 'function ' || json_build_object(
    'oid', p.oid::int, 'schema', s.name, 'name', p.proname, 'kind', p.prokind,
    'argumentTypes', p.proargtypes::oid[]::int[],
    'parameters', CASE WHEN p.proargnames IS NOT NULL OR p.proargmodes IS NOT NULL THEN ARRAY(
        SELECT json_build_object('name', coalesce(name, ''), 'type', type::int, 'mode', coalesce(mode, 'i'))
        FROM unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes) a (type, name, mode)) END,
    'defaultCount', p.pronargdefaults, 'defaultsSql', pg_get_expr(p.proargdefaults, 0), 'variadic', p.provariadic::int,
    'result', p.prorettype::int, 'returnsSet', p.proretset, 'strict', p.proisstrict,
    -- The router cannot read other languages, and takes only a superuser's word that such a function uses no table.
    'volatility', CASE WHEN p.provolatile = 'i' AND p.prolang >= 16384
        AND (SELECT lanpltrusted AND lanname <> 'plpgsql' FROM pg_language WHERE oid = p.prolang)
        AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = p.proowner) THEN 's' ELSE p.provolatile END,
    'leakproof', p.proleakproof, 'definer', CASE WHEN p.prosecdef THEN pg_get_userbyid(p.proowner) END,
    'parallelSafe', p.oid >= 16384 AND p.proparallel = 's' AND p.prolang IN (12, 13),
    'language', (SELECT lanname FROM pg_language WHERE oid = p.prolang),
    'body', CASE WHEN p.prosqlbody IS NULL THEN p.prosrc ELSE $2::text || 'body.' || p.oid END,
    'standardBody', p.prosqlbody IS NOT NULL, 'config', p.proconfig,
    -- The empty name keeps the list from being empty where no role has the right.
    'executors', CASE WHEN p.oid >= 16384 AND NOT has_function_privilege('public', p.oid, 'EXECUTE') THEN
        ARRAY(SELECT pg_get_userbyid(grantee)::text FROM aclexplode(p.proacl)) || ''::text END,
    'extension', (SELECT (SELECT extname FROM pg_extension WHERE oid = d.refobjid) FROM pg_depend d
                  WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'),
    'aggregate', CASE WHEN p.prokind = 'a' THEN (
        SELECT json_build_object(
            'ordered', aggkind <> 'n', 'hypothetical', aggkind = 'h', 'directArguments', aggnumdirectargs,
            'transitionFunction', aggtransfn::int, 'finalFunction', aggfinalfn::int,
            'combineFunction', aggcombinefn::int, 'stateType', aggtranstype::int, 'sortOperator', aggsortop::int,
            'initialValue', CASE WHEN p.oid >= 16384 THEN agginitval END,
            'movingFunctions', CASE WHEN p.oid >= 16384
                THEN array_remove(ARRAY[aggmtransfn::int, aggminvtransfn::int, aggmfinalfn::int], 0) END)
        FROM pg_aggregate WHERE aggfnoid = p.oid) END)
FROM pg_proc p JOIN schemas s ON s.oid = p.pronamespace
WHERE p.oid :wanted

UNION ALL
SELECT 'relation ' || json_build_object(
    'oid', r.oid::int, 'schema', s.name, 'name', r.relname, 'owner', pg_get_userbyid(r.relowner),
    'kind', CASE WHEN r.relkind = 'f' AND (
        SELECT w.fdwhandler = 0 AND starts_with(w.fdwname, 'neki_')
        FROM pg_foreign_table f JOIN pg_foreign_server v ON v.oid = f.ftserver JOIN pg_foreign_data_wrapper w ON w.oid = v.srvfdw
        WHERE f.ftrelid = r.oid) THEN 'x' ELSE r.relkind END,
    'rowType', r.reltype::int, 'rowSecurity', r.relrowsecurity, 'forceRowSecurity', r.relforcerowsecurity,
    'options', r.reloptions, 'partition', r.relispartition,
    'ofExtension', r.oid >= 16384 AND r.relkind IN ('r', 'p') AND r.relpersistence = 'p' AND coalesce((
        SELECT true FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = r.oid AND d.deptype = 'e' LIMIT 1), false),
    'grants', ARRAY(
        SELECT json_build_object('grantee', pg_get_userbyid(nullif(grantee, 0)), 'privilege', privilege_type)
        FROM aclexplode(r.relacl)
        UNION ALL
        SELECT json_build_object('grantee', pg_get_userbyid(nullif(grantee, 0)), 'privilege', privilege_type || ' (' || attname || ')')
        FROM pg_attribute, aclexplode(attacl) WHERE r.oid >= 16384 AND attrelid = r.oid AND attacl IS NOT NULL),
    'parents', ARRAY(SELECT inhparent::int FROM pg_inherits WHERE inhrelid = r.oid ORDER BY inhseqno),
    'rules', CASE WHEN r.relhasrules AND r.oid >= 16384 THEN
        ARRAY(SELECT json_build_object(
                'name', rulename, 'event', ev_type, 'sql', $2::text || 'rule.' || oid, 'firing', ev_enabled)
            FROM pg_rewrite WHERE ev_class = r.oid AND ev_type <> '1' AND ev_enabled <> 'D' ORDER BY rulename) END,
    'viewSql', CASE WHEN r.relkind IN ('v', 'm') AND r.oid >= 16384 THEN $2::text || 'view.' || r.oid END,
    'columns', ARRAY(
        SELECT json_build_object(
            'number', a.attnum, 'name', a.attname, 'type', a.atttypid::int, 'typmod', a.atttypmod,
            'collation', a.attcollation::int, 'notNull', a.attnotnull AND NOT EXISTS (SELECT FROM pg_constraint unchecked WHERE unchecked.conrelid = a.attrelid
                AND unchecked.contype = 'n' AND NOT unchecked.convalidated AND a.attnum = ANY (unchecked.conkey)),
            'defaultSql', CASE WHEN a.atthasdef THEN (
                SELECT CASE WHEN a.attgenerated = '' THEN pg_get_expr(adbin, 0) ELSE $2::text || 'generated.' || oid END
                FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum) END,
            'identity', coalesce(nullif(a.attidentity, ''), 'n'), 'generated', coalesce(nullif(a.attgenerated, ''), 'n'),
            'sequence', CASE WHEN a.atthasdef OR a.attidentity <> '' THEN (
                SELECT max(d.objid)::int FROM pg_depend d
                WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum
                  AND d.classid = 'pg_class'::regclass AND d.objsubid = 0 AND d.deptype IN ('a', 'i')
                  AND (SELECT true FROM pg_sequence WHERE seqrelid = d.objid)) END)
        FROM pg_attribute a WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum),
    'indexes', CASE WHEN r.relhasindex THEN ARRAY(
        SELECT json_build_object(
            'oid', i.indexrelid::int, 'name', (SELECT relname FROM pg_class WHERE oid = i.indexrelid),
            'method', (SELECT (SELECT amname FROM pg_am WHERE oid = relam) FROM pg_class WHERE oid = i.indexrelid),
            'keys', ARRAY(
                SELECT json_build_object(
                    'column', (SELECT attname FROM pg_attribute WHERE attrelid = r.oid AND attnum = i.indkey[k.attnum - 1]),
                    'expressionSql', CASE WHEN i.indkey[k.attnum - 1] = 0 THEN $2::text || 'key' || k.attnum || '.' || i.indexrelid END,
                    -- An index may store another type than it is given: GiST has a circle as a box, and a hash index an integer.
                    'type', coalesce((
                        SELECT opcintype FROM pg_opclass
                        WHERE i.indisexclusion AND oid = i.indclass[k.attnum - 1] AND (opckeytype <> 0 OR opcmethod = 405)), k.atttypid)::int,
                    'collation', k.attcollation::int,
                    'equality', CASE WHEN i.indisexclusion THEN (
                        SELECT conexclop[k.attnum]::int FROM pg_constraint
                        WHERE conrelid = r.oid AND conindid = i.indexrelid AND contype <> 'f')
                    WHEN i.indisunique THEN (
                        SELECT amopopr::int FROM pg_opclass c JOIN pg_amop ON amopfamily = c.opcfamily
                        WHERE c.oid = i.indclass[k.attnum - 1] AND amopstrategy = 3
                          AND amoplefttype = c.opcintype AND amoprighttype = c.opcintype) END,
                    'operatorClass', CASE WHEN i.indisunique OR i.indisexclusion THEN (
                        SELECT format('%s.%I', opcnamespace::regnamespace, opcname) FROM pg_opclass
                        WHERE oid = i.indclass[k.attnum - 1]) END)
                FROM pg_attribute k WHERE k.attrelid = i.indexrelid AND k.attnum <= i.indnkeyatts ORDER BY k.attnum),
            'predicateSql', CASE WHEN i.indpred IS NOT NULL THEN $2::text || 'predicate.' || i.indexrelid END,
            'unique', i.indisunique, 'primary', i.indisprimary,
            'exclusion', i.indisexclusion, 'nullsNotDistinct', i.indnullsnotdistinct, 'valid', i.indisvalid,
            'building', CASE WHEN NOT i.indisvalid THEN EXISTS (
                SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = i.indexrelid
                  AND classid = 'pg_proc'::regclass AND deptype = 'i') END,
            'constraint', (SELECT conname FROM pg_constraint
                           WHERE conrelid = r.oid AND conindid = i.indexrelid AND contype IN ('p', 'u', 'x')),
            'deferrable', NOT i.indimmediate,
            'initiallyDeferred', NOT i.indimmediate AND (
                SELECT condeferred FROM pg_constraint
                WHERE conrelid = r.oid AND conindid = i.indexrelid AND contype IN ('p', 'u', 'x')))
        FROM pg_index i WHERE i.indrelid = r.oid ORDER BY i.indexrelid) END,
    'foreignKeys', CASE WHEN r.relhastriggers THEN ARRAY(
        SELECT json_build_object(
            'oid', f.oid::int, 'name', f.conname, 'relation', r.oid::int, 'referenced', f.confrelid::int,
            'columns', ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = r.oid AND attnum = number)
                             FROM unnest(f.conkey) number),
            'referencedColumns', ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = f.confrelid AND attnum = number)
                                       FROM unnest(f.confkey) number),
            'deleteSetColumns', ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = r.oid AND attnum = number)
                                      FROM unnest(f.confdelsetcols) number),
            'onUpdate', f.confupdtype, 'onDelete', f.confdeltype, 'matchFull', f.confmatchtype = 'f',
            'deferrable', f.condeferrable, 'initiallyDeferred', f.condeferred, 'validated', f.convalidated,
            'equalities', f.conpfeqop::int[], 'parent', f.conparentid::int)
        FROM pg_constraint f WHERE f.conrelid = r.oid AND f.contype = 'f'
          AND coalesce((to_json(f) ->> 'conenforced')::boolean, true) ORDER BY f.oid) END,
    'checks', CASE WHEN r.relchecks > 0 THEN ARRAY(
        SELECT json_build_object('name', conname, 'conditionSql', $2::text || 'check.' || oid)
        FROM pg_constraint WHERE conrelid = r.oid AND contype = 'c' ORDER BY conname) END,
    'triggers', CASE WHEN r.relhastriggers THEN ARRAY(
        SELECT json_build_object(
            'name', g.tgname, 'function', g.tgfoid::int,
            'timing', CASE WHEN g.tgtype & 2 <> 0 THEN 'BEFORE' WHEN g.tgtype & 64 <> 0 THEN 'INSTEAD' ELSE 'AFTER' END,
            'forEachRow', g.tgtype & 1 <> 0, 'onInsert', g.tgtype & 4 <> 0, 'onDelete', g.tgtype & 8 <> 0,
            'onUpdate', g.tgtype & 16 <> 0, 'onTruncate', g.tgtype & 32 <> 0,
            'columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = r.oid AND attnum = ANY (g.tgattr) ORDER BY attnum),
            'arguments', ARRAY(SELECT convert_from(decode(bytes[1], 'hex'), getdatabaseencoding())
                FROM regexp_matches(encode(g.tgargs, 'hex'), '((?:(?!00)..)*)00', 'g') bytes),
            'firing', g.tgenabled, 'transitionTables', g.tgoldtable IS NOT NULL OR g.tgnewtable IS NOT NULL,
            'deferrable', g.tgdeferrable,
            'definitionSql', CASE WHEN g.tgqual IS NOT NULL THEN $2::text || 'trigger.' || g.oid END)
        FROM pg_trigger g WHERE g.tgrelid = r.oid AND NOT g.tgisinternal ORDER BY g.tgname) END,
    'policies', CASE WHEN r.relrowsecurity THEN ARRAY(
        SELECT json_build_object(
            'name', polname, 'command', polcmd, 'permissive', polpermissive,
            'roles', ARRAY(SELECT pg_get_userbyid(role) FROM unnest(polroles) role WHERE role <> 0),
            'usingSql', $2::text || 'using.' || oid, 'checkSql', $2::text || 'permits.' || oid)
        FROM pg_policy WHERE polrelid = r.oid ORDER BY polname) END,
    'sequence', CASE WHEN r.relkind = 'S' THEN (
        SELECT json_build_object(
            'type', seqtypid::int, 'start', seqstart, 'increment', seqincrement, 'min', seqmin, 'max', seqmax,
            'cache', seqcache, 'cycle', seqcycle)
        FROM pg_sequence WHERE seqrelid = r.oid) END)
FROM pg_class r JOIN schemas s ON s.oid = r.relnamespace
WHERE r.oid :wanted AND r.relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 'c')

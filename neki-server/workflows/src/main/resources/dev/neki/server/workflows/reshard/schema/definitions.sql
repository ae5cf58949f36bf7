-- What makes a database's schema: one row for each object or property, with a key that names it, whether it creates an
-- object, and the statement. A kind of object that cannot be made here has no statement. Rows come in an order that
-- mostly works. It runs on Postgres 15 to 18, under search_path = pg_catalog. A role that is no superuser
-- sees the options of only some user mappings, and the others get no statement.
WITH user_mappings (tableoid, oid, umuser, umserver, umoptions) AS (
    SELECT 'pg_user_mapping'::regclass::oid, umid, umuser, srvid, umoptions FROM pg_user_mappings
), schemas AS (
    SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '__neki', 'neki_moved')
), candidates (class, oid, schema, owner, acl) AS (
    SELECT tableoid, oid, oid, nspowner, nspacl FROM pg_namespace
    UNION ALL SELECT tableoid, oid, relnamespace, relowner, relacl
        FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
    UNION ALL SELECT tableoid, oid, relnamespace, NULL, NULL FROM pg_class WHERE relkind IN ('i', 'I')
    UNION ALL SELECT tableoid, oid, typnamespace, typowner, typacl FROM pg_type t
        WHERE typtype <> 'm' AND typsubscript <> 'array_subscript_handler'::regproc OR typtype = 'd'
    UNION ALL SELECT tableoid, oid, pronamespace, proowner, proacl FROM pg_proc
    UNION ALL SELECT tableoid, oid, collnamespace, collowner, NULL FROM pg_collation
    UNION ALL SELECT tableoid, oid, oprnamespace, oprowner, NULL FROM pg_operator
    UNION ALL SELECT tableoid, oid, stxnamespace, stxowner, NULL FROM pg_statistic_ext
    UNION ALL SELECT tableoid, oid, connamespace, NULL, NULL FROM pg_constraint WHERE contype <> 't'
    UNION ALL SELECT t.tableoid, t.oid, relnamespace, NULL, NULL FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid
        WHERE NOT tgisinternal AND tgname <> 'neki_moved'
    UNION ALL SELECT p.tableoid, p.oid, relnamespace, NULL, NULL FROM pg_policy p JOIN pg_class c ON c.oid = polrelid
    UNION ALL SELECT r.tableoid, r.oid, relnamespace, NULL, NULL FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class WHERE ev_type <> '1'
    UNION ALL SELECT e.tableoid, e.oid, pronamespace, evtowner, NULL FROM pg_event_trigger e JOIN pg_proc p ON p.oid = evtfoid
    UNION ALL SELECT tableoid, oid, NULL, NULL, NULL FROM pg_extension
    UNION ALL SELECT tableoid, oid, NULL, NULL, NULL FROM pg_cast
    UNION ALL SELECT tableoid, oid, NULL, pubowner, NULL FROM pg_publication WHERE pubname !~ '^neki_(move_|stream$)'
    UNION ALL SELECT tableoid, oid, NULL, fdwowner, fdwacl FROM pg_foreign_data_wrapper
    UNION ALL SELECT tableoid, oid, NULL, srvowner, srvacl FROM pg_foreign_server
    UNION ALL SELECT tableoid, oid, NULL, NULL, NULL FROM user_mappings
    UNION ALL SELECT tableoid, oid, opcnamespace, opcowner, NULL FROM pg_opclass
    UNION ALL SELECT tableoid, oid, opfnamespace, opfowner, NULL FROM pg_opfamily
    UNION ALL SELECT tableoid, oid, connamespace, conowner, NULL FROM pg_conversion
    UNION ALL SELECT tableoid, oid, cfgnamespace, cfgowner, NULL FROM pg_ts_config
    UNION ALL SELECT tableoid, oid, dictnamespace, dictowner, NULL FROM pg_ts_dict
    UNION ALL SELECT tableoid, oid, prsnamespace, NULL, NULL FROM pg_ts_parser
    UNION ALL SELECT tableoid, oid, tmplnamespace, NULL, NULL FROM pg_ts_template
    UNION ALL SELECT tableoid, oid, NULL, lanowner, lanacl FROM pg_language
    UNION ALL SELECT tableoid, oid, NULL, NULL, NULL FROM pg_am
    UNION ALL SELECT tableoid, oid, NULL, NULL, NULL FROM pg_transform
), own AS MATERIALIZED (
    SELECT c.*, EXISTS (SELECT FROM pg_depend d WHERE d.classid = c.class AND d.objid = c.oid AND d.objsubid = 0 AND d.deptype = 'i') AS implied
    FROM candidates c
    WHERE (c.oid >= 16384 OR c.class = 'pg_namespace'::regclass) AND (c.schema IS NULL OR c.schema IN (SELECT oid FROM schemas))
    -- An extension makes its members and their parts. But users put policies on its tables too.
    AND (c.class = 'pg_policy'::regclass OR NOT EXISTS (
        SELECT FROM pg_depend d WHERE d.deptype = 'e' AND (d.classid, d.objid) IN (
            SELECT c.class, c.oid
            UNION ALL SELECT refclassid, refobjid FROM pg_depend WHERE classid = c.class AND objid = c.oid AND deptype IN ('a', 'i'))))
), extension_tables AS (
    SELECT c.*, 'table ' || c.oid::regclass AS key FROM pg_class c JOIN pg_depend d ON (d.classid, d.objid) = (c.tableoid, c.oid)
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p') AND deptype = 'e' AND relnamespace IN (SELECT oid FROM schemas)
), objects AS MATERIALIZED (
    SELECT o.*, i.identity, i.type || ' ' || i.identity AS key,
        CASE WHEN i.type IN ('table constraint', 'domain constraint') THEN 'CONSTRAINT' WHEN i.type = 'statistics object' THEN 'STATISTICS'
            ELSE upper(replace(i.type, '-', ' ')) END AS word
    FROM own o, pg_identify_object(o.class, o.oid, 0) i
    WHERE NOT o.implied OR o.class IN ('pg_class'::regclass, 'pg_constraint'::regclass)
), relations AS (
    SELECT o.key, o.identity, o.word, o.implied, c.*,
        coalesce(' WITH (' || nullif(array_to_string(ARRAY(
            SELECT format('%s%s=%L', prefix, option_name, option_value)
            FROM (VALUES ('', c.reloptions), ('toast.', (SELECT reloptions FROM pg_class WHERE oid = c.reltoastrelid))) v (prefix, options),
                pg_options_to_table(options)), ', '), '') || ')', '') AS with_options
    FROM objects o JOIN pg_class c ON c.oid = o.oid WHERE o.class = 'pg_class'::regclass
), sequences AS (
    SELECT seqrelid, format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s', seqincrement, seqmin, seqmax, seqstart, seqcache) AS options,
        seqtypid, seqcycle, d.refobjid AS owner, d.refobjsubid AS owner_column, d.deptype = 'i' AS is_identity
    FROM pg_sequence LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = seqrelid
        AND d.refclassid = 'pg_class'::regclass AND d.deptype IN ('a', 'i')
), generic_options (class, oid, part, options) AS (
    SELECT class, oid, part, (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')' FROM pg_options_to_table(options))
    FROM (SELECT tableoid, oid, 0, fdwoptions FROM pg_foreign_data_wrapper
        UNION ALL SELECT tableoid, oid, 0, srvoptions FROM pg_foreign_server
        UNION ALL SELECT tableoid, oid, 0, umoptions FROM user_mappings
        UNION ALL SELECT 'pg_class'::regclass, ftrelid, 0, ftoptions FROM pg_foreign_table
        UNION ALL SELECT 'pg_class'::regclass, attrelid, attnum, attfdwoptions FROM pg_attribute WHERE attfdwoptions IS NOT NULL
    ) o (class, oid, part, options)
), columns AS (
    SELECT a.*, pg_get_expr(d.adbin, d.adrelid) AS expression,
        format('%I %s', attname, format_type(atttypid, atttypmod))
        || coalesce((SELECT options FROM generic_options WHERE class = 'pg_class'::regclass AND oid = attrelid AND part = attnum), '')
        || CASE WHEN attcollation <> t.typcollation THEN ' COLLATE ' || attcollation::regcollation ELSE '' END AS definition, t.typstorage
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
    WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped
), creations (phase, class, oid, sql) AS (
    SELECT 1, o.class, o.oid, 'CREATE SCHEMA ' || identity FROM objects o WHERE class = 'pg_namespace'::regclass
    UNION ALL
    SELECT 2, tableoid, oid, format('CREATE EXTENSION %I SCHEMA %s VERSION %L', extname, extnamespace::regnamespace, extversion)
    FROM pg_extension
    UNION ALL
    SELECT 3, tableoid, oid, format('CREATE COLLATION %s (PROVIDER = %s, DETERMINISTIC = %s, %s)', oid::regcollation,
        CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END, collisdeterministic::text,
        coalesce('LOCALE = ' || quote_literal(coalesce(to_json(c) ->> 'colllocale', to_json(c) ->> 'colliculocale')),
            format('LC_COLLATE = %L, LC_CTYPE = %L', collcollate, collctype))
        || coalesce(', RULES = ' || quote_literal(to_json(c) ->> 'collicurules'), ''))
    FROM pg_collation c WHERE oid >= 16384
    UNION ALL
    SELECT 3, t.tableoid, t.oid, CASE typtype
        WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
            (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
        WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.oid::regtype,
            (SELECT string_agg(definition, ', ' ORDER BY attnum) FROM columns WHERE attrelid = typrelid))
        WHEN 'd' THEN format('CREATE DOMAIN %s AS %s%s%s%s', t.oid::regtype, format_type(typbasetype, typtypmod),
            ' COLLATE ' || nullif(typcollation, 0)::regcollation, ' DEFAULT ' || pg_get_expr(typdefaultbin, 0),
            CASE WHEN typnotnull AND NOT EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND contype = 'n') THEN ' NOT NULL' END)
        WHEN 'r' THEN (
            SELECT format('CREATE TYPE %s AS RANGE (SUBTYPE = %s, MULTIRANGE_TYPE_NAME = %s, SUBTYPE_OPCLASS = %s.%I%s%s)', t.oid::regtype,
                rngsubtype::regtype, rngmultitypid::regtype, opcnamespace::regnamespace, opcname,
                ', COLLATION = ' || nullif(rngcollation, 0)::regcollation, ', SUBTYPE_DIFF = ' || nullif(rngsubdiff::oid, 0)::regproc)
            FROM pg_range JOIN pg_opclass ON pg_opclass.oid = rngsubopc WHERE rngtypid = t.oid AND rngcanonical::oid = 0) END
    FROM pg_type t WHERE t.oid >= 16384
    UNION ALL
    SELECT 3, p.tableoid, p.oid, CASE WHEN prokind <> 'a' THEN pg_get_functiondef(p.oid) ELSE (
        SELECT format('CREATE AGGREGATE %s.%I(%s) (%s)', pronamespace::regnamespace, proname,
            coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
            (SELECT string_agg(format('%s = %s.%I', role, f.pronamespace::regnamespace, f.proname), ', ' ORDER BY role)
             FROM (VALUES ('SFUNC', aggtransfn), ('FINALFUNC', aggfinalfn), ('COMBINEFUNC', aggcombinefn), ('SERIALFUNC', aggserialfn),
                ('DESERIALFUNC', aggdeserialfn), ('MSFUNC', aggmtransfn), ('MINVFUNC', aggminvtransfn), ('MFINALFUNC', aggmfinalfn)) v (role, called)
             JOIN pg_proc f ON f.oid = called),
            'STYPE = ' || aggtranstype::regtype, 'MSTYPE = ' || nullif(aggmtranstype, 0)::regtype,
            'INITCOND = ' || quote_literal(agginitval), 'MINITCOND = ' || quote_literal(aggminitval),
            CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END, CASE WHEN aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
            CASE WHEN aggkind = 'h' THEN 'HYPOTHETICAL' END,
            'FINALFUNC_MODIFY = ' || CASE aggfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
            (SELECT format('SORTOP = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = aggsortop),
            'PARALLEL = ' || CASE proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' ELSE 'UNSAFE' END))
        FROM pg_aggregate WHERE aggfnoid = p.oid) END
    FROM pg_proc p WHERE p.oid >= 16384
    UNION ALL
    SELECT 3, o.tableoid, o.oid, format('CREATE OPERATOR %s.%s (%s)', oprnamespace::regnamespace, oprname, concat_ws(', ',
        format('FUNCTION = %s.%I', f.pronamespace::regnamespace, f.proname), 'LEFTARG = ' || nullif(oprleft, 0)::regtype, 'RIGHTARG = ' || oprright::regtype,
        (SELECT format('COMMUTATOR = OPERATOR(%s.%s)', c.oprnamespace::regnamespace, c.oprname) FROM pg_operator c WHERE c.oid = o.oprcom),
        (SELECT format('NEGATOR = OPERATOR(%s.%s)', n.oprnamespace::regnamespace, n.oprname) FROM pg_operator n WHERE n.oid = o.oprnegate),
        'RESTRICT = ' || nullif(oprrest::oid, 0)::regproc, 'JOIN = ' || nullif(oprjoin::oid, 0)::regproc,
        CASE WHEN oprcanhash THEN 'HASHES' END, CASE WHEN oprcanmerge THEN 'MERGES' END))
    FROM pg_operator o JOIN pg_proc f ON f.oid = o.oprcode WHERE o.oid >= 16384
    UNION ALL
    SELECT 3, tableoid, oid, format('CREATE CAST (%s AS %s) %s%s', castsource::regtype, casttarget::regtype,
        CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
        CASE castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END)
    FROM pg_cast WHERE oid >= 16384
    UNION ALL
    SELECT 3, class, oid, format('CREATE FOREIGN DATA WRAPPER %I%s%s%s', fdwname, ' HANDLER ' || nullif(fdwhandler, 0)::regproc,
        ' VALIDATOR ' || nullif(fdwvalidator, 0)::regproc, options)
    FROM pg_foreign_data_wrapper JOIN generic_options USING (oid) WHERE class = 'pg_foreign_data_wrapper'::regclass
    UNION ALL
    SELECT 3, class, oid, format('CREATE SERVER %I%s%s FOREIGN DATA WRAPPER %I%s', srvname, ' TYPE ' || quote_literal(srvtype),
        ' VERSION ' || quote_literal(srvversion), (SELECT fdwname FROM pg_foreign_data_wrapper w WHERE w.oid = srvfdw), options)
    FROM pg_foreign_server JOIN generic_options USING (oid) WHERE class = 'pg_foreign_server'::regclass
    UNION ALL
    SELECT 3, class, oid, format('CREATE USER MAPPING FOR %s SERVER %I%s', coalesce(nullif(umuser, 0)::regrole::text, 'PUBLIC'),
        (SELECT srvname FROM pg_foreign_server s WHERE s.oid = umserver), options)
    FROM user_mappings JOIN generic_options USING (oid)
    WHERE class = 'pg_user_mapping'::regclass AND (umoptions IS NOT NULL OR current_setting('is_superuser') = 'on')
    UNION ALL
    SELECT 3, 'pg_class'::regclass, r.oid, CASE
        WHEN relkind = 'S' THEN (
            SELECT CASE WHEN is_identity THEN (
                SELECT format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)', attrelid::regclass, attname,
                    CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, identity, options)
                FROM pg_attribute WHERE attrelid = s.owner AND attnum = owner_column)
            ELSE format('CREATE %sSEQUENCE %s AS %s %s', CASE WHEN relpersistence = 'u' THEN 'UNLOGGED ' END, identity, seqtypid::regtype, options) END
            FROM sequences s WHERE seqrelid = r.oid)
        WHEN relkind = 'v' THEN format('CREATE VIEW %s%s AS %s', identity, with_options, rtrim(pg_get_viewdef(r.oid), ';'))
        WHEN relkind = 'm' THEN format('CREATE MATERIALIZED VIEW %s%s AS %s WITH NO DATA', identity, with_options, rtrim(pg_get_viewdef(r.oid), ';'))
        ELSE format('CREATE %s%s %s (%s)%s%s%s', CASE WHEN relpersistence = 'u' THEN 'UNLOGGED ' END, word, identity,
            array_to_string(ARRAY(
                SELECT definition
                    || CASE WHEN attgenerated = '' THEN '' ELSE format(' GENERATED ALWAYS AS (%s) %s', expression,
                        CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) END
                    || CASE WHEN attnotnull AND NOT EXISTS (
                        SELECT FROM pg_constraint WHERE conrelid = r.oid AND contype = 'n' AND conkey = ARRAY[attnum]) THEN ' NOT NULL' ELSE '' END
                FROM columns WHERE attrelid = r.oid ORDER BY attnum) || ARRAY(
                SELECT format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
                FROM pg_constraint WHERE conrelid = r.oid AND contype IN ('c', 'n') AND convalidated ORDER BY conname), ', '),
            CASE relkind WHEN 'p' THEN ' PARTITION BY ' || pg_get_partkeydef(r.oid) WHEN 'f' THEN (
                SELECT format(' SERVER %I%s', srvname, options) FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver
                JOIN generic_options o ON o.class = 'pg_class'::regclass AND o.oid = ftrelid AND part = 0 WHERE ftrelid = r.oid) END,
            (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = relam AND amname <> 'heap'), with_options) END
    FROM relations r WHERE relkind NOT IN ('i', 'I')
    UNION ALL
    -- A constraint that comes with its table, or from a parent, has a statement that does nothing.
    -- A domain's comes early, since Postgres adds none once a column or a constant has an array of the domain.
    SELECT CASE WHEN contypid <> 0 THEN 3 WHEN contype = 'f' THEN 8 ELSE 6 END, tableoid, oid, CASE
        WHEN contypid <> 0 THEN format('ALTER DOMAIN %s ADD CONSTRAINT %I %s', contypid::regtype, conname, pg_get_constraintdef(oid))
        WHEN contype IN ('c', 'n') AND (convalidated OR NOT conislocal) OR contype = 'f' AND conparentid <> 0 THEN ''
        ELSE format('ALTER TABLE %s%s ADD CONSTRAINT %I %s', CASE WHEN contype IN ('p', 'u', 'x') THEN 'ONLY ' END, conrelid::regclass, conname,
            pg_get_constraintdef(oid)) END
    FROM pg_constraint WHERE oid >= 16384
    UNION ALL
    SELECT 6, 'pg_class'::regclass, oid, CASE WHEN implied THEN '' ELSE pg_get_indexdef(oid) END FROM relations WHERE relkind IN ('i', 'I')
    UNION ALL
    SELECT 8, tableoid, oid, CASE WHEN tgparentid = 0 THEN pg_get_triggerdef(oid) ELSE '' END FROM pg_trigger WHERE NOT tgisinternal
    UNION ALL
    SELECT 8, tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND ev_type <> '1'
    UNION ALL
    SELECT 8, tableoid, oid, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
    UNION ALL
    SELECT 8, tableoid, oid,
        CASE WHEN polrelid IN (SELECT oid FROM extension_tables) THEN format('DROP POLICY IF EXISTS %I ON %s; ', polname, polrelid::regclass) ELSE '' END
        || format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, polrelid::regclass,
        CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
        CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
        (SELECT string_agg(coalesce(nullif(role, 0)::regrole::text, 'PUBLIC'), ', ') FROM unnest(polroles) role),
        ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
    FROM pg_policy
    UNION ALL
    SELECT 9, p.tableoid, p.oid, format('CREATE PUBLICATION %I%s WITH (publish = %L, publish_via_partition_root = %s)', pubname,
        ' FOR ' || CASE WHEN puballtables THEN 'ALL TABLES' ELSE (SELECT string_agg(member, ', ' ORDER BY member) FROM (
            SELECT format('TABLE ONLY %s%s%s', prrelid::regclass,
                (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)),
                ' WHERE (' || pg_get_expr(prqual, prrelid) || ')')
            FROM pg_publication_rel WHERE prpubid = p.oid
            UNION ALL SELECT 'TABLES IN SCHEMA ' || pnnspid::regnamespace FROM pg_publication_namespace WHERE pnpubid = p.oid) m (member)) END,
        concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END, CASE WHEN pubdelete THEN 'delete' END,
            CASE WHEN pubtruncate THEN 'truncate' END), pubviaroot::text)
    FROM pg_publication p
    UNION ALL
    SELECT 12, tableoid, oid, format('CREATE EVENT TRIGGER %I ON %I%s EXECUTE FUNCTION %s()', evtname, evtevent,
        (SELECT ' WHEN TAG IN (' || string_agg(quote_literal(tag), ', ') || ')' FROM unnest(evttags) tag), evtfoid::regproc)
    FROM pg_event_trigger
), privileges (key, target, part, acl, owner) AS (
    SELECT key, CASE WHEN class = 'pg_class'::regclass AND word <> 'SEQUENCE' THEN 'TABLE' WHEN class = 'pg_proc'::regclass THEN 'ROUTINE'
        WHEN word = 'SERVER' THEN 'FOREIGN SERVER' ELSE word END || ' ' || identity, '', acl, owner
    FROM objects WHERE acl IS NOT NULL
    UNION ALL
    -- Postgres and each extension make their own objects, but not what has been granted or revoked on them since.
    SELECT i.type || ' ' || i.identity, CASE i.type WHEN 'sequence' THEN 'SEQUENCE' WHEN 'schema' THEN 'SCHEMA'
        ELSE CASE class WHEN 'pg_class'::regclass THEN 'TABLE' ELSE 'ROUTINE' END END || ' ' || i.identity, '', acl, owner
    FROM candidates c
    LEFT JOIN pg_depend d ON d.classid = c.class AND d.objid = c.oid AND d.deptype = 'e' AND d.refobjid >= 16384
    LEFT JOIN pg_init_privs p ON p.classoid = c.class AND p.objoid = c.oid AND p.objsubid = 0,
        pg_identify_object(c.class, c.oid, 0) i,
        coalesce(initprivs, acldefault(CASE i.type WHEN 'sequence' THEN 's' WHEN 'schema' THEN 'n'
            ELSE CASE class WHEN 'pg_class'::regclass THEN 'r' ELSE 'f' END END::"char", owner)) initial
    WHERE class IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_namespace'::regclass) AND acl IS NOT NULL
      AND (d.objid IS NOT NULL OR (c.oid < 16384 AND c.schema = 'pg_catalog'::regnamespace)) AND NOT (acl @> initial AND acl <@ initial)
    UNION ALL
    SELECT format('column %I of %s', attname, key), 'TABLE ' || identity, format(' (%I)', attname), attacl, relowner
    FROM relations r JOIN columns ON attrelid = r.oid WHERE attacl IS NOT NULL
), owners (class, oid, key, sql) AS (
    SELECT class, oid, 'owner of ' || key, format('ALTER %s %s OWNER TO %s', word, identity, owner::regrole)
    FROM objects WHERE owner IS NOT NULL AND NOT implied
), properties (phase, key, sql) AS (
    SELECT 4, format('default of %I in %s', attname, key), format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', identity, attname, expression)
    FROM relations r JOIN columns ON attrelid = r.oid WHERE attgenerated = '' AND expression IS NOT NULL
    UNION ALL
    SELECT 4, format('storage of %I in %s', attname, key), format('ALTER TABLE ONLY %s ', identity) || nullif(concat_ws(', ',
        CASE WHEN attstorage <> typstorage THEN format('ALTER COLUMN %I SET STORAGE %s', attname,
            CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END) END,
        CASE WHEN attcompression <> '' THEN format('ALTER COLUMN %I SET COMPRESSION %s', attname, CASE attcompression WHEN 'l' THEN 'lz4' ELSE 'pglz' END) END,
        CASE WHEN attstattarget >= 0 THEN format('ALTER COLUMN %I SET STATISTICS %s', attname, attstattarget) END,
        -- Any other option of a column is one that the server keeps for itself.
        (SELECT format('ALTER COLUMN %I SET (', attname) || string_agg(option, ', ' ORDER BY option) || ')'
         FROM unnest(attoptions) option WHERE starts_with(option, 'n_distinct'))), '')
    FROM relations r JOIN columns ON attrelid = r.oid WHERE relkind IN ('r', 'p', 'm')
    UNION ALL
    SELECT CASE WHEN relkind IN ('i', 'I') THEN 7 ELSE 5 END, format('parent %s of %s', inhseqno, key), CASE
        WHEN relkind IN ('i', 'I') THEN format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, identity)
        WHEN relispartition THEN format('ALTER TABLE %s ATTACH PARTITION %s %s', inhparent::regclass, identity, pg_get_expr(relpartbound, r.oid))
        -- The table is made with all its columns, to keep their order, so Postgres must be told which are not its own.
        ELSE format('ALTER TABLE %s INHERIT %s; UPDATE pg_attribute SET attislocal = false WHERE attrelid = %1$L::regclass AND attname = ANY (%3$L);'
            ' UPDATE pg_constraint SET conislocal = false WHERE conrelid = %1$L::regclass AND conname = ANY (%4$L)', identity, inhparent::regclass,
            ARRAY(SELECT attname FROM columns WHERE attrelid = r.oid AND NOT attislocal ORDER BY 1),
            ARRAY(SELECT conname FROM pg_constraint WHERE conrelid = r.oid AND NOT conislocal ORDER BY 1)) END
    FROM relations r JOIN pg_inherits ON inhrelid = r.oid
    UNION ALL
    SELECT 9, 'settings of ' || key, format('ALTER TABLE ONLY %s ', identity) || nullif(concat_ws(', ',
        'OF ' || nullif(reloftype, 0)::regtype,
        CASE WHEN relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END, CASE WHEN relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END,
        'REPLICA IDENTITY ' || CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' WHEN 'i' THEN (
            SELECT 'USING INDEX ' || quote_ident(c.relname) FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = r.oid AND indisreplident) END,
        (SELECT 'CLUSTER ON ' || quote_ident(c.relname) FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = r.oid AND indisclustered),
        (SELECT string_agg(format('%s %s %I', CASE firing WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, kind, name), ', ' ORDER BY kind, name)
         FROM (SELECT 'TRIGGER', tgname, tgenabled FROM pg_trigger WHERE tgrelid = r.oid AND NOT tgisinternal AND tgname <> 'neki_moved'
            UNION ALL SELECT 'RULE', rulename, ev_enabled FROM pg_rewrite WHERE ev_class = r.oid) t (kind, name, firing) WHERE firing <> 'O')), '')
    FROM relations r WHERE relkind IN ('r', 'p')
    UNION ALL
    SELECT 9, 'row security of ' || key, format('ALTER TABLE ONLY %s ENABLE ROW LEVEL SECURITY%s', oid::regclass,
        CASE WHEN relforcerowsecurity THEN ', FORCE ROW LEVEL SECURITY' END)
    FROM extension_tables WHERE relrowsecurity
    UNION ALL
    SELECT 9, 'tablespace of ' || key, format('ALTER %s %s SET TABLESPACE %I', word, identity, spcname)
    FROM relations r JOIN pg_tablespace t ON t.oid = reltablespace
    UNION ALL
    SELECT 9, 'cycling of ' || key, format('ALTER SEQUENCE %s CYCLE', identity) FROM relations r JOIN sequences ON seqrelid = r.oid WHERE seqcycle
    UNION ALL
    SELECT 10, key, sql FROM owners WHERE class <> 'pg_proc'::regclass
    UNION ALL
    SELECT 11, 'column of ' || key, format('ALTER SEQUENCE %s OWNED BY %s.%I', identity, attrelid::regclass, attname)
    FROM relations r JOIN sequences s ON seqrelid = r.oid JOIN columns ON attrelid = s.owner AND attnum = owner_column WHERE NOT is_identity
    UNION ALL
    SELECT CASE WHEN part = '' THEN 11 ELSE 12 END, 'privileges on ' || key, format('REVOKE ALL%s ON %s FROM PUBLIC, %s CASCADE', part, target, owner::regrole) || coalesce((
        SELECT string_agg(format(CASE WHEN grantor = owner THEN '; %2$s' ELSE '; SET LOCAL ROLE %s; %s; SET LOCAL ROLE NONE' END, grantor::regrole,
            format('GRANT %s%s ON %s TO %s%s', privilege_type, part, target, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)), ''
            ORDER BY place)
        FROM aclexplode(nullif(acl, '{}')) WITH ORDINALITY AS a (grantor, grantee, privilege_type, is_grantable, place)), '')
    FROM privileges
    UNION ALL
    -- A new database's schema public has privileges that one made later has not.
    SELECT 11, 'privileges on ' || key, format('UPDATE pg_namespace SET nspacl = NULL WHERE nspname = %L', identity)
    FROM objects WHERE key = 'schema public' AND acl IS NULL
    UNION ALL
    SELECT 13, format('default privileges of %s on %s%s', defaclrole::regrole, kind, scope),
        format('%s REVOKE ALL ON %s FROM PUBLIC, %s', head, kind, defaclrole::regrole) || coalesce((
            SELECT string_agg(format('; %s GRANT %s ON %s TO %s%s', head, privilege_type, kind, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '' ORDER BY grantee::regrole::text, privilege_type)
            FROM aclexplode(nullif(defaclacl, '{}'))), '')
    FROM pg_default_acl,
        concat(' IN SCHEMA ' || nullif(defaclnamespace, 0)::regnamespace) scope,
        format('ALTER DEFAULT PRIVILEGES FOR ROLE %s%s', defaclrole::regrole, scope) head,
        concat(CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES'
            WHEN 'n' THEN 'SCHEMAS' ELSE 'LARGE OBJECTS' END) kind
    UNION ALL
    SELECT 13, 'firing of ' || key, format('ALTER EVENT TRIGGER %s %s', identity,
        CASE evtenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END)
    FROM objects o JOIN pg_event_trigger e ON e.tableoid = o.class AND e.oid = o.oid WHERE evtenabled <> 'O'
    UNION ALL
    SELECT 13, 'comment on ' || target, format('COMMENT ON %s IS %L', target, description)
    FROM objects o JOIN pg_description d ON d.classoid = o.class AND d.objoid = o.oid,
        concat(CASE WHEN objsubid <> 0 THEN 'COLUMN ' || (pg_identify_object(class, o.oid, objsubid)).identity
            WHEN key LIKE 'domain constraint %' THEN (SELECT format('CONSTRAINT %I ON DOMAIN %s', conname, contypid::regtype) FROM pg_constraint WHERE oid = o.oid)
            ELSE word || ' ' || identity END) target
    WHERE class <> 'pg_extension'::regclass AND o.oid >= 16384
)
SELECT key, creates, sql, NULL, NULL FROM (
    SELECT coalesce(c.phase, 0), o.oid, o.key, true, c.sql FROM objects o LEFT JOIN creations c ON c.class = o.class AND c.oid = o.oid
    WHERE c.sql IS DISTINCT FROM ''
    -- A function gets its owner at once, since the very next definition may call it.
    UNION ALL SELECT 3, oid, key, false, sql FROM owners WHERE class = 'pg_proc'::regclass
    UNION ALL SELECT phase, 0, key, false, sql FROM properties WHERE sql IS NOT NULL
) definitions (phase, oid, key, creates, sql)
ORDER BY phase, oid, creates DESC, key

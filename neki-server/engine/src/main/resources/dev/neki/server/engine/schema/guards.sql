-- Keeps other roles away from what the router makes, whatever default privileges say.

-- Revokes what an access control list gives to anybody but the owner. The objects are written as in REVOKE.
CREATE OR REPLACE FUNCTION pg_neki.revoke_all(objects text, acl aclitem[], owner oid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('REVOKE ALL ON %s FROM PUBLIC%s CASCADE', objects,
        (SELECT string_agg(DISTINCT ', ' || quote_ident(rolname), '') FROM aclexplode(nullif(acl, '{}')) JOIN pg_roles ON oid = grantee
         WHERE grantee <> owner));
END $$;

-- Lets only superusers call a function, and gives it another owner if one is named. pg_shdepend is not told of that one,
-- so that DROP ROLE, DROP OWNED and REASSIGN OWNED see only the user's own objects.
CREATE OR REPLACE FUNCTION pg_neki.hand_over(function oid, owner oid) RETURNS void LANGUAGE sql AS $$
    SELECT pg_neki.revoke_all('FUNCTION ' || oid::regprocedure, proacl, proowner) FROM pg_proc WHERE oid = function;
    UPDATE pg_proc SET proowner = owner, proacl = ARRAY[makeaclitem(owner, owner, 'EXECUTE', false)]
    WHERE oid = function AND owner IS NOT NULL;
$$;

CREATE OR REPLACE FUNCTION __neki.refuse_write() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied for table ' || TG_TABLE_NAME;
END $$;

-- Closes a table to all but its owner. Row security without a policy keeps out pg_read_all_data. A member of
-- pg_write_all_data may also have BYPASSRLS, so a trigger keeps out the writers that lack a privilege which that role does
-- not give. It takes locks only for what is missing.
CREATE OR REPLACE FUNCTION pg_neki.protect(protected regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    facts pg_class := (SELECT c FROM pg_class c WHERE c.oid = protected);
BEGIN
    IF facts.relacl IS NOT NULL THEN
        PERFORM pg_neki.revoke_all('TABLE ' || protected, facts.relacl, facts.relowner);
    END IF;
    IF facts.relnatts > 0 AND NOT facts.relrowsecurity THEN
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', protected);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = protected AND tgname = 'guard') THEN
        EXECUTE format('CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE ON %1$s'
            ' WHEN (NOT has_table_privilege(%1$L::regclass, ''TRIGGER'')) EXECUTE FUNCTION __neki.refuse_write();'
            ' ALTER TABLE %1$s ENABLE ALWAYS TRIGGER guard', protected);
        -- Tools that list a database's triggers skip the internal ones.
        UPDATE pg_trigger SET tgisinternal = true WHERE tgrelid = protected AND tgname = 'guard';
    END IF;
END $$;

-- Functions and policies as format 1 stored them on each of several shards.
CREATE TABLE passes (id int, until timestamptz);
CREATE POLICY valid ON passes
    USING (until > COALESCE(NULLIF(pg_catalog.current_setting('__neki.transaction_time', true), '')::timestamptz, /*neki*/now()))
    WITH CHECK (until > COALESCE(NULLIF(pg_catalog.current_setting('__neki.transaction_time', true), '')::timestamptz::date, /*neki*/CURRENT_DATE));
CREATE FUNCTION source() RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$ BEGIN RETURN concat(COALESCE(NULLIF(pg_catalog.current_setting('__neki.statement_time', true), '')::timestamptz, /*neki*/pg_catalog.Statement_Timestamp ( )), COALESCE(NULLIF(pg_catalog.current_setting('__neki.transaction_time', true), '')::timestamptz::time (2), /*neki*/localtime (2))); END $$;
CREATE FUNCTION named() RETURNS timestamptz LANGUAGE sql AS $$SELECT (SELECT COALESCE(NULLIF(pg_catalog.current_setting('__neki.transaction_time', true), '')::timestamptz, /*neki*/now()) AS "now")$$;
CREATE FUNCTION tree(at timestamptz DEFAULT COALESCE(NULLIF(pg_catalog.current_setting('__neki.transaction_time', true), '')::timestamptz(3), /*neki*/CURRENT_TIMESTAMP(3))) RETURNS timestamptz
BEGIN ATOMIC SELECT (SELECT COALESCE(NULLIF(pg_catalog.current_setting('__neki.transaction_time', true), '')::timestamptz, /*neki*/now()) AS "now"); END;

-- Takes a wrapper of the router's out of SQL that Postgres has printed, so that clients read stored code as they wrote it.

-- Removes each piece that matches the first regular expression, together with the piece of the second that closes it. Any role
-- can write such pieces, and a superuser may run the result, as when restoring a dump. So a pair goes only if it encloses exactly
-- one expression: half of a wrapper would take a parenthesis along, and so turn a rule's next action into a statement of its own.
-- Neither regular expression may capture.
CREATE OR REPLACE FUNCTION __neki.unwrapped(printed text, opening text, closing text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    quoted CONSTANT text := '''[^'']*''|"[^"]*"';
    token text[];
    tokens text[] := '{}';
    -- For each open parenthesis or bracket, the number of its token if that may start a wrapper, and otherwise 0.
    openers integer[] := '{}';
    depth integer := 0;
    bare text;
    opened integer;
    opener integer;
BEGIN
    IF printed !~ ('(?x)' || closing) THEN
        RETURN printed;
    END IF;
    FOR token IN SELECT regexp_matches(printed, format('(?x)((%s)|(%s)|%s|\w+|.)', opening, closing, quoted), 'g') LOOP
        tokens := array_append(tokens, token[1]);
        bare := regexp_replace(token[1], quoted, '', 'g');
        opened := length(translate(bare, ')]', '')) - length(translate(bare, '([', ''));
        opener := openers[depth];
        IF token[1] = ',' AND opener > 0 THEN
            openers := array_replace(openers, opener, 0);
        ELSIF token[3] IS NOT NULL AND opener > 0 AND array_position(openers[:depth], opener) = depth + opened + 1 THEN
            tokens[opener] := '';
            tokens[cardinality(tokens)] := '';
        END IF;
        FOR level IN depth + 1 .. depth + opened LOOP
            openers[level] := CASE WHEN token[2] IS NULL THEN 0 ELSE cardinality(tokens) END;
        END LOOP;
        depth := greatest(depth + opened, 0);
    END LOOP;
    RETURN array_to_string(tokens, '');
END $$;

-- The hash of a shard key, as KeyValue and KeyHash compute it in the router: XXH3-64 with seed 0. A bigint holds the
-- 64 bits of an unsigned number here. Only placement.sql needs these, and calls them under a fixed search path. But a backend
-- keeps the variables' types from the first call, which any role can make under a path of its own, so those are qualified.

CREATE OR REPLACE FUNCTION __neki.xxh_unsigned(bits bigint) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN CASE WHEN bits < 0 THEN bits + 18446744073709551616 ELSE bits END;

-- Returns the low 64 bits of a whole number.
CREATE OR REPLACE FUNCTION __neki.xxh_wrap(number numeric) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (((number % 18446744073709551616) + 27670116110564327424) % 18446744073709551616 - 9223372036854775808)::bigint;

-- Shifts right without the sign.
CREATE OR REPLACE FUNCTION __neki.xxh_shift(bits bigint, places integer) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (bits >> places) & ~(-1::bigint << (64 - places));

-- Read little-endian numbers at an offset from 0.
CREATE OR REPLACE FUNCTION __neki.xxh_read32(bytes bytea, at integer) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN get_byte(bytes, at) | (get_byte(bytes, at + 1) << 8) | (get_byte(bytes, at + 2) << 16) | (get_byte(bytes, at + 3)::bigint << 24);

CREATE OR REPLACE FUNCTION __neki.xxh_read64(bytes bytea, at integer) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN __neki.xxh_read32(bytes, at) | (__neki.xxh_read32(bytes, at + 4) << 32);
END $$;

-- Returns 8 bytes of the algorithm's default secret.
CREATE OR REPLACE FUNCTION __neki.xxh_secret(at integer) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN __neki.xxh_read64(decode(
    'b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221'
    'b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8'
    'a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb'
    '170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e', 'hex'), at);

-- Multiplies to 128 bits, and combines the halves.
CREATE OR REPLACE FUNCTION __neki.xxh_fold(one bigint, other bigint) RETURNS numeric LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    product numeric := __neki.xxh_unsigned(one) * __neki.xxh_unsigned(other);
BEGIN
    RETURN __neki.xxh_wrap(product) # __neki.xxh_wrap(div(product, 18446744073709551616));
END $$;

-- Mixes 16 bytes of the input with 16 of the secret.
CREATE OR REPLACE FUNCTION __neki.xxh_mix(bytes bytea, at integer, secret_at integer) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN __neki.xxh_fold(
    __neki.xxh_read64(bytes, at) # __neki.xxh_secret(secret_at), __neki.xxh_read64(bytes, at + 8) # __neki.xxh_secret(secret_at + 8));

CREATE OR REPLACE FUNCTION __neki.xxh_avalanche(total numeric) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    hash bigint := __neki.xxh_wrap(total);
BEGIN
    hash := __neki.xxh_wrap((hash # __neki.xxh_shift(hash, 37))::numeric * 1609587791953885689);
    RETURN hash # __neki.xxh_shift(hash, 32);
END $$;

-- Hashes more than 240 bytes, in stripes of 64 that go to eight accumulators. The last stripe ends with the input.
CREATE OR REPLACE FUNCTION __neki.xxh_long(bytes bytea) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    size integer := length(bytes);
    last_stripe integer := (size - 1) / 64;
    lanes bigint[] := '[0:7]={3266489917,-7046029288634856825,-4417276706812531889,1609587929392839161,-8796714831421723037,2246822519,2870177450012600261,2654435761}';
    word bigint;
    keyed bigint;
    total numeric := size * -7046029288634856825::numeric;
BEGIN
    FOR stripe IN 0 .. last_stripe LOOP
        FOR lane IN 0 .. 7 LOOP
            word := __neki.xxh_read64(bytes, least(64 * stripe, size - 64) + 8 * lane);
            keyed := word # __neki.xxh_secret(CASE stripe WHEN last_stripe THEN 121 ELSE 8 * (stripe % 16) END + 8 * lane);
            lanes[lane # 1] := __neki.xxh_wrap(lanes[lane # 1]::numeric + word);
            lanes[lane] := __neki.xxh_wrap(lanes[lane] + (keyed & 4294967295)::numeric * __neki.xxh_shift(keyed, 32));
        END LOOP;
        CONTINUE WHEN stripe % 16 < 15 OR stripe = last_stripe;
        FOR lane IN 0 .. 7 LOOP
            lanes[lane] := __neki.xxh_wrap(
                (lanes[lane] # __neki.xxh_shift(lanes[lane], 47) # __neki.xxh_secret(128 + 8 * lane))::numeric * 2654435761);
        END LOOP;
    END LOOP;
    FOR pair IN 0 .. 3 LOOP
        total := total + __neki.xxh_fold(
            lanes[2 * pair] # __neki.xxh_secret(11 + 16 * pair), lanes[2 * pair + 1] # __neki.xxh_secret(19 + 16 * pair));
    END LOOP;
    RETURN __neki.xxh_avalanche(total);
END $$;

CREATE OR REPLACE FUNCTION __neki.xxh3(bytes bytea) RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    size integer := length(bytes);
    hash bigint;
    other bigint;
    total numeric;
BEGIN
    IF size BETWEEN 4 AND 8 THEN
        hash := (__neki.xxh_read32(bytes, size - 4) | (__neki.xxh_read32(bytes, 0) << 32)) # (__neki.xxh_secret(8) # __neki.xxh_secret(16));
        hash := hash # ((hash << 49) | __neki.xxh_shift(hash, 15)) # ((hash << 24) | __neki.xxh_shift(hash, 40));
        hash := __neki.xxh_wrap(hash::numeric * 11507291218515648293);
        hash := __neki.xxh_wrap((hash # (__neki.xxh_shift(hash, 35) + size))::numeric * 11507291218515648293);
        RETURN hash # __neki.xxh_shift(hash, 28);
    ELSIF size < 4 THEN
        hash := CASE size WHEN 0 THEN __neki.xxh_secret(56) # __neki.xxh_secret(64) ELSE
            ((get_byte(bytes, size / 2)::bigint << 24) | (get_byte(bytes, 0) << 16) | (size << 8) | get_byte(bytes, size - 1))
            # ((__neki.xxh_secret(0) # __neki.xxh_secret(4)) & 4294967295) END;
        hash := __neki.xxh_wrap((hash # __neki.xxh_shift(hash, 33))::numeric * 14029467366897019727);
        hash := __neki.xxh_wrap((hash # __neki.xxh_shift(hash, 29))::numeric * 1609587929392839161);
        RETURN hash # __neki.xxh_shift(hash, 32);
    ELSIF size <= 16 THEN
        hash := __neki.xxh_read64(bytes, 0) # (__neki.xxh_secret(24) # __neki.xxh_secret(32));
        other := __neki.xxh_read64(bytes, size - 8) # (__neki.xxh_secret(40) # __neki.xxh_secret(48));
        RETURN __neki.xxh_avalanche(__neki.xxh_fold(hash, other) + size + __neki.xxh_read64(int8send(hash), 0) + other);
    ELSIF size > 240 THEN
        RETURN __neki.xxh_long(bytes);
    END IF;
    total := size * 11400714785074694791;
    IF size <= 128 THEN
        FOR part IN 0 .. (size - 1) / 32 LOOP
            total := total + __neki.xxh_mix(bytes, 16 * part, 32 * part) + __neki.xxh_mix(bytes, size - 16 * (part + 1), 32 * part + 16);
        END LOOP;
        RETURN __neki.xxh_avalanche(total);
    END IF;
    FOR part IN 0 .. size / 16 - 1 LOOP
        total := total + __neki.xxh_mix(bytes, 16 * part, CASE WHEN part < 8 THEN 16 * part ELSE 16 * (part - 8) + 3 END);
        IF part = 7 THEN
            total := __neki.xxh_avalanche(total);
        END IF;
    END LOOP;
    RETURN __neki.xxh_avalanche(total + __neki.xxh_mix(bytes, size - 16, 119));
END $$;

-- These return the bytes that are hashed, for the types whose binary format is not that already.
CREATE OR REPLACE FUNCTION __neki.float_key(value float8) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN CASE WHEN value = 'NaN' THEN decode('7ff8000000000000', 'hex')
    WHEN value = trunc(value) AND value >= -9223372036854775808 AND value < 9223372036854775808 THEN int8send(value::bigint)
    ELSE float8send(value) END;

CREATE OR REPLACE FUNCTION __neki.numeric_key(value numeric) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    digits pg_catalog.text := ltrim(translate(value::text, '-.', ''), '0');
BEGIN
    IF value IN ('NaN', 'Infinity', '-Infinity') THEN
        RETURN __neki.float_key(value::float8);
    ELSIF value = trunc(value) AND value BETWEEN -9223372036854775808 AND 9223372036854775807 THEN
        RETURN int8send(value::bigint);
    END IF;
    RETURN convert_to(concat(CASE WHEN value < 0 THEN '-' END, rtrim(digits, '0'), 'e',
        length(digits) - length(rtrim(digits, '0')) - scale(value)), 'UTF8');
END $$;

CREATE OR REPLACE FUNCTION __neki.date_key(value date) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN CASE WHEN isfinite(value) THEN int8send(__neki.xxh_wrap((value - date '2000-01-01') * 86400000000::numeric))
    ELSE timestamp_send(value::timestamp) END;

CREATE OR REPLACE FUNCTION __neki.interval_key(value interval) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    parts pg_catalog.text := encode(interval_send(value), 'hex');
    micros bigint := ('x' || left(parts, 16))::bit(64)::bigint;
    rest bigint := (micros % 86400000000 + 86400000000) % 86400000000;
BEGIN
    RETURN int8send(('x' || right(parts, 8))::bit(32)::integer * 30::bigint + ('x' || substr(parts, 17, 8))::bit(32)::integer
        + div(micros::numeric - rest, 86400000000)::bigint) || int8send(rest);
END $$;

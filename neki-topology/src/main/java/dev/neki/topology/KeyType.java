package dev.neki.topology;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The Postgres types that a shard key may have. A domain counts as its base type. Text needs a deterministic collation. */
public enum KeyType {
    BOOL(16, Family.BOOLEAN),
    BYTEA(17, Family.BYTES),
    NAME(19, Family.TEXT),
    INT8(20, Family.EXACT_NUMBER),
    INT2(21, Family.EXACT_NUMBER),
    INT4(23, Family.EXACT_NUMBER),
    TEXT(25, Family.TEXT),
    OID(26, Family.OID),
    FLOAT4(700, Family.FLOAT),
    FLOAT8(701, Family.FLOAT),
    BPCHAR(1042, Family.BLANK_PADDED),
    VARCHAR(1043, Family.TEXT),
    DATE(1082, Family.LOCAL_TIMESTAMP),
    TIME(1083, Family.TIME),
    TIMESTAMP(1114, Family.LOCAL_TIMESTAMP),
    TIMESTAMPTZ(1184, Family.INSTANT),
    INTERVAL(1186, Family.INTERVAL),
    NUMERIC(1700, Family.EXACT_NUMBER),
    UUID(2950, Family.UUID),

    /** The extension's type has no fixed OID, and its values travel as {@code text}. Unequal ones may have the same form. */
    CITEXT(25, Family.CASELESS_TEXT);

    /** Types between which Postgres's equality is exact and independent of settings. */
    private enum Family {
        BOOLEAN,
        BYTES,
        TEXT,
        BLANK_PADDED,
        CASELESS_TEXT,
        EXACT_NUMBER,
        OID,
        FLOAT,
        LOCAL_TIMESTAMP,
        INSTANT,
        TIME,
        INTERVAL,
        UUID
    }

    private static final Map<Integer, KeyType> BY_OID = Arrays.stream(values())
            .filter(type -> type != CITEXT)
            .collect(Collectors.toUnmodifiableMap(KeyType::oid, Function.identity()));

    private static final int NUMERIC_NEGATIVE = 0x4000;
    private static final int NUMERIC_NAN = 0xC000;
    private static final int NUMERIC_INFINITY = 0xD000;
    private static final int NUMERIC_MINUS_INFINITY = 0xF000;
    private static final BigInteger NUMERIC_BASE = BigInteger.valueOf(10_000);

    private final int oid;
    private final Family family;

    KeyType(int oid, Family family) {
        this.oid = oid;
        this.family = family;
    }

    /** Returns the key type with this {@code pg_type} OID, if the type can be a key. */
    public static Optional<KeyType> ofOid(int oid) {
        return Optional.ofNullable(BY_OID.get(oid));
    }

    /** Returns the type's OID in {@code pg_type}. */
    public int oid() {
        return oid;
    }

    /** Whether this is {@code smallint}, {@code integer} or {@code bigint}. */
    public boolean isInteger() {
        return this == INT2 || this == INT4 || this == INT8;
    }

    /**
     * Whether a value of this type and an equal one of the other always hash alike. That fails where Postgres converts
     * one side first: an integer to a float, {@code varchar} to {@code char(n)}, or a timestamp by the time zone.
     */
    public boolean hashesLike(KeyType other) {
        return family == other.family;
    }

    /** Reads a value in this type's binary format, as Postgres sends it. Text is UTF-8. */
    public KeyValue fromBinary(byte[] value) {
        ByteBuffer buffer = ByteBuffer.wrap(value);
        return switch (this) {
            case BOOL -> KeyValue.ofBoolean(buffer.get() != 0);
            case BYTEA, NAME, TEXT, VARCHAR, UUID -> KeyValue.ofBytes(value);
            case BPCHAR -> KeyValue.ofBlankPadded(value);
            case CITEXT ->
                KeyValue.ofBytes(CaselessText.fold(new String(value, StandardCharsets.UTF_8))
                        .getBytes(StandardCharsets.UTF_8));
            case INT2 -> KeyValue.ofLong(buffer.getShort());
            case INT4 -> KeyValue.ofLong(buffer.getInt());
            case INT8 -> KeyValue.ofLong(buffer.getLong());
            case OID -> KeyValue.ofLong(Integer.toUnsignedLong(buffer.getInt()));
            case FLOAT4 -> KeyValue.ofDouble(buffer.getFloat());
            case FLOAT8 -> KeyValue.ofDouble(buffer.getDouble());
            case DATE -> KeyValue.ofDate(buffer.getInt());
            case TIME, TIMESTAMP, TIMESTAMPTZ -> KeyValue.ofTimestamp(buffer.getLong());
            case INTERVAL -> KeyValue.ofInterval(buffer.getInt(12), buffer.getInt(8), buffer.getLong(0));
            case NUMERIC -> numeric(buffer);
        };
    }

    private static KeyValue numeric(ByteBuffer buffer) {
        int count = Short.toUnsignedInt(buffer.getShort());
        int weight = buffer.getShort();
        int sign = Short.toUnsignedInt(buffer.getShort());
        return switch (sign) {
            case NUMERIC_NAN -> KeyValue.ofDouble(Double.NaN);
            case NUMERIC_INFINITY -> KeyValue.ofDouble(Double.POSITIVE_INFINITY);
            case NUMERIC_MINUS_INFINITY -> KeyValue.ofDouble(Double.NEGATIVE_INFINITY);
            default -> {
                BigDecimal magnitude = new BigDecimal(digits(buffer, 0, count), 4 * (count - 1 - weight));
                yield KeyValue.ofNumeric(sign == NUMERIC_NEGATIVE ? magnitude.negate() : magnitude);
            }
        };
    }

    /** Joins base-10,000 digits by halves, which keeps a very long number cheap. */
    private static BigInteger digits(ByteBuffer numeric, int from, int to) {
        if (to - from <= 1) {
            return BigInteger.valueOf(to == from ? 0 : numeric.getShort(Long.BYTES + Short.BYTES * from));
        }
        int middle = (from + to) / 2;
        return digits(numeric, from, middle)
                .multiply(NUMERIC_BASE.pow(to - middle))
                .add(digits(numeric, middle, to));
    }
}

package dev.neki.eval.type;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalException;
import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * A Postgres type that the router understands. Values are immutable Java objects, and SQL's NULL is {@code null},
 * which no method here takes.
 *
 * <pre>
 * bool                          Boolean
 * int2, int4, int8, oid         Long
 * float4, float8                Double
 * numeric                       Numeric
 * text, varchar, bpchar, name   String
 * bytea                         Bytes
 * uuid                          UUID
 * date                          Long: days since 2000-01-01; the ends of int are the infinities
 * time                          Long: microseconds since midnight
 * timestamp, timestamptz        Long: microseconds since 2000-01-01; the ends of long are the infinities
 * interval                      Interval
 * arrays of these               ArrayValue
 * </pre>
 */
public abstract class ValueType {
    private final int oid;
    private final String name;

    ValueType(int oid, String name) {
        this.oid = oid;
        this.name = name;
    }

    public final int oid() {
        return oid;
    }

    /** Returns the name that Postgres uses in messages, such as {@code double precision}. */
    public final String name() {
        return name;
    }

    /** Reads the binary format, and throws {@link EvalException} if it is malformed. */
    public abstract Object decode(byte[] bytes, int offset, int length);

    /** Writes the binary format. */
    public abstract void encode(Object value, ByteSink sink);

    /** Returns the binary format. */
    public final byte[] encode(Object value) {
        ByteSink sink = new ByteSink(16);
        encode(value, sink);
        return sink.toArray();
    }

    /**
     * Reads text as the type's input function does, without a type modifier.
     *
     * @return nothing if only Postgres can say what the text means, or whether it is valid
     * @throws EvalException if the text is certainly invalid
     */
    public abstract Optional<Object> parse(String text, Settings settings);

    /** Returns the text that the type's output function gives, if {@link #canPrint} holds. */
    public abstract String print(Object value, Settings settings);

    /** Tells whether {@link #print} reproduces Postgres under these settings. */
    public boolean canPrint(Settings settings) {
        return true;
    }

    /** Tells whether {@link #parse} recovers every value from the text that Postgres prints under these settings. */
    public boolean canReadOutput(Settings settings) {
        return true;
    }

    /** Compares as the default B-tree class does; strings compare by code point. */
    public abstract int compare(Object left, Object right);

    /**
     * Writes a key: bytes that compare, unsigned, as the values do. Equal values have equal keys, no key is a prefix
     * of another, and types of one {@link #family} write the same key for the same value.
     */
    public abstract void writeKey(Object value, ByteSink sink);

    /** Writes the key of a field that Postgres sent. */
    public void writeKey(byte[] bytes, int offset, int length, Format format, Settings settings, ByteSink sink) {
        writeKey(read(bytes, offset, length, format, settings), sink);
    }

    /** Returns an OID that is shared by the types whose values compare with this one's without a cast. */
    public int family() {
        return oid;
    }

    /** Reads a field that Postgres sent. The text format needs {@link #canReadOutput}. */
    public Object read(byte[] bytes, int offset, int length, Format format, Settings settings) {
        if (format == Format.BINARY) {
            return decode(bytes, offset, length);
        }
        String text = new String(bytes, offset, length, StandardCharsets.UTF_8);
        return parse(text, settings)
                .orElseThrow(() -> new EvalException("XX000", "cannot read \"" + text + "\" as " + name));
    }

    /** Writes a value in either format, without a length word. */
    public final void write(Object value, Format format, Settings settings, ByteSink sink) {
        if (format == Format.BINARY) {
            encode(value, sink);
        } else {
            sink.putUtf8(print(value, settings));
        }
    }

    final void requireLength(int length, int expected) {
        if (length < expected) {
            throw new EvalException("08P01", "insufficient data left in message");
        }
        if (length > expected) {
            throw malformed();
        }
    }

    final EvalException malformed() {
        return new EvalException("22P03", "incorrect binary data format for type " + name);
    }

    @Override
    public final String toString() {
        return name;
    }
}

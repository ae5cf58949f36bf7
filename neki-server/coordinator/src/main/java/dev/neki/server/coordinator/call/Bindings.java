package dev.neki.server.coordinator.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a Bind message gives a statement: its parameters, and the formats of its result. Text is UTF-8.
 *
 * @param resultFormats none for all text, one for all columns alike, or one for each
 */
public record Bindings(List<Parameter> parameters, List<Format> resultFormats) {
    public static final Bindings NONE = new Bindings(List.of(), List.of());

    /** The most parameters that the protocol can carry. */
    public static final int MAX_PARAMETERS = 65_535;

    /**
     * One parameter's value.
     *
     * @param type the OID as clients see it, or 0 to let Postgres infer it
     * @param isPermit whether the transaction is to send a permit in its place, for the subject that is its value
     */
    @SuppressWarnings("ArrayRecordComponent") // Raw protocol bytes, never compared or changed.
    public record Parameter(int type, Format format, byte @Nullable [] value, boolean isPermit) {
        /** The first argument of a helper in {@code __neki}, which proves that the router calls it. */
        public static final Parameter PERMIT = permit("");

        public Parameter(int type, Format format, byte @Nullable [] value) {
            this(type, format, value, false);
        }

        /** Stands for a permit that is good for one subject only. */
        public static Parameter permit(String subject) {
            return new Parameter(Oid.TEXT, Format.TEXT, subject.getBytes(UTF_8), true);
        }

        public static Parameter text(int type, @Nullable String value) {
            return new Parameter(type, Format.TEXT, value == null ? null : value.getBytes(UTF_8));
        }
    }

    /** Makes text parameters whose types Postgres infers, with a text result. */
    public static Bindings ofText(@Nullable String... values) {
        List<Parameter> parameters = new ArrayList<>(values.length);
        for (String value : values) {
            parameters.add(Parameter.text(0, value));
        }
        return new Bindings(parameters, List.of());
    }

    /** Makes the same after a permit, which is {@code $1}. */
    public static Bindings withPermit(@Nullable String... values) {
        List<Parameter> parameters = new ArrayList<>(ofText(values).parameters());
        parameters.addFirst(Parameter.PERMIT);
        return new Bindings(parameters, List.of());
    }

    public boolean hasPermits() {
        return parameters.stream().anyMatch(Parameter::isPermit);
    }

    public Bindings withResultFormats(List<Format> formats) {
        return new Bindings(parameters, formats);
    }

    /** Returns the format of a result column, counted from 0. */
    public Format resultFormat(int column) {
        return resultFormats.isEmpty() ? Format.TEXT : resultFormats.get(resultFormats.size() == 1 ? 0 : column);
    }

    public List<Integer> types() {
        return parameters.stream().map(Parameter::type).toList();
    }

    public int count() {
        return parameters.size();
    }

    public boolean isBinary(int index) {
        return parameters.get(index).format() == Format.BINARY;
    }

    public byte @Nullable [] value(int index) {
        return parameters.get(index).value();
    }

    /** Returns the part of a Bind message that follows the two names. */
    public byte[] encode() {
        int count = parameters.size();
        int size = (3 + count + resultFormats.size()) * Short.BYTES + count * Integer.BYTES;
        for (int index = 0; index < count; index++) {
            byte[] value = value(index);
            size = Math.addExact(size, value == null ? 0 : value.length);
        }
        ByteBuffer out = ByteBuffer.allocate(size).putShort((short) count);
        for (int index = 0; index < count; index++) {
            out.putShort((short) parameters.get(index).format().code());
        }
        out.putShort((short) count);
        for (int index = 0; index < count; index++) {
            byte[] value = value(index);
            out.putInt(value == null ? -1 : value.length);
            if (value != null) {
                out.put(value);
            }
        }
        out.putShort((short) resultFormats.size());
        for (int index = 0; index < resultFormats.size(); index++) {
            out.putShort((short) resultFormats.get(index).code());
        }
        return out.array();
    }
}

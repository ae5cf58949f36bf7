package dev.neki.server.engine.foreign.value;

import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Bytes;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.TextType;
import dev.neki.eval.type.Types;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Converts the values of one type to a column's, and throws {@link EvalException} for one that would change. */
final class Fitting {
    /** The types that the router converts to. Values for any other become text. */
    static final Set<Integer> TYPES = Set.of(
            Oid.BOOL,
            Oid.INT2,
            Oid.INT4,
            Oid.INT8,
            Oid.NUMERIC,
            Oid.FLOAT4,
            Oid.FLOAT8,
            Oid.TEXT,
            Oid.VARCHAR,
            Oid.BPCHAR,
            Oid.BYTEA,
            Oid.UUID,
            Oid.DATE,
            Oid.TIME,
            Oid.TIMESTAMP,
            Oid.TIMESTAMPTZ);

    /** What Postgres adds to the modifier of a string. */
    private static final int MODIFIER_OFFSET = 4;

    private static final int MAX_SHOWN = 60;

    private Fitting() {}

    static UnaryOperator<Object> of(int source, Target target) {
        int length = target.modifier() - MODIFIER_OFFSET;
        return switch (target.type()) {
            case Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC, Oid.FLOAT4, Oid.FLOAT8 -> NumberFitting.of(source, target);
            case Oid.DATE, Oid.TIME, Oid.TIMESTAMP, Oid.TIMESTAMPTZ -> TimeFitting.of(source, target);
            case Oid.BOOL -> source == Oid.INT8 ? value -> bit((Long) value) : sameOrParsed(source, Oid.BOOL);
            case Oid.BYTEA, Oid.UUID -> sameOrParsed(source, target.type());
            case Oid.VARCHAR -> value -> within(text(source, value), length);
            case Oid.BPCHAR -> value -> padded(text(source, value), length);
            default -> value -> text(source, value);
        };
    }

    /** Reads text as a type's input function does. */
    static Object parse(String text, int type) {
        try {
            return Types.get(type).parse(text, Settings.DEFAULT).orElseThrow(() -> new EvalException("22P02", ""));
        } catch (EvalException invalid) {
            throw misfit(
                    invalid.sqlState(), text, invalid.sqlState().equals("22003") ? "is out of range" : "is not valid");
        }
    }

    static String text(int source, Object value) {
        return switch (value) {
            case String text -> text;
            case Boolean truth -> truth.toString();
            case Bytes bytes -> (String) ArrowValues.text(bytes.array());
            default -> Types.get(source).print(value, Settings.DEFAULT);
        };
    }

    static EvalException misfit(String sqlState, String value, String problem) {
        return new EvalException(sqlState, shown(value) + " " + problem);
    }

    static String shown(String value) {
        boolean cut = value.codePointCount(0, value.length()) > MAX_SHOWN;
        return "value \"" + (cut ? value.substring(0, value.offsetByCodePoints(0, MAX_SHOWN)) + "..." : value) + "\"";
    }

    /** Returns the conversion that fails for every value. */
    static UnaryOperator<Object> impossible(int source) {
        return value -> {
            throw new EvalException(
                    "42804", "the source has " + Types.get(source).name());
        };
    }

    private static UnaryOperator<Object> sameOrParsed(int source, int target) {
        if (source == target) {
            return UnaryOperator.identity();
        }
        return source == Oid.TEXT ? value -> parse((String) value, target) : impossible(source);
    }

    private static boolean bit(long value) {
        if (value != 0 && value != 1) {
            throw misfit("22003", String.valueOf(value), "is neither 0 nor 1");
        }
        return value == 1;
    }

    private static String within(String text, int length) {
        if (length >= 0 && text.length() > length && text.codePointCount(0, text.length()) > length) {
            throw misfit("22001", text, "is too long");
        }
        return text;
    }

    private static String padded(String text, int length) {
        if (length < 0) {
            return text;
        }
        String bare = within(TextType.withoutPadding(text), length);
        return bare + " ".repeat(length - bare.codePointCount(0, bare.length()));
    }
}

package dev.neki.planner.translate;

import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads values from text without knowing the session, which a shared plan does not. */
public final class Literals {
    /** Between them and the default, these differ in every setting that changes what a text means. */
    private static final List<Settings> OTHER_SETTINGS = List.of(
            new Settings("Asia/Kathmandu", "ISO, DMY", "sql_standard", 1, "hex"),
            new Settings("America/St_Johns", "ISO, YMD", "postgres", 1, "hex"));

    private static final Set<Integer> INDEPENDENT_OF_SETTINGS =
            Set.of(Oid.BOOL, Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC, Oid.TEXT, Oid.VARCHAR, Oid.UUID);

    private Literals() {}

    /** Returns the value, or nothing if the text is invalid, needs Postgres, or means different things to sessions. */
    public static Optional<Object> parse(int typeOid, String text) {
        ValueType type = Types.find(typeOid).orElse(null);
        if (type == null) {
            return Optional.empty();
        }
        try {
            Optional<Object> value = type.parse(text, Settings.DEFAULT);
            boolean fixed = INDEPENDENT_OF_SETTINGS.contains(typeOid)
                    || OTHER_SETTINGS.stream()
                            .allMatch(settings -> type.parse(text, settings).equals(value));
            return fixed ? value : Optional.empty();
        } catch (EvalException invalid) {
            return Optional.empty();
        }
    }

    /** Returns the value of an integer literal, and otherwise null. */
    public static @Nullable Long integer(@Nullable Scalar literal) {
        Scalar value =
                literal instanceof Scalar.Cast cast && cast.value().type().equals(SqlType.INTEGER)
                        ? cast.value()
                        : literal;
        return value instanceof Scalar.Constant constant && constant.text() != null
                ? (Long) parse(Oid.INT8, constant.text()).orElse(null)
                : null;
    }

    /** Returns why Postgres rejects a text in every session; nothing if it does not, or if only Postgres can tell. */
    public static Optional<EvalException> error(int typeOid, String text) {
        return Types.find(typeOid)
                .flatMap(type -> error(type, text, Settings.DEFAULT)
                        .filter(error -> OTHER_SETTINGS.stream()
                                .allMatch(
                                        settings -> error(type, text, settings).isPresent())));
    }

    private static Optional<EvalException> error(ValueType type, String text, Settings settings) {
        try {
            type.parse(text, settings);
            return Optional.empty();
        } catch (EvalException invalid) {
            return Optional.of(invalid).filter(error -> error.sqlState().startsWith("22"));
        }
    }
}

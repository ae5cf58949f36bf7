package dev.neki.server.engine.foreign.value;

import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Calendar;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Converts to dates and times. No zone is ever assumed or dropped, and text must be in ISO 8601. */
final class TimeFitting {
    /** The evaluator knows no zone with rules, so under these it reads only the text that has its own offset. */
    private static final Settings NO_ZONE = new Settings("Europe/Paris", "ISO, MDY", "postgres", 1, "hex");

    private static final int FRACTION_DIGITS = 6;
    private static final Pattern BELOW_MICROS = Pattern.compile("\\.\\d{6}0*[1-9]");

    private TimeFitting() {}

    static UnaryOperator<Object> of(int source, Target target) {
        int type = target.type();
        long step = target.modifier() < 0 ? 1 : Math.round(Math.pow(10, FRACTION_DIGITS - target.modifier()));
        if (source == Oid.TEXT) {
            return value -> inSteps(parse((String) value, type), step, type);
        }
        if (source == type) {
            return value -> inSteps((Long) value, step, type);
        }
        boolean naive = (source == Oid.DATE || source == Oid.TIMESTAMP) && (type == Oid.DATE || type == Oid.TIMESTAMP);
        return naive ? value -> parse(Fitting.text(source, value), type) : Fitting.impossible(source);
    }

    private static long parse(String text, int type) {
        if (text.indexOf('.') >= 0 && BELOW_MICROS.matcher(text).find()) {
            throw Fitting.misfit("22008", text, "is finer than a microsecond");
        }
        long value = (Long) Types.get(type == Oid.DATE ? Oid.TIMESTAMP : type)
                .parse(text, Settings.DEFAULT)
                .orElseThrow(() -> new EvalException(
                        "22007",
                        Fitting.shown(text) + " is not a valid date or time in ISO 8601",
                        null,
                        "Declare the column as text or, for a file, set the option date_format or timestamp_format."));
        if (Calendar.timestampInfinity(value) != 0) {
            return type == Oid.DATE ? (Long) Fitting.parse(text, Oid.DATE) : value;
        }
        boolean zoned = type != Oid.TIME
                && Types.get(Oid.TIMESTAMPTZ).parse(text, NO_ZONE).isPresent();
        if (zoned != (type == Oid.TIMESTAMPTZ)) {
            throw new EvalException(
                    "22007",
                    Fitting.shown(text) + (zoned ? " has a time zone" : " has no time zone"),
                    null,
                    "Declare the column as " + (zoned ? "timestamptz" : "timestamp")
                            + ", and convert it with AT TIME ZONE.");
        }
        if (type == Oid.DATE && value % Calendar.DAY != 0) {
            throw Fitting.misfit("22008", text, "has a time of day");
        }
        return type == Oid.DATE ? value / Calendar.DAY : value;
    }

    private static long inSteps(long value, long step, int type) {
        if (value % step != 0 && Calendar.timestampInfinity(value) == 0) {
            throw Fitting.misfit("22008", Fitting.text(type, value), "would be rounded");
        }
        return value;
    }
}

package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.PgType;
import java.time.Month;
import java.time.YearMonth;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rejects the dates, times and intervals that Postgres reads under no {@code DateStyle}. It passes any that are in doubt. */
final class DateTimeLiterals {
    private static final String INVALID_FORMAT = "22007";
    private static final String OUT_OF_RANGE = "22008";

    private static final Pattern MAY_BE_TIME =
            Pattern.compile("(?i)\\d|now|today|tomorrow|yesterday|epoch|infinity|allballs");
    private static final Pattern YEAR_FIRST =
            Pattern.compile("\\s*(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)(?![\\d-])(?!.*(?i:bc))");
    private static final Pattern YEAR_LAST =
            Pattern.compile("\\s*(\\d\\d?)([-/.])(\\d\\d?)\\2(\\d{4})(?![\\d-])(?!.*(?i:bc))");
    private static final Pattern TIME =
            Pattern.compile("(?:^|[\\sT])(\\d\\d):(\\d\\d):(\\d\\d(?:\\.\\d{1,6})?)(?![\\d.])");

    /** These stand alone. */
    private static final Pattern SPECIAL =
            Pattern.compile("(?i)\\s*(?:\\w.*\\s[+-]?(?:epoch|infinity)|[+-]?(?:epoch|infinity)\\s+\\S.*)\\s*");

    private static final Pattern WORD = Pattern.compile("[a-zA-Z]+");

    /** Postgres compares only the first ten letters of a word. */
    private static final Pattern INTERVAL_WORD =
            Pattern.compile("(?i)ago|infinity|c|cent|centuries|century|d|days?|dec|decades?|decs|h|hours?|hrs?"
                    + "|m|microsecon.*|mil|millennia|millennium.*|millisecon.*|mils|mins?|minutes?|mons?|months?|ms|msecs?|mseconds?|qtr|quarter"
                    + "|s|secs?|seconds?|us|usecs?|useconds?|w|weeks?|y|years?|yrs?");

    private DateTimeLiterals() {}

    static void check(PgType type, String text) {
        // ISO 8601 has intervals such as "P1DT2H", and as short as "PT".
        if (type.oid() == Oid.INTERVAL && text.startsWith("P")) {
            return;
        }
        boolean malformed = !MAY_BE_TIME.matcher(text).find()
                || (type.oid() == Oid.INTERVAL
                        ? WORD.matcher(text)
                                .results()
                                .anyMatch(word ->
                                        !INTERVAL_WORD.matcher(word.group()).matches())
                        : SPECIAL.matcher(text).matches());
        rejectIf(malformed, INVALID_FORMAT, "invalid input syntax for type %s: \"%s\"", type.name(), text);
        rejectIf(
                type.oid() != Oid.INTERVAL && (hasNoSuchDate(text) || hasNoSuchTime(text)),
                OUT_OF_RANGE,
                "date/time field value out of range: \"%s\"",
                text);
    }

    private static boolean hasNoSuchDate(String text) {
        Matcher date = YEAR_FIRST.matcher(text);
        if (date.lookingAt()) {
            return !isDate(field(date, 1), field(date, 2), field(date, 3));
        }
        date = YEAR_LAST.matcher(text);
        return date.lookingAt()
                && !isDate(field(date, 4), field(date, 1), field(date, 3))
                && !isDate(field(date, 4), field(date, 3), field(date, 1));
    }

    private static boolean isDate(int year, int month, int day) {
        return year > 0
                && month >= 1
                && month <= Month.DECEMBER.getValue()
                && YearMonth.of(year, month).isValidDay(day);
    }

    /** A time may have a leap second, and may be 24:00:00. */
    private static boolean hasNoSuchTime(String text) {
        Matcher time = TIME.matcher(text);
        if (!time.find()) {
            return false;
        }
        double seconds = Double.parseDouble(time.group(3));
        return field(time, 2) > 59
                || seconds >= 61
                || (field(time, 1) * 60 + field(time, 2)) * 60 + seconds > 24 * 60 * 60;
    }

    private static int field(Matcher found, int group) {
        return Integer.parseInt(found.group(group));
    }
}

package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Rejects the dates, times and intervals that Postgres reads under no {@code DateStyle}. It passes any that are in doubt. */
final class DateTimeLiterals {
    /** Postgres reads no longer text than this, apart from its white space. Longer ones are left to it. */
    private static final int MAX_LENGTH = 256;

    private static final Pattern MAY_BE_INTERVAL = Pattern.compile("(?i)\\d|infinity");
    private static final Pattern WORD = Pattern.compile("[a-zA-Z]+");

    /** Postgres compares only the first ten letters of a word. */
    private static final Pattern INTERVAL_WORD =
            Pattern.compile("(?i)ago|infinity|c|cent|centuries|century|d|days?|dec|decades?|decs|h|hours?|hrs?"
                    + "|m|microsecon.*|mil|millennia|millennium.*|millisecon.*|mils|mins?|minutes?|mons?|months?|ms|msecs?|mseconds?|qtr|quarter"
                    + "|s|secs?|seconds?|us|usecs?|useconds?|w|weeks?|y|years?|yrs?");

    private DateTimeLiterals() {}

    /** Of the errors under each style, it throws that of Postgres's default. */
    static void check(PgType type, String text) {
        if (text.length() > MAX_LENGTH) {
            return;
        }
        List<DateTimeField> fields = DateTimeField.split(text);
        List<BindException> errors = new ArrayList<>();
        for (DateTimeParts.Order order : DateTimeParts.Order.values()) {
            try {
                new DateTimeReading(type.oid(), fields, order).check();
                return;
            } catch (BindException error) {
                errors.add(error);
            }
        }
        throw new BindException(
                errors.getFirst().sqlState(),
                errors.getFirst().getMessage() + " for type " + type.name() + ": \"" + text + "\"");
    }

    /** ISO 8601 has intervals such as "P1DT2H", and as short as "PT". */
    static void checkInterval(String text) {
        rejectIf(
                !text.startsWith("P")
                        && !(MAY_BE_INTERVAL.matcher(text).find()
                                && WORD.matcher(text)
                                        .results()
                                        .allMatch(word -> INTERVAL_WORD
                                                .matcher(word.group())
                                                .matches())),
                "22007",
                "invalid input syntax for type interval: \"%s\"",
                text);
    }
}

package dev.neki.eval.type;

import dev.neki.eval.EvalException;
import java.time.Instant;
import java.time.LocalDate;

/** Postgres's scales of days and microseconds, both counted from 2000-01-01, and their limits. */
public final class Calendar {
    public static final long SECOND = 1_000_000;
    public static final long MINUTE = 60 * SECOND;
    public static final long HOUR = 60 * MINUTE;
    public static final long DAY = 24 * HOUR;

    /** The days from 1970-01-01 to 2000-01-01. */
    public static final long UNIX_EPOCH_DAYS = 10_957;

    private static final long FIRST_DATE = -2_451_545;
    private static final long END_OF_DATES = 2_145_031_949;
    private static final long END_OF_TIMESTAMP_DATES = 106_751_983;

    private Calendar() {}

    /** Returns the day of a finite {@code date}. */
    public static LocalDate toDate(long days) {
        return LocalDate.ofEpochDay(days + UNIX_EPOCH_DAYS);
    }

    /** Returns the value of a {@code date}. */
    public static long toDays(LocalDate date) {
        return date.toEpochDay() - UNIX_EPOCH_DAYS;
    }

    /** Returns the value of a {@code timestamptz}. */
    public static long toMicros(Instant instant) {
        return (instant.getEpochSecond() - UNIX_EPOCH_DAYS * 86_400) * SECOND + instant.getNano() / 1000;
    }

    public static boolean isValidDate(long days) {
        return days >= FIRST_DATE && days < END_OF_DATES;
    }

    /** Tells whether a date's midnight is a valid timestamp. */
    public static boolean fitsTimestamp(long days) {
        return days >= FIRST_DATE && days < END_OF_TIMESTAMP_DATES;
    }

    public static boolean isValidTimestamp(long micros) {
        return fitsTimestamp(Math.floorDiv(micros, DAY));
    }

    /** Returns 1 for infinity, -1 for minus infinity, and 0 for a finite date. */
    public static int dateInfinity(long days) {
        return days == Integer.MAX_VALUE ? 1 : days == Integer.MIN_VALUE ? -1 : 0;
    }

    /** Returns 1 for infinity, -1 for minus infinity, and 0 for a finite timestamp. */
    public static int timestampInfinity(long micros) {
        return micros == Long.MAX_VALUE ? 1 : micros == Long.MIN_VALUE ? -1 : 0;
    }

    public static EvalException outOfRange(String what) {
        return new EvalException("22008", what + " out of range");
    }
}

package dev.neki.planner.check;

import static dev.neki.planner.check.DateTimeParts.integer;
import static dev.neki.planner.check.DateTimeParts.requireForm;
import static dev.neki.planner.check.DateTimeParts.requireRange;
import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.eval.type.Calendar;
import dev.neki.eval.type.Oid;
import dev.neki.planner.check.DateTimeField.Kind;
import dev.neki.planner.check.DateTimeParts.Part;
import dev.neki.planner.check.DateTimeWords.Meaning;
import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Follows how Postgres reads a date, a time or a timestamp under one {@code DateStyle}, to find its error. Which zones a server
 * knows cannot be told, so any unknown word is taken for one.
 */
final class DateTimeReading {
    private static final Pattern CLOCK = Pattern.compile("(\\d+):(\\d*)(?::(\\d*))?(\\.\\d*)?");
    private static final Pattern OFFSET = Pattern.compile("[+-](\\d*)(?::(-?\\d*)(?::(-?\\d*))?)?(.*)");

    /** The offsets of all such zones have changed over the years. */
    private static final Pattern CITY = Pattern.compile("(?!etc/|posix/|right/)[a-z]+/[a-z_/-]+");

    private final int type;
    private final boolean timeOnly;
    private final List<DateTimeField> fields;
    private final DateTimeParts parts;

    /** The word that has said what the next number is. */
    private @Nullable Meaning label;

    private int hour;
    private boolean needsDate;

    DateTimeReading(int type, List<DateTimeField> fields, DateTimeParts.Order order) {
        this.type = type;
        this.timeOnly = type == Oid.TIME || type == Oid.TIMETZ;
        this.fields = fields;
        this.parts = new DateTimeParts(order);
    }

    /** Throws {@link BindException} with Postgres's SQLSTATE. */
    void check() {
        for (int index = 0; index < fields.size(); index++) {
            String text = fields.get(index).text();
            boolean mayBeDate = !timeOnly || (index == 0 && timeHasDate());
            switch (fields.get(index).kind()) {
                case DATE -> readDate(text, mayBeDate);
                case TIME -> readClock(text);
                case NUMBER -> readNumber(text, mayBeDate);
                case OFFSET -> readOffset(text);
                case WORD -> readWord(text);
            }
        }
        requireForm(label == null);
        parts.validate();
        requireRange(hour <= 12 || !parts.has(Part.MERIDIEM));
        requireForm(timeOnly ? parts.has(Part.TIME) && (parts.hasDate() || !needsDate) : parts.hasDate());
        requireForm(parts.has(Part.ZONE) || !parts.has(Part.DAYLIGHT_SAVING));
        if (!timeOnly) {
            // A zone's offset can move a timestamptz to the day before or after.
            long slack = type == Oid.TIMESTAMPTZ ? 1 : 0;
            long days = parts.days() - Long.signum(parts.days()) * slack;
            requireRange(type == Oid.DATE ? Calendar.isValidDate(days) : Calendar.fitsTimestamp(days));
        }
    }

    private boolean timeHasDate() {
        return fields.size() > 1
                && (fields.getLast().kind() == Kind.DATE || fields.get(1).kind() == Kind.TIME);
    }

    private void readDate(String text, boolean mayBeDate) {
        if (!timeOnly && label == Meaning.JULIAN_DAY_FOLLOWS) {
            label = null;
            parts.addValidDate();
            parts.add(Part.TIME);
            readOffset(text.replaceFirst("\\d*", ""));
        } else if (mayBeDate && label == null && !(parts.has(Part.MONTH) && parts.has(Part.DAY))) {
            parts.addSeparatedDate(text);
        } else if (Character.isDigit(text.charAt(0)) || (label != null && !timeOnly)) {
            if (!timeOnly) {
                dropTimeLabel();
            }
            int sign = text.indexOf('-');
            requireForm(sign >= 0 && !parts.has(Part.TIME));
            readOffset(text.substring(sign));
            parts.addPacked(text.substring(0, sign), timeOnly);
        } else {
            parts.add(Part.ZONE);
            needsDate = CITY.matcher(text).matches();
        }
    }

    /** A time may have a leap second, and may be 24:00:00. Two numbers with a fraction are minutes and seconds. */
    private void readClock(String text) {
        dropTimeLabel();
        Matcher clock = CLOCK.matcher(text);
        requireForm(clock.matches());
        int first = integer(clock.group(1));
        int second = orZero(clock.group(2));
        boolean hasHour = clock.group(3) != null || clock.group(4) == null;
        hour = hasHour ? first : 0;
        int minutes = hasHour ? second : first;
        int seconds = hasHour ? orZero(clock.group(3)) : second;
        double fraction = clock.group(4) == null ? 0 : Double.parseDouble("0" + clock.group(4));
        requireRange(hour <= 24 && minutes < 60 && seconds <= 60);
        requireRange(hour * Calendar.HOUR
                        + minutes * Calendar.MINUTE
                        + seconds * Calendar.SECOND
                        + Math.rint(fraction * Calendar.SECOND)
                <= Calendar.DAY);
        parts.add(Part.TIME);
    }

    private void readNumber(String text, boolean mayBeDate) {
        int point = text.indexOf('.');
        if (label == Meaning.JULIAN_DAY_FOLLOWS) {
            label = null;
            parts.addValidDate();
            if (point >= 0) {
                parts.add(Part.TIME);
            }
        } else if (label != null) {
            dropTimeLabel();
            parts.addPacked(text, true);
        } else if (point >= 0 && mayBeDate && !parts.hasSomeDate()) {
            parts.addSeparatedDate(text);
        } else if (timeOnly
                || point > 2
                || (point < 0 && text.length() >= 6 && !(parts.hasSomeDate() && parts.has(Part.TIME)))) {
            parts.addPacked(text, timeOnly);
        } else if (text.length() >= 6 && !parts.has(Part.TIME)) {
            parts.addPacked(text, false);
        } else {
            parts.addNumber(point < 0 ? text : text.substring(0, point));
        }
    }

    private void readOffset(String text) {
        Matcher offset = OFFSET.matcher(text);
        requireForm(offset.matches());
        BigInteger number = new BigInteger("0" + offset.group(1));
        boolean packed = offset.group(2) == null && offset.group(4).isEmpty() && text.length() > 3;
        double hours = packed ? Math.floor(number.doubleValue() / 100) : number.doubleValue();
        double minutes = packed ? number.doubleValue() % 100 : signed(offset.group(2));
        double seconds = signed(offset.group(3));
        rejectIf(
                hours > 15 || minutes < 0 || minutes >= 60 || seconds < 0 || seconds >= 60,
                "22009",
                "time zone displacement out of range");
        requireForm(offset.group(4).isEmpty());
        parts.add(Part.ZONE);
    }

    private void readWord(String word) {
        Meaning meaning = DateTimeWords.meaning(word).orElse(null);
        if (meaning == null) {
            parts.add(Part.ZONE);
            return;
        }
        requireForm(!timeOnly
                || !Set.of(Meaning.MONTH, Meaning.WEEKDAY, Meaning.RELATIVE_DAY, Meaning.FIXED_INSTANT)
                        .contains(meaning));
        switch (meaning) {
            case MONTH -> parts.addMonthName(word);
            case WEEKDAY -> parts.add(Part.WEEKDAY);
            case MERIDIEM -> parts.add(Part.MERIDIEM);
            case ERA -> parts.addEra(word.equals("bc"));
            case RELATIVE_DAY -> parts.addValidDate();
            case MIDNIGHT -> parts.add(Part.TIME, Part.ZONE);
            case DAYLIGHT_SAVING -> parts.add(Part.DAYLIGHT_SAVING);
            case NOW, FIXED_INSTANT -> {
                parts.add(Part.TIME);
                if (!timeOnly) {
                    parts.addValidDate();
                    parts.add(Part.ZONE);
                }
            }
            case JULIAN_DAY_FOLLOWS, TIME_FOLLOWS, UNIT -> {
                requireForm(label == null && (meaning != Meaning.TIME_FOLLOWS || timeOnly || parts.hasDate()));
                label = meaning;
            }
            case NOTHING -> {}
        }
    }

    private void dropTimeLabel() {
        requireForm(label == null || label == Meaning.TIME_FOLLOWS);
        label = null;
    }

    private static int orZero(@Nullable String digits) {
        return digits == null || digits.isEmpty() ? 0 : integer(digits);
    }

    private static double signed(@Nullable String digits) {
        return digits == null ? 0 : Double.parseDouble(digits + ".0");
    }
}

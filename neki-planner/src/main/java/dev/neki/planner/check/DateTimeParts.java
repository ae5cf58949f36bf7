package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.eval.type.Calendar;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The parts of a date and a time that a literal has given so far. Each may be given once. */
final class DateTimeParts {
    static final Set<Part> DATE = Set.of(Part.YEAR, Part.MONTH, Part.DAY);

    /** The order that {@code DateStyle} gives to the numbers of a date. */
    enum Order {
        MDY,
        DMY,
        YMD
    }

    /** What a field can give. */
    enum Part {
        YEAR,
        MONTH,
        DAY,
        DAY_OF_YEAR,
        TIME,
        ZONE,
        WEEKDAY,
        MERIDIEM,
        ERA,
        DAYLIGHT_SAVING
    }

    private final Set<Part> given = EnumSet.noneOf(Part.class);
    private final Order order;

    private int year = 2000;
    private int month = 1;
    private int day = 1;
    private boolean shortYear;
    private boolean namedMonth;
    private boolean beforeChrist;

    DateTimeParts(Order order) {
        this.order = order;
    }

    static void requireForm(boolean holds) {
        rejectIf(!holds, "22007", "invalid input syntax");
    }

    static void requireRange(boolean holds) {
        rejectIf(!holds, "22008", "date/time field value out of range");
    }

    static int integer(String digits) {
        requireForm(digits.matches("\\d+"));
        BigInteger value = new BigInteger(digits);
        requireRange(value.bitLength() < Integer.SIZE);
        return value.intValue();
    }

    void add(Part... parts) {
        for (Part part : parts) {
            requireForm(given.add(part));
        }
    }

    boolean has(Part part) {
        return given.contains(part);
    }

    boolean hasDate() {
        return given.containsAll(DATE);
    }

    boolean hasSomeDate() {
        return !Collections.disjoint(given, DATE);
    }

    /** Takes a date whose day does not matter, such as today. */
    void addValidDate() {
        add(Part.YEAR, Part.MONTH, Part.DAY);
    }

    void addEra(boolean isBeforeChrist) {
        add(Part.ERA);
        beforeChrist = isBeforeChrist;
    }

    /** A number that was taken for the month becomes the day, as in {@code 8 Jan 1999}. */
    void addMonthName(String name) {
        if (has(Part.MONTH) && !namedMonth && !has(Part.DAY) && month >= 1 && month <= 31) {
            addDay(month);
        } else {
            add(Part.MONTH);
        }
        namedMonth = true;
        month = DateTimeWords.month(name);
    }

    /** Takes a date with separators. Its month's name is read first, wherever it stands. */
    void addSeparatedDate(String text) {
        // The character after a run of digits or letters is dropped, whatever it is.
        List<String> pieces = Pattern.compile("(\\d+|[a-z]+).?")
                .matcher(text)
                .results()
                .map(piece -> piece.group(1))
                .toList();
        boolean namedBefore = namedMonth;
        namedMonth = false;
        for (String piece : pieces) {
            if (Character.isLetter(piece.charAt(0))) {
                requireForm(
                        DateTimeWords.meaning(piece).orElse(null) == DateTimeWords.Meaning.MONTH && !has(Part.MONTH));
                addMonthName(piece);
            }
        }
        pieces.stream().filter(piece -> Character.isDigit(piece.charAt(0))).forEach(this::addNumber);
        namedMonth = namedBefore;
        requireForm(hasDate()
                && Stream.of(Part.TIME, Part.WEEKDAY, Part.MERIDIEM, Part.ERA, Part.DAYLIGHT_SAVING)
                        .noneMatch(this::has));
    }

    /** Takes a number whose meaning follows from its length and from what has come before. */
    void addNumber(String digits) {
        int value = integer(digits);
        boolean isYear = digits.length() > 2 || order == Order.YMD;
        if (hasDate()) {
            addPacked(digits, true);
        } else if (has(Part.YEAR)
                && !has(Part.MONTH)
                && !has(Part.DAY)
                && digits.length() == 3
                && value >= 1
                && value <= 366) {
            add(Part.DAY_OF_YEAR, Part.MONTH, Part.DAY);
        } else if (!hasSomeDate() || (namedMonth && !has(Part.YEAR) && !has(Part.DAY))) {
            if (isYear) {
                addYear(digits);
            } else if (namedMonth || order == Order.DMY) {
                addDay(value);
            } else {
                addMonth(value);
            }
        } else if (!has(Part.MONTH)) {
            requireForm(has(Part.YEAR) != has(Part.DAY));
            addMonth(value);
        } else if (has(Part.DAY)) {
            addYear(digits);
        } else if (namedMonth && shortYear && digits.length() > 2) {
            // In 08-Jan-1999 under YMD, the first number was no year after all.
            addDay(year);
            year = value;
            shortYear = false;
        } else {
            addDay(value);
        }
    }

    /** Takes a date such as {@code 19990108}, or a time such as {@code 040506.789}. */
    void addPacked(String number, boolean isTime) {
        requireForm(number.matches("\\d*(?:\\.\\d*)?"));
        int length = number.contains(".") ? number.indexOf('.') : number.length();
        if (!isTime && !hasDate() && length == number.length() && length >= 6) {
            addYear(number.substring(0, length - 4));
            addMonth(integer(number.substring(length - 4, length - 2)));
            addDay(integer(number.substring(length - 2)));
        } else {
            requireForm(length == 4 || length == 6);
            add(Part.TIME);
        }
    }

    /** Throws unless the calendar has the parts that are given. */
    void validate() {
        requireRange((year > 0 || (shortYear && !beforeChrist)) && month >= 1 && month <= 12 && day >= 1 && day <= 31);
        requireRange(!hasDate() || day <= Month.of(month).length(Year.isLeap(fullYear())));
    }

    /** Returns the value of a {@code date}, once it is {@linkplain #validate valid}. */
    long days() {
        return Calendar.toDays(LocalDate.of(Math.clamp(fullYear(), Year.MIN_VALUE, Year.MAX_VALUE), month, day));
    }

    private int fullYear() {
        return beforeChrist ? 1 - year : !shortYear ? year : year < 70 ? 2000 + year : 1900 + year;
    }

    private void addYear(String digits) {
        add(Part.YEAR);
        year = integer(digits);
        shortYear = digits.length() <= 2;
    }

    private void addMonth(int value) {
        add(Part.MONTH);
        month = value;
    }

    private void addDay(int value) {
        add(Part.DAY);
        day = value;
    }
}

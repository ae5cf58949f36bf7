package dev.neki.planner.check;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The words that Postgres knows in a date or a time, apart from the names of zones. */
final class DateTimeWords {
    private static final List<String> MONTHS = List.of(
            "jan|january",
            "feb|february",
            "mar|march",
            "apr|april",
            "may",
            "jun|june",
            "jul|july",
            "aug|august",
            "sep|sept|september",
            "oct|october",
            "nov|november",
            "dec|december");

    private static final Map<String, Meaning> MEANINGS = Arrays.stream(Meaning.values())
            .flatMap(meaning ->
                    Pattern.compile("\\|").splitAsStream(meaning.words).map(word -> Map.entry(word, meaning)))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

    /** A pattern for each of the words that have no sign. */
    static final String ANY = MEANINGS.keySet().stream()
            .filter(word -> Character.isLetter(word.charAt(0)))
            .collect(Collectors.joining("|", "(?:", ")"));

    /** What a word says. */
    enum Meaning {
        MONTH(String.join("|", MONTHS)),
        WEEKDAY(
                "sun|sunday|mon|monday|tue|tues|tuesday|wed|weds|wednesday|thu|thur|thurs|thursday|fri|friday|sat|saturday"),
        MERIDIEM("am|pm"),
        ERA("ad|bc"),
        NOW("now"),
        RELATIVE_DAY("yesterday|today|tomorrow"),
        MIDNIGHT("allballs"),
        FIXED_INSTANT("epoch|infinity|+infinity|-infinity"),
        DAYLIGHT_SAVING("dst"),
        JULIAN_DAY_FOLLOWS("j|jd|julian"),
        TIME_FOLLOWS("t"),
        UNIT("y|m|d|h|mm|s|dow|doy|isodow|isoyear"),
        NOTHING("at|on");

        private final String words;

        Meaning(String words) {
            this.words = words;
        }
    }

    private DateTimeWords() {}

    static Optional<Meaning> meaning(String word) {
        return Optional.ofNullable(MEANINGS.get(word));
    }

    /** Returns the number of a month, from 1. */
    static int month(String word) {
        return 1 + MONTHS.stream().map(names -> names.substring(0, 3)).toList().indexOf(word.substring(0, 3));
    }
}

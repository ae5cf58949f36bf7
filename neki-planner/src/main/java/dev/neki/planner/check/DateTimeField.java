package dev.neki.planner.check;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One field of a date or a time, cut out as Postgres does before it asks what the fields mean.
 *
 * @param text in lower case, without white space
 */
record DateTimeField(Kind kind, String text) {
    private static final int MAX_FIELDS = 25;
    private static final Pattern SEPARATORS = Pattern.compile("[\\s\\p{Punct}&&[^.+-]]*+");

    /** What a field looks like. The first pattern that matches decides. */
    enum Kind {
        TIME("\\d++:[\\d:.]*+"),
        /** Also the name of a zone, or a time with its offset, such as {@code 040506-08}. */
        DATE("\\d++([-/.])(?:\\d++\\1(?:\\d|\\1)*+|(?!\\d)(?:[a-z\\d]|\\1)*+)|\\d++[-/]\\d++" + "|(?:[a-z]++[-/.]|(?!"
                + DateTimeWords.ANY + "[+\\d])[a-z]++[+\\d])[\\w+/.:-]*+"),
        NUMBER("\\d*+\\.\\d*+|\\d++"),
        OFFSET("[+-]\\s*+\\d[\\d:.-]*+"),
        WORD("(?:[+-]\\s*+)?[a-z]++");

        @SuppressWarnings("ImmutableEnumChecker") // A pattern is immutable.
        private final Pattern pattern;

        Kind(String pattern) {
            this.pattern = Pattern.compile(pattern);
        }
    }

    /** Returns the fields of a text, or none if it cannot be cut into any. */
    static List<DateTimeField> split(String literal) {
        String text = literal.toLowerCase(Locale.ROOT);
        List<DateTimeField> fields = new ArrayList<>();
        Matcher next = SEPARATORS.matcher(text);
        while (next.usePattern(SEPARATORS).lookingAt() && next.end() < text.length()) {
            next.region(next.end(), text.length());
            Optional<Kind> kind = Arrays.stream(Kind.values())
                    .filter(each -> next.usePattern(each.pattern).lookingAt())
                    .findFirst();
            if (kind.isEmpty() || fields.size() == MAX_FIELDS) {
                return List.of();
            }
            fields.add(new DateTimeField(kind.get(), next.group().replaceAll("\\s", "")));
            next.region(next.end(), text.length());
        }
        return fields;
    }
}

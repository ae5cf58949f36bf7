package dev.neki.server.engine.context;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The words in text that cannot be parsed: a string constant, a function in another language, or the pieces from which SQL
 * is computed. They serve only to take more precautions, never to decide what code does.
 */
public final class CodeWords {
    private static final Splitter WORDS = Splitter.on(
                    CharMatcher.forPredicate(next -> !Character.isLetterOrDigit(next) && "_$.".indexOf(next) < 0))
            .trimResults(CharMatcher.anyOf("$."))
            .omitEmptyStrings();

    private CodeWords() {}

    /** Returns the words in lower case. A name with dots in it counts as one. */
    public static Set<String> of(String text) {
        return WORDS.splitToStream(text.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
    }

    /** Whether the text has one of these words, by itself or as the last part of a dotted name. */
    public static boolean hasAny(String text, String... wanted) {
        return of(text).stream()
                .map(word -> word.substring(word.lastIndexOf('.') + 1))
                .anyMatch(Set.of(wanted)::contains);
    }

    /** Returns the text of each of the users' functions. */
    public static Stream<String> bodies(Catalog catalog) {
        return catalog.userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .map(PgFunction::body);
    }
}

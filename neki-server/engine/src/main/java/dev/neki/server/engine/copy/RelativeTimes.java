package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.neki.topology.KeyType;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Spells out {@code now}, {@code today}, {@code tomorrow} and {@code yesterday}, which each shard would read by its own clock. */
final class RelativeTimes {
    private static final Pattern WORDS = Pattern.compile("(?i)(?<![a-z/_])(now|today|tomorrow|yesterday)(?![a-z/_])");
    private static final List<String> ENDINGS = List.of("now", "day", "row");
    private static final Set<Integer> WITH_DATE =
            Set.of(KeyType.DATE.oid(), KeyType.TIMESTAMP.oid(), KeyType.TIMESTAMPTZ.oid());

    private final Supplier<String> clock;
    private @Nullable String now;

    /** Takes what gives the transaction's time, in ISO style and the session's zone. It is asked once at most. */
    RelativeTimes(Supplier<String> clock) {
        this.clock = clock;
    }

    /** Whether one of the words may end at this byte of a text. */
    static boolean mayEndAt(byte[] bytes, int start, int at) {
        for (String ending : ENDINGS) {
            if (at - start >= 2
                    && (bytes[at - 2] | ' ') == ending.charAt(0)
                    && (bytes[at - 1] | ' ') == ending.charAt(1)
                    && (bytes[at] | ' ') == ending.charAt(2)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the input of a date or time type without such a word, or null if it has none. */
    byte @Nullable [] spellOut(byte[] input, int type) {
        Matcher words = WORDS.matcher(new String(input, ISO_8859_1));
        if (!words.find()) {
            return null;
        }
        String word = words.group().toLowerCase(Locale.ROOT);
        // A time may stand before the word, but not before a date.
        return word.equals("now") || WITH_DATE.contains(type)
                ? (meaning(word) + " " + words.replaceFirst(" ")).getBytes(ISO_8859_1)
                : null;
    }

    private String meaning(String word) {
        now = now == null ? clock.get() : now;
        LocalDate today = LocalDate.parse(now.substring(0, now.indexOf(' ')));
        return switch (word) {
            case "today" -> today.toString();
            case "tomorrow" -> today.plusDays(1).toString();
            case "yesterday" -> today.minusDays(1).toString();
            default -> now;
        };
    }
}

package dev.neki.server.frontend.login;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Reads the startup parameter {@code options}, which holds switches of the {@code postgres} program. */
final class CommandLineOptions {
    private CommandLineOptions() {}

    /** Returns the settings, by lower-case name. */
    static Map<String, String> parse(String options) {
        Map<String, String> settings = new LinkedHashMap<>();
        Deque<String> words = words(options);
        while (!words.isEmpty()) {
            String word = words.remove();
            if (word.equals("-e")) {
                settings.put("datestyle", "euro");
            } else if (word.startsWith("-S")) {
                settings.put("work_mem", argument(word, words));
            } else if (word.startsWith("-c") || word.startsWith("--")) {
                String[] setting = argument(word, words).split("=", 2);
                if (setting.length < 2) {
                    String prefix = word.startsWith("--") ? "--" : "-c ";
                    throw new PostgresException(SqlState.SYNTAX_ERROR, prefix + setting[0] + " requires a value");
                }
                settings.put(setting[0].replace('-', '_').toLowerCase(Locale.ROOT), setting[1]);
            } else {
                throw invalid(word);
            }
        }
        return settings;
    }

    private static String argument(String word, Deque<String> words) {
        if (word.length() > 2) {
            return word.substring(2);
        }
        if (words.isEmpty()) {
            throw invalid(word);
        }
        return words.remove();
    }

    /** Splits at white space. A backslash takes the next character as it is. */
    private static Deque<String> words(String options) {
        Deque<String> words = new ArrayDeque<>();
        StringBuilder word = new StringBuilder();
        boolean escaped = false;
        for (int index = 0; index < options.length(); index++) {
            char next = options.charAt(index);
            if (escaped || (next != '\\' && " \t\n\r\f".indexOf(next) < 0)) {
                word.append(next);
            } else if (next != '\\' && !word.isEmpty()) {
                words.add(word.toString());
                word.setLength(0);
            }
            escaped = !escaped && next == '\\';
        }
        if (!word.isEmpty()) {
            words.add(word.toString());
        }
        return words;
    }

    private static PostgresException invalid(String word) {
        return Diagnostic.error(SqlState.SYNTAX_ERROR, "invalid command-line argument for server process: " + word)
                .withHint("Write each setting as -c name=value.")
                .toException();
    }
}

package dev.neki.planner.catalog;

import java.util.ArrayList;
import java.util.List;

/** Reads the names inside a string, such as a {@code regclass} constant or a value of {@code search_path}. */
public final class Identifiers {
    private Identifiers() {}

    /** Splits at a separator, removes quotes, and puts what is not quoted into lower case. */
    public static List<String> split(String text, char separator) {
        List<String> names = new ArrayList<>();
        StringBuilder name = new StringBuilder();
        boolean quoted = false;
        for (int index = 0; index < text.length(); index++) {
            char next = text.charAt(index);
            if (next == '"') {
                if (!quoted && index > 0 && text.charAt(index - 1) == '"') {
                    name.append(next);
                }
                quoted = !quoted;
            } else if (quoted) {
                name.append(next);
            } else if (next == separator) {
                names.add(name.toString());
                name.setLength(0);
            } else if (!Character.isWhitespace(next)) {
                name.append(next >= 'A' && next <= 'Z' ? Character.toLowerCase(next) : next);
            }
        }
        names.add(name.toString());
        names.removeIf(String::isEmpty);
        return names;
    }
}

package dev.neki.server.engine.settings;

import dev.neki.parser.ast.Quoting;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes statements about settings. They are not calls of {@code set_config}, which would take a snapshot. */
public final class SettingSql {
    private static final Pattern LIST_ELEMENT = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|([^\\s,]+)");

    /** SET takes these as lists of names, and would read one string as one name. */
    private static final Set<String> NAME_LISTS =
            Set.of("search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries");

    private SettingSql() {}

    /** Returns a setting's name as SET and SHOW take it. */
    public static String name(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** Returns the SET LOCAL that gives a setting a value as SHOW spells it. */
    public static String setLocal(String name, String value) {
        List<String> values = NAME_LISTS.contains(name) && !value.isBlank() ? elements(value) : List.of(value);
        return values.stream()
                .map(Quoting::string)
                .collect(Collectors.joining(", ", "SET LOCAL " + name(name) + " TO ", ""));
    }

    /** Splits a list of names, and unquotes them. */
    static List<String> elements(String list) {
        return LIST_ELEMENT
                .matcher(list)
                .results()
                .map(element -> element.group(1) == null
                        ? element.group(2).toLowerCase(Locale.ROOT)
                        : element.group(1).replace("\"\"", "\""))
                .toList();
    }
}

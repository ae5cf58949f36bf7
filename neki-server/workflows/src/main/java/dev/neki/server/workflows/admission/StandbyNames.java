package dev.neki.server.workflows.admission;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A value of {@code synchronous_standby_names}.
 *
 * @param required how many standbys a commit waits for; 0 if it does not wait
 * @param names in lower case, as Postgres ignores their case
 */
record StandbyNames(int required, List<String> names) {
    private static final Pattern COUNTED =
            Pattern.compile("\\s*(?:first|any)?\\s*(\\d{1,9})\\s*\\((.*)\\)\\s*", Pattern.DOTALL);
    private static final Pattern NAME = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|([^\\s,]+)");

    static StandbyNames parse(String setting) {
        String text = setting.toLowerCase(Locale.ROOT);
        Matcher counted = COUNTED.matcher(text);
        boolean hasCount = counted.matches();
        List<String> names = NAME.matcher(hasCount ? counted.group(2) : text)
                .results()
                .map(name ->
                        name.group(1) == null ? name.group(2) : name.group(1).replace("\"\"", "\""))
                .toList();
        return new StandbyNames(hasCount ? Integer.parseInt(counted.group(1)) : Math.min(1, names.size()), names);
    }

    /** Whether every commit waits for the standby with this name. */
    boolean alwaysWaitsFor(String standby) {
        return names.size() <= required && !names.contains("*") && names.contains(standby.toLowerCase(Locale.ROOT));
    }
}

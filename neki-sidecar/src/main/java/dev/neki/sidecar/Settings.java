package dev.neki.sidecar;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings in which a session differs from a fresh connection of its role, by lower-case name.
 *
 * <p>Values are as {@code set_config} takes them. The sidecar applies {@code session_authorization} and then {@code
 * role} after the others. Connections always speak UTF-8, so {@code client_encoding} is never among them.
 */
public final class Settings {
    public static final Settings NONE = new Settings(Map.of());

    private final Map<String, String> values;

    /** Names and values in turn, sorted by name. The pool compares these for each request. */
    private final String[] sorted;

    private final int hash;

    public Settings(Map<String, String> values) {
        this.values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
        this.sorted = new TreeMap<>(values)
                .entrySet().stream()
                        .flatMap(setting -> Stream.of(setting.getKey(), setting.getValue()))
                        .toArray(String[]::new);
        this.hash = values.hashCode();
    }

    public Map<String, String> values() {
        return values;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Settings that && hash == that.hash && Arrays.equals(sorted, that.sorted));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}

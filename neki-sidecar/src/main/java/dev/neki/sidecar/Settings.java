package dev.neki.sidecar;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    /**
     * Among {@link #mayDefine}, says that the request's code may leave state that nothing finds or wipes: a setting whose
     * name it computes, or what a function in C keeps. From then on the connection is lent only to the same owner.
     */
    public static final String ANYTHING = "__neki.*";

    private final Map<String, String> values;

    /** Names and values in turn, sorted by name. The pool compares these for each request. */
    private final String[] sorted;

    private final Set<String> mayDefine;
    private final List<String> customNames;
    private final int hash;

    public Settings(Map<String, String> values) {
        this(values, Set.of());
    }

    /**
     * Makes the settings for requests that may set more by themselves.
     *
     * @param mayDefine the names of custom settings, such as {@code app.tenant}, that those requests may be the first to
     *     set. Too many do no harm. One that is missing may show to another session as empty, and not as unknown
     */
    public Settings(Map<String, String> values, Set<String> mayDefine) {
        this.values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
        this.sorted = new TreeMap<>(values)
                .entrySet().stream()
                        .flatMap(setting -> Stream.of(setting.getKey(), setting.getValue()))
                        .toArray(String[]::new);
        this.mayDefine = Set.copyOf(mayDefine);
        this.customNames = Stream.concat(values.keySet().stream(), mayDefine.stream())
                .filter(name -> name.contains(".") && !name.startsWith("__neki."))
                .toList();
        this.hash = values.hashCode();
    }

    public Map<String, String> values() {
        return values;
    }

    public Set<String> mayDefine() {
        return mayDefine;
    }

    /** Returns the names of the users' custom settings that a request sets or may set. */
    public List<String> customNames() {
        return customNames;
    }

    /** Whether a connection that has the other's values needs no change for these. */
    public boolean hasValuesOf(Settings other) {
        return hash == other.hash && Arrays.equals(sorted, other.sorted);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Settings that && hasValuesOf(that) && mayDefine.equals(that.mayDefine));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}

package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A row security policy.
 *
 * @param roles the roles that it binds; empty for PUBLIC
 * @param usingYields whether the shards store the condition inside the wrapper of {@code policies.sql}, and so pass any
 *     row that the router has checked. The SQL here is without it
 * @param checkYields the same for WITH CHECK
 */
public record Policy(
        String name,
        Command command,
        boolean permissive,
        List<String> roles,
        @Nullable String usingSql,
        @Nullable String checkSql,
        boolean usingYields,
        boolean checkYields) {
    private static final Pattern WRAPPER = Pattern.compile(
            "COALESCE\\(__neki\\.router_checks\\('(?:[^']|'')*+'::regclass\\), (.*), __neki\\.router_checks\\(NULL::regclass\\)\\)",
            Pattern.DOTALL);

    public Policy {
        roles = List.copyOf(roles);
        usingYields |= usingSql != null && WRAPPER.matcher(usingSql).matches();
        checkYields |= checkSql != null && WRAPPER.matcher(checkSql).matches();
        usingSql = asWritten(usingSql);
        checkSql = asWritten(checkSql);
    }

    private static @Nullable String asWritten(@Nullable String stored) {
        Matcher wrapped = WRAPPER.matcher(String.valueOf(stored));
        return wrapped.matches() ? wrapped.group(1) : stored;
    }

    /** The statements that a policy applies to. */
    public enum Command {
        @JsonProperty("*")
        ALL,
        @JsonProperty("r")
        SELECT,
        @JsonProperty("a")
        INSERT,
        @JsonProperty("w")
        UPDATE,
        @JsonProperty("d")
        DELETE
    }
}

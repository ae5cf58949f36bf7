package dev.neki.planner.clock;

import dev.neki.eval.type.Oid;
import java.util.Set;
import java.util.regex.Pattern;

/** Recognizes the value {@code now}, which date and time types read as the time at which the transaction began. */
public final class NowLiteral {
    private static final Set<Integer> TIME_TYPES =
            Set.of(Oid.DATE, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ);

    /** The input functions skip punctuation, so {@code NOW()} counts too. Java and Postgres read this pattern alike. */
    public static final String REGEX = "(?i)^\\s*now\\s*(\\(\\))?\\s*$";

    private static final Pattern NOW = Pattern.compile(REGEX);

    private NowLiteral() {}

    /** Whether a date or time type would read this value as that time. */
    public static boolean matches(String value) {
        boolean hasLetter = value.indexOf('w') >= 0 || value.indexOf('W') >= 0;
        return hasLetter && NOW.matcher(value).matches();
    }

    /** Whether the type with this OID has such a value. */
    public static boolean isReadBy(int type) {
        return TIME_TYPES.contains(type);
    }

    /** Whether the type with this OID reads this value as that time. */
    public static boolean matches(int type, String value) {
        return TIME_TYPES.contains(type) && matches(value);
    }
}

package dev.neki.planner.clock;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Recognizes the value {@code now}, which date and time types read as the time at which the transaction began. It may also be a
 * bound of a range or an element of an array, as in {@code [now,)}.
 */
public final class NowLiteral {
    private static final Set<Integer> TIME_TYPES =
            Set.of(Oid.DATE, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ);

    /** The arrays of those, then their ranges, multiranges and the arrays of both. */
    private static final Set<Integer> CONTAINERS = Set.of(
            1115, 1182, 1183, 1185, 1270, 3908, 3910, 3912, 4533, 4534, 4535, 3909, 3911, 3913, 6152, 6153, 6155);

    /** The input functions skip punctuation, so {@code NOW()} counts too. Java and Postgres read both patterns alike. */
    private static final Pattern WHOLE = Pattern.compile("(?i)^\\s*now\\s*(\\(\\))?\\s*$");

    private static final Pattern PART = Pattern.compile("(?i)(?<=[\\[({,\"\\s])now(?=[\\]),}\"\\s])");

    private static final Pattern FIELD = Pattern.compile("(?i)[\\[({,][\\s\"\\\\]*now[\\s\"\\\\]*[\\]),}]");

    private NowLiteral() {}

    /** Whether some type would read this value, or a part of it, as that time. */
    public static boolean matches(String value) {
        return mayMatch(value)
                && (WHOLE.matcher(value).find() || PART.matcher(value).find());
    }

    /** Whether the type with this OID has such a value. */
    public static boolean isReadBy(int type) {
        return TIME_TYPES.contains(type) || hasParts(type);
    }

    /** Whether it is such a type, and reads {@code now} as a part of a value. */
    public static boolean hasParts(int type) {
        return CONTAINERS.contains(type);
    }

    /** Whether the type with this OID reads this value, or a part of it, as that time. */
    public static boolean matches(int type, String value) {
        return isReadBy(type) && mayMatch(value) && pattern(type).matcher(value).find();
    }

    /**
     * Whether a value of a user's composite, range or array type may hold that time. The router cannot put its own in there,
     * since the word may also be the text of another field.
     */
    public static boolean mayBeInside(int type, String value, Catalog catalog) {
        return !Catalog.isBuiltInOid(type) && isPartOf(value) && holdsTime(type, catalog);
    }

    /** Whether the word is a field, an element or a bound in this text. */
    public static boolean isPartOf(String value) {
        return mayMatch(value) && FIELD.matcher(value).find();
    }

    /** Whether a type is a date or a time, or is made of one. */
    public static boolean holdsTime(int type, Catalog catalog) {
        return isReadBy(type)
                || (!Catalog.isBuiltInOid(type) && catalog.partsOf(type).anyMatch(part -> holdsTime(part, catalog)));
    }

    /** Returns what matches the word in the text of such a type. */
    public static Pattern pattern(int type) {
        return hasParts(type) ? PART : WHOLE;
    }

    private static boolean mayMatch(String value) {
        return value.indexOf('w') >= 0 || value.indexOf('W') >= 0;
    }
}

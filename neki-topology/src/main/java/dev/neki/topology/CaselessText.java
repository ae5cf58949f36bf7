package dev.neki.topology;

import java.util.regex.Pattern;

/**
 * The part of a {@code citext} key that is hashed. This is a stored format.
 *
 * <p>Postgres compares such values in lower case, which depends on the locale and on the version of Unicode. So only those
 * characters count that no locale maps to or from any other, apart from their own other case. I and K do not: a Turkish I
 * loses its dot, and the Kelvin sign becomes k.
 */
public final class CaselessText {
    /** Matches a character that does not count. Java and Postgres read it alike. */
    public static final String IGNORED =
            "[^\\u0001-HJL-hjl-\\u007F\\u0410-\\u044F\\u0590-\\u109F\\u2E80-\\uA63F\\uAC00-\\uD7A3]";

    /** The capitals among those that count. */
    public static final String CAPITALS = "ABCDEFGHJLMNOPQRSTUVWXYZАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ";

    /** What each of those counts as. */
    public static final String SMALL_LETTERS = "abcdefghjlmnopqrstuvwxyzабвгдежзийклмнопрстуфхцчшщъыьэюя";

    private static final Pattern IGNORED_CHARACTER = Pattern.compile(IGNORED);

    private CaselessText() {}

    static String fold(String text) {
        char[] kept = IGNORED_CHARACTER.matcher(text).replaceAll("").toCharArray();
        for (int index = 0; index < kept.length; index++) {
            int capital = CAPITALS.indexOf(kept[index]);
            if (capital >= 0) {
                kept[index] = SMALL_LETTERS.charAt(capital);
            }
        }
        return new String(kept);
    }
}

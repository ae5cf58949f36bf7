package dev.neki.parser.ast;

import dev.neki.parser.keyword.Keyword;
import java.util.Set;

/** Writes names and strings so that Postgres reads them back unchanged. */
public final class Quoting {
    /** Unreserved, yet read as syntax in some place where a name could also stand. */
    private static final Set<String> AMBIGUOUS = Set.of(
            "operator",
            "rollup",
            "cube",
            "partition",
            "range",
            "rows",
            "groups",
            "unbounded",
            "if",
            "nested",
            "nulls",
            "double",
            "recursive",
            "without",
            "by");

    private Quoting() {}

    /** Returns a name, in double quotes if it needs them. */
    public static String identifier(String name) {
        return isPlain(name) ? name : '"' + name.replace("\"", "\"\"") + '"';
    }

    /** Returns a name as Postgres's {@code quote_ident} shows it, which leaves every unreserved keyword bare. */
    public static String shown(String name) {
        return AMBIGUOUS.contains(name) ? name : identifier(name);
    }

    /** Returns a string constant that means the same under either {@code standard_conforming_strings}. */
    public static String string(String value) {
        String quoted = "'" + value.replace("'", "''") + "'";
        return value.indexOf('\\') < 0 ? quoted : "E" + quoted.replace("\\", "\\\\");
    }

    private static boolean isPlain(String name) {
        for (int index = 0; index < name.length(); index++) {
            char next = name.charAt(index);
            if (!((next >= 'a' && next <= 'z') || next == '_' || (index > 0 && next >= '0' && next <= '9'))) {
                return false;
            }
        }
        Keyword keyword = Keyword.find(name);
        return keyword == null
                ? !name.isEmpty()
                : keyword.category() == Keyword.Category.UNRESERVED && !AMBIGUOUS.contains(name);
    }
}

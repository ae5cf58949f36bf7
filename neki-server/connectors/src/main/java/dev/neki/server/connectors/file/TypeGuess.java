package dev.neki.server.connectors.file;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Finds the narrowest type that holds all the values it has seen unchanged. Leading zeros, for one, make text. */
final class TypeGuess {
    /** How many records are looked at. */
    static final int SAMPLE = 20_000;

    private static final String DAY = "\\d{4}-\\d\\d-\\d\\d";
    private static final String TIME = DAY + "[ T]\\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,6}0{0,3})?)?";

    /** The types, narrowest first. */
    enum Kind {
        BOOLEAN("boolean", "(?i)true|false"),
        BIGINT("bigint", "0|-?[1-9]\\d{0,17}"),
        NUMERIC("numeric", "-?(0|[1-9]\\d*)(\\.\\d+([eE][-+]\\d{1,3})?|[eE][-+]\\d{1,3})?"),
        DATE("date", DAY),
        TIMESTAMP("timestamp", TIME + "|" + DAY),
        TIMESTAMPTZ("timestamptz", TIME + "(Z|[-+]\\d\\d(:?\\d\\d)?)");

        private final String type;
        private final Pattern form;

        Kind(String type, String form) {
            this.type = type;
            this.form = Pattern.compile(form);
        }
    }

    private final Map<Kind, UnaryOperator<String>> possible = new EnumMap<>(Kind.class);
    private boolean seen;

    TypeGuess(TextValues spelling) {
        EnumSet.allOf(Kind.class).forEach(kind -> possible.put(kind, spelling.forType(kind.type)));
    }

    void add(String value) {
        seen = true;
        possible.entrySet().removeIf(kind -> !fits(kind.getKey(), kind.getValue(), value));
    }

    /** Rules out types whatever the values look like. */
    void exclude(Kind... kinds) {
        List.of(kinds).forEach(possible::remove);
    }

    boolean hasValues() {
        return seen;
    }

    /** Whether it has seen values, and all are numbers, dates or times. */
    boolean isFigures() {
        return seen && !possible.isEmpty() && !possible.containsKey(Kind.BOOLEAN);
    }

    String type() {
        return possible.keySet().stream()
                .filter(kind -> seen)
                .map(kind -> kind.type)
                .findFirst()
                .orElse("text");
    }

    private static boolean fits(Kind kind, UnaryOperator<String> rewrite, String value) {
        try {
            return kind.form.matcher(rewrite.apply(value.strip())).matches();
        } catch (IllegalArgumentException other) {
            return false;
        }
    }
}

package dev.neki.server.engine.context;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The text form of a row, as {@code record_out} writes it. */
public final class RowLiteral {
    private static final String NEEDS_QUOTES = "\"\\(), \t\n\r\f\u000b";

    private RowLiteral() {}

    /** Joins the fields' texts, of which null is NULL. */
    public static String print(List<@Nullable String> fields) {
        return fields.stream().map(RowLiteral::quoted).collect(joining(",", "(", ")"));
    }

    private static String quoted(@Nullable String field) {
        if (field == null) {
            return "";
        }
        return field.isEmpty() || field.chars().anyMatch(each -> NEEDS_QUOTES.indexOf(each) >= 0)
                ? '"' + field.replace("\\", "\\\\").replace("\"", "\"\"") + '"'
                : field;
    }

    /** Splits a text that {@link #print} or Postgres has written. */
    public static List<@Nullable String> parse(String text) {
        List<@Nullable String> fields = new ArrayList<>();
        for (int index = 1; index < text.length(); index++) {
            StringBuilder field = new StringBuilder();
            int start = index;
            for (boolean inQuotes = false; inQuotes || ",)".indexOf(text.charAt(index)) < 0; index++) {
                char next = text.charAt(index);
                if (next == '\\' || (inQuotes && text.startsWith("\"\"", index))) {
                    field.append(text.charAt(++index));
                } else if (next == '"') {
                    inQuotes = !inQuotes;
                } else {
                    field.append(next);
                }
            }
            fields.add(index == start ? null : field.toString());
        }
        return fields;
    }
}

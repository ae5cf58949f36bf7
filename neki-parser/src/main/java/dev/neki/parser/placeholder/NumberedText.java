package dev.neki.parser.placeholder;

import dev.neki.parser.Location;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.SqlToken;
import dev.neki.parser.SqlToken.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A text with {@code $n} in place of its placeholders, as a driver sends it, and the way back to the original. */
final class NumberedText {
    private final String original;
    private final Location origin;
    private final String text;
    private final Map<String, Integer> numbers = new LinkedHashMap<>();

    /** The tokens that were replaced, by where their replacements start. */
    private final NavigableMap<Integer, Replacement> replacements = new TreeMap<>();

    private int count;
    private boolean hasBareQuestionMarks;

    private record Replacement(SqlToken token, String text) {}

    NumberedText(String original, List<SqlToken> tokens, Placeholders style) {
        this.original = original;
        this.origin = Location.of(original, 0);
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (SqlToken token : tokens) {
            String replacement;
            if (token.kind() == Kind.PARAMETER) {
                replacement = apart(token, "$" + number(token, style));
            } else if (token.kind() == Kind.OPERATOR && token.text().contains("?")) {
                hasBareQuestionMarks |= !token.text().contains("??");
                replacement = token.text().replace("??", "?");
            } else {
                continue;
            }
            out.append(original, copied, token.start());
            replacements.put(out.length(), new Replacement(token, replacement));
            out.append(replacement);
            copied = token.end();
        }
        this.text = out.append(original, copied, original.length()).toString();
    }

    String text() {
        return text;
    }

    int parameterCount() {
        return count;
    }

    List<String> names() {
        return new ArrayList<>(numbers.keySet());
    }

    /** Tells whether an operator was written as Postgres has it, and not as JDBC needs it. */
    boolean hasBareQuestionMarks() {
        return hasBareQuestionMarks;
    }

    /** Returns the place in the original of an index in the numbered text. */
    Location locate(int offset) {
        Map.Entry<Integer, Replacement> before = replacements.floorEntry(offset);
        if (before == null) {
            return origin.plus(offset);
        }
        int past = offset - before.getKey() - before.getValue().text().length();
        SqlToken token = before.getValue().token();
        return origin.plus(past < 0 ? token.start() : token.end() + past);
    }

    SqlSyntaxException inOriginal(SqlSyntaxException error) {
        Location at = error.location();
        if (at == null) {
            return error;
        }
        Location location = locate(at.offset());
        Map.Entry<Integer, Replacement> before = replacements.floorEntry(at.offset());
        String message = error.getMessage();
        if (before != null && before.getValue().token().start() == location.offset()) {
            Replacement near = before.getValue();
            message = message.replace(
                    '"' + near.text().strip() + '"', '"' + near.token().text() + '"');
        }
        return new SqlSyntaxException(error.sqlState(), message, location, error.hint());
    }

    private int number(SqlToken placeholder, Placeholders style) {
        if (placeholder.text().startsWith("$")) {
            throw new SqlSyntaxException(
                    "42601",
                    "parameter " + placeholder.text() + " cannot be mixed with placeholders",
                    origin.plus(placeholder.start()),
                    "Write every parameter in one way.");
        }
        return switch (style) {
            case QUESTION_MARKS -> ++count;
            case NAMED -> numbers.computeIfAbsent(placeholder.text().substring(1), name -> ++count);
        };
    }

    /** Keeps a parameter from running into a word or a number, as it would in {@code LIMIT?}. */
    private String apart(SqlToken token, String parameter) {
        return (isNamePart(token.start() - 1) ? " " : "") + parameter + (isNamePart(token.end()) ? " " : "");
    }

    private boolean isNamePart(int index) {
        if (index < 0 || index >= original.length()) {
            return false;
        }
        char character = original.charAt(index);
        return character >= 128 || character == '_' || Character.isLetterOrDigit(character);
    }
}

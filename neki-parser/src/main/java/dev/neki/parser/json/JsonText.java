package dev.neki.parser.json;

import dev.neki.parser.Location;
import java.util.HexFormat;

/** Reads the tokens of JSON. Its only numbers are integers, since a tree has no others. */
final class JsonText {
    private final String json;
    private int index;

    JsonText(String json) {
        this.json = json;
        this.index = json.startsWith("\uFEFF") ? 1 : 0;
    }

    /** Returns the index at which the next token starts. */
    int next() {
        while (index < json.length() && " \t\r\n".indexOf(json.charAt(index)) >= 0) {
            index++;
        }
        return index;
    }

    boolean at(String token) {
        return json.startsWith(token, next());
    }

    boolean accept(String token) {
        boolean found = at(token);
        index += found ? token.length() : 0;
        return found;
    }

    void expect(String token) {
        if (!accept(token)) {
            throw error(index, "expected " + token);
        }
    }

    void expectEnd() {
        if (next() < json.length()) {
            throw error(index, "expected the end of the text");
        }
    }

    long integer() {
        int start = next();
        while (index < json.length() && "+-.eE0123456789".indexOf(json.charAt(index)) >= 0) {
            index++;
        }
        try {
            return Long.parseLong(json, start, index, 10);
        } catch (NumberFormatException malformed) {
            throw error(start, "expected an object, an array, a string, an integer, true, false or null");
        }
    }

    String string() {
        int start = next();
        expect("\"");
        StringBuilder value = new StringBuilder();
        while (index < json.length()) {
            char character = json.charAt(index++);
            if (character == '"') {
                return value.toString();
            }
            value.append(character == '\\' ? escaped() : character);
        }
        throw error(start, "the string never ends");
    }

    private char escaped() {
        int simple = index < json.length() ? "\"\\/bfnrt".indexOf(json.charAt(index)) : -1;
        if (simple >= 0) {
            index++;
            return "\"\\/\b\f\n\r\t".charAt(simple);
        }
        if (index + 5 > json.length() || !json.substring(index, index + 5).matches("u\\p{XDigit}{4}")) {
            throw error(index, "invalid escape");
        }
        index += 5;
        return (char) HexFormat.fromHexDigits(json, index - 4, index);
    }

    IllegalArgumentException error(int offset, String message) {
        return new IllegalArgumentException("JSON at " + Location.of(json, offset) + ": " + message);
    }
}

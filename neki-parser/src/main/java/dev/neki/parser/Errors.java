package dev.neki.parser;

import dev.neki.parser.ast.Position;
import org.jspecify.annotations.Nullable;

/** Makes the errors of one text, worded and placed as Postgres does. */
final class Errors {
    private final String text;

    Errors(String text) {
        this.text = text;
    }

    SqlSyntaxException at(String sqlState, String message, Position position, @Nullable String hint) {
        Location location = position.offset() < 0 ? null : Location.of(text, position.offset());
        return new SqlSyntaxException(sqlState, message, location, hint);
    }

    SqlSyntaxException at(String sqlState, String message, Position position) {
        return at(sqlState, message, position, null);
    }

    SqlSyntaxException syntax(String message, Position position) {
        return at("42601", message, position);
    }

    /** Returns an error that quotes the text from {@code start} to {@code end}. */
    SqlSyntaxException near(String message, int start, int end) {
        if (start >= text.length()) {
            return syntax(message + " at end of input", Position.at(start));
        }
        return syntax(
                message + " at or near \"" + text.substring(start, Math.min(end, text.length())) + "\"",
                Position.at(start));
    }

    SqlSyntaxException unterminated(String what, int start) {
        return near("unterminated " + what, start, text.length());
    }
}

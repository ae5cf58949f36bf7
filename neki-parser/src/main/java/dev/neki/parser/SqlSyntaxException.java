package dev.neki.parser;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Text that Postgres's parser would refuse, with the SQLSTATE, message and position that Postgres gives. */
public final class SqlSyntaxException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String sqlState;
    private final int position;
    private final @Nullable Location location;
    private final @Nullable String hint;

    public SqlSyntaxException(String sqlState, String message, int position, @Nullable String hint) {
        super(message);
        this.sqlState = sqlState;
        this.position = position;
        this.location = null;
        this.hint = hint;
    }

    /** Makes an error that knows its text, and so its line and column. */
    public SqlSyntaxException(String sqlState, String message, @Nullable Location location, @Nullable String hint) {
        super(message);
        this.sqlState = sqlState;
        this.position = 0;
        this.location = location;
        this.hint = hint;
    }

    /** Returns the SQLSTATE: 42601 for most, and 54001 for nesting past the limit. */
    public String sqlState() {
        return sqlState;
    }

    /** Returns the position in characters, from 1; or 0 where Postgres gives none. */
    public int position() {
        return location == null ? position : location.position();
    }

    /** Returns the line and column; null where Postgres gives no position. */
    public @Nullable Location location() {
        return location;
    }

    /**
     * Returns this error as one of a larger text, in which the text that was parsed begins at {@code origin}. An error
     * without a position is put there.
     */
    public SqlSyntaxException within(Location origin) {
        return new SqlSyntaxException(
                sqlState, getMessage(), location == null ? origin : origin.plus(location.offset()), hint);
    }

    /** Returns the error for a person to read: its line and column, the message, the line with a caret, and the hint. */
    public String report() {
        return (location == null ? getMessage() : location + ": " + getMessage() + "\n" + location.excerpt())
                + (hint == null ? "" : "\nHint: " + hint);
    }

    public @Nullable String hint() {
        return hint;
    }

    @Override
    public String getMessage() {
        return Objects.requireNonNull(super.getMessage());
    }
}

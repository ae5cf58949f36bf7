package dev.neki.planner.plan;

import org.jspecify.annotations.Nullable;

/** A statement that Postgres would reject, under the same SQLSTATE, or that cannot be bound or written (0A000). */
public final class BindException extends RuntimeException {
    public static final String NOT_SUPPORTED = "0A000";
    public static final String SYNTAX_ERROR = "42601";
    public static final String INVALID_NAME = "42602";
    public static final String DATATYPE_MISMATCH = "42804";
    public static final String UNDEFINED_COLUMN = "42703";
    public static final String UNDEFINED_TABLE = "42P01";
    public static final String UNDEFINED_OBJECT = "42704";
    public static final String UNDEFINED_SCHEMA = "3F000";
    public static final String DUPLICATE_OBJECT = "42710";
    public static final String UNDEFINED_FUNCTION = "42883";
    public static final String AMBIGUOUS_COLUMN = "42702";
    public static final String AMBIGUOUS_FUNCTION = "42725";
    public static final String DUPLICATE_ALIAS = "42712";
    public static final String GROUPING_ERROR = "42803";
    public static final String WINDOWING_ERROR = "42P20";
    public static final String INVALID_COLUMN_REFERENCE = "42P10";
    public static final String WRONG_OBJECT_TYPE = "42809";
    public static final String CANNOT_COERCE = "42846";
    public static final String TOO_COMPLEX = "54001";
    public static final String UNDEFINED_FILE = "58P01";

    private static final long serialVersionUID = 1L;

    private final String sqlState;
    private final @Nullable String hint;

    public BindException(String sqlState, String message) {
        this(sqlState, message, null);
    }

    public BindException(String sqlState, String message, @Nullable String hint) {
        super(message);
        this.sqlState = sqlState;
        this.hint = hint;
    }

    /** Returns the refusal of something that Postgres can do. */
    public static BindException refusal(String message, String hint) {
        return new BindException(NOT_SUPPORTED, message, hint);
    }

    /** Whether a table, type, function or operator was not found. */
    public boolean isUndefinedName() {
        return sqlState.equals(UNDEFINED_TABLE)
                || sqlState.equals(UNDEFINED_OBJECT)
                || sqlState.equals(UNDEFINED_FUNCTION);
    }

    /** Returns the same error, with the place where it arose in front of its message. */
    public BindException at(String place) {
        return new BindException(sqlState, place + ": " + getMessage(), hint);
    }

    public String sqlState() {
        return sqlState;
    }

    public @Nullable String hint() {
        return hint;
    }
}

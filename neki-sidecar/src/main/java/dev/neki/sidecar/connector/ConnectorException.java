package dev.neki.sidecar.connector;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says why a source cannot be read. It keeps no cause, since a driver's exception may hold credentials. */
public final class ConnectorException extends RuntimeException {
    /** Any failure that has no code of its own. */
    public static final String FAILED = "HV000";

    /** The source cannot be reached, or was lost. Only such a call is tried again. */
    public static final String UNREACHABLE = "HV00N";

    /** An option is unknown, missing, or has a value that it cannot have. */
    public static final String INVALID_OPTION = "HV024";

    /** The source has no such table or file. */
    public static final String TABLE_NOT_FOUND = "HV00R";

    /** The source's table has no such column. */
    public static final String COLUMN_NOT_FOUND = "HV005";

    /** The source's data is malformed, or a value does not fit its column. */
    public static final String BAD_DATA = "22000";

    private static final long serialVersionUID = 1L;

    private final String sqlState;
    private final @Nullable String hint;

    /**
     * Makes one.
     *
     * @param message in lower case and without a period
     * @param hint what to do about it, as a sentence
     */
    public ConnectorException(String sqlState, String message, @Nullable String hint) {
        super(message);
        this.sqlState = sqlState;
        this.hint = hint;
    }

    /** Refuses a source that the connector cannot read correctly. */
    public static ConnectorException unsupported(String message, String hint) {
        return new ConnectorException("0A000", message, hint);
    }

    public static ConnectorException invalidOption(String message, String hint) {
        return new ConnectorException(INVALID_OPTION, message, hint);
    }

    /** Returns any failure of a call as one of these, without the source's credentials other than its user name. */
    public static ConnectorException of(Throwable failure, Source source) {
        ConnectorException known = failure instanceof ConnectorException own
                ? own
                : new ConnectorException(FAILED, "the connector failed: " + failure, null);
        return new ConnectorException(
                known.sqlState,
                masked(String.valueOf(known.getMessage()), source),
                known.hint == null ? null : masked(known.hint, source));
    }

    private static String masked(String text, Source source) {
        String masked = text;
        for (Map.Entry<String, String> credential : source.credentials().entrySet()) {
            if (!credential.getKey().equals("user") && !credential.getValue().isEmpty()) {
                masked = masked.replace(credential.getValue(), "***");
            }
        }
        return masked;
    }

    public String sqlState() {
        return sqlState;
    }

    public @Nullable String hint() {
        return hint;
    }
}

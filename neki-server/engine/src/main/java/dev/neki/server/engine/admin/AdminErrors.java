package dev.neki.server.engine.admin;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;

/** The errors for a wrong call of one of the router's own functions. They are no refusals, since Postgres has no such function. */
public final class AdminErrors {
    private AdminErrors() {}

    public static PostgresException invalidArgument(String message, String hint) {
        return Diagnostic.error(SqlState.INVALID_PARAMETER_VALUE, message)
                .withHint(hint)
                .toException();
    }

    /** Takes the reason why some columns cannot be a table's shard key. */
    public static PostgresException invalidKey(String problem) {
        return invalidArgument(problem, "Name other columns as the shard key.");
    }
}

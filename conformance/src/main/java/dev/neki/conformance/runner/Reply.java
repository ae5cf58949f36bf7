package dev.neki.conformance.runner;

import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.pgwire.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a server sent up to ReadyForQuery.
 *
 * @param columns those of the last result
 * @param rows those of all results; a line of COPY output is a row of one value
 */
public record Reply(
        List<ColumnDescription> columns,
        List<Values> rows,
        List<String> tags,
        List<Diagnostic> notices,
        @Nullable Diagnostic error,
        TransactionStatus status) {

    /** Returns this reply with other rows. */
    public Reply withRows(List<Values> replacement) {
        return new Reply(columns, replacement, tags, notices, error, status);
    }

    /** Returns this reply with other notices. */
    public Reply withNotices(List<Diagnostic> replacement) {
        return new Reply(columns, rows, tags, replacement, error, status);
    }

    /** Returns this reply with another error. */
    public Reply withError(Diagnostic replacement) {
        return new Reply(columns, rows, tags, notices, replacement, status);
    }

    /** Returns this reply with another transaction status. */
    public Reply withStatus(TransactionStatus replacement) {
        return new Reply(columns, rows, tags, notices, error, replacement);
    }

    /** Returns this reply, or throws its error. */
    public Reply orThrow() {
        if (error != null) {
            throw error.toException();
        }
        return this;
    }
}

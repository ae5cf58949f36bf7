package dev.neki.server.engine.copy;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;

/**
 * An error or a notice, as the client gets it.
 *
 * @param line the client's line that it concerns, or {@link #AT_END}
 */
record LineDiagnostic(Diagnostic diagnostic, long line) {
    static final long AT_END = Long.MAX_VALUE;

    /** Postgres stores rows a thousand at a time, and only then finds duplicate keys. */
    private static final int BUFFERED_ROWS = 1000;

    /** Returns about the line at which one Postgres would have raised the error. */
    long raisedAt() {
        boolean whenStored = diagnostic.sqlState().equals(SqlState.UNIQUE_VIOLATION) && line != AT_END;
        return whenStored ? Math.ceilDiv(line, BUFFERED_ROWS) * BUFFERED_ROWS + 1 : line;
    }
}

package dev.neki.server.engine.copy;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;

/** Cuts the client's data into rows exactly where Postgres would, and raises its errors where that fails. */
sealed interface RowScanner permits LineScanner, TupleScanner {
    /** Moves whole rows from the input into the batch. If it throws, the batch has the rows before the fault. */
    void scan(CopyInput input, InputRows rows);

    /** Whether the last row has been given. */
    boolean isDone();

    /** Returns the number of the line that is being read, or 0 before the first. */
    long line();

    static PostgresException malformed(String message) {
        return new PostgresException(SqlState.BAD_COPY_FILE_FORMAT, message);
    }
}

package dev.neki.server.engine.context;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;

/**
 * A statement may have missed a row that another transaction has moved to another shard meanwhile. The client sees this error
 * only if the statement cannot be run again.
 */
public final class RowMovedException extends PostgresException {
    private static final long serialVersionUID = 1;

    public RowMovedException(String message) {
        super(Diagnostic.error(SqlState.SERIALIZATION_FAILURE, message)
                .withHint("The transaction might succeed if retried."));
    }
}

package dev.neki.server.coordinator.call;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;

/**
 * A shard has rejected a request as stale: it was planned before a schema change. The client sees this error only if
 * the statement cannot be planned again.
 */
public final class StaleSchemaException extends PostgresException {
    private static final long serialVersionUID = 1;

    private final long epoch;

    public StaleSchemaException(long epoch) {
        super(Diagnostic.error(SqlState.SERIALIZATION_FAILURE, "the schema changed while the statement was running")
                .withHint("The transaction might succeed if retried."));
        this.epoch = epoch;
    }

    /** Returns the epoch that the shard is in. */
    public long epoch() {
        return epoch;
    }
}

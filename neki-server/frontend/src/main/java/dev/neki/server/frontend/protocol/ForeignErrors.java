package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;

/** Explains what Postgres says when it is asked to use a table that only a connector can read. */
final class ForeignErrors {
    private ForeignErrors() {}

    /** Returns a shard's error as a refusal if it is that one, in any language, and otherwise as it is. */
    static Diagnostic explained(Diagnostic error) {
        if (!"GetFdwRoutineByServerId".equals(error.field(Diagnostic.Field.ROUTINE))
                || !error.message().contains("neki_")) {
            return error;
        }
        return Diagnostic.error(SqlState.FEATURE_NOT_SUPPORTED, "a foreign table cannot be used here")
                .withDetail("Foreign tables are read-only, and code that runs on a shard cannot read them.")
                .withHint(
                        "Read the table in a query that you send to the router, or copy its rows with INSERT ... SELECT.")
                .with(Diagnostic.Field.WHERE, error.field(Diagnostic.Field.WHERE));
    }
}

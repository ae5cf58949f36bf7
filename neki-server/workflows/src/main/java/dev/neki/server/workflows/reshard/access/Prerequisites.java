package dev.neki.server.workflows.reshard.access;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.catalog.SqlRunner;

/** The errors for what an operator must put right first. */
public final class Prerequisites {
    private Prerequisites() {}

    public static PostgresException unmet(String message, String hint) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .withHint(hint)
                .toException();
    }

    /** Throws if a query has a row. Each row is a message and a hint. */
    public static void requireNone(SqlRunner server, String obstacles) {
        server.rows(obstacles).stream().findFirst().ifPresent(obstacle -> {
            throw unmet(requireNonNull(obstacle.getFirst()), requireNonNull(obstacle.getLast()));
        });
    }
}

package dev.neki.server.plpgsql;

import dev.neki.eval.EvalException;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.RefusalException;
import dev.neki.server.coordinator.call.StaleSchemaException;
import java.util.Optional;
import java.util.Set;

/** Makes the errors that PL/pgSQL itself raises, and tells them and Postgres's from the router's own. */
final class Errors {
    /** The classes of the router's refusals, lost connections, retries, limits and faults. */
    private static final Set<String> ROUTER_CLASSES =
            Set.of("08", "0A", "28", "40", "53", "54", "55", "57", "58", "XX");

    private Errors() {}

    /** An error whose context is complete. */
    static final class Located extends PostgresException {
        private static final long serialVersionUID = 1;

        Located(Diagnostic diagnostic) {
            super(diagnostic);
        }
    }

    /** Like Postgres's own errors, and unlike the router's, it names a routine. */
    static Diagnostic diagnostic(String sqlState, String message) {
        return Diagnostic.error(sqlState, message).with(Diagnostic.Field.ROUTINE, "exec_stmts");
    }

    static PostgresException of(String sqlState, String message) {
        return diagnostic(sqlState, message).toException();
    }

    /** Returns what the client would be told of a failure, unless it is one that must reach the executor as it is. */
    static Optional<Diagnostic> describe(RuntimeException failure) {
        String message = String.valueOf(failure.getMessage());
        return switch (failure) {
            case StaleSchemaException stale -> Optional.empty();
            case PostgresException known -> Optional.of(known.diagnostic()).filter(each -> !each.isFatal());
            case EvalException evaluation ->
                Optional.of(Diagnostic.error(evaluation.sqlState(), message)
                        .withDetail(evaluation.detail())
                        .withHint(evaluation.hint()));
            case SqlSyntaxException syntax ->
                Optional.of(Diagnostic.error(syntax.sqlState(), message)
                        .withPosition(syntax.position())
                        .withHint(syntax.hint()));
            case RefusalException refusal ->
                Optional.of(Diagnostic.error(refusal.sqlState(), message).withHint(refusal.hint()));
            default -> Optional.empty();
        };
    }

    /**
     * Whether one Postgres could have raised this error. A handler must not catch any other: the code would go on as if
     * its statement had been wrong, and give a wrong answer in place of a refusal.
     */
    static boolean isCatchable(Diagnostic error) {
        String state = error.sqlState();
        return error.field(Diagnostic.Field.ROUTINE) != null
                || !ROUTER_CLASSES.contains(state.substring(0, 2))
                || state.equals(SqlState.QUERY_CANCELED)
                || state.equals(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE);
    }
}

package dev.neki.server.frontend.protocol;

import dev.neki.eval.EvalException;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.RefusalException;
import dev.neki.topology.InvalidTopologyException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what the router's libraries throw into what a client is told. */
final class Errors {
    static final Diagnostic CONNECTION_LOST =
            Diagnostic.error(SqlState.CONNECTION_FAILURE, "connection to client lost");

    private static final Logger LOG = LoggerFactory.getLogger(Errors.class);

    private Errors() {}

    /** Returns the last words for a failure that has come about while another was being reported. */
    static Diagnostic ofUnreported(Throwable failure) {
        LOG.error("an error could not be reported", failure);
        return Diagnostic.fatal(SqlState.INTERNAL_ERROR, "the router could not report an error; see its log");
    }

    static Diagnostic of(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        return switch (failure) {
            case PostgresException refused
            when refused.sqlState().startsWith("28")
                    && String.valueOf(refused.diagnostic().field(Diagnostic.Field.WHERE))
                            .startsWith("logging in") ->
                refused.diagnostic()
                        .withSeverity(Diagnostic.Severity.FATAL)
                        .withHint(
                                "Connect again, if the role or its password has changed since this session began. Otherwise"
                                        + " that shard has another password or salt for it: set the password again through a router.");
            case PostgresException known -> ForeignErrors.explained(known.diagnostic());
            case SqlSyntaxException syntax ->
                Diagnostic.error(syntax.sqlState(), message)
                        .withPosition(syntax.position())
                        .withHint(syntax.hint());
            case EvalException evaluation ->
                Diagnostic.error(evaluation.sqlState(), message)
                        .withDetail(evaluation.detail())
                        .withHint(evaluation.hint());
            case RefusalException refusal ->
                Diagnostic.error(refusal.sqlState(), message).withHint(refusal.hint());
            case BindException refused
            when refused.hint() != null ->
                Diagnostic.error(refused.sqlState(), message).withHint(refused.hint());
            // Describing a statement checks no privileges.
            case BindException denied
            when denied.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE) ->
                Diagnostic.error(denied.sqlState(), message);
            // Postgres has described the statement by now, so the fault is not the statement's.
            case BindException unbound ->
                Diagnostic.error(SqlState.FEATURE_NOT_SUPPORTED, "the router cannot plan this statement: " + message)
                        .withHint("Write it in another way, or keep it to tables that are not sharded.");
            case InvalidTopologyException invalid -> Diagnostic.error(SqlState.INVALID_PARAMETER_VALUE, message);
            case StackOverflowError deep -> Diagnostic.error("54001", "stack depth limit exceeded");
            case OutOfMemoryError full -> Diagnostic.error("53200", "out of memory");
            default -> {
                LOG.error("a statement failed inside the router", failure);
                yield Diagnostic.error(SqlState.INTERNAL_ERROR, "internal error in the router: " + failure);
            }
        };
    }
}

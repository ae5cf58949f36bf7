package dev.neki.server.engine.statement;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.virtualcatalog.OwnSession;
import io.grpc.Status;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A session as other sessions, and its own stand-ins, see it. Other threads read fields that may be a moment old. */
final class SessionOutside implements OwnSession {
    private final Session session;
    private final String role;
    private final Instant connectedAt = Instant.now().truncatedTo(ChronoUnit.MICROS);

    SessionOutside(Session session, String role) {
        this.session = session;
        this.role = role;
    }

    @Override
    public long owner() {
        return session.transaction().owner();
    }

    @Override
    public Status status() {
        Instant idleSince = session.progress().idleSince();
        TransactionStatus block = session.block().status();
        Instant statement = session.block().statementTime();
        String state = switch (block) {
            case IDLE -> "idle";
            case IN_TRANSACTION -> "idle in transaction";
            case FAILED -> "idle in transaction (aborted)";
        };
        return new Status(
                Client.processId(owner()),
                session.database(),
                role,
                session.sessionSettings().current().get("application_name"),
                session.client().link(),
                connectedAt,
                idleSince == null ? "active" : state,
                idleSince == null || block == TransactionStatus.IN_TRANSACTION
                        ? session.block().transactionTime()
                        : null,
                statement.equals(Instant.EPOCH) ? null : statement,
                idleSince == null || idleSince.isBefore(statement) ? statement : idleSince,
                session.progress().text());
    }

    @Override
    public @Nullable Instant busySince() {
        // Preparing a statement waits for a connection too, before any statement has begun.
        Instant idleSince = session.progress().idleSince();
        return idleSince == null
                ? session.block().statementTime()
                : session.transaction().isEmpty() ? null : idleSince;
    }

    @Override
    public void cancel(Diagnostic reason) {
        session.client().cancel(reason);
    }

    @Override
    public void terminate(Diagnostic cause) {
        session.client().terminate(cause);
    }

    @Override
    public Map<String, String> ownSettings() {
        return session.ownSettings();
    }

    @Override
    public Map<String, Long> ownTimeouts() {
        return session.sessionSettings().current().ownTimeouts();
    }

    @Override
    public String query() {
        return session.progress().wholeText();
    }

    @Override
    public Set<String> channels() {
        return session.notifications().channels();
    }

    @Override
    public List<PreparedLine> preparedStatements() {
        return session.statements().lines();
    }

    @Override
    public List<CursorLine> cursors() {
        return session.portals().lines();
    }
}

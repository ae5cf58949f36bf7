package dev.neki.server.engine.session;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.activity.Progress;
import dev.neki.server.engine.notification.Notifications;
import dev.neki.server.engine.plancache.NamedStatements;
import dev.neki.server.engine.portal.Portals;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.virtualcatalog.OwnSession;
import dev.neki.sidecar.Login;
import io.grpc.Status;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A session as other sessions, and its own virtual catalog, see it. Other threads read fields that may be a moment old. */
final class SessionView implements OwnSession {
    private final Login.Client login;
    private final ClientLink client;
    private final Transaction transaction;
    private final TransactionBlock block;
    private final SessionSettings settings;
    private final Progress progress;
    private final Notifications notifications;
    private final NamedStatements statements;
    private final Portals portals;
    private final Instant connectedAt = Instant.now().truncatedTo(ChronoUnit.MICROS);

    SessionView(
            Login.Client login,
            ClientLink client,
            Transaction transaction,
            TransactionBlock block,
            SessionSettings settings,
            Progress progress,
            Notifications notifications,
            NamedStatements statements,
            Portals portals) {
        this.login = login;
        this.client = client;
        this.transaction = transaction;
        this.block = block;
        this.settings = settings;
        this.progress = progress;
        this.notifications = notifications;
        this.statements = statements;
        this.portals = portals;
    }

    @Override
    public long owner() {
        return transaction.owner();
    }

    @Override
    public Status status() {
        Instant idleSince = progress.idleSince();
        TransactionStatus status = block.status();
        Instant statement = block.statementTime();
        String state = switch (status) {
            case IDLE -> "idle";
            case IN_TRANSACTION -> "idle in transaction";
            case FAILED -> "idle in transaction (aborted)";
        };
        return new Status(
                Client.processId(owner()),
                login.database(),
                login.role(),
                settings.current().get("application_name"),
                client.link(),
                connectedAt,
                idleSince == null ? "active" : state,
                idleSince == null || status == TransactionStatus.IN_TRANSACTION ? block.transactionTime() : null,
                statement.equals(Instant.EPOCH) ? null : statement,
                idleSince == null || idleSince.isBefore(statement) ? statement : idleSince,
                progress.text());
    }

    @Override
    public @Nullable Instant busySince() {
        // Preparing a statement waits for a connection too, before any statement has begun.
        Instant idleSince = progress.idleSince();
        return idleSince == null ? block.statementTime() : transaction.isEmpty() ? null : idleSince;
    }

    @Override
    public void cancel(Diagnostic reason) {
        client.cancel(reason);
    }

    @Override
    public void terminate(Diagnostic cause) {
        client.terminate(cause);
    }

    @Override
    public Map<String, String> ownSettings() {
        return settings.routersOwn();
    }

    @Override
    public Map<String, Long> ownTimeouts() {
        return settings.current().ownTimeouts();
    }

    @Override
    public String query() {
        return progress.wholeText();
    }

    @Override
    public Set<String> channels() {
        return notifications.channels();
    }

    @Override
    public List<PreparedLine> preparedStatements() {
        return statements.lines();
    }

    @Override
    public List<CursorLine> cursors() {
        return portals.lines();
    }
}

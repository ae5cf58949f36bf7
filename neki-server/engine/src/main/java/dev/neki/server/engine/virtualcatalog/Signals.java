package dev.neki.server.engine.virtualcatalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.activity.Viewer;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.sidecar.Sidecar;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * {@code pg_cancel_backend} and {@code pg_terminate_backend}. Their replacements learn whom they may signal and note whom
 * they do; the router checks that again, and signals when the statement has run.
 */
final class Signals {
    private static final String SENT = "signals_sent";
    private static final Diagnostic CANCELED =
            Diagnostic.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");
    private static final Diagnostic TERMINATED =
            Diagnostic.fatal(SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command");

    /** A client's next statement may count on the session being gone, as it all but is when Postgres answers. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private static final Duration POLL = Duration.ofMillis(5);

    private final ClusterActivity clusterActivity;
    private final Client self;
    private final ExecutionContext context;
    private final Map<Integer, Long> owners = new HashMap<>();
    private final Map<Integer, Boolean> allowed = new HashMap<>();

    Signals(ClusterActivity clusterActivity, Client self, ExecutionContext context) {
        this.clusterActivity = clusterActivity;
        this.self = self;
        this.context = context;
    }

    StatementRun around(Supplier<StatementRun> statement) {
        Viewer viewer = new Viewer(context);
        clusterActivity
                .clients()
                .all()
                .forEach(client ->
                        add(client.owner(), viewer.maySignal(client.status().role())));
        clusterActivity.ask(Sidecar::backends).values().stream()
                .flatMap(List::stream)
                .filter(backend -> backend.owner() > 0)
                .forEach(backend -> add(backend.owner(), viewer.maySignal(backend.role())));
        ReportSettings.put(context, Substitution.SIGNALS, allowed);
        ReportSettings.put(context, SENT, List.of());
        ShardResult result = StatementRuns.collect(statement.get());
        send(ReportSettings.get(context, SENT));
        return StatementRuns.of(result);
    }

    private void add(long owner, boolean may) {
        owners.put(Client.processId(owner), owner);
        allowed.put(Client.processId(owner), may);
    }

    private void send(JsonNode signals) {
        Diagnostic own = null;
        List<Long> ending = new ArrayList<>();
        for (JsonNode signal : signals) {
            int pid = signal.path("pid").asInt();
            boolean terminate = signal.path("terminate").asBoolean();
            if (!allowed.getOrDefault(pid, false) || !mayCall(terminate)) {
                throw new PostgresException(
                        SqlState.INSUFFICIENT_PRIVILEGE, "permission denied to signal process " + pid);
            }
            long owner = requireNonNull(owners.get(pid));
            Client client = clusterActivity.clients().find(owner);
            if (owner == self.owner()) {
                own = terminate ? TERMINATED : CANCELED;
            } else if (client == null) {
                clusterActivity.ask(
                        sidecar -> sidecar.interrupt(owner, terminate).thenApply(done -> true));
            } else if (terminate) {
                client.terminate(TERMINATED);
                ending.add(owner);
            } else {
                client.cancel(CANCELED);
            }
        }
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (ending.stream().anyMatch(owner -> clusterActivity.clients().find(owner) != null)
                && System.nanoTime() < deadline) {
            context.checkCanceled();
            LockSupport.parkNanos(POLL.toNanos());
        }
        if (own != null) {
            throw own.toException();
        }
    }

    private boolean mayCall(boolean terminate) {
        String function = terminate
                ? "pg_catalog.pg_terminate_backend(pg_catalog.int4, pg_catalog.int8)"
                : "pg_catalog.pg_cancel_backend(pg_catalog.int4)";
        return ReportSettings.ask(
                        context, "SELECT pg_catalog.has_function_privilege($1::pg_catalog.text, 'EXECUTE')", function)
                .value()
                .equals("t");
    }
}

package dev.neki.server.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.activity.Viewer;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.sidecar.Sidecar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The views {@code clients}, {@code pools}, {@code waits} and {@code statements}. A role sees only its own sessions. */
public final class ActivityReports {
    private static final double NANOS_PER_MILLI = 1e6;

    private final ClusterActivity clusterActivity;
    private final StatementStatistics statistics;

    record ClientLine(
            int pid,
            String database,
            String role,
            String applicationName,
            String clientAddr,
            int clientPort,
            String connectedAt,
            String state,
            String stateChange,
            @Nullable String transactionStart,
            List<String> shards,
            String query) {}

    record PoolLine(
            String shard,
            String pool,
            int capacity,
            int open,
            int idle,
            int waiting,
            long loans,
            long waits,
            double waitMs,
            long timeouts,
            long opened,
            long evicted) {}

    record WaitLine(
            int pid,
            String shard,
            String waitsFor,
            double waitedMs,
            @Nullable String detail,
            List<Integer> blockedBy) {}

    record StatementLine(
            String database,
            String role,
            String query,
            long calls,
            long errors,
            double totalMs,
            double maxMs,
            long rows,
            long shards,
            long multiShardCalls) {}

    public ActivityReports(ClusterActivity clusterActivity, StatementStatistics statistics) {
        this.clusterActivity = clusterActivity;
        this.statistics = statistics;
    }

    /** Returns the reports by the names of their views. */
    public Map<String, Report> byName() {
        return Map.of(
                "clients",
                this::clients,
                "pools",
                context -> pools(),
                "waits",
                context -> waits(),
                "statements",
                this::statements);
    }

    /** Carries out {@code reset_statements}. */
    public void resetStatements(ExecutionContext context) {
        Operators.require(context, "reset the statements' figures");
        statistics.reset();
    }

    private List<ClientLine> clients(ExecutionContext context) {
        Map<Long, List<String>> held = new HashMap<>();
        clusterActivity
                .ask(Sidecar::backends)
                .forEach((shard, backends) ->
                        backends.forEach(backend -> held.computeIfAbsent(backend.owner(), owner -> new ArrayList<>())
                                .add(shard.name())));
        Viewer viewer = new Viewer(context);
        List<ClientLine> lines = new ArrayList<>();
        for (Client client : clusterActivity.clients().all()) {
            Client.Status status = client.status();
            if (viewer.sees(status.role())) {
                lines.add(new ClientLine(
                        status.pid(),
                        status.database(),
                        status.role(),
                        status.applicationName(),
                        status.link().clientHost(),
                        status.link().client().getPort(),
                        status.connectedAt().toString(),
                        status.state(),
                        status.stateChange().toString(),
                        Objects.toString(status.transactionStart(), null),
                        held.getOrDefault(client.owner(), List.of()),
                        status.query()));
            }
        }
        return lines;
    }

    private List<PoolLine> pools() {
        List<PoolLine> lines = new ArrayList<>();
        clusterActivity
                .ask(Sidecar::statistics)
                .forEach((shard, pools) -> pools.forEach(pool -> lines.add(new PoolLine(
                        shard.name(),
                        pool.pool(),
                        pool.capacity(),
                        pool.open(),
                        pool.idle(),
                        pool.waiting(),
                        pool.loans(),
                        pool.waits(),
                        pool.waitMicros() / 1000.0,
                        pool.timeouts(),
                        pool.opened(),
                        pool.evicted()))));
        return lines;
    }

    /** Anyone may see who waits, as in {@code pg_locks}. */
    private List<WaitLine> waits() {
        List<WaitLine> lines = new ArrayList<>();
        clusterActivity
                .ask(Sidecar::waiters)
                .forEach((shard, queue) -> queue.forEach(waiting -> lines.add(new WaitLine(
                        Client.processId(waiting.owner()),
                        shard.name(),
                        "connection",
                        waiting.micros() / 1000.0,
                        null,
                        List.of()))));
        for (ClusterActivity.Sighting wait : clusterActivity.lockWaits()) {
            JsonNode row = wait.row();
            lines.add(new WaitLine(
                    wait.visiblePid(row.path("pid").asInt()),
                    wait.shard().name(),
                    "lock",
                    row.path("waited_ms").asDouble(),
                    row.path("mode").asText() + " on " + row.path("locktype").asText(),
                    wait.blockers().map(wait::visiblePid).boxed().toList()));
        }
        return lines;
    }

    private List<StatementLine> statements(ExecutionContext context) {
        Viewer viewer = new Viewer(context);
        List<StatementLine> lines = new ArrayList<>();
        for (StatementCounters counters : statistics.all()) {
            StatementCounters.Key key = counters.key();
            StatementCounters.Totals totals = counters.totals();
            if (viewer.sees(key.role()) && totals.calls() + totals.errors() > 0) {
                lines.add(new StatementLine(
                        key.database(),
                        key.role(),
                        key.text(),
                        totals.calls(),
                        totals.errors(),
                        totals.nanos() / NANOS_PER_MILLI,
                        totals.maxNanos() / NANOS_PER_MILLI,
                        totals.rows(),
                        totals.shards(),
                        totals.multiShardCalls()));
            }
        }
        return lines;
    }
}

package dev.neki.server.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.Verification;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.ReportSettings;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.topology.store.TopologyStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs a statement that names something in {@code __neki}.
 *
 * <p>The authoritative shard runs it as any other, so it may have any shape. Before that, the reports that it names are
 * put into settings there; afterwards, the requests that its functions have noted are carried out.
 */
public final class AdminRunner {
    private static final String REQUESTS = "requests";

    private final TopologyStore store;
    private final Map<String, Report> reports = new HashMap<>();
    private final Map<String, Action> actions = new HashMap<>();

    /** Takes the reports besides those of the topology, by the name of their view or function. */
    public AdminRunner(TopologyStore store, Map<String, Report> more) {
        this.store = store;
        reports.putAll(more);
        reports.put("tables", TableReport::rows);
        reports.put("verify", Verification::problems);
        reports.put(
                "list_shards",
                context -> context.schema().topology().shards().stream()
                        .map(shard -> Map.of(
                                "shard_uid",
                                shard.name(),
                                "authoritative",
                                shard.equals(context.schema().topology().authoritativeShard())))
                        .toList());
        reports.put(
                "get_data_topology",
                context -> List.of(new PlacementRequests(store, context).whole().toJson()));
    }

    /** Adds the report behind a view or a function. */
    public void addReport(String name, Report report) {
        reports.put(name, report);
    }

    /** Says what carries out the requests of a kind. */
    public void addAction(String kind, Action action) {
        actions.put(kind, action);
    }

    /** Runs a statement, given the names that it uses in {@code __neki}. */
    public StatementRun run(String sql, Set<String> names, ExecutionContext context) {
        for (String name : names) {
            Report report = reports.get(name);
            if (report != null) {
                ReportSettings.put(context, name, report.rows(context));
            }
        }
        ReportSettings.put(context, REQUESTS, List.of());
        ShardResult result = StatementRuns.collect(
                context.start(context.plan(sql, context.bindings().types()), context.bindings()));
        JsonNode requests = ReportSettings.get(context, REQUESTS);
        ReportSettings.remove(context, REQUESTS);
        for (JsonNode request : requests) {
            if (request instanceof ObjectNode fields) {
                fields.put(Action.ALONE, requests.size() == 1);
            }
            Action action = actions.get(request.path("kind").asText());
            if (action == null) {
                new PlacementRequests(store, context).carryOut(request);
            } else {
                action.carryOut(request, context);
            }
        }
        return StatementRuns.of(result);
    }

    static String ask(ExecutionContext context, String sql, String... values) {
        return ReportSettings.ask(context, sql, values).value();
    }
}

package dev.neki.server.engine.admin;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.Verification;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.ddl.Broadcast;
import dev.neki.topology.ShardId;
import dev.neki.topology.store.TopologyStore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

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
    private final Set<String> statusViews = new HashSet<>();

    /** Takes the reports besides those of the topology, by the name of their view or function. */
    public AdminRunner(TopologyStore store, Map<String, Report> more) {
        this.store = store;
        reports.putAll(more);
        actions.put("rotate_keys", new KeyRotation());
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

    /** Adds the report behind a view that is wanted most when a shard is down, even the authoritative one. */
    public void addStatusView(String name, Report report) {
        addReport(name, report);
        statusViews.add(name);
    }

    /** Says what carries out the requests of a kind. */
    public void addAction(String kind, Action action) {
        actions.put(kind, action);
    }

    /**
     * Runs a statement to its end.
     *
     * @param names those that it uses in {@code __neki}
     * @param query starts the statement's own plan
     */
    public StatementRun run(
            Statement statement,
            String sql,
            Set<String> names,
            ExecutionContext context,
            Supplier<StatementRun> query) {
        if (!context.internalSql().isServing(context.schema().topology().authoritativeShard())
                && statusViews.containsAll(names)
                && usesNothingElse(statement)) {
            return onAnyShard(sql, names, context);
        }
        return run(names, context, query);
    }

    /** Does the same for a statement that needs the authoritative shard. */
    public StatementRun run(Set<String> names, ExecutionContext context, Supplier<StatementRun> query) {
        for (String name : names) {
            Report report = reports.get(name);
            if (report != null) {
                ReportSettings.put(context, name, report.rows(context));
            }
        }
        ReportSettings.put(context, REQUESTS, List.of());
        // Nobody but an operator may keep a statement out of the log.
        boolean muted = names.stream().anyMatch(ImportUrls.FUNCTIONS::contains) && Operators.include(context);
        if (muted) {
            muteLog(context, true);
        }
        ShardResult result = StatementRuns.collect(query.get());
        if (muted) {
            muteLog(context, false);
        }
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

    private static void muteLog(ExecutionContext context, boolean muted) {
        Broadcast shards = new Broadcast(context);
        shards.helper(List.of(shards.authoritative()), "mute_log", Boolean.toString(muted));
    }

    private StatementRun onAnyShard(String sql, Set<String> names, ExecutionContext context) {
        ShardId shard = context.shards().preferred(context.schema().topology().shards());
        names.forEach(name -> ReportSettings.put(
                context, shard, name, requireNonNull(reports.get(name)).rows(context)));
        return StatementRuns.of(context.shards()
                .run(ShardCall.read(shard, sql, context.bindings()).with(ShardCall.Trait.ONCE)));
    }

    /** Whether every shard would give the same answer. */
    private static boolean usesNothingElse(Statement statement) {
        return statement instanceof Query
                && Trees.findAll(statement, FunctionCall.class).isEmpty()
                && Trees.findAll(statement, TypeName.class).isEmpty()
                && Trees.findAll(statement, TableRef.class).stream()
                        .allMatch(table ->
                                Placements.INTERNAL_SCHEMA.equals(table.name().schema()));
    }

    static String ask(ExecutionContext context, String sql, String... values) {
        return ReportSettings.ask(context, sql, values).value();
    }
}

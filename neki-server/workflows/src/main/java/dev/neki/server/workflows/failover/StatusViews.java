package dev.neki.server.workflows.failover;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.admin.Report;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.ReportSettings;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The views behind {@code neki status}, which are wanted most when a shard is down, even the authoritative one. */
public final class StatusViews {
    private final Map<String, Report> reports;

    public StatusViews(ServerAdmin servers) {
        this.reports = Map.of("servers", servers::servers, "skew", new SkewReport(servers.directory())::rows);
    }

    /** Returns the reports by the names of their views. */
    public Map<String, Report> reports() {
        return reports;
    }

    /** Has another shard run a query of these views while the authoritative one is down, if any shard would give the same. */
    public Optional<StatementRun> runElsewhere(
            Statement statement, String sql, Set<String> names, ExecutionContext context) {
        Topology topology = context.schema().topology();
        if (context.internalSql().isServing(topology.authoritativeShard())
                || !reports.keySet().containsAll(names)
                || !usesNothingElse(statement)) {
            return Optional.empty();
        }
        ShardId shard = context.shards().preferred(topology.shards());
        names.forEach(name -> ReportSettings.put(
                context, shard, name, requireNonNull(reports.get(name)).rows(context)));
        ShardCall call = ShardCall.read(shard, sql, context.bindings()).with(Trait.ONCE);
        return Optional.of(StatementRuns.of(context.shards().run(call)));
    }

    private static boolean usesNothingElse(Statement statement) {
        return statement instanceof Query
                && Trees.findAll(statement, FunctionCall.class).isEmpty()
                && Trees.findAll(statement, TypeName.class).isEmpty()
                && Trees.findAll(statement, TableRef.class).stream()
                        .allMatch(table ->
                                Placements.INTERNAL_SCHEMA.equals(table.name().schema()));
    }
}

package dev.neki.server.engine.virtualcatalog;

import com.google.common.collect.Sets;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.StatementRun;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Runs statements that have replacements. */
public final class VirtualCatalog {
    private final ClusterActivity clusterActivity;
    private final AdminRunner admin;

    public VirtualCatalog(ClusterActivity clusterActivity, AdminRunner admin) {
        this.admin = admin;
        this.clusterActivity = clusterActivity;
    }

    /** Reports what the replacements read, starts the statement, and sends the signals that it asks for. */
    public StatementRun run(
            Substitution substitution, OwnSession session, ExecutionContext context, Supplier<StatementRun> statement) {
        for (String name : substitution.reports()) {
            if (name.equals(Substitution.RESET)) {
                StatisticsReset.run(substitution.original(), context);
            } else if (!name.equals(Substitution.SIGNALS) && !ReplicationNames.REPORTS.contains(name)) {
                ReportSettings.put(context, name, report(name, substitution, session, context));
            }
        }
        Set<String> ofSlots = Sets.intersection(substitution.reports(), ReplicationNames.REPORTS);
        Supplier<StatementRun> run = ofSlots.isEmpty() ? statement : () -> admin.run(ofSlots, context, statement);
        return substitution.reports().contains(Substitution.SIGNALS)
                ? new Signals(clusterActivity, session, context).around(run)
                : run.get();
    }

    /** Whether the transaction has an ID on any shard. */
    public static boolean hasWritten(ExecutionContext context) {
        String sql = "SELECT WHERE pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL";
        return ShardRows.ask(context, sql, Bindings.NONE).values().stream().anyMatch(rows -> !rows.isEmpty());
    }

    private Object report(String name, Substitution substitution, OwnSession session, ExecutionContext context) {
        return switch (name) {
            case Substitution.SESSION -> {
                Client.Status status = session.status();
                yield Map.of(
                        "pid",
                        status.pid(),
                        "address",
                        status.link().clientHost(),
                        "port",
                        status.link().client().getPort(),
                        "server_address",
                        status.link().serverHost(),
                        "server_port",
                        status.link().server().getPort(),
                        "role",
                        status.role(),
                        "settings",
                        session.ownSettings(),
                        "timeouts",
                        session.ownTimeouts());
            }
            case Substitution.HAS_WRITTEN -> List.of(hasWritten(context));
            case Substitution.ROW_ESTIMATES -> new Sizes(context).rowsOnOtherShards();
            case Substitution.PAGE_ESTIMATES -> new Sizes(context).pagesOnOtherShards();
            case ColumnStatisticsView.NAME -> new ColumnStatisticsView(context).rows(substitution.original());
            case StatementStatisticsView.NAME -> new StatementStatisticsView(context).rows(true);
            case StatementStatisticsView.WITHOUT_TEXT -> new StatementStatisticsView(context).rows(false);
            case "current_query" -> List.of(session.query());
            case "pg_listening_channels" -> session.channels();
            case "pg_stat_ssl" -> new ActivityRows(clusterActivity, context).encryption();
            case "pg_prepared_statements" -> session.preparedStatements();
            case "pg_cursors" -> session.cursors();
            case "pg_stat_activity" -> new ActivityRows(clusterActivity, context).all();
            case "pg_locks" -> new LockRows(clusterActivity, context).all();
            case "pg_blocking_pids" -> new LockRows(clusterActivity, context).blockers();
            default ->
                StatisticsViews.isSummed(name)
                        ? new StatisticsViews(context).rows(name)
                        : new Sizes(context).onOtherShards(name, substitution.sizes());
        };
    }
}

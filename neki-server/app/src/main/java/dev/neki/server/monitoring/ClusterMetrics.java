package dev.neki.server.monitoring;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.ParallelShardTask;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.reshard.state.WorkflowLog;
import dev.neki.server.workflows.restorepoint.RestorePointLog;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The meters that are read from the shards, and so are the same on every router: commits in doubt, replication slots, the
 * latest workflow and the newest restore point. A shard that is down or slow has none.
 */
public final class ClusterMetrics {
    /** A commit that is going well stays prepared for milliseconds. */
    private static final String IN_DOUBT = """
            SELECT count(*), coalesce(extract(epoch FROM max(now() - prepared)), 0) FROM pg_prepared_xacts
            WHERE starts_with(gid, $1) AND prepared < now() - interval '2 s'""";

    /** While a slot {@code neki_stream_ID} has a consumer, the router reads it in brief calls through {@code neki_stream_ID_READER}. */
    private static final String SLOTS = """
            SELECT slot_name, coalesce(pg_current_wal_lsn() - restart_lsn, 0), (active OR EXISTS (
                SELECT FROM pg_replication_slots reader WHERE reader.slot_name ~ '^neki_stream_.+_'
                    AND slot.slot_name::text IN (reader.slot_name::text, regexp_replace(reader.slot_name, '_[^_]+$', ''))))::integer
            FROM pg_replication_slots slot""";

    private final ParallelShardTask task = new ParallelShardTask("read the metrics");
    private final Cluster cluster;
    private final WorkflowLog workflows;

    private record Reading(String name, Tags tags, double value) {}

    public ClusterMetrics(Cluster cluster) {
        this.cluster = cluster;
        this.workflows = new WorkflowLog(cluster);
    }

    void readInto(Readings readings) {
        List<ShardId> serving =
                cluster.sql().shards().stream().filter(cluster.sql()::isServing).toList();
        task.gather(serving, this::read)
                .forEach(reading -> readings.gauge(reading.name(), reading.tags(), reading.value()));
    }

    private List<Reading> read(ShardId shard) {
        Tags tags = Tags.of("shard", shard.name());
        List<Reading> readings = new ArrayList<>();
        for (List<@Nullable String> row : ask(shard, IN_DOUBT, Sidecar.TRANSACTION_PREFIX)) {
            readings.add(new Reading("neki.commits.in.doubt", tags, number(row.get(0))));
            readings.add(new Reading("neki.commit.in.doubt.age.seconds", tags, number(row.get(1))));
        }
        for (List<@Nullable String> row : ask(shard, SLOTS)) {
            Tags slot = tags.and("slot", requireNonNull(row.get(0)));
            readings.add(new Reading("neki.slot.lag.bytes", slot, number(row.get(1))));
            readings.add(new Reading("neki.slot.active", slot, number(row.get(2))));
        }
        if (shard.equals(cluster.authoritative())) {
            workflows.latest().map(ClusterMetrics::of).ifPresent(readings::addAll);
            new RestorePointLog(cluster)
                    .ageOfNewest()
                    .ifPresent(age -> readings.add(
                            new Reading("neki.restore.point.age.seconds", Tags.empty(), (double) age.toSeconds())));
        }
        return readings;
    }

    private static List<Reading> of(Workflow workflow) {
        Tags none = Tags.empty();
        return List.of(
                new Reading(
                        "neki.workflow.stage", Tags.of("stage", workflow.stage().word()), 1),
                new Reading("neki.workflow.rows.copied", none, (double) workflow.rowsCopied()),
                new Reading("neki.workflow.rows.expected", none, (double)
                        Math.max(workflow.rowsExpected(), workflow.rowsCopied())),
                new Reading("neki.workflow.lag.seconds", none, workflow.hasEnded() ? 0 : workflow.lagMs() / 1000.0));
    }

    private List<List<@Nullable String>> ask(ShardId shard, String sql, String... arguments) {
        return cluster.sql()
                .query(shard, cluster.schemas().maintenanceDatabase(), sql, Bindings.ofText(arguments))
                .text();
    }

    private static double number(@Nullable String text) {
        return Double.parseDouble(requireNonNull(text));
    }
}

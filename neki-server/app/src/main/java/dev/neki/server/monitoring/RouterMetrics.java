package dev.neki.server.monitoring;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.memory.SpillFile;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.frontend.protocol.Sessions;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.topology.store.Etcd;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A router's meters: its statements and clients, each server as it sees it, and the cluster's. */
public final class RouterMetrics implements Metrics {
    private static final Duration[] BUCKETS = LongStream.of(
                    250, 1_000, 5_000, 25_000, 100_000, 500_000, 2_500_000, 10_000_000)
            .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
            .toArray(Duration[]::new);

    private final StatementStatistics statistics;
    private final Sessions sessions;
    private final ShardDirectory directory;
    private final ClusterMetrics cluster;
    private final @Nullable Etcd etcd;
    private @Nullable Readings readings;

    public RouterMetrics(
            StatementStatistics statistics,
            Sessions sessions,
            ShardDirectory directory,
            ClusterMetrics cluster,
            @Nullable Etcd etcd) {
        this.cluster = cluster;
        this.statistics = statistics;
        this.sessions = sessions;
        this.directory = directory;
        this.etcd = etcd;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        readings = new Readings(registry);
        Timer single = timer(registry, "one");
        Timer several = timer(registry, "several");
        Counter rowsSent = registry.counter("neki.rows");
        statistics.observe(new StatementStatistics.Observer() {
            @Override
            public void completed(StatementCounters.Key statement, long nanos, long rows, int shards) {
                (shards > 1 ? several : single).record(nanos, TimeUnit.NANOSECONDS);
                rowsSent.increment((double) rows);
            }

            @Override
            public void failed(String sqlState) {
                // A function can raise any code, and the classes keep the number of series small.
                registry.counter("neki.errors", "class", sqlState.substring(0, 2))
                        .increment();
            }
        });
    }

    @Override
    public void refresh() {
        Readings bound = requireNonNull(readings);
        bound.replace(() -> {
            bound.gauge("neki.clients", Tags.empty(), sessions.count());
            bound.counter("neki.spill.bytes", Tags.empty(), (double) SpillFile.bytesWritten());
            if (etcd != null) {
                bound.gauge("neki.etcd.reachable", Tags.empty(), etcd.isReachable() ? 1 : 0);
            }
            Map<Tags, CompletableFuture<List<PoolStatistics>>> pools = new HashMap<>();
            for (Shard shard : directory.shards()) {
                bound.gauge("neki.shard.serving", Tags.of("shard", shard.id().name()), shard.isServing() ? 1 : 0);
                for (ServerView view : shard.views()) {
                    Tags tags = Tags.of(
                            "shard", shard.id().name(), "server", view.server().name());
                    bound.gauge("neki.server.role", tags.and("role", view.role().toString()), 1);
                    if (view.lag() != null) {
                        bound.gauge("neki.replica.lag.seconds", tags, view.lag().toMillis() / 1000.0);
                    }
                    pools.put(tags, Readings.poolsOf(view.server().sidecar()));
                    view.server().sidecar().gateStatistics().ifPresent(gates -> bound.gates(tags, gates));
                }
            }
            cluster.readInto(bound);
            pools.forEach((tags, answer) -> bound.pools(tags, answer.join()));
        });
    }

    private static Timer timer(MeterRegistry registry, String shards) {
        return Timer.builder("neki.statement")
                .tag("shards", shards)
                .serviceLevelObjectives(BUCKETS)
                .register(registry);
    }
}

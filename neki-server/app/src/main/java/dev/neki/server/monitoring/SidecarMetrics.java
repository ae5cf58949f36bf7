package dev.neki.server.monitoring;

import static java.util.Objects.requireNonNull;

import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import org.jspecify.annotations.Nullable;

/** A sidecar's meters: its pools and gates. */
public final class SidecarMetrics implements Metrics {
    private final Tags tags;
    private final Sidecar sidecar;
    private @Nullable Readings readings;

    public SidecarMetrics(ShardId shard, String server, Sidecar sidecar) {
        this.tags = Tags.of("shard", shard.name(), "server", server);
        this.sidecar = sidecar;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        readings = new Readings(registry);
    }

    @Override
    public void refresh() {
        Readings bound = requireNonNull(readings);
        bound.replace(() -> {
            bound.pools(tags, Readings.poolsOf(sidecar).join());
            sidecar.gateStatistics().ifPresent(gates -> bound.gates(tags, gates));
        });
    }
}

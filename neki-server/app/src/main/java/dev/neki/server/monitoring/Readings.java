package dev.neki.server.monitoring;

import dev.neki.sidecar.GateStatistics;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Sidecar;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Meters whose values are read from elsewhere before each scrape. One that gets no value in a round is removed. */
final class Readings {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final MeterRegistry registry;
    private final Map<Key, Meter> meters = new HashMap<>();
    private final Map<Key, Double> values = new ConcurrentHashMap<>();

    private record Key(String name, Tags tags) {}

    Readings(MeterRegistry registry) {
        this.registry = registry;
    }

    /** Asks a sidecar for its pools. One that is down or slow has none. */
    static CompletableFuture<List<PoolStatistics>> poolsOf(Sidecar sidecar) {
        return sidecar.statistics()
                .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(down -> List.of());
    }

    /** Replaces all values by those that a round sets. */
    void replace(Runnable round) {
        values.clear();
        round.run();
        meters.forEach((key, meter) -> {
            if (!values.containsKey(key)) {
                registry.remove(meter);
            }
        });
        meters.keySet().retainAll(values.keySet());
    }

    void gauge(String name, Tags tags, double value) {
        Key key = new Key(name, tags);
        values.put(key, value);
        meters.computeIfAbsent(
                key,
                absent -> Gauge.builder(name, values, all -> all.getOrDefault(key, 0.0))
                        .tags(tags)
                        .register(registry));
    }

    void pools(Tags server, List<PoolStatistics> pools) {
        for (PoolStatistics pool : pools) {
            Tags tags = server.and("pool", pool.pool());
            gauge("neki.pool.capacity", tags, pool.capacity());
            gauge("neki.pool.open", tags, pool.open());
            gauge("neki.pool.idle", tags, pool.idle());
            gauge("neki.pool.waiting", tags, pool.waiting());
            counter("neki.pool.loans", tags, (double) pool.loans());
            counter("neki.pool.timeouts", tags, (double) pool.timeouts());
            counter("neki.pool.wait.seconds", tags, (double) pool.waitMicros() / TimeUnit.SECONDS.toMicros(1));
        }
    }

    void gates(Tags server, GateStatistics gates) {
        gauge("neki.gate.waiting", server, gates.waiting());
        counter("neki.gate.waits", server, (double) gates.waits());
        counter("neki.gate.wait.seconds", server, (double) gates.waitMicros() / TimeUnit.SECONDS.toMicros(1));
        counter("neki.gate.timeouts", server, (double) gates.timeouts());
    }

    void counter(String name, Tags tags, double total) {
        Key key = new Key(name, tags);
        values.put(key, total);
        meters.computeIfAbsent(
                key,
                absent -> FunctionCounter.builder(name, values, all -> all.getOrDefault(key, 0.0))
                        .tags(tags)
                        .register(registry));
    }
}

package dev.neki.topology.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.topology.InvalidTopologyException;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.Topology;
import io.etcd.jetcd.Watch;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the topology in the key {@code topology} of etcd. Reads come from memory, so they work while etcd is down. If
 * etcd comes back with an older topology or none, the latest that was seen is put back.
 */
public final class EtcdTopologyStore implements TopologyStore {
    private static final System.Logger LOG = System.getLogger(EtcdTopologyStore.class.getName());
    private static final String KEY = "topology";

    private final Etcd etcd;
    private @Nullable String document;
    private @Nullable PublishedTopology stored;
    private @Nullable PublishedTopology latest;

    /** Uses an etcd, which stays the caller's to close. */
    public EtcdTopologyStore(Etcd etcd) {
        this.etcd = etcd;
        read();
        etcd.listen(() -> read().filter(this::isLost).ifPresent(this::publish));
    }

    @Override
    public synchronized Optional<PublishedTopology> read() {
        String now = etcd.values().get(KEY);
        if (!Objects.equals(now, document)) {
            document = now;
            try {
                stored = now == null ? null : parse(now);
            } catch (InvalidTopologyException invalid) {
                if (latest == null) {
                    throw invalid;
                }
                LOG.log(System.Logger.Level.WARNING, "keeping the last topology of etcd: {0}", invalid.getMessage());
            }
            if (stored != null) {
                saw(stored);
            }
        }
        return Optional.ofNullable(latest);
    }

    @Override
    public void requireRoomFor(Topology topology) {
        String json = new PublishedTopology(Long.MAX_VALUE, topology).toJson();
        if (!etcd.hasRoomFor(KEY, json)) {
            throw new InvalidTopologyException(
                    "$",
                    "the topology has " + json.getBytes(UTF_8).length
                            + " bytes, which is more than etcd takes; raise its --max-request-bytes, or name fewer tables");
        }
    }

    @Override
    public boolean publish(PublishedTopology published) {
        requireRoomFor(published.topology());
        boolean done = etcd.update(KEY, old -> {
            PublishedTopology present = old == null ? null : saw(parse(old));
            return present != null && present.epoch() >= published.epoch() ? null : published.toJson();
        });
        if (done) {
            saw(published);
        }
        return done;
    }

    @Override
    public Watch watch(Consumer<PublishedTopology> listener) {
        AtomicLong told = new AtomicLong(Long.MIN_VALUE);
        return etcd.listen(() -> read().filter(published -> published.epoch() > told.getAndSet(published.epoch()))
                .ifPresent(listener));
    }

    private synchronized boolean isLost(PublishedTopology known) {
        return stored == null || stored.epoch() < known.epoch();
    }

    private synchronized PublishedTopology saw(PublishedTopology published) {
        if (latest == null || published.epoch() > latest.epoch()) {
            latest = published;
        }
        return published;
    }

    private static PublishedTopology parse(String json) {
        return PublishedTopology.fromJson(json.getBytes(UTF_8));
    }
}

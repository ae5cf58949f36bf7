package dev.neki.server.workflows.stream;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.stream.slot.SlotCreation;
import dev.neki.server.workflows.stream.slot.SlotTable;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * Limits how many slots a router creates at once. Creating one, and keeping its snapshot exported, takes one of the few
 * connections that each shard has for routers.
 */
final class SlotCreations {
    private static final int MAX_CREATIONS = 4;
    private static final Duration QUEUE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration POLL = Duration.ofMillis(200);

    private final Cluster cluster;
    private final Semaphore places = new Semaphore(MAX_CREATIONS, true);

    SlotCreations(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Waits for its turn, and creates a slot. The caller closes the lease, and gives the exporter to {@link #endExport}. */
    SlotCreation.Created create(AdminDatabase admin, String name, SlotTable.Options options, int processId) {
        Stopwatch waited = Stopwatch.createStarted();
        while (!Uninterruptibles.tryAcquireUninterruptibly(places, POLL)) {
            admin.interruptions().check();
            if (waited.elapsed().compareTo(QUEUE_TIMEOUT) > 0) {
                throw Diagnostic.error(
                                SqlState.TOO_MANY_CONNECTIONS,
                                "too many replication slots are being created or have their snapshots exported")
                        .withHint("Try again later, or on another router.")
                        .toException();
            }
        }
        try {
            return new SlotCreation(cluster, admin).create(name, options, processId);
        } catch (RuntimeException failure) {
            places.release();
            throw failure;
        }
    }

    /** Gives up a new slot's snapshot, which lets another creation start. */
    void endExport(AdminTransaction exporter) {
        try {
            exporter.close();
        } finally {
            places.release();
        }
    }
}

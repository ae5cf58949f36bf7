package dev.neki.server.workflows.restorepoint;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.workflows.reshard.access.Cluster;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a restore point whenever the cluster has had none for some time. Every router does so, and the first to look makes it. */
public final class RestorePointSchedule {
    public static final Duration DEFAULT_INTERVAL = Duration.ofHours(1);

    private static final Logger LOG = LoggerFactory.getLogger(RestorePointSchedule.class);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final Cluster cluster;
    private volatile Duration interval = DEFAULT_INTERVAL;
    private long lastLook = System.nanoTime();

    public RestorePointSchedule(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Sets the time between two points. With zero, none is made. */
    public void setInterval(Duration interval) {
        this.interval = interval;
    }

    /** Makes a point if one is due. One thread at a time calls it, as often as it likes. */
    public void run() {
        Duration wanted = interval;
        if (wanted.isZero() || System.nanoTime() - lastLook < Math.min(wanted.toNanos(), LONGEST_PAUSE.toNanos())) {
            return;
        }
        lastLook = System.nanoTime();
        if (new RestorePointLog(cluster).isDue(wanted)) {
            String name = "neki " + Instant.now().truncatedTo(ChronoUnit.SECONDS);
            try {
                LOG.info("made restore point \"{}\" at {}", name, new RestorePoints(cluster).create(name, true));
            } catch (PostgresException failure) {
                LOG.warn("cannot make restore point \"{}\": {}", name, failure.getMessage());
            }
        }
    }
}

package dev.neki.server.coordinator.primary;

import java.time.Duration;

/**
 * The time limits for a shard that has replicas.
 *
 * @param hold how long new statements wait, from the moment that the shard has no primary
 * @param maxLag how far behind a replica may be and still be read
 */
public record FailoverLimits(Duration hold, Duration maxLag) {
    public static final FailoverLimits DEFAULT = new FailoverLimits(Duration.ofSeconds(30), Duration.ofSeconds(5));
}

package dev.neki.server.coordinator.primary;

import org.jspecify.annotations.Nullable;

/**
 * Which Postgres a shard is, and the latest timeline on which routers have used it. Earlier primaries are deposed.
 *
 * @param replication how that timeline's commits reach the standbys, if that is known
 */
public record Lineage(long system, long timeline, @Nullable Replication replication) {
    /**
     * What tells, after the primary is gone, whether a standby has all of its acknowledged commits.
     *
     * @param primary the server's name
     * @param standbyNames its {@code synchronous_standby_names}, or empty if its commits do not wait
     * @param since the WAL position from which that is known to hold
     * @param observedAt the primary's clock in microseconds, which orders the records of one timeline
     */
    public record Replication(String primary, String standbyNames, long since, long observedAt) {}

    public Lineage(long system, long timeline) {
        this(system, timeline, null);
    }

    /** Whether this should be kept in place of another. */
    public boolean supersedes(@Nullable Lineage other) {
        if (other == null || system != other.system) {
            return true;
        }
        if (timeline != other.timeline || replication == null) {
            return timeline > other.timeline;
        }
        return other.replication == null || replication.observedAt() > other.replication.observedAt();
    }
}

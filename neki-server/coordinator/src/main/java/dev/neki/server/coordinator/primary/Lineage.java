package dev.neki.server.coordinator.primary;

import org.jspecify.annotations.Nullable;

/** Which Postgres a shard is, and the latest timeline that it is known to have reached. Earlier primaries are deposed. */
public record Lineage(long system, long timeline) {
    /** Whether this should be kept in place of another. */
    public boolean supersedes(@Nullable Lineage other) {
        return other == null || system != other.system || timeline > other.timeline;
    }
}
